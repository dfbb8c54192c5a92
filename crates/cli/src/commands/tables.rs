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
    pub(super) derived: bool,
    #[cfg(feature = "hdf5")]
    #[command(flatten)]
    hdf5: super::hdf5::Hdf5Args,
}

impl TableArgs {
    pub(super) fn convert(
        &self,
        format: FileFormat,
        out: &args::Output,
        symbols: &args::Symbols,
        selection: &args::Selection,
        mut job: Job<'_>,
    ) -> Exit {
        let mut options = TableOptions::new(format);
        options.derived = self.derived.then(|| symbols.files());
        let dataset = || Dataset::new(&out.path, &self.partitions, format);
        let prepared = self.prepare(selection, &mut job);
        match prepared.and_then(|()| (!self.partitions.is_empty()).then(dataset).transpose()) {
            Ok(None) => output::tables::write(out, &job, options),
            Ok(Some(dataset)) => output::dataset::add(out, &job, &dataset, options),
            Err(error) => {
                job.outcome.fail(&error);
                job.outcome.exit()
            }
        }
    }

    #[cfg_attr(not(feature = "hdf5"), expect(unused_variables))]
    fn prepare(&self, selection: &args::Selection, job: &mut Job<'_>) -> Result<(), Error> {
        #[cfg(feature = "hdf5")]
        self.hdf5.apply(&mut job.options.hdf5, selection)?;
        if self.derived && !self.partitions.is_empty() && !selection.is_everything() {
            let message = "a later run could not add what a selection leaves out of an interval, so with \
                --partition, --derived takes no --event, --where, --since or --until";
            return Err(Error::Usage(message.to_owned()));
        }
        Ok(())
    }
}
