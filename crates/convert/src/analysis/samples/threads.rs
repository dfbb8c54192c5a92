//! Which thread each worker was, and when.
//!
//! A thread is seen as a worker only now and then, and can hand the role to another at any moment
//! between. So its **tenure** runs from one sighting to the last that changes nothing. A tenure
//! that none comes before or after has no bound on that side.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};

use crate::analysis::Origins;
use crate::analysis::sorter::{Cursor, Sorter};
use crate::model::meaning::Activity;
use crate::model::{Budget, Charge, Error, Event, Map};

/// A thread or a worker, with its origin.
type Id = (usize, u64);

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Sighting {
    segment: u64,
    thread: u64,
    worker: u64,
    /// The thread's time on a CPU so far, or 0.
    cpu_ns: u64,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Tenure {
    origin: u64,
    thread: u64,
    worker: u64,
    from_ns: u64,
    until_ns: u64,
}

#[derive(Debug)]
pub(super) struct Sightings(Sorter);

impl Sightings {
    pub(super) fn new(budget: &Budget) -> Self {
        Self(Sorter::small(budget))
    }

    #[inline]
    pub(super) fn add(&mut self, event: &Event<'_>, activity: &Activity) -> Result<(), Error> {
        let Some((thread, worker)) =
            event.integer(activity.thread).zip(event.integer(activity.worker.id))
        else {
            return Ok(());
        };
        let (segment, cpu_ns) =
            (event.position.segment as u64, event.integer(activity.cpu_time).unwrap_or(0));
        let sighting = Sighting { segment, thread, worker, cpu_ns };
        self.0.push(event.timestamp_ns.unwrap_or(0), &[bytemuck::bytes_of(&sighting)])
    }

    pub(super) fn finish(mut self, origins: &Origins, budget: &Budget) -> Result<Threads, Error> {
        self.0.sort()?;
        let (mut tenures, mut charge) =
            (Sorter::small(budget), budget.charge("the threads and their workers"));
        // Each worker's tenure, unless that has ended; and the worker that each thread was seen as last.
        let (mut workers, mut threads) =
            (Map::<Id, Option<Tenure>>::default(), Map::<Id, u64>::default());
        let mut file = |tenure: Option<Tenure>| {
            tenure.map_or(Ok(()), |tenure| {
                tenures.push(tenure.from_ns, &[bytemuck::bytes_of(&tenure)])
            })
        };
        self.0.for_each(|time_ns, bytes| {
            let Sighting { segment, thread, worker, .. } = bytemuck::pod_read_unaligned(bytes);
            let origin = origins.segments[segment as usize].segment.origin;
            if let Some(Some(tenure)) = workers.get_mut(&(origin, worker))
                && tenure.thread == thread
            {
                tenure.until_ns = time_ns;
                return Ok(());
            }
            let earlier_role = threads.insert((origin, thread), worker);
            let earlier = earlier_role.and_then(|worker| workers.get_mut(&(origin, worker)));
            file(earlier.and_then(|tenure| tenure.take_if(|tenure| tenure.thread == thread)))?;
            let is_first = earlier_role.is_none() && !workers.contains_key(&(origin, worker));
            let from_ns = if is_first { 0 } else { time_ns };
            let tenure =
                Tenure { origin: origin as u64, thread, worker, from_ns, until_ns: time_ns };
            file(workers.insert((origin, worker), Some(tenure)).flatten())?;
            charge.raise_to(
                (workers.len() + threads.len()) * Charge::size_of::<(Id, Option<Tenure>)>(),
            )
        })?;
        workers
            .into_values()
            .try_for_each(|last| file(last.map(|last| Tenure { until_ns: u64::MAX, ..last })))?;
        tenures.sort()?;
        let (cursor, (by_thread, by_worker)) = (tenures.cursor()?, Default::default());
        Ok(Threads {
            sightings: self.0,
            tenures,
            cursor,
            now_ns: 0,
            by_thread,
            by_worker,
            _charge: charge,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Threads {
    sightings: Sorter,
    tenures: Sorter,
    cursor: Cursor,
    now_ns: u64,
    /// The latest tenures that have begun.
    by_thread: Map<Id, Tenure>,
    by_worker: Map<Id, Tenure>,
    _charge: Charge,
}

impl Threads {
    /// Goes on to this time, which must never go back.
    #[inline]
    pub(crate) fn advance(&mut self, time_ns: u64) -> Result<(), Error> {
        self.now_ns = time_ns;
        while let Some((_, bytes)) = self.tenures.next_until(&mut self.cursor, time_ns)? {
            let tenure: Tenure = bytemuck::pod_read_unaligned(bytes);
            self.by_thread.insert((tenure.origin as usize, tenure.thread), tenure);
            self.by_worker.insert((tenure.origin as usize, tenure.worker), tenure);
        }
        Ok(())
    }

    pub(super) fn worker_of(&self, thread: Id) -> Option<u64> {
        self.by_thread.get(&thread).filter(|it| self.now_ns <= it.until_ns).map(|it| it.worker)
    }

    #[inline]
    pub(crate) fn thread_of(&self, worker: Id) -> Option<u64> {
        self.by_worker.get(&worker).filter(|it| self.now_ns <= it.until_ns).map(|it| it.thread)
    }

    /// The least and the most time that each of these threads can have had on a CPU in its extent, as
    /// its CPU clock was read before and after.
    pub(crate) fn cpu_times(
        &self,
        extents: &[Option<(Id, RangeInclusive<u64>)>],
        origins: &Origins,
    ) -> Result<Vec<Option<[u64; 2]>>, Error> {
        let mut by_thread = Map::<Id, Vec<_>>::default();
        for (index, (thread, extent)) in
            extents.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)))
        {
            by_thread.entry(*thread).or_default().push((index, extent));
        }
        let mut readings = vec![[None; 2]; extents.len()];
        self.sightings.for_each(|time_ns, bytes| {
            let Sighting { segment, thread, cpu_ns, .. } = bytemuck::pod_read_unaligned(bytes);
            let thread = (origins.segments[segment as usize].segment.origin, thread);
            for &(index, extent) in
                by_thread.get(&thread).filter(|_| cpu_ns > 0).into_iter().flatten()
            {
                let [before, after] = &mut readings[index];
                if time_ns <= *extent.start() {
                    *before = Some((time_ns, cpu_ns));
                } else if time_ns >= *extent.end() {
                    after.get_or_insert((time_ns, cpu_ns));
                }
            }
            Ok(())
        })?;
        let bounds = extents.iter().zip(readings).map(|(wanted, [before, after])| {
            let (_, extent) = wanted.as_ref()?;
            let ((before_ns, cpu_before_ns), (after_ns, cpu_after_ns)) = before.zip(after)?;
            let (inside_ns, cpu_ns) =
                (extent.end() - extent.start(), cpu_after_ns.checked_sub(cpu_before_ns)?);
            let outside_ns = after_ns - before_ns - inside_ns;
            Some([cpu_ns.saturating_sub(outside_ns).min(inside_ns), cpu_ns.min(inside_ns)])
        });
        Ok(bounds.collect())
    }
}
