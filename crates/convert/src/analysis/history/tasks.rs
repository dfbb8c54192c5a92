//! Follows each task from its wakes to its runs, and adds up where the time of its spans goes.

use std::collections::hash_map::Entry;

use super::facts::{Actor, Interval, Parts};
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error, Map};

/// A stretch and an id. Nothing is known of a task across a gap.
pub(super) type TaskId = (usize, u64);

#[derive(Clone, Copy, Debug, Default)]
struct Task {
    /// Since when it has been ready to run.
    woken_ns: Option<u64>,
    /// The start of its poll or its turn, and who runs that.
    run: Option<(u64, Actor)>,
    open_spans: u64,
    /// Without the run that is open.
    totals: Totals,
}

/// Running totals, of which only differences mean anything.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    polled_ns: u64,
    ready_ns: u64,
    /// The runs that were unfinished, and those whose wake is not known.
    unfinished: u64,
    unwoken: u64,
}

impl Task {
    /// They are known only while it runs.
    fn totals_at(&self, time_ns: u64) -> Option<Totals> {
        let (start_ns, _) = self.run?;
        Some(Totals {
            polled_ns: self.totals.polled_ns.wrapping_add(time_ns.wrapping_sub(start_ns)),
            ..self.totals
        })
    }
}

#[derive(Debug)]
pub(super) struct Tasks {
    /// Only those that are woken, running or in a span.
    tasks: Map<TaskId, Task>,
    charge: Charge,
}

impl Tasks {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            tasks: Map::default(),
            charge: budget.charge("the tasks that are woken, running or in a span"),
        }
    }

    /// Of several wakes, the first counts, as the others find the task ready.
    pub(super) fn wake(&mut self, id: TaskId, time_ns: u64) -> Result<(), Error> {
        self.get(id)?.woken_ns.get_or_insert(time_ns);
        Ok(())
    }

    pub(super) fn end(&mut self, id: TaskId) {
        self.release(id, |task| task.woken_ns = None);
    }

    /// Returns how long it had been ready, which is `measured_ns` if the trace itself says.
    #[inline]
    pub(super) fn begin_run(
        &mut self,
        id: TaskId,
        time_ns: u64,
        actor: Actor,
        measured_ns: Option<u64>,
    ) -> Result<Option<u64>, Error> {
        let task = self.get(id)?;
        // With the end of its last run missing, there is no telling when it could have run again.
        let lacks_end = task.run.replace((time_ns, actor)).is_some();
        let since_wake_ns =
            task.woken_ns.take().filter(|_| !lacks_end).map(|woken_ns| time_ns - woken_ns);
        let ready_ns = measured_ns.map(|measured_ns| measured_ns.min(time_ns)).or(since_wake_ns);
        task.totals.ready_ns = task.totals.ready_ns.wrapping_add(ready_ns.unwrap_or(0));
        task.totals.unfinished += u64::from(lacks_end);
        task.totals.unwoken += u64::from(ready_ns.is_none());
        Ok(ready_ns)
    }

    /// A task that is woken while it runs is ready from the end of that run. A thread is only kept from sleeping.
    #[inline]
    pub(super) fn end_run(&mut self, id: TaskId, run: &Interval) {
        self.release(id, |task| {
            if task.run.take_if(|(start_ns, _)| *start_ns == run.start_ns).is_some() {
                let stays_ready = run.is_finished && run.kind != IntervalKind::Running;
                task.woken_ns = task.woken_ns.filter(|_| stays_ready).map(|_| run.end_ns());
                task.totals.polled_ns = task.totals.polled_ns.wrapping_add(run.duration_ns);
                task.totals.unfinished += u64::from(!run.is_finished);
            }
        });
    }

    /// If the task is running, returns who runs it, and its totals. It is then remembered until it
    /// [leaves](Self::leave_span).
    #[inline]
    pub(super) fn enter_span(&mut self, id: TaskId, time_ns: u64) -> Option<(Actor, Totals)> {
        let task = self.tasks.get_mut(&id)?;
        let entered = (task.run?.1, task.totals_at(time_ns)?);
        task.open_spans += 1;
        Some(entered)
    }

    /// What a task has done since it had the totals `before`.
    #[inline]
    pub(super) fn parts(&self, id: TaskId, time_ns: u64, before: Totals) -> Parts {
        let after = self.tasks.get(&id).and_then(|task| task.totals_at(time_ns));
        after.filter(|after| after.unfinished == before.unfinished).map_or(
            Parts::default(),
            |after| Parts {
                polled_ns: Some(after.polled_ns.wrapping_sub(before.polled_ns)),
                ready_ns: (after.unwoken == before.unwoken)
                    .then(|| after.ready_ns.wrapping_sub(before.ready_ns)),
                interrupted_ns: None,
            },
        )
    }

    #[inline]
    pub(super) fn leave_span(&mut self, id: TaskId) {
        self.release(id, |task| task.open_spans -= 1);
    }

    #[inline]
    fn get(&mut self, id: TaskId) -> Result<&mut Task, Error> {
        self.charge.raise_to((self.tasks.len() + 1) * Charge::size_of::<(TaskId, Task)>())?;
        Ok(self.tasks.entry(id).or_default())
    }

    /// Changes a task, and forgets it if that leaves nothing to remember.
    #[inline]
    fn release(&mut self, id: TaskId, change: impl FnOnce(&mut Task)) {
        let Entry::Occupied(mut entry) = self.tasks.entry(id) else { return };
        change(entry.get_mut());
        if let Task { woken_ns: None, run: None, open_spans: 0, .. } = entry.get() {
            entry.remove();
        }
    }
}
