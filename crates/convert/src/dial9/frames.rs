//! Takes an input through the decoder, frame by frame, with or without recovery.

use tracewire::dial9::{
    Event, Frame, FrameKind, Recovered, RecoveringDecoder, Storage, StreamDecoder, Value,
};
use tracewire::{ErrorKind, Text};

use crate::reader::Run;
use crate::{Error, Input, Status};

/// Takes the frames of a trace.
pub(crate) trait FrameConsumer {
    fn frame(&mut self, frame: &Frame<'_>, run: &mut Run<'_>) -> Result<(), Error>;

    /// Called before the input may have to be waited for.
    fn flush(&mut self) -> Result<(), Error>;
}

/// Hands every whole frame to `consumer`, warns of soft faults, and fills in the report but for
/// its count of events.
pub(crate) fn for_each(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut impl FrameConsumer,
) -> Result<(), Error> {
    let decoder = StreamDecoder::growable(Storage::heap()).with_limits(run.options.limits);
    if run.options.recover {
        recovering(RecoveringDecoder::new(decoder), input, run, consumer)
    } else {
        strict(decoder, input, run, consumer)
    }
}

fn strict(
    mut decoder: StreamDecoder<'_>,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut impl FrameConsumer,
) -> Result<(), Error> {
    let outcome = for_each_chunk(input, consumer, |mut chunk, consumer| {
        while let Some(frame) = decoder.next_frame(&mut chunk).map_err(explain)? {
            deliver(&frame, run, consumer)?;
        }
        Ok(())
    });
    (run.report.offset, run.report.usage) = (decoder.offset(), Some(decoder.usage()));
    outcome.and_then(|()| Ok(decoder.finish()?))
}

fn recovering<C: FrameConsumer>(
    mut decoder: RecoveringDecoder<'_>,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut C,
) -> Result<(), Error> {
    let mut take = |found: Recovered<'_>, consumer: &mut C| match found {
        Recovered::Frame(frame) => deliver(&frame, run, consumer),
        Recovered::Gap(gap) => {
            run.warn(gap);
            Ok(())
        }
    };
    let outcome = for_each_chunk(input, consumer, |mut chunk, consumer| {
        while let Some(found) = decoder.next_frame(&mut chunk) {
            take(found, consumer)?;
        }
        Ok(())
    });
    while let Some(found) = decoder.finish() {
        take(found, consumer)?;
    }
    (run.report.offset, run.report.usage) = (input.offset(), Some(decoder.usage()));
    match outcome {
        // Nothing can be found behind damaged gzip data.
        Err(Error::Input(fault)) if fault.status() != Status::Limit => run.warn(fault),
        outcome => outcome?,
    }
    if run.report.batches == 0 && run.report.warnings == 0 {
        run.warn("the input is empty");
    }
    Ok(())
}

fn for_each_chunk<C: FrameConsumer>(
    input: &mut Input<'_>,
    consumer: &mut C,
    mut decode: impl FnMut(&[u8], &mut C) -> Result<(), Error>,
) -> Result<(), Error> {
    while let chunk @ [_, ..] = input.fill()? {
        let len = chunk.len();
        decode(chunk, consumer)?;
        input.consume(len);
        consumer.flush()?;
    }
    Ok(())
}

/// Adds what users are likely to have done.
fn explain(error: tracewire::Error) -> Error {
    let hint = match (error.kind(), error.detail()) {
        (ErrorKind::UnknownFrameTag, Some(0x1f)) => {
            "gzip data may have been joined to a plain trace"
        }
        (ErrorKind::UnknownFrameTag, Some(0x00 | 0xff)) => "this may be padding or erased flash",
        _ => return error.into(),
    };
    Error::input(Status::Malformed, error.kind().name(), format!("{error}; {hint}"))
}

#[inline]
fn deliver(
    frame: &Frame<'_>,
    run: &mut Run<'_>,
    consumer: &mut impl FrameConsumer,
) -> Result<(), Error> {
    let fault = match frame.kind() {
        FrameKind::Header => {
            run.report.batches += 1;
            None
        }
        FrameKind::Event(event) => event_fault(&event),
        FrameKind::Schema(schema) => {
            invalid(schema.fields().map(|field| field.name()).chain([schema.name()]))
        }
        FrameKind::Annotations(entries) => {
            invalid(entries.iter().flat_map(|entry| [entry.key, entry.value]))
        }
        _ => None,
    };
    if let Some(fault) = fault {
        run.warn(format_args!("at byte {}: {fault}", frame.offset()));
    }
    consumer.frame(frame, run)
}

/// The first soft fault in an event.
#[inline]
fn event_fault(event: &Event<'_>) -> Option<String> {
    event.values().find_map(|value| match value {
        Value::List(_) | Value::Map(_) => value.walk().find_map(value_fault),
        _ => value_fault(value),
    })
}

#[inline(always)]
fn value_fault(value: Value<'_>) -> Option<String> {
    match value {
        Value::PooledString(id, None) => Some(format!("pooled string {} is not defined", id.0)),
        Value::PooledStack(id, None) => Some(format!("pooled stack {} is not defined", id.0)),
        Value::String(text) | Value::PooledString(_, Some(text)) => invalid([text]),
        Value::StringMap(map) => invalid(map.iter().flat_map(<[_; 2]>::from)),
        _ => None,
    }
}

#[inline]
fn invalid<'a>(texts: impl IntoIterator<Item = Text<'a>>) -> Option<String> {
    texts
        .into_iter()
        .any(|text| text.as_str().is_none())
        .then(|| "text is not valid UTF-8".to_owned())
}
