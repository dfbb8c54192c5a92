//! The commands, run as a user runs them.

mod captures;
mod compat;
mod compression;
mod conditions;
mod ctf;
mod damage;
#[cfg(feature = "hdf5")]
mod datasets;
#[cfg(feature = "tables")]
mod derived;
mod directories;
mod flamegraph;
mod follow;
mod jobs;
mod kit;
mod manual;
mod meaning;
mod messages;
mod output;
mod perf;
mod perfetto;
mod pprof;
mod reading;
mod record;
mod report;
mod slice;
mod support;
#[cfg(unix)]
mod symbols;
#[cfg(feature = "hdf5")]
mod tables;
mod timeline;
mod window;
