//! Joins the visits of a span into its lifetime, which is whole once the span is closed.

use std::collections::BTreeMap;

use super::facts::{Actor, Interval};
use super::tasks::{TaskId, Tasks, Totals};
use crate::analysis::Origins;
use crate::analysis::intervals::Mark;
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error};

/// An origin, and the id of a span.
type SpanId = (usize, u64);

struct Life {
    first: Mark,
    /// Up to the end of its latest visit. It stays finished while they all are.
    interval: Interval,
    /// The task of the first visit, and its totals then.
    totals: Option<(TaskId, Totals)>,
}

pub(super) struct Lives {
    open: BTreeMap<SpanId, Life>,
    charge: Charge,
}

impl Lives {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { open: BTreeMap::new(), charge: budget.charge("the spans that have not been closed") }
    }

    pub(super) fn enter(
        &mut self,
        time_ns: u64,
        first: Mark,
        actor: Actor,
        stretch: usize,
        tasks: &mut Tasks,
    ) -> Result<(), Error> {
        self.open.entry((actor.origin, first.id)).or_insert_with(|| {
            let interval = Interval {
                kind: IntervalKind::Lifetime,
                name: first.name,
                id: first.id,
                actor,
                stretch,
                start_ns: time_ns,
                is_finished: true,
                ..Interval::default()
            };
            let task = actor.task.map(|task| (stretch, task));
            Life {
                first,
                interval,
                totals: task.and_then(|task| Some((task, tasks.enter_span(task, time_ns)?.1))),
            }
        });
        self.charge.raise_to(self.open.len() * Charge::size_of::<(SpanId, Life)>())
    }

    pub(super) fn leave(&mut self, visit: &Interval, tasks: &Tasks) {
        let Some(Life { interval, totals, .. }) =
            self.open.get_mut(&(visit.actor.origin, visit.id))
        else {
            return;
        };
        interval.is_finished &= visit.is_finished && visit.stretch == interval.stretch;
        if visit.stretch == interval.stretch {
            interval.duration_ns =
                interval.duration_ns.max(visit.end_ns().saturating_sub(interval.start_ns));
            // The time of a span that several tasks visit is not that of any one.
            interval.actor.task.take_if(|task| Some(*task) != visit.actor.task);
            let totals = totals.filter(|_| interval.actor.task.is_some());
            interval.parts = totals
                .map(|(task, before)| tasks.parts(task, visit.end_ns(), before))
                .unwrap_or_default();
        }
    }

    /// Returns the first start of a span, and its lifetime.
    pub(super) fn close(
        &mut self,
        end: &Mark,
        origins: &Origins,
        tasks: &mut Tasks,
    ) -> Option<(Mark, Interval)> {
        let facts = &origins.segments[end.segment as usize];
        let Life { first, mut interval, totals } =
            self.open.remove(&(facts.segment.origin, end.id))?;
        totals.into_iter().for_each(|(task, _)| tasks.leave_span(task));
        interval.is_finished &= facts.stretch == interval.stretch;
        Some((first, interval))
    }

    /// The same of those that were never closed.
    pub(super) fn take_rest(&mut self) -> impl Iterator<Item = (Mark, Interval)> + use<> {
        std::mem::take(&mut self.open)
            .into_values()
            .map(|life| (life.first, Interval { is_finished: false, ..life.interval }))
    }
}
