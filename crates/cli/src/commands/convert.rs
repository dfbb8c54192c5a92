//! `tracewire convert` and `tracewire slice`

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Args, ValueEnum};
use tracewire_convert::model::Error;
use tracewire_convert::model::SampleKind;
#[cfg(feature = "tables")]
use tracewire_convert::outputs::tables::FileFormat;
use tracewire_convert::outputs::{FILE_OUTPUTS, FileOutput, Settings};

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;
use crate::output::file::{self, Kind};

#[derive(Debug, Args)]
pub(super) struct Convert {
    #[command(flatten)]
    inputs: args::Inputs,
    /// What to write
    #[arg(long, value_name = "KIND", value_parser = target_parser())]
    to: Target,
    /// Which samples a profile or a flame graph takes [default: cpu]
    #[arg(long)]
    profile: Option<Profile>,
    #[command(flatten)]
    symbols: args::Symbols,
    #[command(flatten)]
    output: args::Output,
    #[command(flatten)]
    selection: args::Selection,
    #[command(flatten)]
    reading: args::Reading,
    #[cfg(feature = "tables")]
    #[command(flatten)]
    tables: super::tables::TableArgs,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    #[cfg(feature = "tables")]
    Tables(FileFormat),
    File(&'static FileOutput),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Profile {
    /// Timer samples
    Cpu,
    /// Context switches
    Switches,
    /// Allocations
    Alloc,
}

fn target_parser() -> impl TypedValueParser<Value = Target> {
    let tables = [
        #[cfg(feature = "tables")]
        ("parquet", "A directory of Parquet tables", Target::Tables(FileFormat::Parquet)),
        #[cfg(feature = "tables")]
        ("arrow", "A directory of Arrow IPC tables", Target::Tables(FileFormat::Arrow)),
    ];
    let files =
        FILE_OUTPUTS.iter().map(|&output| (output.name, output.about, Target::File(output)));
    args::one_of(
        tables
            .into_iter()
            .chain(files)
            .map(|(name, help, target)| (PossibleValue::new(name).help(help), target))
            .collect(),
    )
}

pub(crate) fn slice(args: &args::Slice) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    file::write(&args.output, &job, Kind::Slice(&args.redact))
}

pub(super) fn convert(args: &Convert) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    let takes_symbols = match args.to {
        #[cfg(feature = "tables")]
        Target::Tables(_) => args.tables.derived,
        Target::File(output) => output.takes_symbols,
    };
    let refusal = match args.to {
        _ if args.profile.is_some()
            && !matches!(args.to, Target::File(output) if output.takes_samples) =>
        {
            "--profile is for --to pprof, folded or flamegraph"
        }
        _ if !args.symbols.directories.is_empty() && !takes_symbols => {
            "--symbols is for a profile, a flame graph, a timeline or --derived"
        }
        #[cfg(feature = "tables")]
        Target::Tables(format) => {
            return args.tables.convert(format, &args.output, &args.symbols, &args.selection, job);
        }
        #[cfg(feature = "tables")]
        Target::File(_) if args.tables != Default::default() => {
            "--partition, --derived and the flags for HDF5 need --to parquet or --to arrow"
        }
        Target::File(output) => {
            let mut settings = Settings::default();
            settings.symbols = args.symbols.files();
            settings.samples = match args.profile {
                None | Some(Profile::Cpu) => SampleKind::Timer,
                Some(Profile::Switches) => SampleKind::Switch,
                Some(Profile::Alloc) => SampleKind::Allocation,
            };
            return file::write(&args.output, &job, Kind::Converted(output, &settings));
        }
    };
    job.outcome.fail(&Error::Usage(refusal.to_owned()));
    job.outcome.exit()
}
