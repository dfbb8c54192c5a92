//! Takes an input through the decoder, frame by frame, with or without recovery.

use tracewire::dial9::{
    Event, Frame, FrameKind, Recovered, RecoveringDecoder, Storage, StreamDecoder, Usage, Value,
};
use tracewire::{ErrorKind, Text};

use super::recovery::{has_header, is_sound};
use super::sizes;
use crate::formats::run::{REST_LOST, conclude};
use crate::formats::{Options, Run};
use crate::input::Input;
use crate::model::{Charge, Error, Status};

const STORAGE: &str = "the schemas and pools of one batch";

/// After so many bytes, the budget is charged for what the decoder has come to hold.
const CHARGE_INTERVAL: usize = 64 << 10;

/// Where in the input a frame comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) offset: u64,
    /// See [`Event::len`](crate::model::Event::len) and [`Event::end`](crate::model::Event::end).
    pub(crate) len: usize,
    pub(crate) end: u64,
}

impl Extent {
    /// Of a frame that the input holds as it is.
    #[inline(always)]
    fn of(frame: &Frame<'_>) -> Self {
        let (offset, len) = (frame.offset(), frame.bytes().len());
        Self { offset, len, end: offset + len as u64 }
    }
}

/// A format that is dial9, or that unwraps to it.
pub(crate) trait FrameSource {
    /// Hands every whole frame to `consumer`, warns of soft faults, and fills in the report but for
    /// its count of events.
    fn for_each(
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        consumer: &mut (impl FrameConsumer + ?Sized),
    ) -> Result<(), Error>;
}

pub(super) struct Plain;

/// Takes the frames of a trace.
pub(crate) trait FrameConsumer {
    fn frame(&mut self, frame: &Frame<'_>, extent: Extent, run: &mut Run<'_>) -> Result<(), Error>;

    /// Takes an event, and warns of any soft fault in it. One that has it by value can keep it in registers.
    #[inline(always)]
    fn event(&mut self, event: Event<'_>, extent: Extent, run: &mut Run<'_>) -> Result<(), Error> {
        if !event.values().all(is_plain) {
            examine(event.into(), extent, run);
        }
        self.frame(&event.into(), extent, run)
    }

    /// May take any start of the input through the `decoder` in a quicker way.
    fn read_ahead(
        &mut self,
        _input: &mut Input<'_>,
        _decoder: &mut Strict,
        _run: &mut Run<'_>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Called before the input may have to be waited for.
    fn flush(&mut self) -> Result<(), Error>;
}

impl FrameSource for Plain {
    fn for_each(
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        consumer: &mut (impl FrameConsumer + ?Sized),
    ) -> Result<(), Error> {
        let limits = run.options.limits();
        let outcome = if run.options.recover
            && !input.reopen().is_some_and(|again| is_sound(again, limits))
        {
            recovering(
                RecoveringDecoder::new(Strict::new(run.options).decoder),
                input,
                run,
                consumer,
            )
        } else {
            let mut decoder = Strict::new(run.options);
            let outcome = consumer.read_ahead(input, &mut decoder, run);
            let outcome = outcome
                .and_then(|()| input.for_each_chunk(|chunk, _| decoder.feed(chunk, run, consumer)));
            decoder.finish(outcome, input, run)
        };
        // Nothing can be found behind damage to the compression.
        if run.report.batches == 0 { outcome } else { run.forgive(outcome, REST_LOST) }
    }
}

/// A decoder that stops at the first damage.
pub(crate) struct Strict {
    decoder: StreamDecoder<'static>,
    charge: Charge,
}

impl Strict {
    pub(super) fn new(options: &Options) -> Self {
        let decoder = StreamDecoder::heap(Storage::heap()).with_limits(options.limits());
        Self { decoder, charge: options.budget().charge(STORAGE) }
    }

    pub(super) fn feed(
        &mut self,
        bytes: &[u8],
        run: &mut Run<'_>,
        consumer: &mut (impl FrameConsumer + ?Sized),
    ) -> Result<(), Error> {
        for mut chunk in bytes.chunks(CHARGE_INTERVAL) {
            loop {
                while let Some(event) = self.decoder.next_quick_event(&mut chunk) {
                    consumer.event(event, Extent::of(&event.into()), run)?;
                }
                // A copy is lent out, so that the loop above can keep the chunk in registers.
                let mut rest = chunk;
                if !self.any_frame(&mut rest, run, consumer)? {
                    break;
                }
                chunk = rest;
            }
            self.charge
                .raise_to(sizes::on_heap(self.usage(), run.options.limits().max_storage()))?;
        }
        consumer.flush()
    }

    /// Says whether `chunk` had another frame.
    #[inline(never)]
    fn any_frame(
        &mut self,
        chunk: &mut &[u8],
        run: &mut Run<'_>,
        consumer: &mut (impl FrameConsumer + ?Sized),
    ) -> Result<bool, Error> {
        // By reference, as a frame is large enough for a move to show.
        match &self.decoder.next_frame(chunk) {
            Ok(Some(frame)) => deliver(frame, Extent::of(frame), run, consumer).map(|()| true),
            Ok(None) => Ok(false),
            Err(error) => Err(explain(*error)),
        }
    }

    /// Passes over whole batches, which took another decoder this `usage`.
    pub(super) fn skip(
        &mut self,
        len: usize,
        usage: Usage,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        self.decoder.restart(self.decoder.offset() + len as u64);
        run.report.sizes.raise(sizes::of(usage));
        self.charge.raise_to(sizes::on_heap(usage, run.options.limits().max_storage()))
    }

    pub(super) fn is_between_frames(&self) -> bool {
        self.decoder.unfinished().is_empty()
    }

    pub(super) fn usage(&self) -> Usage {
        self.decoder.usage()
    }

