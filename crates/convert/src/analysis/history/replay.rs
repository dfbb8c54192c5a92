//! Plays marks and samples back side by side.

use super::facts::{Actor, Interval, Observer, Parts, WeighedSample};
use super::lives::Lives;
use super::tasks::{Tasks, Totals};
use super::{Aftermath, Foresight, Selector, ThreadPlace};
use crate::analysis::Origins;
use crate::analysis::intervals::{Action, Form, Mark, Paired, Pairing};
use crate::analysis::samples::{Playback, Sample, Taken};
use crate::analysis::sorter::Sorter;
use crate::analysis::stacks::Stacks;
use crate::model::meaning::{IntervalKind, Measure, SampleKind};
use crate::model::packing::{Unpacker, changed};
use crate::model::{Budget, Charge, Error, Map};

/// A thread or a worker, with its origin.
type Id = (usize, u64);

/// What was known of an interval at its start.
#[derive(Clone, Copy, Default)]
struct Begun {
    actor: Actor,
    cpu: Option<u32>,
    switched_ns: Option<u64>,
    /// The running totals of its task, and of its CPU's time in interrupts.
    totals: Option<Totals>,
    interrupted_ns: u64,
}

/// The event that ends an interval, and the nanoseconds for which it says that something was ready.
type Closer<'a> = Option<(&'a Mark, Option<u64>)>;

pub(super) struct Replay<'a, 'o, O> {
    selector: Selector,
    foresight: Foresight,
    stacks: Stacks,
    playback: Playback<'a>,
    origins: &'a Origins,
    observer: &'o mut O,
    tasks: Tasks,
    lives: Lives,
    /// By origin and CPU, the time that finished handlers have taken, once one has begun.
    interrupted_ns: Map<(usize, Option<u32>), u64>,
    /// By worker, the samples in its poll. They are its task's only if the poll turns out to be finished.
    held: Map<Id, Vec<WeighedSample>>,
    held_count: usize,
    /// By thread, the time of the sample of a switch since it last got a CPU.
    switches: Map<Id, u64>,
    ends_without_start: u64,
    left_open: u64,
    /// Whether anything has been left out for lying past a horizon.
    has_doubts: bool,
    charge: Charge,
    cpus_charge: Charge,
    budget: Budget,
}

impl<'a, 'o, O: Observer> Replay<'a, 'o, O> {
    pub(super) fn new(
        selector: Selector,
        foresight: Foresight,
        stacks: Stacks,
        playback: Playback<'a>,
        origins: &'a Origins,
        observer: &'o mut O,
        budget: &Budget,
    ) -> Self {
        Self {
            selector,
            foresight,
            stacks,
            playback,
            origins,
            observer,
            tasks: Tasks::new(budget),
            lives: Lives::new(budget),
            interrupted_ns: Map::default(),
            held: Map::default(),
            held_count: 0,
            switches: Map::default(),
            ends_without_start: 0,
            left_open: 0,
            has_doubts: false,
            charge: budget.charge("the threads and their samples"),
            cpus_charge: budget.charge("the CPUs"),
            budget: budget.clone(),
        }
    }

