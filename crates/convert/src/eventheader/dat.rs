//! Streams the records of a `.dat` file.

use tracewire::ErrorKind;
use tracewire::eventheader::{Decoder, Record, TracepointName};

use super::entry::Entry;
use super::{EVENT_LOST, EntryConsumer, REST_LOST, forgive};
use crate::reader::Run;
use crate::{Error, Input};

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
    forgive(outcome, run, REST_LOST)
}

fn records(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let mut between = Decoder::new(&[]).with_limits(run.options.limits);
    // One byte more than the part of a record that is at hand.
    let mut wanted = 1;
    loop {
        let window = input.peek(wanted);
        let (len, start) = (window.len(), between.offset());
        let mut decoder = between.resume(window);
        let end = loop {
            match decoder.next_record() {
                Ok(Some(record)) => {
                    let outcome = deliver(&record, run, consumer);
                    forgive(outcome, run, EVENT_LOST)?;
                    run.report.offset = decoder.offset();
                }
                Err(error) if error.kind() != ErrorKind::Truncated => return Err(error.into()),
                end => break end.map(|_| ()),
            }
        };
        between = decoder.resume(&[]);
        if len < wanted {
            // Why the input ended, if it knows, says more than that a record is cut.
            input.consume(len);
            input.fill()?;
            return Ok(end?);
        }
        let used = (between.offset() - start) as usize;
        input.consume(used);
        wanted = len - used + 1;
        consumer.flush()?;
    }
}

fn deliver(
    record: &Record<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let entry = Entry::of_event(record.event()?, record.offset(), record.size(), run)?;
    consumer.entry(&entry, run)
}
