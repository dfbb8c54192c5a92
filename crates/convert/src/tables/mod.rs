//! Arrow and Parquet tables, one for each event type.
//!
//! A table's schema is known only when the last event has been read: a layout can change, and a
//! clock anchor can come after the events that it dates. So rows first go to a compact spool on
//! disk, and [`finish`](Export::finish) then writes each table a batch at a time.
//!
//! ```
//! use tracewire_convert::tables::{FileFormat, TableOptions, Tables};
//! use tracewire_convert::{Export, Input, Options, Reader};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let out = scratch.path().join("tables");
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut tables = Tables::create(&out, TableOptions::new(FileFormat::Parquet))?;
//! let report = tables.add(&mut Reader::new(Options::default()), Input::new(trace).with_name("upload"));
//! assert!(report.error.is_none());
//! assert_eq!(tables.finish()?.files, [out.join("Tick.parquet")]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod batch;
mod cells;
mod columns;
mod dictionary;
pub(crate) mod directory;
mod events;
pub(crate) mod file;
pub(crate) mod names;
mod partition;
mod spool;
mod table;

use std::fmt;
use std::path::Path;

pub use file::FileFormat;
pub use partition::Partition;

use crate::export::sealed::Sealed;
use crate::{Error, Export, Input, Reader, Report, Written};
use directory::Directory;
use events::EventTables;

/// What [`Tables`] writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableOptions {
    /// The format of each table.
    pub format: FileFormat,
    /// With any of these, the output is a Hive-style dataset to which the run adds its files.
    pub partitions: Vec<Partition>,
    /// How HDF5 input becomes tables.
    #[cfg(feature = "hdf5")]
    pub hdf5: crate::hdf5::Hdf5Options,
}

impl TableOptions {
    /// The defaults for a format.
    pub fn new(format: FileFormat) -> Self {
        Self {
            format,
            partitions: Vec::new(),
            #[cfg(feature = "hdf5")]
            hdf5: crate::hdf5::Hdf5Options::default(),
        }
    }
}

/// A directory of tables in the making. Dropping it unfinished leaves no file behind.
///
/// Rows have their input's [name](Input::with_name) as their `trace_file`. An HDF5 file with a fault
/// adds no tables, unless it is only cut short.
pub struct Tables {
    directory: Directory,
    events: EventTables,
    on_progress: Box<dyn FnMut(u64, u64) + Send>,
}

impl Tables {
    /// Prepares to write in the directory `path`, which is made if need be. No file is ever replaced.
    pub fn create(path: impl AsRef<Path>, options: TableOptions) -> Result<Self, Error> {
        let directory = Directory::create(path.as_ref(), options)?;
        let events = EventTables::new(directory.staging());
        Ok(Self { directory, events, on_progress: Box::new(|_, _| {}) })
    }

    /// The same tables, calling `on_progress` with the rows written and the rows in all while they
    /// are [finished](Export::finish).
    #[must_use]
    pub fn on_progress(self, on_progress: impl FnMut(u64, u64) + Send + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }
}

impl Sealed for Tables {}

impl Export for Tables {
    fn add(&mut self, reader: &mut Reader<'_>, input: Input<'_>) -> Report {
        reader.run(input, |format, input, run| {
            #[cfg(feature = "hdf5")]
            if format == crate::Format::Hdf5 {
                return crate::hdf5::convert(input, run, &mut self.directory);
            }
            self.events.begin(&input.name, &run.options.filter);
            format.read(input, run, &mut self.events)
        })
    }

    /// Writes the tables on two threads, and gives them their final names.
    fn finish(mut self) -> Result<Written, Error> {
        self.events.write(&mut self.directory, &mut self.on_progress).map_err(Error::Write)?;
        let files = self.directory.publish().map_err(Error::Write)?;
        let warning = files.is_empty().then(|| "there are no rows, and so no tables".to_owned());
        Ok(Written { files, ..Written::with_warnings(warning) })
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("directory", &self.directory).finish_non_exhaustive()
    }
}
