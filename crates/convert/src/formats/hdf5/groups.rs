//! Each group as tables: one for each row count, and one for its scalars and attributes.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Int64Array, StructArray};
use arrow_schema::{ArrowError, Field, Fields, Schema};
use arrow_select::filter::filter;

use super::column::{Column, MAX_BYTES, lists};
use super::index::{self, TimeUnit};
use super::open::Opened;
use super::properties::{Property, attributes};
use super::types::Dataset;
use super::walk::{Group, Walk};
use super::{Hdf5Options, Layout};
use crate::formats::Run;
use crate::model::columns::{
    MAX_COLUMNS, TIMESTAMP, TableSink, TableWriter, annotate, from_arrow, metadata,
};
use crate::model::{Error, Status};

const ROW_INDEX: &str = "row_index";
const PACKED: &str = "data";
/// What a table's columns may hold beyond their windows, to read whole chunks.
const READ_AHEAD_BYTES: u64 = 96 << 20;
/// A tiny file can declare any number of rows that were never written. Unless there is a limit on
/// the input, its values may take this much, and this many times the file's length.
const VALUE_BYTES: (u64, u64) = (1 << 30, 4096);

pub(super) fn convert(
    file: &Opened,
    name: &str,
    run: &mut Run<'_>,
    sink: &mut dyn TableSink,
) -> Result<(), Error> {
    let options = run.options.hdf5.clone();
    let mut walk = Walk::new(file, &options)?;
    let index = options
        .index
        .as_ref()
        .map(|index| Ok::<_, Error>((walk.index(&index.path)?, index.unit)))
        .transpose()?;
    index.iter().try_for_each(|(dataset, _)| index::check(dataset))?;
    let allowed = VALUE_BYTES.0.saturating_add(file.len.saturating_mul(VALUE_BYTES.1));
    let bytes_left = run.options.max_input_len.unwrap_or(allowed);
    let mut converter =
        Converter { file, name, options: &options, index: index.as_ref(), sink, bytes_left };
    while let Some(group) = walk.next_group(run)? {
        converter.group(&group, run)?;
    }
    Ok(())
}

struct Converter<'a> {
    file: &'a Opened,
    name: &'a str,
    options: &'a Hdf5Options,
    index: Option<&'a (Dataset, TimeUnit)>,
    sink: &'a mut dyn TableSink,
    bytes_left: u64,
}

