//! One file for each command.

mod cat;
mod check;
mod convert;
mod dump;
#[cfg(feature = "hdf5")]
mod hdf5;
mod kit;
mod manual;
mod record;
mod report;
mod stats;
#[cfg(feature = "tables")]
mod tables;

pub(crate) use cat::cat;
pub(crate) use check::check;
pub(crate) use convert::{convert, slice};
pub(crate) use dump::dump;
pub(crate) use kit::{Generate, Mutate, Shrink, generate, mutate, shrink};
pub(crate) use manual::{completions, man};
pub(crate) use record::{Record, record};
pub(crate) use report::report;
pub(crate) use stats::stats;
#[cfg(feature = "tables")]
pub(crate) use tables::TableArgs;