    pub(super) fn run(mut self, marks: &Sorter) -> Result<Aftermath<'a>, Error> {
        let mut open = Pairing::new(self.origins, &self.budget);
        marks.for_each(|time_ns, record| {
            self.samples_until(time_ns, &open)?;
            let mut record = Unpacker(record);
            let mark = Mark::unpack(&mut record).ok_or_else(|| Error::temporary(changed()))?;
            self.mark(time_ns, mark, record.0, &mut open)
        })?;
        self.samples_until(u64::MAX, &open)?;
        open.finish().try_for_each(|paired| self.close(paired, None))?;
        self.lives
            .take_rest()
            .try_for_each(|(first, lifetime)| self.tell(&first, lifetime, None))?;
        let left_open = (self.left_open > 0).then(|| {
            format!(
                "{} intervals have not ended, and are left for a run that has their ends",
                self.left_open
            )
        });
        let doubts = self.has_doubts.then(|| {
            "a part of the trace lacks the events of some worker or CPU, and so does not tell how long \
             tasks waited or spans lived"
                .to_owned()
        });
        Ok(Aftermath {
            stacks: self.stacks,
            playback: self.playback,
            warnings: left_open.into_iter().chain(doubts).collect(),
            missing_events: self.foresight.missing_events,
            ends_without_start: self.ends_without_start,
        })
    }

    #[inline]
    fn mark(
        &mut self,
        time_ns: u64,
        mark: Mark,
        rest: &[u8],
        open: &mut Pairing<'_, Begun>,
    ) -> Result<(), Error> {
        let facts = &self.origins.segments[mark.segment as usize];
        let task = mark.task().map(|task| (facts.stretch, task));
        match mark.action {
            Action::Start => {
                if let Some(displaced) = open.displace(time_ns, &mark) {
                    self.close(displaced, Some((&mark, None)))?;
                }
                let (mark, begun) = self.begin(time_ns, mark, rest)?;
                open.start(time_ns, mark, begun, 0)?;
            }
            Action::End => match open.end(time_ns, &mark) {
                Some(paired) => self.close(paired, Some((&mark, None)))?,
                // A thread's first switch ends nothing, and that is no loss.
                None if matches!(mark.kind, IntervalKind::Running | IntervalKind::Blocked) => {}
                None => self.ends_without_start += u64::from(facts.window.passes(Some(time_ns))),
            },
            Action::EndOfAll => {
                while let Some(paired) = open.end(time_ns, &mark) {
                    self.close(paired, Some((&mark, ready_ns(rest))))?;
                }
                if mark.kind == IntervalKind::Span
                    && let Some((first, lifetime)) =
                        self.lives.close(&mark, self.origins, &mut self.tasks)
                {
                    self.tell(&first, lifetime, Some(&mark))?;
                }
            }
            Action::Wake => task.map_or(Ok(()), |task| self.tasks.wake(task, time_ns))?,
            Action::TaskEnd => task.into_iter().for_each(|task| self.tasks.end(task)),
            Action::Name => self.foresight.runners.rename(facts.segment.origin, &mark),
            Action::Nothing => {}
        }
        Ok(())
    }

    /// Gives a start its name, and finds out who is at work.
    #[inline]
    fn begin(&mut self, time_ns: u64, mut mark: Mark, rest: &[u8]) -> Result<(Mark, Begun), Error> {
        let facts = &self.origins.segments[mark.segment as usize];
        let (origin, task) = (facts.segment.origin, mark.task().map(|task| (facts.stretch, task)));
        let Stacks { symbols, texts, .. } = &mut self.stacks;
        mark.name = self.foresight.runners.of_start(origin, &mark, texts)?;
        let mut begun = Begun {
            actor: Actor { origin, task: mark.task(), ..Actor::default() },
            ..Begun::default()
        };
        match mark.kind {
            IntervalKind::Poll | IntervalKind::Park
                if mark.form != Form::StandIn
                    || self.origins.group_of(origin, mark.id).is_some() =>
            {
                self.playback.threads.advance(time_ns)?;
                (begun.actor.worker, begun.actor.thread) =
                    (Some(mark.id), self.playback.threads.thread_of((origin, mark.id)));
            }
            IntervalKind::Span => {
                if let Some((actor, totals)) =
                    task.and_then(|task| self.tasks.enter_span(task, time_ns))
                {
                    (begun.actor, begun.totals) = (actor, Some(totals));
                }
                if mark.form != Form::Whole && self.foresight.closes_spans {
                    self.lives.enter(time_ns, mark, begun.actor, facts.stretch, &mut self.tasks)?;
                }
            }
            IntervalKind::Interrupt => {
                begun.cpu = mark.cpu();
                self.interrupted_ns.entry((origin, begun.cpu)).or_insert(0);
                self.cpus_charge
                    .raise_to(self.interrupted_ns.len() * Charge::size_of::<[u64; 3]>())?;
            }
            IntervalKind::Running | IntervalKind::Blocked | IntervalKind::Preempted => {
                let ThreadPlace { process, cpu } = bytemuck::pod_read_unaligned(rest);
                symbols.advance(time_ns, texts)?;
                if mark.form != Form::Naming {
                    mark.name = symbols
                        .thread_name(process, mark.id as u32)
                        .map_or_else(|| texts.id("thread"), Ok)?;
                }
                begun.actor = Actor {
                    pid: symbols.pid(process),
                    thread: Some(mark.id),
                    task: None,
                    ..begun.actor
                };
                let (switched_ns, is_running) =
                    (self.switches.remove(&(origin, mark.id)), mark.kind == IntervalKind::Running);
                begun.cpu = Some(cpu).filter(|&cpu| cpu != u32::MAX && is_running);
                begun.switched_ns = switched_ns.filter(|_| !is_running);
            }
            _ => {}
        }
        if can_be_interrupted(mark.kind) {
            begun.interrupted_ns =
                self.interrupted_ns.get(&(origin, begun.cpu)).copied().unwrap_or(0);
        }
        let measured_ns = ready_ns(rest).filter(|_| mark.kind == IntervalKind::Poll);
        if let Some(task) = task.filter(|_| is_run(mark.kind))
            && let Some(duration_ns) =
                self.tasks.begin_run(task, time_ns, begun.actor, measured_ns)?
            && (measured_ns.is_some() || self.sees_all_workers(facts.stretch, time_ns))
        {
            let ready = Interval {
                kind: IntervalKind::Ready,
                name: mark.name,
                id: task.1,
                actor: begun.actor,
                stretch: facts.stretch,
                start_ns: time_ns - duration_ns,
                duration_ns,
                is_finished: true,
                ..Interval::default()
            };
            self.tell(&mark, ready, Some(&mark))?;
        }
        Ok((mark, begun))
    }

    #[inline]
    fn close(
        &mut self,
        Paired { start, extent, is_finished, payload }: Paired<Begun>,
        closer: Closer<'_>,
    ) -> Result<(), Error> {
        let Begun { actor, cpu, switched_ns, totals, interrupted_ns } = payload;
        let stretch = self.origins.segments[start.segment as usize].stretch;
        let mut interval = Interval {
            kind: start.kind,
            name: start.name,
            id: start.id,
            actor,
            cpu,
            stretch,
            start_ns: *extent.start(),
            duration_ns: extent.end() - extent.start(),
            is_finished,
            switched_ns,
            ..Interval::default()
        };
        let task = start.task().map(|task| (stretch, task));
        match (start.kind, task.zip(totals)) {
            (IntervalKind::Span, Some((task, totals))) => {
                interval.parts = self.tasks.parts(task, *extent.end(), totals);
                self.tasks.leave_span(task);
            }
            (IntervalKind::Park, _) => {
                interval.parts.ready_ns = closer.and_then(|(_, ready_ns)| ready_ns)
            }
            (kind, _) if can_be_interrupted(kind) => {
                if let Some(total_ns) = self.interrupted_ns.get_mut(&(actor.origin, cpu)) {
                    interval.parts.interrupted_ns =
                        Some(total_ns.wrapping_sub(interrupted_ns).min(interval.duration_ns));
                    if start.kind == IntervalKind::Interrupt && is_finished {
                        *total_ns = interrupted_ns.wrapping_add(interval.duration_ns);
                    }
                }
            }
            _ => {}
        }
        if let Some(task) = task.filter(|_| is_run(start.kind)) {
            self.tasks.end_run(task, &interval);
        }
        if start.kind == IntervalKind::Span && start.form != Form::Whole {
            self.lives.leave(&interval, &self.tasks);
        }
        if start.kind == IntervalKind::Poll && self.held_count > 0 {
            for mut sample in self.held.remove(&(actor.origin, start.id)).into_iter().flatten() {
                self.held_count -= 1;
                if is_finished {
                    (sample.actor.task, sample.poll) = (actor.task, Some(start.name));
                }
                self.observer.sample(&sample, &self.stacks)?;
            }
        }
        self.tell(&start, interval, closer.map(|(mark, _)| mark))
    }

    /// Tells the part of an interval that lies in the window of its `start`.
    #[inline]
    fn tell(
        &mut self,
        start: &Mark,
        mut interval: Interval,
        end: Option<&Mark>,
    ) -> Result<(), Error> {
        interval.segment = start.segment;
        interval.is_selected = match self.selector {
            Selector::Start => start.is_match,
            Selector::End => end.is_some_and(|end| end.is_match),
        };
        self.left_open += u64::from(self.selector == Selector::End && end.is_none());
        if matches!(
            interval.kind,
            IntervalKind::Span
                | IntervalKind::Lifetime
                | IntervalKind::Blocked
                | IntervalKind::Preempted
        ) && !self.sees_all_workers(interval.stretch, interval.end_ns())
        {
            interval.is_finished &= interval.kind == IntervalKind::Span;
            interval.parts = Parts::default();
        }
        let whole = interval.start_ns..=interval.end_ns();
        let Some(part) = self.origins.segments[start.segment as usize].window.clip(whole.clone())
        else {
            return Ok(());
        };
        (interval.start_ns, interval.duration_ns) = (*part.start(), part.end() - part.start());
        interval.is_clipped = part != whole;
        if interval.is_clipped || !interval.is_finished {
            interval.parts = Parts::default();
        }
        self.observer.interval(&interval, &self.stacks)
    }

    #[inline]
    fn sees_all_workers(&mut self, stretch: usize, time_ns: u64) -> bool {
        let is_past =
            self.foresight.horizons[stretch].is_some_and(|horizon_ns| time_ns > horizon_ns);
        self.has_doubts |= is_past;
        !is_past
    }

    #[inline]
    fn samples_until(&mut self, last_ns: u64, open: &Pairing<'_, Begun>) -> Result<(), Error> {
        while let Some(sample) = self.playback.next_until(last_ns, &mut self.stacks)? {
            let (origin, weighed) = (sample.origin, self.weigh(&sample)?);
            if let (Some(SampleKind::Switch), Some(thread), Some(time_ns)) =
                (weighed.kind, sample.thread, sample.time_ns)
            {
                self.switches.insert((origin, thread), time_ns);
            }
            match sample.worker.filter(|&worker| open.is_polling(origin, worker)) {
                Some(worker) => {
                    self.held_count += 1;
                    self.held.entry((origin, worker)).or_default().push(weighed);
                }
                None => self.observer.sample(&weighed, &self.stacks)?,
            }
            // The smallest list has room for four.
            let held = (self.held_count + 2 * self.held.len()) * Charge::size_of::<WeighedSample>();
            self.charge.raise_to(held + self.switches.len() * Charge::size_of::<(Id, u64)>())?;
        }
        Ok(())
    }

    fn weigh(&mut self, sample: &Sample) -> Result<WeighedSample, Error> {
        let (kind, [name, unit], weight, is_assumed, is_live) = match sample.taken {
            Taken::ByItself(own) => (
                Some(own.kind),
                own.value_type(self.origins),
                own.weight(),
                own.lacks_rate(),
                own.is_live,
            ),
            Taken::ByKernel { event, period } => {
                let events = self.playback.events();
                let kind = match events.measure(event) {
                    Measure::CpuTime => Some(SampleKind::Timer),
                    Measure::Switches => Some(SampleKind::Switch),
                    Measure::Other => None,
                };
                (kind, events.value_type(event), period.unwrap_or(1) as f64, period.is_none(), None)
            }
        };
        let &Sample {
            origin, time_ns, stack, pid, thread, thread_name, worker, is_selected, ..
        } = sample;
        Ok(WeighedSample {
            kind,
            actor: Actor { origin, pid, thread, worker, task: None },
            thread_name,
            poll: None,
            time_ns,
            stack,
            value_type: [self.stacks.texts.id(name)?, self.stacks.texts.id(unit)?],
            weight,
            is_assumed,
            is_live,
            is_in_window: self.origins.origins[origin].window.passes(time_ns),
            is_selected,
        })
    }
}

/// Whether it is what a wake leads to.
fn is_run(kind: IntervalKind) -> bool {
    matches!(kind, IntervalKind::Poll | IntervalKind::Task | IntervalKind::Running)
}

fn can_be_interrupted(kind: IntervalKind) -> bool {
    matches!(
        kind,
        IntervalKind::Task | IntervalKind::Interrupt | IntervalKind::Idle | IntervalKind::Running
    )
}

/// What may follow the mark of a worker.
fn ready_ns(rest: &[u8]) -> Option<u64> {
    bytemuck::try_pod_read_unaligned(rest).ok()
}
