//! What took the time and the memory, with the evidence.
//!
//! ```no_run
//! use tracewire_convert::outputs::report::Reporter;
//! use tracewire_convert::{Reader, analysis::SymbolFiles, formats::Options, input::Source};
//!
//! let options = Options::default();
//! let mut reporter = Reporter::new(10, &SymbolFiles::None, options.budget());
//! let mut reader = Reader::with_origins(options);
//! reader.read(Source::open("trace.0.bin.gz")?, &mut reporter).error.map_or(Ok(()), Err)?;
//! let findings = reporter.finish(&reader.into_origins())?;
//! println!("{:?}", findings.intervals["poll"].longest.first());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod busy;
mod durations;
mod evidence;
mod findings;
mod ranking;
mod unknown;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

pub use findings::{Busy, Distribution, Findings, Function, Intervals, Longest, Process, Ranking};

use crate::analysis::history::{History, Interval, Observer, Selector, WeighedSample};
use crate::analysis::stacks::Stacks;
use crate::analysis::texts::TextId;
use crate::analysis::{Origins, SymbolFiles};
use crate::model::meaning::{IntervalKind, SampleKind};
use crate::model::stacks::Context;
use crate::model::{Budget, Charge, Consumer, Error, Event, EventType, Interest};
use busy::Load;
use durations::Kind;
use evidence::Evidence;
use ranking::{Entry, Tallies};

/// Without this, findings would grow as the square of their `top`.
const MAX_FUNCTIONS_IN_INTERVAL: usize = 5;

/// A [`Consumer`] that gives [`Findings`]. Its reader must be one [with origins](crate::Reader::with_origins).
#[derive(Debug)]
pub struct Reporter {
    history: History,
    top: usize,
    budget: Budget,
}

impl Reporter {
    /// One that finds the `top` longest intervals of each kind, and as many functions in each profile.
    pub fn new(top: usize, files: &SymbolFiles, budget: &Budget) -> Self {
        Self { history: History::new(Selector::Start, files, budget), top, budget: budget.clone() }
    }

    /// Works out what the events come to.
    pub fn finish(mut self, origins: &Origins) -> Result<Findings, Error> {
        let mut summary = Summary::new(self.top, self.history.text("inuse_space")?, &self.budget);
        let aftermath = self.history.tell(origins, &mut summary)?;
        let unknown = unknown::sentences(&summary, &aftermath, origins);
        let Summary { top, kinds, load, tallies, evidence, mut charge, .. } = summary;
        let (labels, elapsed, stacks) = (origins.labels(), origins.elapsed(), &aftermath.stacks);
        let process = |origin: usize| Process {
            process: labels[origin].clone(),
            host: origins.origins[origin].origin.host.clone(),
        };

        let longest = Vec::from_iter(kinds.values().flat_map(|kind| kind.longest.iter().copied()));
        let polls = longest.iter().map(|it| {
            let thread = it.actor.thread.filter(|_| it.kind == IntervalKind::Poll)?;
            Some(((it.actor.origin, thread), it.start_ns..=it.end_ns()))
        });
        let on_cpu = aftermath.playback.threads.cpu_times(&Vec::from_iter(polls), origins)?;
        let mut found = evidence.find(&longest, &mut charge)?.into_iter().zip(on_cpu);

        let mut intervals = IndexMap::new();
        for (kind, tally) in &kinds {
            let mut longest = Vec::new();
            for (interval, (samples, on_cpu_ns)) in tally.longest.iter().zip(&mut found) {
                let (Interval { actor, start_ns, parts, .. }, name) =
                    (*interval, stacks.texts.get(interval.name).to_owned());
                charge.add_item::<Longest>(name.len())?;
                longest.push(Longest {
                    name,
                    duration_ns: interval.duration_ns,
                    start_ns,
                    elapsed_ns: elapsed(actor.origin, start_ns),
                    wall_time_ns: origins.origins[actor.origin].clock.to_wall(start_ns),
                    clipped: interval.is_clipped,
                    process: process(actor.origin),
                    task_id: actor.task,
                    worker_id: actor.worker,
                    thread_id: actor.thread,
                    on_cpu_ns,
                    polled_ns: parts.polled_ns,
                    ready_ns: parts.ready_ns,
                    interrupted_ns: parts.interrupted_ns,
                    profiles: samples.rank(
                        top.min(MAX_FUNCTIONS_IN_INTERVAL),
                        stacks,
                        &mut charge,
                    )?,
                });
            }
            let (all, names) = (tally.distribution(), tally.names(&stacks.texts));
            intervals.insert(
                kind.name(),
                Intervals {
                    is_rest: kind.is_rest(),
                    all,
                    names,
                    longest,
                    unfinished: tally.unfinished,
                },
            );
        }
        let extent = origins.extent();
        let timed = (0..labels.len()).filter(|&origin| origins.origins[origin].span.is_some());
        Ok(Findings {
            duration_ns: extent.map(|extent| extent.duration_ns),
            wall_time_ns: extent.and_then(|extent| extent.start_unix_ns),
            processes: timed.map(process).collect(),
            intervals,
            busy: load.finish(process),
            profiles: tallies.rank(top, stacks, &mut charge)?,
            unknown,
        })
    }
}

