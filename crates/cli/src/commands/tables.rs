//! `tracewire convert --to parquet|arrow`

use std::path::Path;

use clap::Args;
use indicatif::ProgressStyle;
use tracewire_convert::Error;
use tracewire_convert::tables::{FileFormat, Partition, TableOptions, Tables};

use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::{Exit, Outcome};
use crate::output;

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Tables")]
pub(crate) struct TableArgs {
    /// Add to a Hive-style dataset in OUT, which many runs may share; may be repeated
    #[arg(long = "partition", value_name = "KEY=VALUE")]
    partitions: Vec<Partition>,
    #[cfg(feature = "hdf5")]
    #[command(flatten)]
    hdf5: super::hdf5::Hdf5Args,
}

/// Fails if a flag for tables was given for another output.
pub(super) fn refuse_stray_flags(args: &args::Convert, job: &Job<'_>) -> Option<Exit> {
    if matches!(args.to, Target::Parquet | Target::Arrow) || args.tables == TableArgs::default() {
        return None;
    }
    let message = "--partition and the flags for HDF5 need --to parquet or --to arrow";
    job.outcome.fail(&Error::Usage(message.to_owned()));
    Some(job.outcome.exit())
}

pub(super) fn convert(args: &args::Convert, job: &Job<'_>) -> Exit {
    let format = if args.to == Target::Arrow { FileFormat::Arrow } else { FileFormat::Parquet };
    let mut options = TableOptions::new(format);
    options.partitions.clone_from(&args.tables.partitions);
    #[cfg(feature = "hdf5")]
    match args.tables.hdf5.options(&args.selection) {
        Ok(hdf5) => options.hdf5 = hdf5,
        Err(error) => {
            job.outcome.fail(&error);
            return job.outcome.exit();
        }
    }

    let outcome = &job.outcome;
    let write = |directory: &Path| {
        let mut tables = Tables::create(directory, options)?;
        job.for_each_input(|reader, input| tables.read(reader, input, &outcome.name()));
        if outcome.exit() == Exit::Done { finish(tables, outcome) } else { Ok(()) }
    };
    if args.tables.partitions.is_empty() {
        output::directory(&args.output, outcome, &["parquet", "arrow"], write)
    } else {
        output::addition(&args.output, outcome, write)
    }
}

fn finish(tables: Tables, outcome: &Outcome) -> Result<(), Error> {
    let progress = outcome.progress();
    if let Ok(style) = ProgressStyle::with_template(
        "writing {wide_bar} {human_pos} of {human_len} rows, {eta} left",
    ) {
        progress.set_style(style);
    }
    progress.reset();
    let written = tables.finish(|done, total| {
        progress.set_length(total);
        progress.set_position(done);
    });
    progress.finish_and_clear();
    if written?.is_empty() {
        outcome.begin_all();
        outcome.say("warning", &"there are no rows, and so no tables");
    }
    Ok(())
}
