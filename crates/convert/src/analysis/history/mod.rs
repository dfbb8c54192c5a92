//! What happened, in order of time: each interval, and each sample with the task that it is of.
//!
//! A [`History`] gathers marks and samples as the inputs are read. Its [`replay`] then tells them to
//! an [`Observer`].

mod facts;
mod horizons;
mod lives;
mod replay;
mod tasks;

use bytemuck::{Pod, Zeroable};

use super::intervals::{Action, Form, Mark, Marked, Marker, RunnerNames};
use super::profile::{CountedSamples, Sums};
use super::samples::{Playback, Samples};
use super::sorter::Sorter;
use super::stacks::{Detail, Stacks};
use super::texts::{TextId, cut_warnings};
use super::{Origins, SymbolFiles};
use crate::model::meaning::{Edge, IntervalKind, Role, Switch};
use crate::model::stacks::Context;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Value};
pub(crate) use facts::{Actor, Interval, Observer, WeighedSample};
use horizons::LastEvents;
use replay::Replay;

/// Which of an interval's two events the selection must pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selector {
    Start,
    /// An interval that nothing has ended is then left out.
    End,
}

/// What lies behind the mark of a thread's interval in the sorter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct ThreadPlace {
    process: u32,
    /// The greatest number if it is not known.
    cpu: u32,
}

/// What a replay must know of all the events beforehand.
#[derive(Debug)]
struct Foresight {
    runners: RunnerNames,
    /// If none is ever closed, none has a lifetime, and none need be remembered.
    closes_spans: bool,
    /// By stretch. See [`horizons`].
    horizons: Vec<Option<u64>>,
    missing_events: u64,
}

#[derive(Debug)]
pub(crate) struct History {
    selector: Selector,
    /// A worker's mark is followed by the nanoseconds for which it had been ready, if it says.
    marks: Sorter,
    marker: Marker,
    last_events: LastEvents,
    foresight: Foresight,
    samples: Samples,
    stacks: Stacks,
    /// The profile that is being read, with its origin, and those before it.
    counted: (usize, Option<CountedSamples>),
    profiles: Vec<(usize, Sums)>,
    budget: Budget,
}

/// What is left of a history when it has been told.
pub(crate) struct Aftermath<'a> {
    pub(crate) stacks: Stacks,
    pub(crate) playback: Playback<'a>,
    /// What the inputs lack, and what had to be assumed.
    pub(crate) warnings: Vec<String>,
    /// The count that the gaps give, as far as they give any.
    pub(crate) missing_events: u64,
    pub(crate) ends_without_start: u64,
}

impl History {
    pub(crate) fn new(selector: Selector, files: &SymbolFiles, budget: &Budget) -> Self {
        Self {
            selector,
            marks: Sorter::new(budget),
            marker: Marker::default(),
            last_events: LastEvents::new(budget),
            foresight: Foresight {
                runners: RunnerNames::new(budget),
                closes_spans: false,
                horizons: Vec::new(),
                missing_events: 0,
            },
            samples: Samples::new(None, budget),
            stacks: Stacks::new(Detail::Sites, files, budget),
            counted: (0, None),
            profiles: Vec::new(),
            budget: budget.clone(),
        }
    }

    /// The number that a text has in what is told.
    pub(crate) fn text(&mut self, text: &str) -> Result<TextId, Error> {
        self.stacks.texts.id(text)
    }

    #[inline]
    fn add_mark(
        &mut self,
        Marked { time_ns, mark, end_ns }: Marked,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        let mut push = |time_ns, mark: Mark, rest: &[u8]| {
            self.marks.push_with(time_ns, |out| {
                mark.pack(out);
                out.extend_from_slice(rest);
            })
        };
        match event.event_type.meaning.role {
            Role::Activity(activity) => {
                if mark.form != Form::StandIn {
                    self.last_events.add(event.position.segment, mark.id, time_ns)?;
                }
                push(time_ns, mark, bytemuck::cast_slice(event.integer(activity.ready).as_slice()))
            }
            Role::Running(switch) => {
                let after = match switch {
                    Switch::Out { preempted }
                        if matches!(event.values.get(preempted), Some(Value::Bool(true))) =>
                    {
                        Some(IntervalKind::Preempted)
                    }
                    Switch::Out { .. } => Some(IntervalKind::Blocked),
                    Switch::In | Switch::Exit => None,
                };
                self.add_switch(time_ns, mark, after, event)
            }
            _ => {
                if mark.action == Action::Name {
                    self.foresight.runners.add(event.position.origin.unwrap_or(0), &mark)?;
                }
                self.foresight.closes_spans |= mark.action == Action::EndOfAll;
                push(time_ns, mark, &[])?;
                end_ns.map_or(Ok(()), |end_ns| {
                    push(end_ns, mark.with(Edge::End, mark.kind, mark.id), &[])
                })
            }
        }
    }

