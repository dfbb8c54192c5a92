//! The findings as text, with the longest and the largest things first.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use chrono::{DateTime, SecondsFormat};
use tracewire_convert::model::printable;
use tracewire_convert::outputs::report::{
    Distribution, Findings, Function, Longest, Process, Ranking,
};

use super::figures::{amount, bars, duration, function, name};
use super::hints::Hints;
use crate::text::{counted, grouped};

/// What fits a screen: the longest of each kind, and so many of all else.
const ROWS: usize = 3;
const BUSY: usize = 4;
const PROFILES: usize = 4;
/// A function with less of the samples is left out, unless it has the most.
const MIN_SHARE: f64 = 0.1;
const NAME_WIDTH: usize = 48;

pub(super) struct Screen<'a> {
    findings: &'a Findings,
    hints: Hints,
    top: Option<usize>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(findings: &'a Findings, hints: Hints, top: Option<usize>) -> Self {
        Self { findings, hints, top }
    }

    fn is_one_process(&self) -> bool {
        self.findings.processes.len() < 2
    }

    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Findings { duration_ns, wall_time_ns, processes, .. } = self.findings;
        match (duration_ns, &processes[..]) {
            (Some(duration_ns), [only]) => {
                write!(f, "{} of {}", duration(*duration_ns), process(only))?
            }
            (Some(duration_ns), _) => {
                write!(f, "{} of {} processes", duration(*duration_ns), processes.len())?
            }
            (None, _) => f.write_str("No event with a time")?,
        }
        let date =
            wall_time_ns.and_then(|time| time.try_into().ok()).map(DateTime::from_timestamp_nanos);
        date.map_or(Ok(()), |date| {
            write!(f, ", from {}", date.to_rfc3339_opts(SecondsFormat::Millis, true))
        })
    }

    fn longest(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kinds = self.findings.intervals.iter().filter(|(_, intervals)| !intervals.is_rest);
        let all = kinds.flat_map(|(&kind, it)| {
            it.longest.iter().take(self.top.unwrap_or(1)).map(move |it| (kind, it))
        });
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(_, interval)| Reverse(interval.duration_ns));
        // A span that is visited once is its own lifetime.
        all.dedup_by(|(kind, it), (_, other)| {
            *kind == "lifetime"
                && (&it.name, it.start_ns, it.duration_ns)
                    == (&other.name, other.start_ns, other.duration_ns)
        });
        if !all.is_empty() {
            f.write_str("\n\nLongest")?;
        }
        for (kind, interval) in all {
            let what = match kind {
                "ready" => "wait from a wake to the run of",
                "lifetime" => "lifetime of the span",
                _ => kind,
            };
            write!(
                f,
                "\n{:>9}  {what} {}",
                duration(interval.duration_ns),
                name(&interval.name, NAME_WIDTH)
            )?;
            write!(f, ", at +{:.6}s", interval.elapsed_ns as f64 / 1e9)?;
            let ids = [
                ("task", interval.task_id),
                ("worker", interval.worker_id),
                ("thread", interval.thread_id),
            ];
            // A firmware's task has only its address for an id.
            for (owner, id) in
                ids.into_iter().filter(|_| !self.findings.intervals.contains_key("task"))
            {
                id.map_or(Ok(()), |id| write!(f, ", {owner} {id}"))?;
            }
            if !self.is_one_process() {
                write!(f, ", {}", process(&interval.process))?;
            }
            let mut line = |text: String| write!(f, "\n{:11}{text}", "");
            parts(kind, interval).map_or(Ok(()), &mut line)?;
            let mut profiles =
                Vec::from_iter(interval.profiles.iter().filter(|(_, it)| it.unit != "bytes"));
            profiles.sort_by_key(|(_, ranking)| Reverse(ranking.samples));
            for (measure, ranking) in profiles {
                for it in self.functions(ranking).take(self.top.unwrap_or(1)) {
                    let (samples, all) = (it.samples.unwrap_or(0), ranking.samples.unwrap_or(0));
                    line(format!("{samples} of {all} {} in {}", noun(measure), place(it)))?;
                }
            }
            line(format!("$ {}", self.hints.timeline(kind, interval, self.is_one_process())))?;
        }
        Ok(())
    }

    fn intervals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut kinds =
            Vec::from_iter(self.findings.intervals.iter().filter(|(_, it)| it.all.count > 0));
        kinds.sort_by_key(|(_, it)| (it.is_rest, Reverse(it.all.max_ns)));
        if !kinds.is_empty() {
            write!(
                f,
                "\n\n{:>11} {:>8} {:>7} {:>7} {:>7}   µs ms s",
                "Count", "total", "p50", "p99", "max"
            )?;
        }
        let total = |kind: &str| {
            self.findings.intervals.get(kind).map(|it| (it.all.count, it.all.total_ns))
        };
        for (&kind, intervals) in kinds {
            let (title, rows) = match kind {
                "lifetime" if total(kind) == total("span") => continue,
                "lifetime" => ("lifetime of a span, over all its visits", ROWS),
                "ready" => ("ready, from a wake to the run", 0),
                _ => (kind, ROWS),
            };
            match intervals.names.first().filter(|_| intervals.names.len() == 1) {
                Some(_) if intervals.is_rest => row(f, &intervals.all, title)?,
                Some((only, _)) => {
                    row(f, &intervals.all, &format!("{title}: {}", name(only, NAME_WIDTH)))?
                }
                None => {
                    row(f, &intervals.all, title)?;
                    for (text, distribution) in
                        intervals.names.iter().take(self.top.unwrap_or(rows))
                    {
                        row(f, distribution, &format!("  {}", name(text, NAME_WIDTH)))?;
                    }
                    if let more @ 1.. =
                        intervals.names.len().saturating_sub(self.top.unwrap_or(rows))
                        && rows > 0
                    {
                        write!(f, "  (--top shows {more} more)")?;
                    }
                }
            }
        }
        Ok(())
    }

    fn busy(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (all, shown) = (&self.findings.busy, self.top.map_or(BUSY, |top| top.max(BUSY)));
        for (index, busy) in all.iter().take(shown).enumerate() {
            f.write_str(if index == 0 { "\n\nBusy: " } else { ", " })?;
            write!(f, "{} {:.1}%", busy.name, 100.0 * busy.busy_ns as f64 / busy.known_ns as f64)?;
            if busy.known_ns < self.findings.duration_ns.unwrap_or(0) / 10 * 9 {
                write!(f, " of {}", duration(busy.known_ns))?;
            }
            if !self.is_one_process() {
                write!(f, " in {}", name(&busy.process.process, NAME_WIDTH))?;
            }
        }
        if all.len() > shown { write!(f, ", and {} less so", all.len() - shown) } else { Ok(()) }
    }

    fn profiles(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let titles = [
            ("inuse_space", "Still live", "--profile alloc --to pprof -o heap.pb.gz"),
            ("cpu", "On a CPU", "--to flamegraph -o cpu.svg"),
            ("switches", "Context switches, other than parks", "--profile switches --to flamegraph -o switches.svg"),
            ("alloc_space", "Allocated", "--profile alloc --to flamegraph -o alloc.svg"),
        ];
        let order = |measure: &str| {
            titles.iter().position(|title| title.0 == measure).unwrap_or(titles.len())
        };
        let mut all = Vec::from_iter(&self.findings.profiles);
        all.sort_by_key(|(measure, ranking)| (order(measure), Reverse(ranking.samples)));
        let shown = self.top.map_or(PROFILES, |top| top.max(PROFILES));
        for (index, (measure, ranking)) in all.iter().take(shown).enumerate() {
            let (title, flags) = match titles.get(order(measure)) {
                Some(&(_, title, flags)) => (title.to_owned(), flags),
                None => (name(measure, NAME_WIDTH), "--to pprof -o profile.pb.gz"),
            };
            let samples = ranking.samples.map(|samples| counted(samples, "sample", "samples"));
            write!(f, "{}\n{title}: ", if index == 0 { "\n" } else { "" })?;
            match (ranking.total.map(|total| amount(total, &ranking.unit)), samples) {
                (Some(total), Some(samples))
                    if ranking.total.map(i64::unsigned_abs) != ranking.samples =>
                {
                    write!(f, "{total}, from {samples}")?
                }
                (total, samples) => f.write_str(&total.or(samples).unwrap_or_default())?,
            }
            for it in self.functions(ranking) {
                let total = it.total.map(|total| amount(total, &ranking.unit)).unwrap_or_default();
                write!(f, "\n{total:>11} {:>3.0}%  {}", 100.0 * it.share, place(it))?;
            }
            write!(f, "\n{:11}$ {}", "", self.hints.convert(flags))?;
        }
        if all.len() > shown {
            write!(f, "\n--top shows {} more profiles", all.len() - shown)
        } else {
            Ok(())
        }
    }

    fn functions<'r>(&self, ranking: &'r Ranking) -> impl Iterator<Item = &'r Function> {
        let (is_asked_for, all) =
            (self.top.is_some(), ranking.functions.iter().take(self.top.unwrap_or(ROWS)));
        all.enumerate()
            .filter(move |(index, it)| is_asked_for || *index == 0 || it.share >= MIN_SHARE)
            .map(|(_, it)| it)
    }
}

