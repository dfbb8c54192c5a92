//! The batches of one table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StructArray};
use arrow_schema::{Field, Fields, Schema};
use arrow_select::filter::filter_record_batch;

use super::column::Column;
use super::dataset::Dataset;
use super::file::malformed;
use super::job::{Job, MAX_ROW_LEN};
use super::values::lists;
use super::{Layout, index};
use crate::formats::batches::Item;
use crate::model::columns::{ColumnNames, TIMESTAMP, metadata};
use crate::model::{Error, Status};

/// What a table's columns may hold beyond their windows, to read whole chunks.
const READ_AHEAD_LEN: u64 = 32 << 20;

/// Writes the table of some datasets of a `group` that have one row count.
pub(super) fn write_rows<'a>(
    [name, group]: [&str; 2],
    index: Option<&'a Dataset>,
    (fields, mut columns): (Vec<Field>, Vec<Column<'a>>),
    job: &mut Job<'_>,
) -> Result<(), Error> {
    let (request, total) = (job.request, columns[0].dataset.rows());
    let index = index.filter(|index| index::serves(index, (name, group, total), &mut job.notes));
    columns.splice(..0, index.map_or(Ok(None), |index| Column::of(index, job))?);
    let (window_rows, room, is_by_column) = set_windows(name, &mut columns, job)?;

    // The first batch has no rows, and gives the schema.
    let (layout, mut name, mut done) = (request.options.layout, Some(name.to_owned()), 0);
    while done < total || name.is_some() {
        let mut rows = if name.is_some() { 0 } else { window_rows.min(total - done) as usize };
        let is_by_column = is_by_column && rows > 0;
        if !is_by_column {
            rows =
                columns.iter_mut().try_fold(rows, |rows, column| column.fill(rows, room, job))?;
        }
        let mut left = columns.iter_mut();
        let times = index.zip(request.options.index.as_ref()).and_then(|(dataset, index)| {
            let times = left.next()?.take(rows, job);
            Some(times.and_then(|it| index::scale(&it, index.unit, &dataset.info.path, done)))
        });
        let times = times.transpose()?;
        let passes =
            |time: Option<i64>| time.is_none_or(|time| request.times.contains(&time.into()));
        let kept = times.as_ref().map(|times| BooleanArray::from_iter(times.iter().map(passes)));
        let filtered = |batch: RecordBatch| match &kept {
            Some(kept) => filter_record_batch(&batch, kept).map_err(malformed),
            None => Ok(batch),
        };
        if is_by_column {
            let mut next = times.map(|times| Arc::new(times) as ArrayRef);
            while let Some(values) =
                next.take().map(Ok).or_else(|| Some(left.next()?.take(rows, job)))
            {
                let batch = RecordBatch::try_from_iter_with_nullable([("", values?, true)]);
                (job.emit)(Item::Column(filtered(batch.map_err(malformed)?)?))?;
            }
        } else {
            let values = left.map(|column| column.take(rows, job)).collect::<Result<_, _>>()?;
            let numbers =
                || ("row_index", Int64Array::from_iter_values((done as i64..).take(rows)));
            let axis = times.map(|it| (TIMESTAMP, it)).or((layout != Layout::Flat).then(numbers));
            let batch = batch(("tracewire.group", group), axis, (&fields, values), layout, job)?;
            (job.emit)(Item::Batch(name.take(), filtered(batch)?))?;
        }
        done += rows as u64;
    }
    Ok(())
}

/// Returns the rows of a batch, the bytes that each column may take for it from the heap, and
/// whether it goes one column at a time, which spares many large chunks a way through the spool.
fn set_windows(
    name: &str,
    columns: &mut [Column<'_>],
    job: &Job<'_>,
) -> Result<(u64, u64, bool), Error> {
    let (request, row_cost) = (job.request, columns.iter().map(Column::row_cost).sum::<u64>());
    // A row is copied several times on its way.
    if row_cost > request.max_storage / 4 {
        let message = format!("the rows of the table {name} take more than the storage limit");
        return Err(Error::input(Status::Limit, "storage_full", message));
    }
    // Values in the heap have half of the window.
    let in_heap = columns.iter().filter(|column| column.element.uses_heap).count() as u64;
    let window = MAX_ROW_LEN.min(request.options.window_bytes as u64) >> in_heap.min(1);
    let (rows, mut spare) =
        ((window / row_cost).max(1), READ_AHEAD_LEN.min(request.max_storage / 8));

    let tall_rows = columns.iter().map(|column| column.chunk[0]).fold(rows, u64::max);
    let is_by_column = request.takes_columns
        && (request.options.layout, in_heap, job.file.is_cut) == (Layout::Flat, 0, false)
        && columns.iter().map(|column| column.excess(rows)).fold(0, u64::saturating_add) > spare
        && columns.iter().all(|column| column.row_cost().saturating_mul(tall_rows) <= spare / 2);
    let (rows, mut spooled) = (if is_by_column { tall_rows } else { rows }, 0);
    columns.iter_mut().for_each(|column| column.set_window(rows, &mut spare, &mut spooled));
    Ok((rows, window / in_heap.max(1), is_by_column))
}

/// Arranges the columns, behind the `axis` if there is one.
pub(super) fn batch(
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
