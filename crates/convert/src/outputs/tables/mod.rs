//! Arrow and Parquet tables, one for each event type.
//!
//! A table's schema is known only when the last event has been read: a layout can change, and a
//! clock anchor can come after the events that it dates. So rows first go to a compact spool on
//! disk, and each table is then written a batch at a time.
//!
//! ```
//! use tracewire_convert::outputs::tables::{FileFormat, TableOptions, Tables};
//! use tracewire_convert::{Export, Reader, formats::Options, input::Source};
//!
//! let (staging, options) = (tempfile::tempdir()?, Options::default());
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut tables = Tables::create(staging.path(), TableOptions::new(FileFormat::Parquet), options.budget())?;
//! let mut reader = Reader::with_origins(options);
//! assert!(tables.add(&mut reader, Source::new(trace).with_name("upload")).error.is_none());
//! assert_eq!(tables.finish(reader)?.tables[0].path.to_str(), Some("Tick.parquet"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod batch;
mod cells;
mod columns;
mod dataset;
mod dictionary;
mod events;
mod file;
mod names;
mod spool;
mod staging;
mod stored;
mod table;

use std::fmt;
use std::path::Path;

pub use dataset::{Dataset, Partition};
pub use file::FileFormat;
pub use stored::Stored;

use crate::analysis::Origins;
use crate::input::{FileCursor, Input};
use crate::model::columns::TableSink;
use crate::model::{Budget, Consumer, Error, Written};
use dataset::{Entries, Entry, Fingerprint};
use events::EventTables;
use names::file_stem;
use staging::{Staging, WholeTables};

/// What [`Tables`] writes.
#[derive(Clone, Debug)]
pub struct TableOptions {
    /// The format of each table.
    pub format: FileFormat,
    /// The partition that the tables are to join. They then get only the rows that it lacks.
    pub dataset: Option<Dataset>,
}

impl TableOptions {
    /// The defaults for a format.
    pub fn new(format: FileFormat) -> Self {
        Self { format, dataset: None }
    }
}

/// Tables in the making.
///
/// Rows have their input's [name](crate::input::Source::with_name) as their `trace_file`. A file of
/// datasets with a fault adds no tables, unless it is only cut short.
pub struct Tables {
    staging: Staging,
    events: EventTables,
    /// The current input, if the output is a dataset.
    trace: Option<FileCursor>,
    on_progress: Box<dyn FnMut(u64, u64) + Send>,
}

impl Tables {
    /// Prepares to write in `directory`, which is the caller's to make and to remove. The caller
    /// also moves the [finished tables](Written::tables) out of it.
    pub fn create(directory: &Path, options: TableOptions, budget: &Budget) -> Result<Self, Error> {
        let (staging, events) =
            (Staging::new(directory, options, budget)?, EventTables::new(directory, budget));
        Ok(Self { staging, events, trace: None, on_progress: Box::new(|_, _| {}) })
    }

    /// The same tables, calling `on_progress` with the rows written and the rows in all while they
    /// are finished.
    #[must_use]
    pub fn on_progress(self, on_progress: impl FnMut(u64, u64) + Send + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }

    /// Begins an input of events. Returns what had to be assumed of it.
    pub(crate) fn begin_events(&mut self, input: &mut Input<'_>) -> Result<Option<String>, Error> {
        let Some(ledger) = &self.staging.ledger else {
            self.events.begin(&input.name, Entries::new());
            return Ok(None);
        };
        let trace = self.trace.insert(input.seekable()?.file);
        let (known, parted) = ledger.find(trace).map_err(Error::Read)?;
        // Symbols and the stacks that they name are joined on `trace_file`, and may come in
        // different runs, so a trace keeps the name under which it was first added.
        let fullest = known.values().flatten().max_by_key(|entry| entry.fingerprint.end());
        let name = fullest.map_or(&input.name, |entry| &entry.name).clone();
        let warning = match (fullest, parted) {
            (Some(entry), _) if entry.fingerprint.end() > trace.len() => {
                Some(format!("this is taken for a shorter copy of {name}, which was added before"))
            }
            (None, Some(other)) => Some(format!(
                "this begins as {other} did when that was added, but goes on otherwise, so it is \
                 taken for another trace and the events that they share are added again"
            )),
            _ => None,
        };
        self.events.begin(&name, known);
        Ok(warning)
    }

    pub(crate) fn events(&mut self) -> &mut dyn Consumer {
        &mut self.events
    }

    /// Ends an input of events, some of which end at `landmarks`.
    pub(crate) fn end_events(&mut self, landmarks: impl Iterator<Item = u64>) -> Result<(), Error> {
        if let Some((ledger, trace)) = self.staging.ledger.as_mut().zip(self.trace.take()) {
            self.events.account(&Fingerprint::of(&trace, landmarks).map_err(Error::Read)?, ledger);
        }
        Ok(())
    }

    /// Adds the tables that `write` makes of an input under these `flags`.
    pub(crate) fn add_whole_tables(
        &mut self,
        input: &mut Input<'_>,
        flags: String,
        write: impl FnOnce(&mut Input<'_>, &mut dyn TableSink) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut entry, mut known, flags) = (None, Entries::new(), Some(flags));
        if let Some(ledger) = &self.staging.ledger {
            let file = input.seekable()?.file;
            (known, _) = ledger.find(&file).map_err(Error::Read)?;
            if let Some(other) = known.values().flatten().find(|other| other.flags != flags) {
                return Err(Error::Usage(format!(
                    "the partition has this file already, converted with {}; pass the same flags, \
                     or add it under another value",
                    other.flags.as_deref().unwrap_or_default()
                )));
            }
            let fingerprint = Fingerprint::of(&file, [file.len()]).map_err(Error::Read)?;
            entry = Some(Entry { name: input.name.clone(), fingerprint, windows: None, flags });
        }
        let (start, mut added) = (self.staging.len(), Vec::new());
        let outcome = write(
            input,
            &mut WholeTables { staging: &mut self.staging, entries: entry.as_slice() },
        );
        let is_sound = outcome.as_ref().err().is_none_or(Error::is_truncation);
        self.staging.retain_from(start, |table| {
            let is_new = is_sound && !known.contains_key(&file_stem(table));
            added.extend(is_new.then(|| file_stem(table)));
            is_new
        });
        self.events.is_empty &= added.is_empty();
        if let Some((ledger, entry)) = self.staging.ledger.as_mut().zip(entry) {
            added.iter().for_each(|table| ledger.add(table, entry.clone()));
        }
        outcome
    }

    /// Writes the tables of events, on two threads.
    pub(crate) fn write(mut self, origins: &Origins) -> Result<Written, Error> {
        self.events
            .write(&mut self.staging, origins, &mut self.on_progress)
            .map_err(Error::Write)?;
        let is_dataset = self.staging.ledger.is_some();
        let tables = self.staging.finish();
        let warning = (tables.is_empty() && !is_dataset)
            .then(|| "there are no rows, and so no tables".to_owned());
        Ok(Written { tables, ..Written::new(self.events.is_empty, warning) })
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("staging", &self.staging).finish_non_exhaustive()
    }
}
