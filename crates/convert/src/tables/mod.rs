//! Arrow and Parquet tables, one for each event type.
//!
//! A table's schema is known only when the last event has been read: a layout can change, and a
//! clock anchor can come after the events that it dates. So rows first go to a compact spool on
//! disk, and [`finish`](Export::finish) then writes each table a batch at a time.
//!
//! ```
//! use tracewire_convert::tables::{FileFormat, TableOptions, Tables};
//! use tracewire_convert::{Export, Options, Reader, Source};
//!
//! let staging = tempfile::tempdir()?;
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut tables = Tables::create(staging.path(), TableOptions::new(FileFormat::Parquet))?;
//! let report = tables.add(&mut Reader::new(Options::default()), Source::new(trace).with_name("upload"));
//! assert!(report.error.is_none());
//! assert_eq!(tables.finish()?.tables[0].path.to_str(), Some("Tick.parquet"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod batch;
mod cells;
mod columns;
pub(crate) mod dataset;
mod dictionary;
mod events;
pub(crate) mod file;
pub(crate) mod names;
mod spool;
pub(crate) mod staging;
mod stored;
mod table;

use std::fmt;
use std::path::Path;

pub use dataset::{Dataset, Partition};
pub use file::FileFormat;
pub use staging::StagedTable;
pub use stored::Stored;

use crate::{Error, Export, Reader, Report, Source, Written};
use dataset::{Entries, Fingerprint};
use events::EventTables;
use staging::Staging;

/// What [`Tables`] writes.
#[derive(Clone, Debug)]
pub struct TableOptions {
    /// The format of each table.
    pub format: FileFormat,
    /// The partition that the tables are to join. They then get only the rows that it lacks.
    pub dataset: Option<Dataset>,
    /// How HDF5 input becomes tables.
    #[cfg(feature = "hdf5")]
    pub hdf5: crate::hdf5::Hdf5Options,
}

impl TableOptions {
    /// The defaults for a format.
    pub fn new(format: FileFormat) -> Self {
        Self {
            format,
            dataset: None,
            #[cfg(feature = "hdf5")]
            hdf5: crate::hdf5::Hdf5Options::default(),
        }
    }
}

/// Tables in the making.
///
/// Rows have their input's [name](Source::with_name) as their `trace_file`. An HDF5 file with a
/// fault adds no tables, unless it is only cut short.
pub struct Tables {
    staging: Staging,
    events: EventTables,
    on_progress: Box<dyn FnMut(u64, u64) + Send>,
}

impl Tables {
    /// Prepares to write in `directory`, which is the caller's to make and to remove. The caller
    /// also moves the [finished tables](Written::tables) out of it.
    pub fn create(directory: &Path, options: TableOptions) -> Result<Self, Error> {
        let (staging, events) = (Staging::new(directory, options)?, EventTables::new(directory));
        Ok(Self { staging, events, on_progress: Box::new(|_, _| {}) })
    }

    /// The same tables, calling `on_progress` with the rows written and the rows in all while they
    /// are [finished](Export::finish).
    #[must_use]
    pub fn on_progress(self, on_progress: impl FnMut(u64, u64) + Send + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }
}

impl Export for Tables {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| {
            #[cfg(feature = "hdf5")]
            if format == crate::Format::Hdf5 {
                return crate::hdf5::convert(input, run, &mut self.staging);
            }
            let Some(ledger) = &mut self.staging.ledger else {
                self.events.begin(&input.name, &run.options.filter, Entries::new());
                return format.read(input, run, &mut self.events);
            };
            let trace = input.seekable()?.file;
            let known = ledger.find(&trace).map_err(Error::Read)?;
            // Symbols and the stacks that they name are joined on `trace_file`, and may come in
            // different runs, so a trace keeps the name under which it was first added.
            let fullest = known.values().flatten().max_by_key(|entry| entry.fingerprint.end());
            let name = fullest.map_or(&input.name, |entry| &entry.name).clone();
            if fullest.is_some_and(|entry| entry.fingerprint.end() > trace.len()) {
                run.warn(format_args!(
                    "this is taken for a shorter copy of {name}, which was added before"
                ));
            }
            self.events.begin(&name, &run.options.filter, known);
            let outcome = format.read(input, run, &mut self.events);
            let fingerprint = Fingerprint::of(&trace, run.landmarks.ends()).map_err(Error::Read)?;
            self.events.account(&fingerprint, ledger);
            outcome
        })
    }

    /// Writes the tables on two threads.
    fn finish(mut self) -> Result<Written, Error> {
        self.events.write(&mut self.staging, &mut self.on_progress).map_err(Error::Write)?;
        let is_dataset = self.staging.ledger.is_some();
        let tables = self.staging.finish();
        let is_empty = tables.is_empty();
        let warning =
            (is_empty && !is_dataset).then(|| "there are no rows, and so no tables".to_owned());
        Ok(Written { tables, is_empty, ..Written::with_warnings(warning) })
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("staging", &self.staging).finish_non_exhaustive()
    }
}
