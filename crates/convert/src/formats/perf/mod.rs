//! perf.data, in file or pipe mode. Its samples become entries, as EventHeader's records do.

mod sample;
mod unpack;
mod windows;

use std::collections::HashSet;

use tracewire::ErrorClass;
use tracewire::perf::{Attr, Clock, Parser, SampleRecord, Slot, Step, Storage, Usage};

use super::eventheader::{self, EVENT_LOST, Entry, EntryConsumer};
use super::run::{REST_LOST, with_tail};
use super::{Format, Run, Sizes};
use crate::input::Input;
use crate::model::{Anchor, Error, Sign};
use sample::SampleEnvelope;
use unpack::Unpacker;
use windows::Windows;

pub(super) static FORMAT: Format = Format {
    has_magic: |input| tracewire::perf::has_magic(input.peek(8)),
    dump: Some(|input, run, field_tags, out| {
        eventheader::dump(for_each, input, run, field_tags, out)
    }),
    size_keys: &["perf_storage"],
    explain_sizes,
    // The magic, and the length that the header has in pipe mode.
    is_stream: |input| input.peek(10).starts_with(b"PERFILE2\x10\0"),
    ..Format::new("perf", |input, run, consumer| eventheader::read(for_each, input, run, consumer))
};

const SLOTS: &str = "perf_storage.slots";
const TEXT: &str = "perf_storage.text";

fn explain_sizes(sizes: &mut Sizes) -> Option<String> {
    let (slots, text) = sizes.get(SLOTS).zip(sizes.get(TEXT))?;
    Some(format!(
        "A perf.data decoder with no heap needs this:
    let (mut slots, mut text) = ([Slot::EMPTY; {slots}], [0; {text}]);"
    ))
}

fn for_each(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let mut parser = Parser::new(Storage::heap()).with_limits(run.options.limits());
    let mut samples = Samples { run, consumer, clock: None, without_format: HashSet::new() };
    let outcome = records(Windows::new(input), &mut parser, &mut samples);

    run.report.sizes.raise([(SLOTS, parser.usage().slots), (TEXT, parser.usage().text)]);
    if let lost @ 1.. = parser.lost_samples() {
        run.warn(format_args!("the kernel dropped {lost} samples while recording"));
    }
    if let bytes @ 1.. = parser.aux_bytes() {
        run.warn(format_args!("{bytes} bytes of hardware trace are not decoded"));
    }
    run.forgive(outcome, REST_LOST)
}

fn records(
    mut windows: Windows<'_, '_>,
    parser: &mut Parser<'_>,
    samples: &mut Samples<'_, '_>,
) -> Result<(), Error> {
    let mut unpacker = Unpacker::new(samples.run.options.budget(), windows.cap());
    let mut charge =
        samples.run.options.budget().charge("the events and formats that the file describes");
    let mut wanted = 0;
    loop {
        samples.run.report.offset = parser.offset();
        let window = windows.at(parser.offset(), wanted)?;
        let step = parser.step(window, window.len() < wanted);
        wanted = 0;
        let Usage { slots, text, .. } = parser.usage();
        // They grow by doubling.
        charge.raise_to(2 * (slots * size_of::<Slot>() + text))?;
        match step {
            Ok(Step::Sample(record)) => samples.deliver(parser, record)?,
            Ok(Step::Compressed(piece)) => {
                unpacker.feed(piece, parser, |parser, record| samples.deliver(parser, record))?;
            }
            Ok(Step::Header) => {
                unpacker.finish(parser)?;
                samples.run.sign(Sign::Opening)?;
                samples.clock = None;
                if parser.seeks() {
                    windows.allow_seeking()?;
                }
            }
            Ok(Step::Need(len)) => {
                wanted = len;
                samples.consumer.flush()?;
            }
            Ok(Step::End) => break,
            Ok(_) => {}
            Err(error) => {
                samples.run.report.offset = error.offset();
                if error.kind().class() == ErrorClass::Truncated {
                    // Why the input ended, if it knows, says more than that a record is cut.
                    let len = windows.finish()?;
                    samples.run.report.offset = error.offset().min(len);
                    return Err(with_tail(error.into(), len.saturating_sub(error.offset())));
                }
                return Err(error.into());
            }
        }
    }
    let (end, len) = (parser.offset(), windows.finish()?);
    unpacker.finish(parser)?;
    if len > end {
        let more = len - end;
        samples
            .run
            .warn(format_args!("at byte {end}: {more} bytes after the last section are ignored"));
    }
    samples.run.report.offset = len;
    Ok(())
}

struct Samples<'s, 'r> {
    run: &'s mut Run<'r>,
    consumer: &'s mut dyn EntryConsumer,
    /// The one that has been given as an anchor.
    clock: Option<Clock>,
    /// The tracepoints that have been warned of.
    without_format: HashSet<u64>,
}

impl Samples<'_, '_> {
    fn deliver(&mut self, parser: &Parser<'_>, record: SampleRecord<'_>) -> Result<(), Error> {
        if let Some(clock) =
            parser.clock().filter(|&clock| self.clock.replace(clock) != Some(clock))
        {
            self.run.sign(Sign::Anchor(Anchor {
                timestamp_ns: clock.clock_ns,
                unix_ns: clock.wall_ns,
            }))?;
        }
        let outcome = parser.sample(record).map_err(Error::from).and_then(|sample| {
            if let Attr { kind: Attr::TRACEPOINT, config, .. } = *sample.attr()
                && sample.parts().raw.is_some()
                && sample.tracepoint().is_none()
                && self.is_first_without_format(config)
            {
                self.run.warn(format_args!(
                    "at byte {}: tracepoint {config} has no readable format text; its samples are shown raw",
                    sample.offset()
                ));
            }
            let envelope = SampleEnvelope { sample, tracepoint: sample.tracepoint() };
            let event = envelope.tracepoint.map_or(Ok(None), |tracepoint| tracepoint.event())?;
            let (offset, len, end) = (sample.offset(), sample.size(), parser.offset());
            self.consumer.entry(&Entry { event, envelope: Some(&envelope), offset, len, end }, self.run)
        });
        self.run.forgive(outcome, EVENT_LOST)
    }

    fn is_first_without_format(&mut self, config: u64) -> bool {
        const MOST_REMEMBERED: usize = 1 << 12;
        self.without_format.len() < MOST_REMEMBERED && self.without_format.insert(config)
    }
}
