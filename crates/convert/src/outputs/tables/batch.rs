//! Spooled rows into Arrow batches, and the schema of those.

use std::sync::Arc;

use arrow_array::types::{Int64Type, UInt64Type};
use arrow_array::{
    Array, ArrayRef, DictionaryArray, Int32Array, Int64Array, StringArray, StructArray,
};
use arrow_schema::{ArrowError, DataType, Field, Fields};
use indexmap::IndexSet;

use super::arrays::Builder;
use super::cells::{TIMED_ROW, UNTIMED_ROW};
use super::columns::{Source, TableColumn};
use super::names::{ENCODING_KEY, OWN_COLUMNS, TRACE_FILE, UNSIGNED_TIMESTAMP, WALL_TIME};
use super::numbers::Numbers;
use super::staging::Staging;
use crate::analysis::Origins;
use crate::analysis::clock::Clock;
use crate::model::columns::{ColumnNames, TIMESTAMP, annotate};
use crate::model::packing::Unpacker;

const META: &str = "meta";

/// What is known of the inputs that gave a table its rows, once all have been read.
pub(super) struct Inputs<'a> {
    /// Each distinct name, and the place among those of each input's.
    pub(super) names: Arc<StringArray>,
    pub(super) places: Vec<i32>,
    pub(super) origins: &'a Origins,
    /// Whether any input has an anchor, even one that gave the table no row.
    pub(super) have_clock: bool,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(
        inputs: impl Iterator<Item = &'a String>,
        origins: &'a Origins,
        have_clock: bool,
    ) -> Self {
        let mut names = IndexSet::new();
        let places = inputs.map(|name| names.insert_full(name).0 as i32).collect();
        Self { places, names: Arc::new(StringArray::from_iter_values(names)), origins, have_clock }
    }
}

/// Rows on their way from the spool to a file.
pub(super) struct Batch<'a> {
    columns: &'a [TableColumn],
    inputs: &'a Inputs<'a>,
    timestamps: Numbers<UInt64Type>,
    has_wall_time: bool,
    has_late_times: bool,
    /// The first row of each setting in the batch, its file and its clock.
    settings: Vec<(usize, i32, Option<&'a Clock>)>,
    /// For each column, with the rows that it has.
    builders: Vec<(Builder, usize)>,
    /// How many columns they take in a file.
    leaves: usize,
    meta_fields: Fields,
    pub(super) rows: usize,
    pub(super) bytes: usize,
    /// As of the last row.
    timestamp_ns: u64,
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
        has_late_times: bool,
    ) -> Self {
        Self {
            columns,
            inputs,
            timestamps: Numbers::new(),
            has_wall_time,
            has_late_times,
            settings: Vec::new(),
            builders: columns
                .iter()
                .map(|column| (Builder::new(&column.kind, &column.dictionary), 0))
                .collect(),
            leaves: columns.iter().map(|column| column.kind.leaves()).sum(),
            meta_fields: Fields::empty(),
            rows: 0,
            bytes: 0,
            timestamp_ns: 0,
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
        fields.insert(0, Field::new(TIMESTAMP, DataType::Int64, true));
        fields
            .extend(has_meta.then(|| Field::new_struct(meta_name, self.meta_fields.clone(), true)));
        fields.extend(self.has_wall_time.then(|| Field::new(WALL_TIME, DataType::Int64, true)));
        fields.push(Field::new(TRACE_FILE, file_type, true));
        fields.extend(
            self.has_late_times.then(|| Field::new(UNSIGNED_TIMESTAMP, DataType::UInt64, true)),
        );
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
        let file = *self.inputs.places.get(cells.narrow::<usize>()?)?;
        let clock = self.inputs.origins.of_segment(cells.narrow()?).map(|origin| &origin.clock);
        self.settings.push((self.rows, file, clock));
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
        let timestamps = self.timestamps.finish();
        let (mut files, mut wall_times) =
            (Vec::with_capacity(self.rows), Numbers::<Int64Type>::new());
        let ends = self.settings.iter().skip(1).map(|next| next.0).chain([self.rows]);
        for (&(start, file, clock), end) in self.settings.iter().zip(ends) {
            files.resize(end, file);
            if self.has_wall_time {
                let mut to_wall = clock.map(Clock::converter);
                for time_ns in &timestamps.slice(start, end - start) {
                    wall_times.push_option(
                        to_wall
                            .as_mut()
                            .zip(time_ns)
                            .and_then(|(to_wall, time_ns)| to_wall(time_ns)),
                    );
                }
            }
        }
        self.settings =
            Vec::from_iter(self.settings.last().map(|&(_, file, clock)| (0, file, clock)));
        (self.rows, self.bytes) = (0, 0);
        let signed = match self.has_late_times {
            true => timestamps.unary_opt::<_, Int64Type>(|time| time.try_into().ok()),
            false => Int64Array::new(
                timestamps.values().inner().clone().into(),
                timestamps.nulls().cloned(),
            ),
        };
        let (mut arrays, mut meta) = (vec![Arc::new(signed) as ArrayRef], Vec::new());
        for (column, (builder, rows)) in self.columns.iter().zip(&mut self.builders) {
            if column.source == Source::Meta { &mut meta } else { &mut arrays }
                .push(builder.finish()?);
            *rows = 0;
        }
        if !meta.is_empty() {
            arrays.push(Arc::new(StructArray::try_new(self.meta_fields.clone(), meta, None)?));
        }
        arrays.extend(self.has_wall_time.then(|| Arc::new(wall_times.finish()) as ArrayRef));
        arrays.push(Arc::new(DictionaryArray::try_new(
            Int32Array::from(files),
            self.inputs.names.clone(),
        )?));
        arrays.extend(self.has_late_times.then(|| Arc::new(timestamps) as ArrayRef));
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
