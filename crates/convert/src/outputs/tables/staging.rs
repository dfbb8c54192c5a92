//! The files that tables are written to, and the names that they are to get.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::Schema;
use twox_hash::XxHash64;

use super::TableOptions;
use super::dataset::{ENTRIES_KEY, Entry};
use super::file::{FileFormat, TableFile};
use super::names::{TABLE_KEY, file_stem};
use crate::model::columns::{ColumnNames, TableSink};
use crate::model::{Budget, StagedTable};

/// How many bytes of values make a Parquet row group, which is held in memory once encoded.
const ROW_GROUP_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub(super) struct Staging {
    directory: PathBuf,
    options: TableOptions,
    row_group_bytes: usize,
    /// A table's number is its index here, and names its file. One that is taken back is `None`.
    tables: Vec<Option<Planned>>,
}

#[derive(Debug)]
struct Planned {
    name: String,
    is_of_events: bool,
    /// What it adds to a dataset.
    entries: Vec<Entry>,
}

impl Planned {
    fn entries_as_json(&self) -> String {
        // Nothing can fail, as there is no map.
        serde_json::to_string(&self.entries).unwrap_or_default()
    }
}

impl Staging {
    pub(super) fn new(directory: &Path, options: TableOptions, budget: &Budget) -> Self {
        let row_group_bytes = budget.share(8, ROW_GROUP_BYTES);
        Self { directory: directory.to_owned(), options, row_group_bytes, tables: Vec::new() }
    }

    /// The names that no column from the input may have: `own`, and the partitions' keys.
    pub(super) fn column_names(&self, own: &[&str]) -> ColumnNames {
        ColumnNames::without(own.iter().copied().chain(self.partition_keys()))
    }

    fn partition_keys(&self) -> impl Iterator<Item = &str> {
        let partitions = self.options.dataset.iter().flat_map(|dataset| &dataset.partitions);
        partitions.map(|partition| partition.key.as_str())
    }

    /// Adds a table, and returns its number. `name` may be any text.
    pub(super) fn add(&mut self, name: &str, is_of_events: bool, entries: &[Entry]) -> usize {
        let (name, entries) = (name.to_owned(), entries.to_vec());
        self.tables.push(Some(Planned { name, is_of_events, entries }));
        self.tables.len() - 1
    }

    pub(super) fn create_file(&self, number: usize, mut schema: Schema) -> io::Result<TableFile> {
        if let Some(table) = self.tables[number].as_ref().filter(|table| !table.is_of_events) {
            schema.metadata.insert(TABLE_KEY.to_owned(), table.name.clone());
        }
        if self.placeholder().is_some() {
            let path = self.staged(number).with_extension("empty");
            TableFile::create(&path, self.options.format, schema.clone(), self.row_group_bytes)?
                .close()?;
        }
        if let Some(table) = self.tables[number].as_ref().filter(|_| self.is_dataset()) {
            schema.metadata.insert(ENTRIES_KEY.to_owned(), table.entries_as_json());
        }
        TableFile::create(&self.staged(number), self.options.format, schema, self.row_group_bytes)
    }

    fn placeholder(&self) -> Option<PathBuf> {
        self.options.dataset.as_ref()?.placeholder()
    }

    pub(super) fn is_dataset(&self) -> bool {
        self.options.dataset.is_some()
    }

    /// How many tables have been added.
    pub(super) fn len(&self) -> usize {
        self.tables.len()
    }

    /// Takes back each table from the number `start` on, unless its name `is_kept`.
    pub(super) fn retain_from(&mut self, start: usize, mut is_kept: impl FnMut(&str) -> bool) {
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
            let table = StagedTable {
                staged: self.staged(number),
                path: path.into(),
                event,
                is_placeholder: false,
            };
            let placeholder =
                self.placeholder().zip(table.path.iter().next()).map(|(below, directory)| {
                    StagedTable {
                        staged: table.staged.with_extension("empty"),
                        path: Path::new(directory).join(below),
                        event: table.event.clone(),
                        is_placeholder: true,
                    }
                });
            placeholder.into_iter().chain([table])
        });
        named.flatten().collect()
    }
}

/// Takes the tables of one input that has columns in place of events.
#[cfg_attr(not(feature = "hdf5"), allow(dead_code))]
pub(super) struct WholeTables<'a> {
    pub(super) staging: &'a mut Staging,
    /// What each table says of the input, if the output is a dataset.
    pub(super) entries: &'a [Entry],
    pub(super) open: Option<TableFile>,
}

impl TableSink for WholeTables<'_> {
    fn reserved_names(&self) -> Vec<String> {
        self.staging.partition_keys().map(str::to_owned).collect()
    }

    fn write(&mut self, new_table: Option<&str>, batch: RecordBatch) -> io::Result<()> {
        let (schema, columns, rows) = batch.into_parts();
        if let Some(name) = new_table {
            self.close()?;
            let number = self.staging.add(name, false, self.entries);
            self.open = Some(self.staging.create_file(number, (*schema).clone())?);
        }
        let len = columns.iter().map(|it| it.to_data().get_slice_memory_size().unwrap_or(0)).sum();
        self.open.as_mut().filter(|_| rows > 0).map_or(Ok(()), |table| table.write(columns, len))
    }

    fn takes_columns(&self) -> bool {
        self.staging.options.format == FileFormat::Parquet
    }

    fn write_column(&mut self, column: ArrayRef) -> io::Result<()> {
        let written = self.open.take().map(|table| table.write_column(column));
        written.transpose().map(|table| self.open = table)
    }
}

impl WholeTables<'_> {
    pub(super) fn close(&mut self) -> io::Result<()> {
        self.open.take().map_or(Ok(()), TableFile::close)
    }
}

/// A table that can keep its name is never displaced by one that is numbered.
fn unique_stems(tables: &[&Planned]) -> Vec<PathBuf> {
    let mut taken = ColumnNames::default();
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
        let hash = XxHash64::oneshot(0, table.entries_as_json().as_bytes());
        let count =
            counts.entry((directory.clone(), hash)).and_modify(|count| *count += 1).or_insert(1);
        Path::new(&directory).join(levels).join(format!("{hash:016x}-{count}"))
    });
    stems.collect()
}
