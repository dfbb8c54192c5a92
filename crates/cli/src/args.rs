//! The arguments of the commands that read traces, and those that they share.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread::available_parallelism;

use bytesize::ByteSize;
use clap::Args;
use clap::builder::{
    PathBufValueParser, PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser,
};
use tracewire::{Limits, cells};
use tracewire_convert::analysis::{Moment, SymbolFiles};
use tracewire_convert::formats::{FORMATS, Format, Options};
use tracewire_convert::model::Condition;

#[derive(Debug, Args)]
pub(crate) struct Cat {
    #[command(flatten)]
    pub(crate) inputs: Inputs,
    /// Go on printing as a file grows, or as a dial9 directory gains files
    #[arg(short, long)]
    pub(crate) follow: bool,
    /// Print an aligned line for people to read, in place of JSON
    #[arg(long)]
    pub(crate) text: bool,
    #[command(flatten)]
    pub(crate) selection: Selection,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Check {
    #[command(flatten)]
    pub(crate) inputs: Inputs,
    /// Print each verdict as a line of JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Stats {
    #[command(flatten)]
    pub(crate) inputs: Inputs,
    /// Print the figures as JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) selection: Selection,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Report {
    #[command(flatten)]
    pub(crate) inputs: Inputs,
    /// Print the findings as JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Show so many of the longest intervals, names and functions, in place of what fits a screen
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    pub(crate) top: Option<usize>,
    #[command(flatten)]
    pub(crate) symbols: Symbols,
    #[command(flatten)]
    pub(crate) selection: Selection,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Dump {
    /// A file, or - for standard input
    pub(crate) file: PathBuf,
    /// Add each EventHeader field's tag to its key, as in "name;tag=0x12"
    #[arg(long)]
    pub(crate) field_tags: bool,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Slice {
    #[command(flatten)]
    pub(crate) inputs: Inputs,
    #[command(flatten)]
    pub(crate) output: Output,
    /// Take out the values of the fields whose names match. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub(crate) redact: Vec<String>,
    #[command(flatten)]
    pub(crate) selection: Selection,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    pub(crate) shell: clap_complete::Shell,
}

#[derive(Debug, Args)]
pub(crate) struct Man {
    /// Write all the pages in this directory, which is made if need be
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub(crate) directory: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Output {
    /// Where to write, or - for standard output. It appears only when it is whole
    #[arg(short = 'o', long = "output", value_name = "OUT")]
    pub(crate) path: PathBuf,
    /// Replace OUT if an earlier run of this kind wrote it
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Symbols {
    /// Look here first for the programs and libraries that a recording names. May be repeated
    #[arg(long = "symbols", value_name = "DIR", value_parser = PathBufValueParser::new().try_map(directory))]
    pub(crate) directories: Vec<PathBuf>,
    /// Open no file that a trace names, and leave its addresses as they are
    #[arg(long, conflicts_with = "directories")]
    pub(crate) no_symbols: bool,
}

impl Symbols {
    pub(crate) fn files(&self) -> SymbolFiles {
        if self.no_symbols {
            SymbolFiles::None
        } else {
            SymbolFiles::Mapped(self.directories.clone())
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct Inputs {
    /// Files, directories of traces, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Selection {
    /// Only events whose type matches, with * and ?; may be repeated
    #[arg(long = "event", value_name = "GLOB")]
    events: Vec<String>,
    /// Only events with such a field, as in task_id=9 or 'spawn_loc~*main.rs*'. The tests are = != < <= > >= and ~ for a glob. Repeated, all must hold
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
    /// Only events from T on: a timestamp in nanoseconds, a date such as 2026-08-14T19:37:01Z, +1.5s after the earliest event, or -1s before the latest
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    since: Option<Moment>,
    /// Only events up to and including T
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    until: Option<Moment>,
}

impl Selection {
    pub(crate) fn window(&self) -> [Option<Moment>; 2] {
        [self.since, self.until]
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.events.is_empty() && self.conditions.is_empty() && self.window() == [None; 2]
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Reading {
    /// The format, for input whose magic does not tell. `link` is a capture from firmware
    #[arg(long, value_parser = format_parser())]
    pub(crate) format: Option<&'static Format>,
    /// The metadata of a CTF stream that has none beside it, as from a UART
    #[arg(long, value_name = "FILE")]
    pub(crate) metadata: Option<PathBuf>,
    /// The two sizes that chunks of cells were written with
    #[arg(long, value_name = "BITMAP,PAYLOAD", value_parser = cell_layout, default_value = "512,2048")]
    cell_layout: cells::Layout,
    /// After damage, warn and go on at the next dial9 header, CTF packet or EventHeader event
    #[arg(long)]
    pub(crate) recover: bool,
    /// Exit with 3 if the input is truncated, as `check` always does, or if an HDF5 dataset is skipped
    #[arg(long, conflicts_with = "recover")]
    pub(crate) strict: bool,
    /// The most bytes to read from each input after decompression, such as 2GiB [default: decompression may give 256MiB, or 200 times what it reads]
    #[arg(long, value_name = "SIZE")]
    pub(crate) max_input: Option<ByteSize>,
    /// The longest frame or record, or pprof sample with its names filled in
    #[arg(long, value_name = "SIZE", value_parser = size_up_to(Limits::FRAME_LEN_CEILING), default_value = size_text(Limits::new().max_frame_len()))]
    max_frame: usize,
    /// The most memory for all that grows with the input: schemas, pools, symbols, stacks and rows
    #[arg(long, value_name = "SIZE", value_parser = size_up_to(usize::MAX), default_value = size_text(Limits::new().max_storage()))]
    max_storage: usize,
    /// How many threads to work on. The result does not depend on it [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How many containers may lie inside one another
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=Limits::DEPTH_CEILING as u64), default_value_t = Limits::new().max_depth())]
    max_depth: usize,
    /// How many times its own size an EventHeader, tracepoint or CTF event may expand to
    #[arg(long, value_name = "N", default_value_t = Limits::new().max_expansion())]
    max_expansion: usize,
}

impl Reading {
    /// An end of the window that depends on the events is left open.
    pub(crate) fn options(&self, selection: &Selection) -> Options {
        let limits = Limits::new()
            .with_max_frame_len(self.max_frame)
            .with_max_storage(self.max_storage)
            .with_max_depth(self.max_depth)
            .with_max_expansion(self.max_expansion);
        let jobs = self.jobs.or(available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN);
        let mut options = Options::new(limits).with_jobs(jobs);
        options.format = self.format;
        options.ctf_metadata.clone_from(&self.metadata);
        options.cell_layout = self.cell_layout;
        options.recover = self.recover;
        #[cfg(feature = "hdf5")]
        {
            options.hdf5.is_isolated = true;
        }
        options.max_input_len = self.max_input.map(|size| size.as_u64());
        options.selection.events.clone_from(&selection.events);
        options.selection.conditions.clone_from(&selection.conditions);
        [options.selection.since, options.selection.until] =
            selection.window().map(|end| end?.bound());
        options
    }
}

/// Takes the name of one of the `choices`, and gives its value.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(PossibleValue, T)>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).try_map(move |text| {
        choices
            .iter()
            .find(|(name, _)| name.get_name() == text)
            .map(|&(_, value)| value)
            .ok_or("not a choice")
    })
}

fn format_parser() -> impl TypedValueParser<Value = &'static Format> {
    one_of(FORMATS.iter().map(|&format| (format.name().into(), format)).collect())
}

fn directory(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("--symbols takes a directory that exists") }
}

fn cell_layout(text: &str) -> Result<cells::Layout, &'static str> {
    let sizes = text.split_once(',');
    sizes
        .and_then(|(bitmap, payload)| {
            cells::Layout::new(bitmap.parse().ok()?, payload.parse().ok()?)
        })
        .ok_or("give two multiples of 8, at least 16,8 and together below 2 GiB")
}

fn size_up_to(most: usize) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| {
        let size = usize::try_from(text.parse::<ByteSize>()?.as_u64()).ok();
        size.filter(|&size| size <= most).ok_or_else(|| format!("the most is {most} bytes"))
    }
}

fn size_text(bytes: usize) -> String {
    format!("{}MiB", bytes >> 20)
}
