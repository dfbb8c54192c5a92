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

use args::{Cli, Command};

fn main() -> ExitCode {
    #[cfg(feature = "hdf5")]
    tracewire_convert::formats::hdf5::serve_if_asked();
    let exit = match Cli::parse().command {
        Command::Cat(args) => commands::cat(&args),
        Command::Check(args) => commands::check(&args),
        Command::Stats(args) => commands::stats(&args),
        Command::Report(args) => commands::report(&args),
        Command::Dump(args) => commands::dump(&args),
        Command::Slice(args) => commands::slice(&args),
        Command::Convert(args) => commands::convert(&args),
        Command::Record(args) => commands::record(&args),
        Command::Generate(args) => commands::generate(&args),
        Command::Mutate(args) => commands::mutate(&args),
        Command::Shrink(args) => commands::shrink(&args),
        Command::Completions(args) => commands::completions(&args),
        Command::Man(args) => commands::man(&args),
    };
    exit.into()
}
