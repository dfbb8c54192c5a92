//! A group as tables: one for each row count, and one for its scalars and attributes.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StructArray};
use arrow_schema::{Field, Fields, Schema};
use arrow_select::filter::filter_record_batch;
use rust_hdf5::H5Group;

use super::attributes::{Property, attributes};
use super::column::Column;
use super::dataset::Dataset;
use super::file::malformed;
use super::job::{Job, MAX_ROW_LEN};
use super::values::lists;
use super::{Layout, index};
use crate::formats::batches::Item;
use crate::model::columns::{ColumnNames, TIMESTAMP, annotate, metadata, next_table};
use crate::model::{Error, Status};

/// What a table's columns may hold beyond their windows, to read whole chunks.
const READ_AHEAD_LEN: u64 = 32 << 20;

pub(super) struct Group<'a> {
    pub(super) path: &'a str,
    pub(super) handle: H5Group,
    /// In the order of their names.
    pub(super) datasets: Vec<Dataset>,
    pub(super) index: Option<&'a Dataset>,
}

pub(super) fn convert(group: &Group<'_>, job: &mut Job<'_>) -> Result<(), Error> {
    let (&Group { path, ref handle, .. }, layout) = (group, job.request.options.layout);
    let axis = group.index.filter(|it| layout != Layout::Flat && index::obstacle(it).is_none());
    let mut properties = attributes(path, handle.attr_names(), |name| handle.attr(name), job)?;
    let mut by_rows = BTreeMap::<_, Vec<_>>::new();
    for dataset @ Dataset { handle, info, .. } in &group.datasets {
        let own = attributes(&info.path, handle.attr_names(), |name| handle.attr(name), job)?;
        let is_axis = axis.is_some_and(|axis| axis.info.path == info.path);
        if let Some(mut column) = Column::of(dataset, job)?.filter(|_| !is_axis) {
            job.spend(column.row_cost().saturating_mul(dataset.rows()), &info.path)?;
            if !column.element.left_out.is_empty() {
                let (path, members) = (&info.path, column.element.left_out.join(", "));
                let warning = format!("{path} lacks members that do not convert: {members}");
                (job.emit)(Item::Skipped(warning))?;
            }
            let field = column.element.field.clone().with_name(dataset.name());
            if dataset.shape().is_empty() {
                properties.push((field, column.fill(1, 0, job).and_then(|_| column.take(1, job))?));
            } else {
                let field = annotated(field, dataset.shape(), &own);
                by_rows.entry(dataset.rows()).or_default().push((field, column));
            }
        }
        for (field, value) in own {
            let name = format!("{}@{}", dataset.name(), field.name());
            properties.push((field.with_name(name), value));
        }
    }

    let stem = if path == "/" { "root".to_owned() } else { path[1..].replace('/', ".") };
    let is_alone = by_rows.len() == 1;
    for mut columns in by_rows.into_values() {
        // Named for a dataset, as a row count would differ from file to file.
        let name = if is_alone { stem.clone() } else { format!("{stem}.{}", columns[0].0.name()) };
        while let Some(some) = next_table(&mut columns) {
            write_rows(&name, group, some, job)?;
        }
    }
    let layout = if layout == Layout::Flat { layout } else { Layout::UnpackedComponents };
    while let Some((fields, values)) = next_table(&mut properties) {
        let batch = batch(("tracewire.properties", path), None, (&fields, values), layout, job)?;
        (job.emit)(Item::Batch(Some(format!("{stem}.properties")), batch))?;
    }
    Ok(())
}

/// A dataset's short string attributes, such as its unit, go in its column's metadata too.
fn annotated(mut field: Field, shape: &[u64], attributes: &[Property]) -> Field {
    for (attribute, value) in attributes {
        let text = value.as_string_opt::<i32>().and_then(|texts| texts.iter().next()?);
        if let Some(text) = text.filter(|text| text.len() <= 1024) {
            annotate(&mut field, attribute.name(), text);
        }
    }
    field.metadata_mut().insert("tracewire.shape".into(), format!("{shape:?}"));
    field
}

