//! `tracewire convert --to parquet|arrow`

use clap::Args;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::tables::{Dataset, FileFormat, Partition, TableOptions};

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;
use crate::output;

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Tables")]
pub(crate) struct TableArgs {
    /// Add what is new to a Hive-style dataset in OUT, which many runs may share; may be repeated
    #[arg(long = "partition", value_name = "KEY=VALUE")]
    partitions: Vec<Partition>,
    /// Add the tables `intervals` and `samples`, with starts and ends paired and stacks named
    #[arg(long)]
    derived: bool,
    #[cfg(feature = "hdf5")]
    #[command(flatten)]
    hdf5: super::hdf5::Hdf5Args,
}

pub(super) fn convert(args: &args::Convert, mut job: Job<'_>, format: FileFormat) -> Exit {
    let mut options = TableOptions::new(format);
    options.derived = args.tables.derived.then(|| args.symbols.files());
    match prepare(args, &mut job, format) {
        Ok(None) => output::tables::write(&args.output, &job, options),
        Ok(Some(dataset)) => output::dataset::add(&args.output, &job, &dataset, options),
        Err(error) => {
            job.outcome.fail(&error);
            job.outcome.exit()
        }
    }
}

#[cfg_attr(not(feature = "hdf5"), expect(unused_variables))]
fn prepare(
    args: &args::Convert,
    job: &mut Job<'_>,
    format: FileFormat,
) -> Result<Option<Dataset>, Error> {
    #[cfg(feature = "hdf5")]
    args.tables.hdf5.apply(&mut job.options.hdf5, &args.selection)?;
    let partitions = Some(&args.tables.partitions).filter(|partitions| !partitions.is_empty());
    if !args.tables.derived && !args.symbols.directories.is_empty() {
        return Err(Error::Usage(super::convert::SYMBOLS_UNUSED.to_owned()));
    }
    if args.tables.derived && partitions.is_some() && !args.selection.is_everything() {
        let message = "a later run could not add what a selection leaves out of an interval, so with \
            --partition, --derived takes no --event, --where, --since or --until";
        return Err(Error::Usage(message.to_owned()));
    }
    partitions.map(|partitions| Dataset::new(&args.output.path, partitions, format)).transpose()
}
