//! Streams the records of a `.dat` file.

use tracewire::eventheader::{Record, StreamDecoder, TracepointName};

use super::entry::Entry;
use super::{EVENT_LOST, EntryConsumer};
use crate::formats::Run;
use crate::formats::run::{REST_LOST, conclude};
use crate::input::Input;
use crate::model::Error;

/// The format has no magic, but a size and then a tracepoint's name are as telling.
pub(crate) fn is_at_start(input: &mut Input<'_>) -> bool {
    let Some(&size) = input.peek(4).first_chunk() else { return false };
    let len = (u32::from_le_bytes(size) as usize).min(4 + TracepointName::MAX_LEN + 1);
    let start = input.peek(len);
    let name = std::ffi::CStr::from_bytes_until_nul(
        start.get(4..len.min(start.len())).unwrap_or_default(),
    );
    name.is_ok_and(|name| TracepointName::parse(name.to_bytes()).is_some())
}

pub(crate) fn for_each(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let outcome = records(input, run, consumer);
    run.forgive(outcome, REST_LOST)
}

fn records(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let mut decoder = StreamDecoder::heap().with_limits(run.options.limits());
    let outcome = input.for_each_chunk(|mut chunk, _| {
        while let Some(record) = decoder.next_record(&mut chunk)? {
            let outcome = deliver(&record, run, consumer);
            run.forgive(outcome, EVENT_LOST)?;
            run.report.offset = record.offset() + record.size() as u64;
        }
        consumer.flush()
    });
    match conclude(outcome, decoder.finish(), decoder.unfinished()) {
        Err(error) if error.is_truncation() && has_later_record(decoder.unfinished()) => {
            Err(Error::bad_length(decoder.offset(), "later records").cured())
        }
        outcome => outcome,
    }
}

/// Whether an unfinished record holds a tracepoint's name beside its own. A name has the zeros of
/// its record's size before it, and a NUL after it.
fn has_later_record(unfinished: &[u8]) -> bool {
    let texts = unfinished.get(4..).unwrap_or_default().split(|&byte| byte == 0);
    texts.skip(1).any(|text| TracepointName::parse(text).is_some())
}

fn deliver(
    record: &Record<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let (offset, len) = (record.offset(), record.size());
    consumer.entry(
        &Entry {
            event: Some(record.event()?),
            envelope: None,
            offset,
            len,
            end: offset + len as u64,
        },
        run,
    )
}
