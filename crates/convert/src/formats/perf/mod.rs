//! perf.data, in file or pipe mode. Its samples become entries, as EventHeader's records do.

mod deferred;
mod names;
mod records;
mod sample;
mod sideband;
mod thread_files;
mod unpack;
mod windows;

use tracewire::ErrorClass;
use tracewire::perf::{Dialect, Parser, Slot, Step, Storage, Usage};

use super::eventheader::{self, EntryConsumer};
use super::run::{REST_LOST, with_tail};
use super::{Format, Run, Sizes};
use crate::input::Input;
use crate::model::Error;
use records::Records;
use unpack::Decompressor;
use windows::Windows;

pub(super) static FORMAT: Format = Format {
    has_magic: |input| tracewire::perf::has_magic(input.peek(8)),
    dump: Some(|input, run, field_tags, out| {
        eventheader::dump(
            |input, run, dump| for_each(Dialect::Microsoft, input, run, dump),
            input,
            run,
            field_tags,
            out,
        )
    }),
    has_samples: true,
    size_keys: &["perf_storage"],
    explain_sizes,
    // The magic, and the length that the header has in pipe mode.
    is_stream: |input| input.peek(10).starts_with(b"PERFILE2\x10\0"),
    ..Format::new("perf", |input, run, consumer| {
        eventheader::read(
            |input, run, events| for_each(Dialect::Kernel, input, run, events),
            input,
            run,
            consumer,
        )
    })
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
    dialect: Dialect,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let (path, cap) = (input.path().map(ToOwned::to_owned), input.cap.clone());
    let parser =
        Parser::new(Storage::heap()).with_limits(run.options.limits()).with_dialect(dialect);
    let mut parser = if path.is_some() { parser.with_thread_files() } else { parser };
    let mut records = Records::new(dialect, run, consumer);
    let mut outcome = read(Windows::new(input), &mut parser, &mut records);
    if let Some(path) = path.filter(|_| outcome.is_ok() && parser.is_directory()) {
        outcome = thread_files::read(&path, &cap, &mut parser, &mut records);
    }
    let outcome = records.finish(&parser, outcome);
    run.report.sizes.raise([(SLOTS, parser.usage().slots), (TEXT, parser.usage().text)]);
    run.forgive(outcome, REST_LOST)
}

fn read(
    mut windows: Windows<'_, '_>,
    parser: &mut Parser<'_>,
    records: &mut Records<'_, '_>,
) -> Result<(), Error> {
    let mut decompressor = Decompressor::new(records.run.options.budget(), windows.cap());
    let mut charge =
        records.run.options.budget().charge("the events and formats that the file describes");
    let mut wanted = 0;
    loop {
        records.run.report.offset = parser.offset();
        let window = windows.at(parser.offset(), wanted)?;
        let step = parser.step(window, window.len() < wanted);
        wanted = 0;
        let Usage { slots, text, .. } = parser.usage();
        // They grow by doubling.
        charge.raise_to(2 * (slots * size_of::<Slot>() + text))?;
        match step {
            Ok(Step::Compressed(piece)) => decompressor.feed(piece, parser, records)?,
            Ok(Step::Header) => {
                decompressor.finish(parser)?;
                records.take(parser, Step::Header)?;
                if parser.seeks() {
                    windows.allow_seeking()?;
                }
            }
            Ok(Step::Need(len)) => {
                wanted = len;
                records.consumer.flush()?;
            }
            Ok(Step::End) => break,
            Ok(step) => records.take(parser, step)?,
            Err(error) => {
                records.run.report.offset = error.offset();
                if error.kind().class() == ErrorClass::Truncated {
                    // Why the input ended, if it knows, says more than that a record is cut.
                    let len = windows.finish()?;
                    records.run.report.offset = error.offset().min(len);
                    return Err(with_tail(error.into(), len.saturating_sub(error.offset())));
                }
                return Err(error.into());
            }
        }
    }
    let (end, len) = (parser.offset(), windows.finish()?);
    decompressor.finish(parser)?;
    if len > end {
        let more = len - end;
        records
            .run
            .warn(format_args!("at byte {end}: {more} bytes after the last section are ignored"));
    }
    records.run.report.offset = len;
    Ok(())
}
