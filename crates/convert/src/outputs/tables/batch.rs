//! Spooled rows into Arrow batches, and the schema of those.

use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type, UInt64Type};
use arrow_array::{ArrayRef, DictionaryArray, StructArray};
use arrow_schema::{ArrowError, DataType, Field, Fields};

use super::arrays::Builder;
use super::columns::{Source, TableColumn};
use super::names::{ENCODING_KEY, OWN_COLUMNS, TRACE_FILE, WALL_TIME};
use super::numbers::Numbers;
use super::staging::Staging;
use super::table::{Inputs, TIMED_ROW, UNTIMED_ROW};
use crate::analysis::clock::Clock;
use crate::model::columns::{ColumnNames, TIMESTAMP, annotate};
use crate::model::packing::Unpacker;

const META: &str = "meta";

/// Rows on their way from the spool to a file.
pub(super) struct Batch<'a> {
    columns: &'a [TableColumn],
    inputs: &'a Inputs<'a>,
    timestamps: Numbers<UInt64Type>,
    wall_times: Option<Numbers<Int64Type>>,
    files: Numbers<Int32Type>,
    /// For each column, with the rows that it has.
    builders: Vec<(Builder, usize)>,
    /// How many columns they take in a file.
    leaves: usize,
    meta_fields: Fields,
    pub(super) rows: usize,
    pub(super) bytes: usize,
    /// As of the last row.
    timestamp_ns: u64,
    file: i32,
    clock: Option<&'a Clock>,
    /// For the rows of a part: the place of each column, and where its keys begin in `cells`.
    places: Vec<(usize, Option<usize>)>,
    /// Where the cell of each key begins in `cell_bytes`.
    cells: Vec<usize>,
    cell_bytes: Vec<u8>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        columns: &'a [TableColumn],
        inputs: &'a Inputs<'a>,
        has_wall_time: bool,
    ) -> Self {
        Self {
            columns,
            inputs,
            timestamps: Numbers::new(),
            wall_times: has_wall_time.then(Numbers::new),
            files: Numbers::new(),
            builders: columns
                .iter()
                .map(|column| (Builder::new(&column.kind, &column.dictionary), 0))
                .collect(),
            leaves: columns.iter().map(|column| column.kind.leaves()).sum(),
            meta_fields: Fields::empty(),
            rows: 0,
            bytes: 0,
            timestamp_ns: 0,
            file: 0,
            clock: None,
            places: Vec::new(),
            cells: Vec::new(),
            cell_bytes: Vec::new(),
        }
    }

    /// A field for each array of [`finish`](Self::finish), whose types an empty batch tells.
    pub(super) fn fields(&mut self, staging: &Staging) -> Result<Vec<Field>, ArrowError> {
        let (mut fields, mut meta) = (Vec::new(), Vec::new());
        for (column, (builder, _)) in self.columns.iter().zip(&mut self.builders) {
            let field = field(column, builder.finish()?.data_type());
            if column.source == Source::Meta { &mut meta } else { &mut fields }.push(field);
        }
        let mut names = staging.column_names(&OWN_COLUMNS);
        let has_meta = !meta.is_empty();
        let meta_name =
            if !has_meta || names.take(META) { META.to_owned() } else { names.take_numbered(META) };
        names.make_unique(&mut fields);
        ColumnNames::default().make_unique(&mut meta);
        self.meta_fields = meta.into();

        let file_type = DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8));
        fields.insert(0, Field::new(TIMESTAMP, DataType::UInt64, true));
        fields
            .extend(has_meta.then(|| Field::new_struct(meta_name, self.meta_fields.clone(), true)));
        fields.extend(
            self.wall_times.is_some().then(|| Field::new(WALL_TIME, DataType::Int64, true)),
        );
        fields.push(Field::new(TRACE_FILE, file_type, true));
        Ok(fields)
    }

    /// Takes one row, or one setting.
    #[inline]
    pub(super) fn push(&mut self, cells: &mut Unpacker<'_>) -> Option<()> {
        let timestamp_ns = match cells.number()? {
            UNTIMED_ROW => None,
            TIMED_ROW => {
                self.timestamp_ns = self.timestamp_ns.wrapping_add(cells.number()?);
                Some(self.timestamp_ns)
            }
            _ => return self.take_setting(cells),
        };
        self.timestamps.push_option(timestamp_ns);
        if let Some(wall_times) = &mut self.wall_times {
            wall_times.push_option(
                self.clock
                    .zip(timestamp_ns)
                    .and_then(|(clock, time)| clock.to_wall(time)?.try_into().ok()),
            );
        }
        self.files.push(self.file);
        self.rows += 1;
        let mut missing = self.builders.len();
        while let Some(place) = cells.narrow::<usize>()?.checked_sub(1) {
            let (place, first_key) = self.places.get(place).copied().unwrap_or((place, None));
            let (builder, rows) = self.builders.get_mut(place)?;
            match first_key {
                None => builder.push(cells, &mut self.bytes)?,
                Some(first_key) => {
                    let start =
                        *self.cells.get(first_key + cells.narrow::<usize>()?.checked_sub(1)?)?;
                    builder.push(&mut Unpacker(self.cell_bytes.get(start..)?), &mut self.bytes)?;
                }
            }
            *rows += 1;
            missing = missing.checked_sub(1)?;
        }
        let behind = self.builders.iter_mut().filter(|(_, rows)| *rows < self.rows);
        for (builder, rows) in behind.take(missing) {
            builder.push_null()?;
            *rows += 1;
        }
        self.bytes += 8 * (self.leaves + OWN_COLUMNS.len());
        Some(())
    }

    #[cold]
    fn take_setting(&mut self, cells: &mut Unpacker<'_>) -> Option<()> {
        self.file = *self.inputs.places.get(cells.narrow::<usize>()?)?;
        self.clock = self.inputs.origins.of_segment(cells.narrow()?).map(|origin| &origin.clock);
        self.timestamp_ns = 0;
        self.places.clear();
        self.cells.clear();
        self.cell_bytes.clear();
        for _ in 0..cells.number()? {
            let (place, keys) = (cells.narrow()?, cells.number()?);
            self.places.push((place, (keys > 0).then_some(self.cells.len())));
            for _ in 0..keys {
                self.cells.push(self.cell_bytes.len());
                self.cell_bytes.extend_from_slice(cells.bytes()?);
            }
        }
        Some(())
    }

    /// Ends the batch, and begins the next.
    pub(super) fn finish(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        (self.rows, self.bytes) = (0, 0);
        let (mut arrays, mut meta) =
            (vec![Arc::new(self.timestamps.finish()) as ArrayRef], Vec::new());
        for (column, (builder, rows)) in self.columns.iter().zip(&mut self.builders) {
            if column.source == Source::Meta { &mut meta } else { &mut arrays }
                .push(builder.finish()?);
            *rows = 0;
        }
        if !meta.is_empty() {
            arrays.push(Arc::new(StructArray::try_new(self.meta_fields.clone(), meta, None)?));
        }
        arrays.extend(self.wall_times.as_mut().map(|times| Arc::new(times.finish()) as ArrayRef));
        arrays.push(Arc::new(DictionaryArray::try_new(
            self.files.finish(),
            self.inputs.names.clone(),
        )?));
        Ok(arrays)
    }
}

fn field(column: &TableColumn, data_type: &DataType) -> Field {
    let mut field = Field::new(&column.name, data_type.clone(), true);
    column.annotations.iter().for_each(|(key, value)| annotate(&mut field, key, value));
    if !column.labels.is_empty() {
        field
            .metadata_mut()
            .insert("tracewire.labels".into(), serde_json::json!(column.labels).to_string());
    }
    if column.kind.is_json() {
        field.metadata_mut().insert(ENCODING_KEY.into(), "json".into());
    }
    field
}
