//! The `tracewire` command: arguments, files, messages and exit codes.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod files;
mod outcome;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

fn main() -> ExitCode {
    let exit = match Cli::parse().command {
        Command::Cat(args) => commands::cat(&args),
        Command::Check(args) => commands::check(&args),
        Command::Stats(args) => commands::stats(&args),
        Command::Dump(args) => commands::dump(&args),
    };
    exit.into()
}