    /// A thread that gets a CPU ends its wait, and one that leaves it begins the one that comes `after`.
    fn add_switch(
        &mut self,
        time_ns: u64,
        mark: Mark,
        after: Option<IntervalKind>,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        let (thread, cpu) = event.on_thread.map_or((None, None), |on| (on.thread, on.cpu));
        let process = self.stacks.symbols.process(thread.map(|thread| thread.pid))?;
        let place = ThreadPlace { process, cpu: cpu.unwrap_or(u32::MAX) };
        let marks = match mark.action {
            Action::Start => {
                [Some(mark.with(Edge::End, IntervalKind::Blocked, mark.id)), Some(mark)]
            }
            _ => [Some(mark), after.map(|kind| mark.with(Edge::Start, kind, mark.id))],
        };
        marks.into_iter().flatten().try_for_each(|mark| {
            self.marks.push_with(time_ns, |out| {
                mark.pack(out);
                out.extend_from_slice(bytemuck::bytes_of(&place));
            })
        })
    }

    pub(crate) fn tell<'a>(
        mut self,
        origins: &'a Origins,
        observer: &mut impl Observer,
    ) -> Result<Aftermath<'a>, Error> {
        origins.check()?;
        self.marks.sort()?;
        self.foresight.horizons = self.last_events.horizons(origins);
        let playback = self.samples.finish(origins, &mut self.stacks)?;
        let (origin, counted) = self.counted;
        for (origin, sums) in
            self.profiles.into_iter().chain(counted.map(|counted| (origin, counted.sums)))
        {
            tell_profile(origin, &sums, &self.stacks, observer)?;
        }
        let replay = Replay::new(
            self.selector,
            self.foresight,
            self.stacks,
            playback,
            origins,
            observer,
            &self.budget,
        );
        let mut aftermath = replay.run(&self.marks)?;
        let Aftermath { stacks, playback, warnings, .. } = &mut aftermath;
        warnings.extend(origins.warnings(None).chain(playback.live.warnings()));
        warnings.extend(stacks.symbols.warnings(&stacks.texts));
        warnings
            .extend(cut_warnings(stacks.texts.cuts, stacks.cuts + stacks.count_cut_by_inlining()));
        Ok(aftermath)
    }
}

/// Each value of a profile is a sample, but for the counts of samples and objects beside other values.
fn tell_profile(
    origin: usize,
    sums: &Sums,
    stacks: &Stacks,
    observer: &mut impl Observer,
) -> Result<(), Error> {
    let is_count = |&[name, _]: &[TextId; 2]| {
        stacks.texts.get(name) == "samples" || stacks.texts.get(name).ends_with("_objects")
    };
    let has_only_counts = sums.heading.types.iter().all(is_count);
    for (row, values) in sums.rows() {
        for (&value_type, &value) in sums.heading.types.iter().zip(values) {
            if value != 0 && (has_only_counts || !is_count(&value_type)) {
                let sample = WeighedSample {
                    kind: None,
                    actor: Actor { origin, ..Actor::default() },
                    thread_name: None,
                    poll: None,
                    time_ns: None,
                    stack: row.stack,
                    value_type,
                    weight: value as f64,
                    is_assumed: false,
                    is_live: None,
                    is_in_window: true,
                    is_selected: true,
                };
                observer.sample(&sample, stacks)?;
            }
        }
    }
    Ok(())
}

impl Consumer for History {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        match event_type.meaning.role {
            Role::Counted => Interest::Counts,
            Role::Name { .. } | Role::Wake { .. } | Role::TaskEnd { .. } | Role::Gap { .. } => {
                Interest::Always
            }
            role if Marker::bounds_intervals(&role) => Interest::Always,
            _ => self.samples.interest(event_type),
        }
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        let (origin, counted) = &mut self.counted;
        let ended = CountedSamples::context(counted, context, &mut self.stacks, &self.budget)?;
        self.profiles.extend(ended.map(|sums| (*origin, sums)));
        Ok(())
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        if let Some(marked) = self.marker.mark(event, &mut self.stacks.texts)? {
            self.add_mark(marked, event)?;
        }
        match (event.event_type.meaning.role, event.counted, &mut self.counted) {
            (_, Some(sample), (origin, Some(counted))) if event.is_selected() => {
                *origin = event.position.origin.unwrap_or(0);
                counted.add(sample, &mut self.stacks)
            }
            (Role::Handover(handover), ..) => {
                let marks = self.marker.handover(handover, event, &mut self.stacks.texts)?;
                let after = event.integer(handover.state).and_then(handover.after);
                let mut marks = marks.into_iter().filter_map(|mark| event.timestamp_ns.zip(mark));
                marks.try_for_each(|(time_ns, mark)| self.add_switch(time_ns, mark, after, event))
            }
            (Role::Gap { count, .. }, ..) => {
                let missing = &mut self.foresight.missing_events;
                *missing = missing.saturating_add(event.integer(count).unwrap_or(0));
                Ok(())
            }
            _ => self.samples.event(event, &mut self.stacks),
        }
    }
}
