//! `tracewire stats`

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use bytesize::ByteSize;
use serde_json::json;
use tracewire_convert::formats::{DatasetInfo, FORMATS, Format, Report, Sizes};
use tracewire_convert::model::printable;
use tracewire_convert::outputs::Stats;

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;
use crate::text::{self, counted, grouped};

pub(crate) fn stats(args: &args::Stats) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    let outcome = &job.outcome;
    let mut summary = Summary::default();
    job.for_each_input(|reader, source| {
        let mut report = reader.read_or_list(source, &mut summary.stats);
        summary.add(&mut report, outcome.name());
        report
    });
    summary.explain_sizes();
    // Where no input had anything in it, the errors say all there is.
    if summary.bytes > 0 || outcome.exit() == Exit::Done {
        outcome.print(if args.json { text::json(&summary.to_json()) } else { summary.to_string() });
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
    /// Enough for any of the inputs, whose `formats` give them as `code`.
    sizes: Sizes,
    formats: Vec<&'static Format>,
    code: Vec<String>,
    /// The name and the datasets of each input that has those in place of events.
    listings: Vec<(String, Vec<DatasetInfo>)>,
}

impl Summary {
    fn add(&mut self, report: &mut Report, name: String) {
        self.files += 1;
        self.bytes += report.offset;
        self.batches += report.batches;
        self.warnings += report.warnings;
        self.sizes.raise(report.sizes.iter());
        self.formats.extend(report.format.filter(|format| !self.formats.contains(format)));
        if report.format.is_some_and(Format::has_datasets) {
            self.listings.push((name, std::mem::take(&mut report.datasets)));
        }
    }

    /// Formats that share a buffer say the same of it, which is shown once.
    fn explain_sizes(&mut self) {
        for code in self.formats.iter().filter_map(|format| format.explain_sizes(&mut self.sizes)) {
            self.code.retain(|shown| !code.starts_with(shown));
            if !self.code.iter().any(|shown| shown.starts_with(&code)) {
                self.code.push(code);
            }
        }
    }

    fn events(&self) -> u64 {
        self.stats.types().values().map(|total| total.events).sum()
    }

    fn to_json(&self) -> serde_json::Value {
        let types = self
            .stats
            .types()
            .into_iter()
            .map(|(name, total)| (name, json!({"events": total.events, "bytes": total.bytes})));
        let span = self.stats.time_span_ns();
        let mut all = json!({
            "events": self.events(),
            "files": self.files,
            "bytes": self.bytes,
            "batches": self.batches,
            "warnings": self.warnings,
            "first_timestamp_ns": span.as_ref().map(|span| span.start()),
            "last_timestamp_ns": span.as_ref().map(|span| span.end()),
            "types": serde_json::Value::from_iter(types),
        });
        FORMATS
            .iter()
            .flat_map(|format| format.size_keys())
            .for_each(|&key| all[key] = json!(null));
        for (key, size) in self.sizes.iter() {
            *key.split('.').fold(&mut all, |object, name| &mut object[name]) = size.into();
        }
        if !self.listings.is_empty() {
            let datasets = self.listings.iter().flat_map(|(file, datasets)| {
                datasets.iter().map(move |DatasetInfo { path, shape, dtype, obstacle }| {
                    json!({"file": file, "path": path, "shape": shape, "dtype": dtype, "skipped": obstacle})
                })
            });
            all["datasets"] = datasets.collect();
        }
        all
    }

    fn write_listings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (position, (name, datasets)) in self.listings.iter().enumerate() {
            let gap = if position > 0 { "\n\n" } else { "" };
            write!(f, "{gap}{}\n{:<10} {:<18} dataset", printable(name), "type", "shape")?;
            for DatasetInfo { path, shape, dtype, obstacle } in datasets {
                let shape = shape.as_ref().map_or("null".to_owned(), |shape| format!("{shape:?}"));
                let note = if obstacle.is_some() { " (does not convert)" } else { "" };
                write!(f, "\n{dtype:<10} {shape:<18} {}{note}", printable(path))?;
            }
        }
        Ok(())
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
        if !self.listings.is_empty() {
            self.write_listings(f)?;
            if self.listings.len() as u64 == self.files {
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
        self.code.iter().try_for_each(|code| write!(f, "\n\n{code}"))
    }
}