impl Converter<'_> {
    fn group(&mut self, group: &Group, run: &mut Run<'_>) -> Result<(), Error> {
        let mut properties =
            attributes(&group.path, group.handle.attr_datatypes(), group.handle.attrs(), run);
        let mut by_rows = BTreeMap::<_, Vec<_>>::new();
        for (name, dataset) in &group.datasets {
            let Dataset { info, handle, .. } = dataset;
            let own = attributes(&info.path, handle.attr_datatypes(), handle.attrs(), run);
            let is_axis = self.options.layout != Layout::Flat
                && self.index.is_some_and(|(index, _)| index.info.path == info.path);
            if let Some(obstacle) = &info.obstacle {
                run.warn(format_args!("{} is skipped: {obstacle}", info.path));
            } else if dataset.shape().is_empty() {
                let mut column = self.column(dataset, run)?;
                column.fill(self.file, run)?;
                let value = column.take(1).map_err(failed)?;
                properties.push((Field::new(name, value.data_type().clone(), true), value));
            } else if !is_axis {
                let mut column = self.column(dataset, run)?;
                by_rows
                    .entry(dataset.rows())
                    .or_default()
                    .push((field(name, &mut column, &own)?, column));
            }
            for (mut field, value) in own {
                field.set_name(format!("{name}@{}", field.name()));
                properties.push((field, value));
            }
        }

        let stem =
            if group.path == "/" { "root".to_owned() } else { group.path[1..].replace('/', ".") };
        let is_alone = by_rows.len() == 1;
        for mut columns in by_rows.into_values() {
            // Named for a dataset, as a row count would differ from file to file.
            let name =
                if is_alone { stem.clone() } else { format!("{stem}.{}", columns[0].0.name()) };
            while !columns.is_empty() {
                let (fields, some) = columns.drain(..columns.len().min(MAX_COLUMNS)).unzip();
                self.rows(&name, &group.path, fields, some, run)?;
            }
        }
        run.report.selected += u64::from(!properties.is_empty());
        properties
            .chunks(MAX_COLUMNS)
            .try_for_each(|some| self.properties(&format!("{stem}.properties"), &group.path, some))
    }

    fn column<'d>(&mut self, dataset: &'d Dataset, run: &Run<'_>) -> Result<Column<'d>, Error> {
        let column = Column::new(dataset, run)?;
        let bytes = column.row_bytes.saturating_mul(dataset.rows());
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let (path, shape) = (&dataset.info.path, dataset.shape());
            let message = format!(
                "with {path}, of shape {shape:?}, the file's values take more than the limit"
            );
            Error::input(Status::Limit, "input_too_large", message)
        })?;
        Ok(column)
    }

    fn properties(
        &mut self,
        name: &str,
        group: &str,
        properties: &[Property],
    ) -> Result<(), Error> {
        let (mut fields, values): (Vec<_>, Vec<_>) = properties.iter().cloned().unzip();
        self.sink.column_names(&[]).make_unique(&mut fields);
        let layout = if self.options.layout == Layout::Flat {
            Layout::Flat
        } else {
            Layout::UnpackedComponents
        };
        let fields = Fields::from(fields);
        let mut table =
            self.table(name, ("tracewire.properties", group), arranged_fields(&fields, layout))?;
        table
            .write(arranged(&fields, values, layout).map_err(failed)?, 0)
            .and_then(|()| table.close())
            .map_err(Error::Write)
    }

    /// Writes the table of some datasets that have one row count.
    fn rows(
        &mut self,
        name: &str,
        group: &str,
        mut fields: Vec<Field>,
        columns: Vec<Column<'_>>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let (layout, total) = (self.options.layout, columns[0].dataset.rows());
        let index = self.index.filter(|(index, _)| index.rows() == total);
        if let (None, Some((index, _))) = (index, self.index) {
            let (path, rows) = (&index.info.path, index.rows());
            run.warn(format_args!(
                "the table {name} has no {TIMESTAMP}: it has {total} rows, and {path} has {rows}"
            ));
        }
        let axis = index.map(|_| TIMESTAMP).or((layout != Layout::Flat).then_some(ROW_INDEX));
        self.sink.column_names(axis.as_slice()).make_unique(&mut fields);
        let fields = Fields::from(fields);
        let axis_field = axis.map(|name| Field::new(name, arrow_schema::DataType::Int64, true));
        let all_fields = axis_field.into_iter().chain(arranged_fields(&fields, layout)).collect();
        let mut table = self.table(name, ("tracewire.group", group), all_fields)?;

        let mut columns = columns;
        columns.extend(index.map(|(index, _)| Column::new(index, run)).transpose()?);
        let window_rows = self.set_windows(&mut columns);
        let mut done = 0;
        while done < total {
            let rows = columns.iter_mut().try_fold(window_rows, |rows, column| {
                Ok::<_, Error>(rows.min(column.fill(self.file, run)?))
            })?;
            let mut values: Vec<_> = columns
                .iter_mut()
                .map(|column| column.take(rows))
                .collect::<Result<_, _>>()
                .map_err(failed)?;
            let times = index
                .and_then(|(index, unit)| {
                    Some(index::scale(&values.pop()?, *unit, &index.info.path, done))
                })
                .transpose()?;
            let mut batch = arranged(&fields, values, layout).map_err(failed)?;
            if let Some(times) = times {
                batch = in_window(times, batch, run).map_err(failed)?;
            } else if axis.is_some() {
                batch.insert(0, Arc::new(Int64Array::from_iter_values((done as i64..).take(rows))));
            }
            let bytes = batch
                .iter()
                .map(|array| array.to_data().get_slice_memory_size().unwrap_or(0))
                .sum();
            run.report.selected += batch.first().map_or(0, |column| column.len() as u64);
            table.write(batch, bytes).map_err(Error::Write)?;
            done += rows as u64;
        }
        table.close().map_err(Error::Write)
    }

    /// Shares the window among the columns, and returns the most rows that it holds.
    fn set_windows(&self, columns: &mut [Column<'_>]) -> usize {
        let texts = columns.iter().filter(|column| column.has_text_of_any_length()).count() as u64;
        // Strings whose length varies have half of it for their text.
        let window =
            (self.options.window_bytes as u64).min(MAX_BYTES) / if texts > 0 { 2 } else { 1 };
        let rows = (window / columns.iter().map(|column| column.row_bytes).sum::<u64>()).max(1);
        let mut spare = READ_AHEAD_BYTES;
        columns
            .iter_mut()
            .for_each(|column| column.set_window(rows, window / texts.max(1), &mut spare));
        rows as usize
    }

    fn table(
        &mut self,
        name: &str,
        group: (&str, &str),
        fields: Vec<Field>,
    ) -> Result<Box<dyn TableWriter>, Error> {
        let schema =
            Schema::new_with_metadata(fields, metadata([group, ("tracewire.file", self.name)]));
        self.sink.table(name, schema).map_err(Error::Write)
    }
}

