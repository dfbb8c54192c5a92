//! `tracewire convert --to parquet|arrow`

use std::path::Path;

use clap::Args;
use tracewire_convert::Error;
use tracewire_convert::tables::{FileFormat, Partition, TableOptions, Tables};

use super::export;
use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;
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
        let progress = outcome.progress.clone();
        let tables = Tables::create(directory, options)?;
        export::run(
            job,
            &args.output,
            tables.on_progress(move |done, all| progress.count_rows(done, all)),
        )
    };
    if args.tables.partitions.is_empty() {
        output::tables::directory(&args.output, outcome, write)
    } else {
        output::tables::addition(&args.output, outcome, write)
    }
}