    /// The verdict, after this `outcome` of feeding it.
    fn finish(
        self,
        outcome: Result<(), Error>,
        input: &Input<'_>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let decoder = self.decoder;
        report(decoder.offset(), decoder.usage(), run);
        if outcome.is_ok() && input.offset() == 0 {
            return Err(empty());
        }
        let tail = decoder.unfinished();
        match conclude(outcome, decoder.finish(), tail) {
            Err(error) if error.is_truncation() && has_header(tail) => {
                Err(Error::bad_length(decoder.offset(), "a header"))
            }
            outcome => outcome,
        }
    }
}

fn report(offset: u64, usage: Usage, run: &mut Run<'_>) {
    run.report.offset = offset;
    if run.report.batches > 0 {
        run.report.sizes.raise(sizes::of(usage));
    }
}

fn empty() -> Error {
    Error::of_kind(ErrorKind::Truncated, "at byte 0: the input is empty")
}

fn recovering<C: FrameConsumer + ?Sized>(
    mut decoder: RecoveringDecoder<'_>,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut C,
) -> Result<(), Error> {
    let max_storage = run.options.limits().max_storage();
    let (mut leading_gap, mut charge) = (None, run.options.budget().charge(STORAGE));
    let most = charge.ceiling() / 2;
    let mut take = |found: Recovered<'_>, consumer: &mut C| match found {
        Recovered::Gap(gap) if run.report.batches == 0 => {
            leading_gap = Some(gap);
            Ok(())
        }
        Recovered::Gap(gap) => run.gap(gap),
        Recovered::Frame(frame) => {
            // Only now is it known to be a gap in a trace, and not something else altogether.
            leading_gap.take().map_or(Ok(()), |gap| run.gap(gap))?;
            deliver(&frame, Extent::of(&frame), run, consumer)
        }
    };
    let outcome = input.for_each_chunk(|mut chunk, _| {
        while let Some(found) = decoder.next_frame(&mut chunk) {
            take(found, consumer)?;
        }
        // The usage counts what damage has asked for and been refused, which must not fail the run.
        charge.raise_to(sizes::on_heap(decoder.usage(), max_storage).min(most))?;
        consumer.flush()
    });
    while let Some(found) = decoder.finish() {
        take(found, consumer)?;
    }
    report(input.offset(), decoder.usage(), run);
    outcome?;
    if run.report.batches > 0 {
        return Ok(());
    }
    run.report.offset = 0;
    match leading_gap {
        Some(gap) => {
            Err(Error::from(gap.cause()).adding("there is no trace in it to recover").cured())
        }
        None => Err(empty()),
    }
}

/// Adds what users are likely to have done.
fn explain(error: tracewire::Error) -> Error {
    let hint = match (error.kind(), error.detail()) {
        (ErrorKind::UnknownFrameTag, Some(0x1f)) => {
            "gzip data may have been joined to a plain trace"
        }
        (ErrorKind::UnknownFrameTag, Some(0x28)) => {
            "zstd data may have been joined to a plain trace"
        }
        (ErrorKind::UnknownFrameTag, Some(0x00 | 0xff)) => "this may be padding or erased flash",
        _ => return error.into(),
    };
    Error::input(Status::Malformed, error.kind().name(), format!("{error}; {hint}"))
}

#[inline(always)]
pub(crate) fn deliver(
    frame: &Frame<'_>,
    extent: Extent,
    run: &mut Run<'_>,
    consumer: &mut (impl FrameConsumer + ?Sized),
) -> Result<(), Error> {
    match frame.kind() {
        FrameKind::Event(event) => return consumer.event(event, extent, run),
        FrameKind::Header => run.report.batches += 1,
        FrameKind::Schema(_) | FrameKind::Annotations(_) => examine(*frame, extent, run),
        _ => {}
    }
    consumer.frame(frame, extent, run)
}

/// Whether a value is sound at a glance, as nearly all are.
#[inline(always)]
pub(super) fn is_plain(value: Value<'_>) -> bool {
    match value {
        Value::String(text) | Value::PooledString(_, Some(text)) => text.as_str().is_some(),
        Value::PooledString(_, None) | Value::PooledStack(_, None) => false,
        Value::StringMap(_) | Value::List(_) | Value::Map(_) => false,
        _ => true,
    }
}

/// Warns of the first soft fault in a frame.
#[inline(never)]
pub(super) fn examine(frame: Frame<'_>, extent: Extent, run: &mut Run<'_>) {
    let found = match frame.kind() {
        FrameKind::Event(event) => event.values().flat_map(|value| value.walk()).find_map(fault),
        FrameKind::Schema(schema) => {
            invalid(schema.fields().map(|field| field.name()).chain([schema.name()]))
        }
        FrameKind::Annotations(entries) => {
            invalid(entries.iter().flat_map(|entry| [entry.key, entry.value]))
        }
        _ => None,
    };
    if let Some(fault) = found {
        run.warn(format_args!("at byte {}: {fault}", extent.offset));
    }
}

fn fault(value: Value<'_>) -> Option<String> {
    match value {
        Value::PooledString(id, None) => Some(format!("pooled string {} is not defined", id.0)),
        Value::PooledStack(id, None) => Some(format!("pooled stack {} is not defined", id.0)),
        Value::String(text) | Value::PooledString(_, Some(text)) => invalid([text]),
        Value::StringMap(map) => invalid(map.iter().flat_map(<[_; 2]>::from)),
        _ => None,
    }
}

fn invalid<'a>(texts: impl IntoIterator<Item = Text<'a>>) -> Option<String> {
    texts
        .into_iter()
        .any(|text| text.as_str().is_none())
        .then(|| "text is not valid UTF-8".to_owned())
}
