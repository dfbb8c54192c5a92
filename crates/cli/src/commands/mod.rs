//! The list of commands. Each has a file of its own.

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

use clap::{CommandFactory, Parser, Subcommand};

use crate::args;
use crate::outcome::Exit;
use manual::{EXAMPLES, EXIT_STATUS};

/// Checks, prints and converts binary traces that cannot be trusted.
///
/// It reads dial9, captures from firmware, CTF, pprof, EventHeader, perf.data, Perfetto's cells and HDF5, plain or under gzip
/// or zstd.
#[derive(Debug, Parser)]
#[command(name = "tracewire", version, after_help = format!("Examples:\n{EXAMPLES}\n\nExit status:\n{EXIT_STATUS}"))]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print one JSON object for each event
    Cat(args::Cat),
    /// Validate traces
    Check(args::Check),
    /// Count events and bytes, and size a decoder that has no heap
    Stats(args::Stats),
    /// Say what took the time and the memory, and what the trace cannot tell
    Report(args::Report),
    /// Print the JSON of the format's reference tool
    Dump(args::Dump),
    /// Write a smaller dial9 trace that stands alone, or unwrap a capture to dial9
    Slice(args::Slice),
    /// Write tables, a profile, a flame graph or a timeline
    Convert(convert::Convert),
    /// Capture what a firmware's recorder sends
    Record(record::Record),
    /// Write a sound trace, to test a parser with
    Generate(kit::Generate),
    /// Change a dial9 trace by its structure, or damage it
    Mutate(kit::Mutate),
    /// Find the smallest trace for which a command succeeds
    Shrink(kit::Shrink),
    /// Print a script that completes these commands in a shell
    Completions(args::Completions),
    /// Print the manual page, or write one for each command
    Man(args::Man),
}

impl Cli {
    pub(crate) fn run(self) -> Exit {
        match self.command {
            Command::Cat(args) => cat::cat(&args),
            Command::Check(args) => check::check(&args),
            Command::Stats(args) => stats::stats(&args),
            Command::Report(args) => report::report(&args),
            Command::Dump(args) => dump::dump(&args),
            Command::Slice(args) => convert::slice(&args),
            Command::Convert(args) => convert::convert(&args),
            Command::Record(args) => record::record(&args),
            Command::Generate(args) => kit::generate(&args),
            Command::Mutate(args) => kit::mutate(&args),
            Command::Shrink(args) => kit::shrink(&args),
            Command::Completions(args) => manual::completions(&args, Self::command()),
            Command::Man(args) => manual::man(&args, Self::command()),
        }
    }
}
