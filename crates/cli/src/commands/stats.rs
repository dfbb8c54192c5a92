//! `tracewire stats`

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use bytesize::ByteSize;
use tracewire::dial9::{Slot, Usage};
use tracewire_convert::{Report, Stats, Value};

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;
use crate::text::{counted, grouped, object, printable};

pub(crate) fn stats(args: &args::Stats) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    let outcome = &job.outcome;
    let mut summary = Summary::default();
    job.for_each_input(|reader, source| {
        let report = reader.read(source, &mut summary.stats);
        summary.add(&report);
        #[cfg(feature = "hdf5")]
        summary.datasets.add(&summary.stats, &report, outcome.name());
        report
    });
    // Where no input had anything in it, the errors say all there is.
    if summary.bytes > 0 || outcome.exit() == Exit::Done {
        outcome.print(if args.json { summary.to_json().to_string() } else { summary.to_string() });
    }
    outcome.exit()
}

#[derive(Default)]
struct Summary {
    stats: Stats,
    files: u64,
    bytes: u64,
    batches: u64,
    warnings: u64,
    /// Enough for any of the dial9 inputs.
    usage: Option<Usage>,
    #[cfg(feature = "hdf5")]
    datasets: super::hdf5::Listing,
    /// Enough for any of the pprof and cell inputs.
    buffer_len: Option<usize>,
    index_slots: Option<usize>,
    /// The slots and the text that are enough for any of the perf.data inputs.
    perf_usage: Option<(usize, usize)>,
}

impl Summary {
    fn add(&mut self, report: &Report) {
        self.files += 1;
        self.bytes += report.offset;
        self.batches += report.batches;
        self.warnings += report.warnings;
        self.buffer_len = self.buffer_len.max(report.buffer_len);
        self.index_slots = self.index_slots.max(report.index_slots);
        if let Some(usage) = report.perf_usage {
            let (slots, text) = self.perf_usage.unwrap_or_default();
            self.perf_usage = Some((slots.max(usage.slots), text.max(usage.text)));
        }
        if let Some(usage) = report.dial9_usage.filter(|_| report.batches > 0) {
            self.usage = Some(usage.max(self.usage.unwrap_or_default()));
        }
    }

    fn events(&self) -> u64 {
        self.stats.types().values().map(|total| total.events).sum()
    }

    fn to_json(&self) -> Value<'_> {
        let size = |size: usize| Value::UInt(size as u64);
        let types = self.stats.types().into_iter().map(|(name, total)| {
            (name, object([("events", total.events.into()), ("bytes", total.bytes.into())]))
        });
        let span = self.stats.time_span_ns();
        let storage = self.usage.map(|usage| {
            object([
                ("schema_slots", size(usage.schema_slots)),
                ("string_slots", size(usage.string_slots)),
                ("stack_slots", size(usage.stack_slots)),
                ("text", size(usage.text)),
                ("bytes", size(usage.bytes)),
                ("buffer", size(usage.buffer)),
                ("total", size(total_bytes(&usage))),
            ])
        });
        let perf_storage = self
            .perf_usage
            .map(|(slots, text)| object([("slots", size(slots)), ("text", size(text))]));
        let members = [
            ("events", self.events().into()),
            ("files", self.files.into()),
            ("bytes", self.bytes.into()),
            ("batches", self.batches.into()),
            ("warnings", self.warnings.into()),
            ("first_timestamp_ns", span.as_ref().map(|span| *span.start()).into()),
            ("last_timestamp_ns", span.as_ref().map(|span| *span.end()).into()),
            ("types", object(types)),
            ("storage", storage.into()),
            ("buffer", self.buffer_len.map(size).into()),
            ("index_slots", self.index_slots.map(size).into()),
            ("perf_storage", perf_storage.into()),
        ];
        #[cfg(feature = "hdf5")]
        let members =
            members.into_iter().chain(self.datasets.to_json().map(|all| ("datasets", all)));
        object(members)
    }

    fn write_types(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut types = Vec::from_iter(self.stats.types());
        types.sort_by_key(|(_, total)| Reverse(total.events));
        let events = self.events() as f64;
        write!(f, "\n\n{:>13} {:>6} {:>10}  type", "events", "share", "bytes")?;
        types.iter().try_for_each(|(name, total)| {
            let (share, bytes) =
                (100.0 * total.events as f64 / events, ByteSize(total.bytes).to_string());
            write!(
                f,
                "\n{:>13} {share:>5.1}% {bytes:>10}  {}",
                grouped(total.events),
                printable(name)
            )
        })
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "hdf5")]
        if self.datasets.files() > 0 {
            write!(f, "{}", self.datasets)?;
            if self.datasets.files() == self.files {
                return Ok(());
            }
            f.write_str("\n\n")?;
        }
        write!(f, "{} in {}", counted(self.events(), "event", "events"), ByteSize(self.bytes))?;
        if self.files > 1 {
            write!(f, ", {} files", grouped(self.files))?;
        }
        if self.batches > 0 {
            write!(f, ", {}", counted(self.batches, "batch", "batches"))?;
        }
        if let Some((first, last)) = self.stats.time_span_ns().map(|span| span.into_inner()) {
            write!(
                f,
                "\n{:.3?} from timestamp {first} to {last}",
                Duration::from_nanos(last - first)
            )?;
        }
        if self.events() > 0 {
            self.write_types(f)?;
        }
        if let Some(len) = self.buffer_len {
            write!(f, "\n\nA decoder with no heap needs:\n    let mut buffer = [0; {len}];")?;
        }
        if let Some(slots) = self.index_slots {
            write!(f, "\n    let mut slots = [pprof::Slot::EMPTY; {slots}];")?;
        }
        if let Some((slots, text)) = self.perf_usage {
            writeln!(f, "\n\nA perf.data decoder with no heap needs this:")?;
            write!(f, "    let (mut slots, mut text) = ([Slot::EMPTY; {slots}], [0; {text}]);")?;
        }
        self.usage.map_or(Ok(()), |usage| write_usage(f, &usage))
    }
}

fn write_usage(f: &mut Formatter<'_>, usage: &Usage) -> fmt::Result {
    let Usage { schema_slots, string_slots, stack_slots, text, bytes, buffer, .. } = *usage;
    writeln!(
        f,
        "\n\nA stream decoder with no heap needs {} bytes for this, beside its stack:",
        grouped(total_bytes(usage) as u64)
    )?;
    writeln!(f, "    let mut buffer = [0; {buffer}];")?;
    writeln!(f, "    // Slots for schemas, strings and stacks; bytes for text and stacks.")?;
    write!(
        f,
        "    let mut storage = FixedStorage::<{schema_slots}, {string_slots}, {stack_slots}, {text}, {bytes}>::new();"
    )
}

/// The size of the storage and the buffer on a 64-bit target, which no other exceeds.
fn total_bytes(usage: &Usage) -> usize {
    let slots = (usage.schema_slots + usage.string_slots + usage.stack_slots) * size_of::<Slot>();
    // The text has its length beside it.
    slots + 8 + usage.text.next_multiple_of(8) + usage.bytes.next_multiple_of(8) + usage.buffer
}
