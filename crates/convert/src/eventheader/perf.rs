//! Takes perf.data through the parser, window by window.

use std::collections::HashSet;

use tracewire::ErrorClass;
use tracewire::perf::{Attr, Parser, SampleRecord, Step, Storage};

use super::entry::Entry;
use super::unpack::Unpacker;
use super::windows::Windows;
use super::{EVENT_LOST, EntryConsumer};
use crate::reader::{REST_LOST, Run, with_tail};
use crate::{Error, Input};

pub(crate) fn for_each(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let mut parser = Parser::new(Storage::heap()).with_limits(run.options.limits);
    let mut samples = Samples { run, consumer, without_format: HashSet::new() };
    let outcome = records(Windows::new(input), &mut parser, &mut samples);

    run.report.perf_usage = Some(parser.usage());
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
    let mut unpacker = Unpacker::new(samples.run.options.limits, windows.cap());
    let mut wanted = 0;
    loop {
        samples.run.report.offset = parser.offset();
        let window = windows.at(parser.offset(), wanted)?;
        let step = parser.step(window, window.len() < wanted);
        wanted = 0;
        match step {
            Ok(Step::Sample(record)) => samples.deliver(parser, record)?,
            Ok(Step::Compressed(piece)) => {
                unpacker.feed(piece, parser, |parser, record| samples.deliver(parser, record))?;
            }
            Ok(Step::Header) => {
                unpacker.finish(parser)?;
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
    /// The tracepoints that have been warned of.
    without_format: HashSet<u64>,
}

impl Samples<'_, '_> {
    fn deliver(&mut self, parser: &Parser<'_>, record: SampleRecord<'_>) -> Result<(), Error> {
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
            self.consumer.entry(&Entry::of_sample(&sample, parser.offset(), self.run)?, self.run)
        });
        self.run.forgive(outcome, EVENT_LOST)
    }

    fn is_first_without_format(&mut self, config: u64) -> bool {
        const MOST_REMEMBERED: usize = 1 << 16;
        self.without_format.len() < MOST_REMEMBERED && self.without_format.insert(config)
    }
}
