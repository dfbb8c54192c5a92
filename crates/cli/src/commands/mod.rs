//! One file for each command.

mod cat;
mod check;
mod convert;
mod dump;
mod stats;

pub(crate) use cat::cat;
pub(crate) use check::check;
pub(crate) use convert::convert;
pub(crate) use dump::dump;
pub(crate) use stats::stats;
