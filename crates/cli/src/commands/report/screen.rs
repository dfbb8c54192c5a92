//! The findings as text, with the longest and the largest things first.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use chrono::{DateTime, SecondsFormat};
use tracewire_convert::model::printable;
use tracewire_convert::outputs::report::{
    Distribution, Findings, Function, Longest, Process, Ranking,
};

use super::figures::{amount, bars, duration, function, name};
use super::hints::{Hints, quoted};
use crate::text::{counted, grouped};

/// What fits a screen: the longest of each kind, and so many of all else.
const ROWS: usize = 3;
const BUSY: usize = 4;
const PROFILES: usize = 4;
/// A function with less of the samples is left out, unless it has the most.
const MIN_SHARE: f64 = 0.1;
/// An interval that is so many times as long as most of its name is shown beside those.
const UNUSUAL: u64 = 10;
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

    fn is_firmware(&self) -> bool {
        self.findings.intervals.contains_key("task")
    }

    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Findings { duration_ns, wall_time_ns, processes, .. } = self.findings;
        let Some(duration_ns) = duration_ns else { return f.write_str("No time is covered") };
        write!(f, "{} of trace", duration(*duration_ns))?;
        match &processes[..] {
            [Process { host: Some(host), .. }] => write!(f, " on host {}", name(host, NAME_WIDTH))?,
            [_, _, ..] => write!(f, " of {} processes", processes.len())?,
            _ => {}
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
        // A span's visit, or a span within it, tells no more than its lifetime.
        all.dedup_by(|(kind, inner), (outer_kind, outer)| {
            let is_inside = outer.start_ns <= inner.start_ns
                && inner.start_ns - outer.start_ns <= outer.duration_ns - inner.duration_ns;
            let are_spans =
                matches!([*kind, *outer_kind], ["span", "lifetime"] | ["lifetime", "span"]);
            are_spans && is_inside && inner.task_id == outer.task_id
        });
        if !all.is_empty() {
            f.write_str("\n\nLongest")?;
        }
        for (kind, interval) in all {
            let what = match kind {
                "poll" => "poll of the task spawned at",
                "ready" if self.is_firmware() => "wait to run, by the task",
                "ready" if interval.task_id.is_none() => "wait to run, by the thread",
                "ready" => "wait to run, by the task spawned at",
                "lifetime" => "lifetime of the span",
                "running" => "run of the thread",
                "blocked" => "wait, off its CPU, of the thread",
                "preempted" => "wait for a CPU, by the thread",
                _ => kind,
            };
            // One that has no name of its own goes by its kind, with or without a number.
            let own = name(&interval.name, NAME_WIDTH);
            let title =
                if own.split(' ').next() == Some(what) { own } else { format!("{what} {own}") };
            write!(f, "\n{:>9}  {title}", duration(interval.duration_ns))?;
            let alike = self.findings.intervals[kind].names.get(&interval.name);
            if let Some(p50_ns) = alike
                .and_then(|it| it.p50_ns)
                .filter(|&p50_ns| p50_ns <= interval.duration_ns / UNUSUAL)
            {
                write!(f, ", whose median is {}", duration(p50_ns))?;
            }
            write!(f, "\n{:11}at +{:.6}s", "", interval.elapsed_ns as f64 / 1e9)?;
            let ids = [
                ("task", interval.task_id),
                ("worker", interval.worker_id),
                ("thread", interval.thread_id),
            ];
            // A firmware's task has only its address for an id.
            for (owner, id) in ids.into_iter().filter(|_| !self.is_firmware()) {
                id.map_or(Ok(()), |id| write!(f, ", {owner} {id}"))?;
            }
            if !self.is_one_process() {
                write!(f, ", {}", name(&interval.process.process, NAME_WIDTH))?;
            }
            parts(kind, interval).map_or(Ok(()), |parts| write!(f, ": {parts}"))?;
            let mut line = |text: String| write!(f, "\n{:11}{text}", "");
            let mut profiles =
                Vec::from_iter(interval.profiles.iter().filter(|(_, it)| it.unit != "bytes"));
            profiles.sort_by_key(|(_, ranking)| Reverse(ranking.samples));
            for (measure, ranking) in profiles.into_iter().take(self.top.unwrap_or(1)) {
                for it in self.functions(ranking).take(self.top.unwrap_or(1)) {
                    let (samples, all) = (it.samples.unwrap_or(0), ranking.samples.unwrap_or(0));
                    let verb = match (measure.as_str(), kind) {
                        ("cpu", _) => "it ran".to_owned(),
                        ("switches", _) | (_, "blocked" | "preempted") => {
                            "it left its CPU".to_owned()
                        }
                        _ => format!("it had {}", name(measure, NAME_WIDTH)),
                    };
                    line(format!(
                        "in {samples} of {}, {verb} in {}",
                        counted(all, "sample", "samples"),
                        place(it)
                    ))?;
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
                "\n\n{:>11} {:>8} {:>7} {:>7} {:>7}  <1µs…≥1s",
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
                Some((only, _)) if intervals.is_rest || only == kind => {
                    row(f, &intervals.all, title)?
                }
                Some((only, _)) => {
                    row(f, &intervals.all, &format!("{title}: {}", name(only, NAME_WIDTH)))?
                }
                None => {
                    let names = grouped(intervals.names.len() as u64);
                    row(f, &intervals.all, &format!("{title}, of {names} names"))?;
                    for (text, distribution) in
                        intervals.names.iter().take(self.top.unwrap_or(rows))
                    {
                        row(f, distribution, &format!("  {}", name(text, NAME_WIDTH)))?;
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
            ("inuse_space", "Memory not freed", "--profile alloc --to pprof -o heap.pb.gz"),
            ("cpu", "On a CPU", "--to flamegraph -o cpu.svg"),
            (
                "switches",
                "Context switches, other than parks",
                "--profile switches --to flamegraph -o switches.svg",
            ),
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
                Some(&(_, title, flags)) => (title.to_owned(), flags.to_owned()),
                None => (
                    name(measure, NAME_WIDTH),
                    format!(
                        "--event {} --to flamegraph -o event.svg",
                        quoted(measure).unwrap_or("NAME".into())
                    ),
                ),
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
            // A profile is no trace to make another of.
            if ranking.samples.is_some() {
                write!(f, "\n{:11}$ {}", "", self.hints.convert(&flags))?;
            }
        }
        if all.len() > shown {
            write!(f, "\nand {} more profiles", all.len() - shown)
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
        self.profiles(f)?;
        self.intervals(f)?;
        self.busy(f)?;
        if !self.findings.unknown.is_empty() {
            f.write_str("\n\nWhat the trace cannot tell")?;
            self.findings
                .unknown
                .iter()
                .try_for_each(|sentence| write!(f, "\n  - {}", printable(sentence)))?;
        }
        if self.findings.intervals.is_empty() && self.findings.profiles.is_empty() {
            write!(f, "\n\n{}", self.hints.for_nothing())?;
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
        _ if kind == "poll" => "whether it ran or was blocked is not known".to_owned(),
        _ => return None,
    })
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
