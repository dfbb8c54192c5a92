//! What a format provides if it gives Arrow batches in place of events.

#![cfg_attr(not(feature = "hdf5"), allow(dead_code))]

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use serde::{Deserialize, Serialize};

use super::report::DatasetInfo;
use super::{Options, Run};
use crate::input::Input;
use crate::model::Error;
use crate::model::columns::TableSink;

pub(super) type Sink<'a> = Option<&'a mut dyn TableSink>;

pub(crate) struct Batches {
    /// Writes its tables or, with no sink, lists its datasets in the report. If it fails with
    /// anything but a truncation, the tables are all taken back.
    pub(crate) read: fn(&mut Input<'_>, &mut Run<'_>, Sink<'_>) -> Result<(), Error>,
    /// The flags that decide what those hold. Datasets store this text, so it may not change.
    pub(crate) flags: fn(&Options) -> String,
}

/// What its reader gives. It can pass between processes.
#[derive(Serialize, Deserialize)]
pub(super) enum Item {
    /// The file is open, or the reader has come a step further.
    Progress,
    Warning(String),
    /// A warning that a dataset's values are left out.
    Skipped(String),
    Dataset(DatasetInfo),
    /// With its table's name, if it is the first of that.
    Batch(Option<String>, #[serde(skip, default = "no_batch")] RecordBatch),
    /// The next column of a batch, for a sink that [takes those](TableSink::takes_columns).
    Column(#[serde(skip, default = "no_batch")] RecordBatch),
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Item) -> Result<(), Error>;

fn no_batch() -> RecordBatch {
    RecordBatch::new_empty(Arc::new(Schema::empty()))
}

impl Item {
    pub(super) fn deliver(self, run: &mut Run<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        run.report.skipped += u64::from(matches!(self, Self::Skipped(_)));
        match (self, sink) {
            (Self::Warning(warning) | Self::Skipped(warning), _) => run.warn(warning),
            (Self::Dataset(info), _) => run.report.datasets.push(info),
            (Self::Batch(table, batch), Some(sink)) => {
                run.report.selected += batch.num_rows() as u64;
                sink.write(table.as_deref(), batch).map_err(Error::Write)?;
            }
            (Self::Column(batch), Some(sink)) => {
                run.report.selected = run.report.selected.max(batch.num_rows() as u64);
                let mut columns = batch.columns().iter().cloned();
                columns.try_for_each(|column| sink.write_column(column)).map_err(Error::Write)?;
            }
            _ => {}
        }
        Ok(())
    }
}