/// A dataset's field. Short string attributes, such as its unit, go in the metadata too.
fn field(name: &str, column: &mut Column<'_>, attributes: &[Property]) -> Result<Field, Error> {
    let mut field = Field::new(name, column.take(0).map_err(failed)?.data_type().clone(), true);
    for (attribute, value) in attributes {
        if let Some(text) = value
            .as_string_opt::<i32>()
            .map(|texts| texts.value(0))
            .filter(|text| text.len() <= 1024)
        {
            annotate(&mut field, attribute.name(), text);
        }
    }
    field.metadata_mut().insert("tracewire.shape".into(), format!("{:?}", column.dataset.shape()));
    Ok(field)
}

fn arranged_fields(fields: &Fields, layout: Layout) -> Vec<Field> {
    let component = |field: &Field| {
        let item = Field::new_list_field(field.data_type().clone(), true);
        Field::new_list(field.name(), item, true).with_metadata(field.metadata().clone())
    };
    match layout {
        Layout::Flat => fields.iter().map(|field| (**field).clone()).collect(),
        Layout::UnpackedComponents => fields.iter().map(|field| component(field)).collect(),
        Layout::Components => vec![component(&Field::new_struct(PACKED, fields.clone(), true))],
    }
}

fn arranged(
    fields: &Fields,
    values: Vec<ArrayRef>,
    layout: Layout,
) -> Result<Vec<ArrayRef>, ArrowError> {
    let component = |values: ArrayRef| lists(values.clone(), 1, values.len());
    match layout {
        Layout::Flat => Ok(values),
        Layout::UnpackedComponents => values.into_iter().map(component).collect(),
        Layout::Components => {
            Ok(vec![component(Arc::new(StructArray::try_new(fields.clone(), values, None)?))?])
        }
    }
}

/// The batch with its times as the first column, and only the rows that the filter passes.
fn in_window(
    times: Int64Array,
    mut batch: Vec<ArrayRef>,
    run: &Run<'_>,
) -> Result<Vec<ArrayRef>, ArrowError> {
    let wanted = super::window(run.options);
    let passes = |time: Option<i64>| match time.map(u64::try_from).transpose() {
        Ok(time) => wanted.passes(time),
        Err(_) => run.options.filter.since.is_none(),
    };
    let kept: BooleanArray = times.iter().map(passes).collect();
    batch.insert(0, Arc::new(times));
    batch.iter().map(|array| filter(array, &kept)).collect()
}

fn failed(error: ArrowError) -> Error {
    Error::Write(from_arrow(error))
}
