//! Perfetto's two formats for cells. Both are streamed: only one chunk or batch is held at a time.

mod chunks;
mod query;

use tracewire::cells::Cell;

use super::run::Head;
use super::{Format, Run, Sizes};
use crate::model::{Consumer, Error, EventType, Interest, Value};

pub(super) static CHUNKS: Format =
    Format { size_keys: &["buffer"], explain_sizes, ..Format::new("cells", chunks::read) };
pub(super) static QUERY_RESULT: Format =
    Format { size_keys: &["buffer"], explain_sizes, ..Format::new("query-result", query::read) };

fn explain_sizes(sizes: &mut Sizes) -> Option<String> {
    Some(format!(
        "A decoder with no heap needs:\n    let mut buffer = [0; {}];",
        sizes.get("buffer")?
    ))
}

/// Hands over the frame that lies from the report's offset to `end`: an event for each row.
fn deliver<'a>(
    mut cells: impl Iterator<Item = Cell<'a>>,
    rows: usize,
    end: u64,
    event_type: &EventType,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let at = run.report.offset;
    let (frame_len, mut values) = ((end - at) as usize, Vec::new());
    for row in 0..rows {
        values.clear();
        for cell in cells.by_ref().take(event_type.fields.len()) {
            if matches!(cell, Cell::Text(text) if text.as_str().is_none()) {
                run.warn(format_args!("at byte {at}: a string is not UTF-8"));
            }
            values.push(value(cell));
        }
        // A row's bytes lie all over its frame, so the rows share the frame evenly.
        let len = frame_len / rows + usize::from(row < frame_len % rows);
        let head = Head { event_type, timestamp_ns: None, len, end };
        if run.admit(&head, consumer)? != Interest::Nothing {
            run.deliver(&head, values[..].into(), consumer)?;
        }
    }
    Ok(())
}

/// Moves the report past a frame that ends at `end`.
fn advance(run: &mut Run<'_>, end: u64) {
    run.report.sizes.raise([("buffer", (end - run.report.offset) as usize)]);
    run.report.offset = end;
}

fn value(cell: Cell<'_>) -> Value<'_> {
    match cell {
        Cell::Null => Value::Null,
        Cell::Integer(integer) => Value::Int(integer),
        Cell::Float(float) => Value::F64(float),
        Cell::Text(text) => Value::Text(text.into()),
        Cell::Blob(blob) => Value::Bytes(blob),
    }
}