impl Display for Screen<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        self.longest(f)?;
        self.intervals(f)?;
        self.busy(f)?;
        self.profiles(f)?;
        if !self.findings.unknown.is_empty() {
            f.write_str("\n\nWhat the trace cannot tell")?;
            self.findings
                .unknown
                .iter()
                .try_for_each(|sentence| write!(f, "\n  - {}", printable(sentence)))?;
        }
        if self.findings.intervals.is_empty() && self.findings.profiles.is_empty() {
            write!(
                f,
                "\n\nThere is nothing to rank. This shows what the trace has:\n  $ {}",
                self.hints.stats()
            )?;
        }
        Ok(())
    }
}

fn row(f: &mut Formatter<'_>, it: &Distribution, label: &str) -> fmt::Result {
    let [p50, p99, max] =
        [it.p50_ns, it.p99_ns, it.max_ns].map(|time| time.map(duration).unwrap_or_default());
    let (count, total, bars) = (grouped(it.count), duration(it.total_ns), bars(&it.histogram));
    write!(f, "\n{count:>11} {total:>8} {p50:>7} {p99:>7} {max:>7}  {bars}  {label}")
}

/// Says where the time of an interval went.
fn parts(kind: &str, interval: &Longest) -> Option<String> {
    let &Longest { duration_ns, on_cpu_ns, polled_ns, ready_ns, interrupted_ns, .. } = interval;
    let rest = |taken_ns: u64| duration(duration_ns.saturating_sub(taken_ns));
    Some(match (on_cpu_ns, polled_ns, ready_ns, interrupted_ns) {
        _ if interval.clipped => "this is only its part in the window".to_owned(),
        (Some([least_ns, _]), ..) if least_ns >= duration_ns / 2 => {
            format!("running on a CPU for at least {}", duration(least_ns))
        }
        (Some([_, most_ns]), ..) if most_ns < duration_ns / 2 => {
            format!("blocked or preempted, off its CPU, for at least {}", rest(most_ns))
        }
        (Some([least_ns, most_ns]), ..) => {
            format!("on a CPU for between {} and {}", duration(least_ns), duration(most_ns))
        }
        (_, Some(polled_ns), Some(ready_ns), _) => format!(
            "its task was polled for {}, waited {} for a worker, and {} to be woken",
            duration(polled_ns),
            duration(ready_ns),
            rest(polled_ns.saturating_add(ready_ns))
        ),
        (_, Some(polled_ns), ..) => format!(
            "its task was polled for {}, and waited for {}",
            duration(polled_ns),
            rest(polled_ns)
        ),
        (.., Some(interrupted_ns @ 1..)) => {
            let others = if kind == "interrupt" { "other interrupts" } else { "interrupts" };
            format!(
                "it ran for {}, and {others} took {}",
                rest(interrupted_ns),
                duration(interrupted_ns)
            )
        }
        _ => return None,
    })
}

fn noun(measure: &str) -> String {
    match measure {
        "cpu" => "CPU samples".to_owned(),
        "switches" => "sampled switches".to_owned(),
        _ => format!("samples of {}", name(measure, NAME_WIDTH)),
    }
}

fn place(it: &Function) -> String {
    let mut text = function(&it.function, NAME_WIDTH);
    text.extend(it.location.as_ref().map(|location| {
        format!(" ({})", name(location.rsplit('/').next().unwrap_or(location), 30))
    }));
    text.extend(
        it.calls.as_ref().map(|callee| format!(", calling {}", function(callee, NAME_WIDTH))),
    );
    text
}

fn process(Process { process, host }: &Process) -> String {
    match host.as_ref().filter(|host| !process.contains(*host)) {
        Some(host) => format!("{} on {}", name(process, NAME_WIDTH), name(host, NAME_WIDTH)),
        None => name(process, NAME_WIDTH),
    }
}
