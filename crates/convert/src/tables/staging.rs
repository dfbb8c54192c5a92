//! The files that tables are written to, and the names that they are to get.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use arrow_schema::Schema;
use twox_hash::XxHash64;

use super::TableOptions;
use super::dataset::{ENTRIES_KEY, Entry, Ledger};
use super::file::TableFile;
use super::names::{Names, file_stem};
use crate::Error;

/// A table that is whole, and has yet to be given its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StagedTable {
    /// Where it is. No engine takes a file of this name for a table.
    pub staged: PathBuf,
    /// Where it belongs, below the output.
    pub path: PathBuf,
    pub(super) event: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Staging {
    pub(super) directory: PathBuf,
    pub(crate) options: TableOptions,
    /// Which rows the partition has, with those of this run, if the output is a dataset.
    pub(crate) ledger: Option<Ledger>,
    /// A table's number is its index here, and names its file. One that is taken back is `None`.
    tables: Vec<Option<Planned>>,
}

#[derive(Debug)]
struct Planned {
    name: String,
    is_of_events: bool,
    /// For a dataset, its ledger's entries as JSON.
    entries: Option<String>,
}

impl Staging {
    pub(super) fn new(directory: &Path, options: TableOptions) -> Result<Self, Error> {
        let ledger = options.dataset.as_ref().map(|dataset| dataset.ledger()).transpose()?;
        Ok(Self { directory: directory.to_owned(), options, ledger, tables: Vec::new() })
    }

    /// The names that no column from the input may have: `own`, and the partitions' keys.
    pub(crate) fn column_names(&self, own: &[&str]) -> Names {
        let partitions = self.options.dataset.iter().flat_map(|dataset| &dataset.partitions);
        let keys = partitions.map(|partition| partition.key.as_str());
        let mut names = Names::default();
        own.iter().copied().chain(keys).for_each(|name| _ = names.take(name));
        names
    }

    /// Adds a table, and returns its number. `name` may be any text.
    pub(crate) fn add(
        &mut self,
        name: &str,
        is_of_events: bool,
        entries: &[Entry],
    ) -> io::Result<usize> {
        let entries = self.ledger.as_ref().map(|_| serde_json::to_string(entries)).transpose()?;
        self.tables.push(Some(Planned { name: name.to_owned(), is_of_events, entries }));
        Ok(self.tables.len() - 1)
    }

    pub(crate) fn create_file(&self, number: usize, mut schema: Schema) -> io::Result<TableFile> {
        let entries = self.tables[number].as_ref().and_then(|table| table.entries.clone());
        schema.metadata.extend(entries.map(|entries| (ENTRIES_KEY.to_owned(), entries)));
        TableFile::create(&self.staged(number), self.options.format, schema)
    }

    /// How many tables have been added.
    #[cfg(feature = "hdf5")]
    pub(crate) fn len(&self) -> usize {
        self.tables.len()
    }

    /// Takes back each table from the number `start` on, unless its name `is_kept`.
    #[cfg(feature = "hdf5")]
    pub(crate) fn retain_from(&mut self, start: usize, mut is_kept: impl FnMut(&str) -> bool) {
        self.tables[start..]
            .iter_mut()
            .for_each(|table| _ = table.take_if(|table| !is_kept(&table.name)));
    }

    fn staged(&self, number: usize) -> PathBuf {
        self.directory.join(format!("{number}.table"))
    }

    pub(super) fn finish(self) -> Vec<StagedTable> {
        let tables = self.tables.iter().enumerate();
        let (numbers, tables): (Vec<_>, Vec<_>) =
            tables.filter_map(|(number, table)| Some((number, table.as_ref()?))).unzip();
        let stems = match &self.options.dataset {
            Some(dataset) => part_stems(&tables, &dataset.levels()),
            None => unique_stems(&tables),
        };
        let named = numbers.into_iter().zip(tables).zip(stems).map(|((number, table), stem)| {
            let mut path = stem.into_os_string();
            path.push(format!(".{}", self.options.format.extension()));
            let event = table.is_of_events.then(|| table.name.clone());
            StagedTable { staged: self.staged(number), path: path.into(), event }
        });
        named.collect()
    }
}

/// A table that can keep its name is never displaced by one that is numbered.
fn unique_stems(tables: &[&Planned]) -> Vec<PathBuf> {
    let mut taken = Names::default();
    let stems = tables.iter().map(|table| file_stem(&table.name));
    let stems = Vec::from_iter(stems.map(|stem| (taken.take(&stem), stem)));
    let unique =
        |(is_first, stem): (_, String)| if is_first { stem } else { taken.take_numbered(&stem) };
    stems.into_iter().map(unique).map(PathBuf::from).collect()
}

/// A directory depends on its table's name alone, so that all runs agree on it. A file is named
/// for what it holds, which no other in its directory does.
fn part_stems(tables: &[&Planned], levels: &Path) -> Vec<PathBuf> {
    let mut counts = HashMap::new();
    let stems = tables.iter().map(|table| {
        let directory = file_stem(&table.name);
        let hash = XxHash64::oneshot(0, table.entries.as_deref().unwrap_or_default().as_bytes());
        let count =
            counts.entry((directory.clone(), hash)).and_modify(|count| *count += 1).or_insert(1);
        Path::new(&directory).join(levels).join(format!("{hash:016x}-{count}"))
    });
    stems.collect()
}
