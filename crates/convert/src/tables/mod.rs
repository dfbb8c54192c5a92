//! Arrow and Parquet tables, one for each event type.
//!
//! A table's schema is known only when the last event has been read: a layout can change, and a
//! clock anchor can come after the events that it dates. So rows first go to a compact spool on
//! disk, and [`Tables::finish`] then writes each table a batch at a time.
//!
//! ```
//! use tracewire_convert::tables::{FileFormat, TableOptions, Tables};
//! use tracewire_convert::{Input, Options, Reader};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let out = scratch.path().join("tables");
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut tables = Tables::create(&out, TableOptions::new(FileFormat::Parquet))?;
//! let report = tables.read(&mut Reader::new(Options::default()), Input::new(trace), "upload");
//! assert!(report.error.is_none());
//! assert_eq!(tables.finish(|_, _| {})?, [out.join("Tick.parquet")]);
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

use std::path::{Path, PathBuf};

pub use file::FileFormat;
pub use partition::Partition;

use crate::{Error, Input, Reader, Report};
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
#[derive(Debug)]
pub struct Tables {
    directory: Directory,
    events: EventTables,
}

impl Tables {
    /// Prepares to write in the directory `path`, which is made if need be. No file is ever replaced.
    pub fn create(path: &Path, options: TableOptions) -> Result<Self, Error> {
        let directory = Directory::create(path, options)?;
        Ok(Self { events: EventTables::new(directory.staging()), directory })
    }

    /// Adds an input, whose rows will have `name` as their `trace_file`. Give every input the same
    /// `reader`. After a fault, a trace keeps the events before it, and an HDF5 file has no tables.
    pub fn read(&mut self, reader: &mut Reader<'_>, input: Input<'_>, name: &str) -> Report {
        reader.run(input, |format, input, run| {
            #[cfg(feature = "hdf5")]
            if format == crate::Format::Hdf5 {
                return crate::hdf5::convert(input, name, run, &mut self.directory);
            }
            self.events.begin(name, &run.options.filter);
            format.read(input, run, &mut self.events)
        })
    }

    /// Writes the tables, gives them their final names, and returns those. `progress` is called
    /// with the rows written and the rows in all.
    pub fn finish(mut self, mut progress: impl FnMut(u64, u64)) -> Result<Vec<PathBuf>, Error> {
        self.events.write(&mut self.directory, &mut progress).map_err(Error::Write)?;
        self.directory.publish().map_err(Error::Write)
    }
}