impl Consumer for Reporter {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.history.interest(event_type)
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.history.context(context)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.history.event(event)
    }
}

/// What is kept of a history as it is told.
struct Summary {
    top: usize,
    kinds: BTreeMap<IntervalKind, Kind>,
    load: Load,
    tallies: Tallies,
    evidence: Evidence,
    /// The name of the ranking of allocations that are still in use.
    in_use: TextId,
    /// What there is in the window, whether or not it is selected.
    seen_intervals: BTreeSet<IntervalKind>,
    seen_samples: [bool; 3],
    has_other_samples: bool,
    lacks_rate: bool,
    clipped: u64,
    charge: Charge,
}

impl Summary {
    fn new(top: usize, in_use: TextId, budget: &Budget) -> Self {
        Self {
            top,
            kinds: BTreeMap::new(),
            load: Load::default(),
            tallies: Tallies::default(),
            evidence: Evidence::new(budget),
            in_use,
            seen_intervals: BTreeSet::new(),
            seen_samples: [false; 3],
            has_other_samples: false,
            lacks_rate: false,
            clipped: 0,
            charge: budget.charge("the figures of the report"),
        }
    }
}

impl Observer for Summary {
    #[inline]
    fn interval(&mut self, interval: &Interval, _: &Stacks) -> Result<(), Error> {
        self.seen_intervals.insert(interval.kind);
        self.load.add(interval, &mut self.charge)?;
        if !interval.is_selected {
            return Ok(());
        }
        self.clipped += u64::from(interval.is_clipped && interval.is_finished);
        self.kinds.entry(interval.kind).or_default().add(interval, self.top, &mut self.charge)
    }

    fn sample(&mut self, sample: &WeighedSample, _: &Stacks) -> Result<(), Error> {
        let &WeighedSample { kind, actor, time_ns, stack, value_type, weight, is_assumed, .. } =
            sample;
        if sample.is_in_window {
            *kind.map_or(&mut self.has_other_samples, |kind| {
                &mut self.seen_samples[kind as usize]
            }) = true;
            self.lacks_rate |= is_assumed;
        }
        let entry = Entry {
            weight,
            value_type,
            stack,
            is_assumed,
            is_summed: kind.is_none() && time_ns.is_none(),
        };
        time_ns.map_or(Ok(()), |time_ns| self.evidence.add(time_ns, &actor, entry))?;
        // A worker leaves its CPU each time that it parks, which keeps no task waiting.
        let is_between_polls =
            kind == Some(SampleKind::Switch) && actor.worker.is_some() && sample.poll.is_none();
        if !sample.is_selected || is_between_polls {
            return Ok(());
        }
        self.tallies.add(entry, &mut self.charge)?;
        if sample.is_live == Some(true) {
            self.tallies.add(
                Entry { value_type: [self.in_use, value_type[1]], ..entry },
                &mut self.charge,
            )?;
        }
        Ok(())
    }
}
