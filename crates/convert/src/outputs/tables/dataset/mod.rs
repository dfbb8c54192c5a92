//! A Hive-style dataset: `TABLE/KEY=VALUE/HASH-1.parquet`, to which many runs add.

mod fingerprint;
mod ledger;
mod outline;
mod partition;

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use fingerprint::Fingerprint;
pub(crate) use ledger::{Clue, ENTRIES_KEY, Entry, Filed, Found, Ledger, RowRange, Times, Trace};
pub(crate) use outline::Outline;
pub use partition::Partition;

use super::file::{FileFormat, VERSION, VERSION_KEY};
use super::names::EVENT_KEY;
use super::stored::{first_table, is_hidden, own_metadata};
use crate::input::display_name;
use crate::model::columns::ColumnNames;
use crate::model::{Error, StagedTable};

/// One partition of a dataset.
#[derive(Clone, Debug)]
pub struct Dataset {
    root: PathBuf,
    pub(super) partitions: Vec<Partition>,
    format: FileFormat,
}

impl Dataset {
    /// The partition of the dataset at `root` that has these values. Neither need exist yet.
    pub fn new(root: &Path, partitions: &[Partition], format: FileFormat) -> Result<Self, Error> {
        let mut keys = ColumnNames::default();
        if let Some(twice) = partitions.iter().find(|partition| !keys.take(&partition.key)) {
            return Err(Error::Usage(format!("the partition key {} is given twice", twice.key)));
        }
        Ok(Self { root: root.to_owned(), partitions: partitions.to_vec(), format })
    }

    /// The partition's path below each table's directory.
    #[doc(hidden)]
    pub fn levels(&self) -> PathBuf {
        self.partitions.iter().map(ToString::to_string).collect()
    }

    /// Readers guess a key's type from all its values. If this partition's would mislead them, a table
    /// needs a file with no rows at this path below its directory, whose values are text.
    pub(super) fn placeholder(&self) -> Option<PathBuf> {
        let levels = self.partitions.iter().map(Partition::as_text);
        let path = PathBuf::from_iter(levels)
            .join(format!("0000000000000000-0.{}", self.format.extension()));
        self.partitions.iter().any(Partition::looks_typed).then_some(path)
    }

    /// Fails unless the files that are there have the same keys, in order, the same format and
    /// the same version.
    #[doc(hidden)]
    pub fn check_layout(&self) -> Result<(), Error> {
        let own = Vec::from_iter(self.partitions.iter().map(|partition| partition.key.clone()));
        for table in visible(&self.root).map_err(Error::Write)? {
            let Some((file, format)) = first_table(&table) else { continue };
            let version = own_metadata(&file).and_then(|mut metadata| metadata.remove(VERSION_KEY));
            let levels =
                file.strip_prefix(&table).ok().and_then(Path::parent).into_iter().flatten();
            let key = |level: &OsStr| Some(level.to_str()?.split_once('=')?.0.to_owned());
            let (keys, file) = (Vec::from_iter(levels.filter_map(key)), display_name(&file));
            let cause = match &keys[..] {
                [] => format!("{file} is in no partition; a dataset needs a directory of its own"),
                _ if keys != own => format!(
                    "this dataset's keys are {}; pass --partition for each, in that order",
                    keys.join(", ")
                ),
                _ if format != self.format => {
                    format!("this dataset has {file}; pass --to {}", format.extension())
                }
                _ if version.as_ref().is_some_and(|version| version != VERSION) => format!(
                    "{file} is of another version of tracewire, whose columns have other types, and \
                     readers would not merge the two; give -o a new directory"
                ),
                _ => continue,
            };
            return Err(Error::Usage(cause));
        }
        Ok(())
    }

    /// Fails if `table` would join the files of another event type, as it does where the file
    /// system takes two names that differ in case for one.
    #[doc(hidden)]
    pub fn check_place(&self, table: &StagedTable) -> Result<(), Error> {
        let directory = self.root.join(table.path.iter().next().unwrap_or_default());
        let Some((file, _)) = first_table(&directory) else { return Ok(()) };
        match own_metadata(&file).map(|mut metadata| metadata.remove(EVENT_KEY)) {
            Some(event) if event != table.event => Err(Error::Usage(format!(
                "{} is of another event type than the rows that would join it; give them a \
                 dataset of their own with --event",
                display_name(&file)
            ))),
            _ => Ok(()),
        }
    }

    /// Reads which rows the partition has. No other run may add to it until this one has.
    pub(crate) fn ledger(&self) -> Result<Ledger, Error> {
        let mut ledger = Ledger::default();
        for table in visible(&self.root).map_err(Error::Write)?.iter().filter(|path| path.is_dir())
        {
            let name = table.file_name().unwrap_or_default().to_string_lossy();
            let files = visible(&table.join(self.levels())).map_err(Error::Write)?;
            for file in files.iter().filter(|file| FileFormat::of(file).is_some()) {
                let entries =
                    own_metadata(file).ok_or_else(|| unreadable(file))?.remove(ENTRIES_KEY);
                let entries = entries.and_then(|json| serde_json::from_str::<Vec<_>>(&json).ok());
                let entries = entries.ok_or_else(|| unreadable(file))?;
                entries.into_iter().for_each(|entry| ledger.add(name.to_string(), entry));
            }
        }
        Ok(ledger)
    }
}

fn unreadable(file: &Path) -> Error {
    let cause = match File::open(file) {
        Err(error) => format!("cannot be read ({error})"),
        Ok(_) => "is damaged, or is not a table that tracewire wrote".to_owned(),
    };
    Error::Usage(format!(
        "{} {cause}, so there is no telling which traces its partition has; mend it or move it \
         away, or add under a new value",
        display_name(file)
    ))
}

/// What is in a directory, if that exists.
fn visible(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match directory.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let entries = entries.iter().filter(|entry| !is_hidden(&entry.file_name()));
    Ok(entries.map(std::fs::DirEntry::path).collect())
}