/// Writes the table of some datasets that have one row count.
fn write_rows<'a>(
    name: &str,
    group: &'a Group<'_>,
    (fields, mut columns): (Vec<Field>, Vec<Column<'a>>),
    job: &mut Job<'_>,
) -> Result<(), Error> {
    let (request, total) = (job.request, columns[0].dataset.rows());
    let index =
        group.index.filter(|it| index::serves(it, (name, group.path, total), &mut job.notes));
    columns.extend(index.map_or(Ok(None), |index| Column::of(index, job))?);
    let row_cost: u64 = columns.iter().map(Column::row_cost).sum();
    // A row is copied several times on its way.
    if row_cost > request.max_storage / 4 {
        let message = format!("the rows of the table {name} take more than the storage limit");
        return Err(Error::input(Status::Limit, "storage_full", message));
    }
    // Values in the heap have half of the window.
    let in_heap = columns.iter().filter(|column| column.element.uses_heap).count() as u64;
    let window = MAX_ROW_LEN.min(request.options.window_bytes as u64) >> in_heap.min(1);
    let (window_rows, room) = ((window / row_cost).max(1), window / in_heap.max(1));
    let (mut spare, mut spooled) = (READ_AHEAD_LEN.min(request.max_storage / 8), 0);
    columns.iter_mut().for_each(|column| column.set_window(window_rows, &mut spare, &mut spooled));

    let (layout, mut name, mut done) = (request.options.layout, Some(name.to_owned()), 0);
    while done < total || name.is_some() {
        let most = window_rows.min(total - done) as usize;
        let rows =
            columns.iter_mut().try_fold(most, |rows, column| column.fill(rows, room, job))?;
        let values = columns.iter_mut().map(|column| column.take(rows, job));
        let mut values: Vec<_> = values.collect::<Result<_, _>>()?;
        let times = index.zip(request.options.index.as_ref()).and_then(|(dataset, index)| {
            Some(index::scale(&values.pop()?, index.unit, &dataset.info.path, done))
        });
        let times = times.transpose()?;
        let numbers = || ("row_index", Int64Array::from_iter_values((done as i64..).take(rows)));
        let axis =
            times.clone().map(|it| (TIMESTAMP, it)).or((layout != Layout::Flat).then(numbers));
        let mut batch =
            batch(("tracewire.group", group.path), axis, (&fields, values), layout, job)?;
        if let Some(times) = times {
            let kept =
                times.iter().map(|it| it.is_none_or(|it| request.times.contains(&it.into())));
            batch =
                filter_record_batch(&batch, &BooleanArray::from_iter(kept)).map_err(malformed)?;
        }
        (job.emit)(Item::Batch(name.take(), batch))?;
        done += rows as u64;
    }
    Ok(())
}

/// Arranges the columns, behind the `axis` if there is one.
fn batch(
    group: (&str, &str),
    axis: Option<(&str, Int64Array)>,
    (fields, mut values): (&[Field], Vec<ArrayRef>),
    layout: Layout,
    job: &Job<'_>,
) -> Result<RecordBatch, Error> {
    let typed = |fields: Vec<Field>, values: &[ArrayRef]| {
        let both = fields.into_iter().zip(values);
        Fields::from_iter(both.map(|(field, it)| field.with_data_type(it.data_type().clone())))
    };
    let untyped = |name| Field::new(name, arrow_schema::DataType::Null, true);
    let reserved = job.request.reserved.iter().flatten().map(String::as_str);
    let mut fields = fields.to_vec();
    ColumnNames::without(reserved.chain(axis.as_ref().map(|axis| axis.0))).make_unique(&mut fields);
    if layout == Layout::Components {
        let packed = StructArray::new(typed(fields, &values), values, None);
        (fields, values) = (vec![untyped("data")], vec![Arc::new(packed) as ArrayRef]);
    }
    if layout != Layout::Flat {
        values.iter_mut().for_each(|column| *column = lists(column.clone(), 1, column.len()));
    }
    if let Some((name, axis)) = axis {
        fields.insert(0, untyped(name));
        values.insert(0, Arc::new(axis));
    }
    let metadata = metadata([group, ("tracewire.file", &job.request.name)]);
    let schema = Schema::new_with_metadata(typed(fields, &values), metadata);
    RecordBatch::try_new(schema.into(), values).map_err(malformed)
}
