//! Says what a trace cannot tell.

use std::time::Duration;

use super::Summary;
use super::durations::MAX_NAMES;
use crate::analysis::Origins;
use crate::analysis::history::Aftermath;
use crate::model::Window;
use crate::model::meaning::{IntervalKind, SampleKind};

pub(super) fn sentences(
    summary: &Summary,
    aftermath: &Aftermath<'_>,
    origins: &Origins,
) -> Vec<String> {
    let mut all = Vec::from_iter(gaps(origins.gaps(), aftermath.missing_events));
    // Every worker is still in its last park when the trace ends.
    let kinds = || summary.kinds.iter().filter(|(kind, _)| !kind.is_rest());
    let unfinished = kinds()
        .filter(|(_, it)| it.unfinished > 0)
        .map(|(kind, it)| format!("{} of kind {}", it.unfinished, kind.name()));
    if let list @ [_, ..] = &Vec::from_iter(unfinished)[..] {
        all.push(format!("intervals that have no end are not counted: {}", list.join(", ")));
    }
    let elapsed = origins.elapsed();
    for (kind, intervals) in kinds() {
        let longest_ns = intervals.longest.first().map_or(0, |it| it.duration_ns);
        // A span moves between threads, and its end may be among the events of one that are missing.
        let is_telling =
            *kind != IntervalKind::Lifetime && (*kind != IntervalKind::Span || origins.gaps() == 0);
        if let Some(open) =
            intervals.longest_unfinished.filter(|it| is_telling && it.duration_ns > longest_ns)
        {
            all.push(format!(
                "the {} {} from +{:.6}s has no end for {:.1?}, which is longer than any that is finished",
                kind.name(),
                aftermath.stacks.texts.get(open.name),
                elapsed(open.actor.origin, open.start_ns) as f64 / 1e9,
                Duration::from_nanos(open.duration_ns),
            ));
        }
        if intervals.has_other_names() {
            all.push(format!(
                "of kind {}, only the first {MAX_NAMES} names have figures of their own",
                kind.name()
            ));
        }
    }
    if aftermath.ends_without_start > 0 {
        all.push(format!(
            "{} no start",
            counted(
                aftermath.ends_without_start,
                "end of an interval has",
                "ends of intervals have"
            )
        ));
    }
    if summary.clipped > 0 {
        all.push(format!(
            "the window cuts {}, of which only the part in it counts",
            counted(summary.clipped, "interval", "intervals")
        ));
    }
    all.extend(absent(summary, aftermath, origins));
    if summary.lacks_rate {
        all.push(
            "the trace does not say how often some samples were taken, so those have no totals"
                .to_owned(),
        );
    }
    all.extend(origins.unanchored_warning().into_iter().chain(aftermath.warnings.iter().cloned()));
    all
}

fn gaps(gaps: usize, missing_events: u64) -> Option<String> {
    let places = counted(gaps as u64, "place", "places");
    (gaps > 0).then(|| match missing_events {
        0 => format!("events may be missing at {places}, and what was open there is not counted"),
        count => format!(
            "{count} or more events are missing at {places}, and what was open there is not counted"
        ),
    })
}

/// The sources that were off.
fn absent(summary: &Summary, aftermath: &Aftermath<'_>, origins: &Origins) -> Option<String> {
    let has = |kind| summary.seen_intervals.contains(&kind);
    let (has_tasks, has_samples) =
        (has(IntervalKind::Poll) || has(IntervalKind::Task), |kind: SampleKind| {
            summary.seen_samples[kind as usize]
        });
    let has_switches = has_samples(SampleKind::Switch) || has(IntervalKind::Running);
    let sources = [
        (summary.seen_intervals.is_empty(), "intervals"),
        (has_tasks && !has(IntervalKind::Ready), "wakes"),
        (!has_samples(SampleKind::Timer) && !summary.has_other_samples, "CPU samples"),
        (
            !has_switches && !has(IntervalKind::Task) && !summary.has_other_samples,
            "context switches",
        ),
        (
            has(IntervalKind::Blocked)
                && has_samples(SampleKind::Timer)
                && !has_samples(SampleKind::Switch),
            "stacks of where threads blocked (perf samples them with -e context-switches/period=1/)",
        ),
        (has(IntervalKind::Poll) && !has_samples(SampleKind::Allocation), "allocations"),
        (
            has_samples(SampleKind::Allocation) && !aftermath.playback.live.is_known(),
            "full record of frees",
        ),
    ];
    let absent = Vec::from_iter(
        sources.into_iter().filter_map(|(is_absent, name)| is_absent.then_some(name)),
    );
    let whole =
        if origins.timed().all(|origin| origin.window == Window::ALL) { "trace" } else { "window" };
    Some(match absent.split_last()? {
        (only, []) => format!("the {whole} has no {only}"),
        (last, others) => format!("the {whole} has no {} or {last}", others.join(", ")),
    })
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
