//! `tracewire convert --to parquet|arrow`

use clap::Args;
use tracewire_convert::Error;
use tracewire_convert::tables::{Dataset, FileFormat, Partition, TableOptions};

use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;
use crate::output;

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Tables")]
pub(crate) struct TableArgs {
    /// Add what is new to a Hive-style dataset in OUT, which many runs may share; may be repeated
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
    match options(args) {
        Ok((options, None)) => output::tables::write(&args.output, job, options),
        Ok((options, Some(dataset))) => output::dataset::add(&args.output, job, &dataset, options),
        Err(error) => {
            job.outcome.fail(&error);
            job.outcome.exit()
        }
    }
}

fn options(args: &args::Convert) -> Result<(TableOptions, Option<Dataset>), Error> {
    let format = if args.to == Target::Arrow { FileFormat::Arrow } else { FileFormat::Parquet };
    let options = TableOptions {
        #[cfg(feature = "hdf5")]
        hdf5: args.tables.hdf5.options(&args.selection)?,
        ..TableOptions::new(format)
    };
    let partitions = Some(&args.tables.partitions).filter(|partitions| !partitions.is_empty());
    let dataset = partitions.map(|partitions| Dataset::new(&args.output.path, partitions, format));
    Ok((options, dataset.transpose()?))
}
