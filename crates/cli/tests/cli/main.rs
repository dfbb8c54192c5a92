//! The commands, run as a user runs them.

mod captures;
mod compat;
mod compression;
mod damage;
#[cfg(feature = "hdf5")]
mod datasets;
mod directories;
mod follow;
mod kit;
mod manual;
mod meaning;
mod messages;
mod output;
mod perfetto;
mod pprof;
mod reading;
mod record;
mod slice;
mod support;
#[cfg(feature = "hdf5")]
mod tables;
mod window;
