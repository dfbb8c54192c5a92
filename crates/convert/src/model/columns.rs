//! What a format that has columns in place of events shares with the tables that it fills.

use std::collections::{HashMap, HashSet};
use std::io;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, Field};

pub(crate) const TIMESTAMP: &str = "timestamp_ns";
/// The most columns that a table takes from its input. Writing each takes tens of kilobytes.
pub(crate) const MAX_COLUMNS: usize = 2048;

/// Takes whole tables.
#[cfg_attr(not(feature = "hdf5"), allow(dead_code))]
pub(crate) trait TableSink {
    /// The names that no column from the input may have.
    fn reserved_names(&self) -> Vec<String>;

    /// Adds a batch to the last table, or begins the one that is named. A name may be any text.
    fn write(&mut self, new_table: Option<&str>, batch: RecordBatch) -> io::Result<()>;

    /// Whether a table may go on with batches that come one column at a time.
    fn takes_columns(&self) -> bool;

    fn write_column(&mut self, column: ArrayRef) -> io::Result<()>;
}

/// Takes as many columns as one table may have, while there are any.
#[cfg(feature = "hdf5")]
pub(crate) fn next_table<T>(columns: &mut Vec<(Field, T)>) -> Option<(Vec<Field>, Vec<T>)> {
    let mut leaves = 0;
    let fitting = columns.iter().take_while(|(field, _)| {
        arrow_schema::Fields::from(vec![field.clone()]).filter_leaves(|_, _| {
            leaves += 1;
            false
        });
        leaves <= MAX_COLUMNS
    });
    let count = fitting.count().max(1);
    (!columns.is_empty()).then(|| columns.drain(..count).unzip())
}

pub(crate) fn from_arrow(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, error) => error,
        error => io::Error::other(error),
    }
}

/// Adds metadata from an input, which must not speak for Arrow, Parquet or us: a key such as
/// `ARROW:extension:name` would change the column's type.
pub(crate) fn annotate(field: &mut Field, key: &str, value: &str) {
    let is_reserved =
        ["ARROW:", "PARQUET:", "tracewire."].iter().any(|prefix| key.starts_with(prefix));
    let prefix = if is_reserved { "tracewire.annotation." } else { "" };
    field.metadata_mut().insert(format!("{prefix}{key}"), value.to_owned());
}

/// Our own metadata, in the form that Arrow takes.
pub(crate) fn metadata<const N: usize>(entries: [(&str, &str); N]) -> HashMap<String, String> {
    entries.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

/// Hands out names that differ in more than case, which SQL engines and some file systems ignore.
#[derive(Debug, Default)]
pub(crate) struct ColumnNames {
    taken: HashSet<String>,
    /// The last number tried after each name, so that many repeats take linear time.
    numbers: HashMap<String, usize>,
}

impl ColumnNames {
    pub(crate) fn without<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: taken.into_iter().map(str::to_lowercase).collect(), ..Self::default() }
    }

    /// Takes `name`, unless it is taken.
    pub(crate) fn take(&mut self, name: &str) -> bool {
        !name.is_empty() && self.taken.insert(name.to_lowercase())
    }

    /// Takes the first of `name_2`, `name_3` and so on that is free.
    pub(crate) fn take_numbered(&mut self, name: &str) -> String {
        loop {
            let number = self.numbers.entry(name.to_lowercase()).or_insert(1);
            *number += 1;
            let numbered = format!("{name}_{number}");
            if self.take(&numbered) {
                return numbered;
            }
        }
    }

    /// Numbers the fields whose names are taken, and keeps their true names in their metadata.
    /// A field that can keep its name is never displaced by one that cannot.
    pub(crate) fn make_unique(mut self, fields: &mut [Field]) {
        let clashing: Vec<_> = fields
            .iter_mut()
            .filter_map(|field| (!self.take(field.name())).then_some(field))
            .collect();
        for field in clashing {
            let name = field.name().clone();
            field.set_name(self.take_numbered(&name));
            field.metadata_mut().insert("tracewire.field".into(), name);
        }
    }
}
