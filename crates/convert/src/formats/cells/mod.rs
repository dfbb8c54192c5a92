//! Perfetto's two formats for cells. Both are streamed: only one chunk or batch is held at a time.

mod chunks;
mod query;

use tracewire::cells::Cell;

use super::run::{Head, with_tail};
use super::{Format, Run, Sizes};
use crate::input::Input;
use crate::model::{Consumer, Error, EventType, Interest, Status, Value};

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

/// Calls `decode` with the input from the report's offset on, which `decode` moves past each whole
/// frame. Truncation stands only once the input has no more to give.
fn stream(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
    mut decode: impl FnMut(&[u8], &mut Run<'_>, &mut dyn Consumer) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut wanted = 1;
    loop {
        let (start, window) = (input.offset(), input.peek(wanted));
        let len = window.len();
        let outcome = match decode(window, run, consumer) {
            Err(error) if error.fault().is_none_or(|fault| fault.status() != Status::Truncated) => {
                return Err(error);
            }
            outcome => outcome,
        };
        if len < wanted {
            input.consume(len);
            let tail_len = input.offset() - run.report.offset;
            return input.fill().and(outcome).map_err(|error| with_tail(error, tail_len));
        }
        let used = (run.report.offset - start) as usize;
        input.consume(used);
        wanted = len - used + 1;
        consumer.flush()?;
    }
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
            run.deliver(&head, &values, &[], consumer)?;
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
