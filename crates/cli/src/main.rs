//! The `tracewire` command: arguments, files, messages and exit codes.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod files;
mod follow;
mod job;
mod outcome;
mod output;
mod progress;
mod text;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    #[cfg(feature = "hdf5")]
    tracewire_convert::formats::hdf5::serve_if_asked();
    commands::Cli::parse().run().into()
}
