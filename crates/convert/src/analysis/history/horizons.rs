//! Up to when a trace has the events of all its workers.
//!
//! Each thread buffers its own events, so a process that is killed loses a different length of
//! each. Past the **horizon**, a task may have run on a worker of which nothing is known. The same
//! holds throughout a stretch that lacks the events of a CPU.

use crate::analysis::Origins;
use crate::model::{Budget, Charge, Error, Map};

/// A segment or a stretch, and a worker.
type Key = (usize, u64);

#[derive(Debug)]
pub(super) struct LastEvents {
    times: Map<Key, u64>,
    /// Not yet in `times`. A worker's events come in long runs.
    latest: Option<(Key, u64)>,
    charge: Charge,
}

impl LastEvents {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            times: Map::default(),
            latest: None,
            charge: budget.charge("the threads and their workers"),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, segment: usize, worker: u64, time_ns: u64) -> Result<(), Error> {
        match &mut self.latest {
            Some((key, latest_ns)) if *key == (segment, worker) => {
                *latest_ns = time_ns.max(*latest_ns)
            }
            latest => {
                raise(&mut self.times, latest.replace(((segment, worker), time_ns)));
                self.charge.raise_to(2 * self.times.len() * Charge::size_of::<(Key, u64)>())?;
            }
        }
        Ok(())
    }

    /// By stretch. One that is not cut short has none, nor has one whose workers all last to its end.
    pub(super) fn horizons(self, origins: &Origins) -> Vec<Option<u64>> {
        let mut by_stretch = Map::default();
        for ((segment, worker), time_ns) in self.times.into_iter().chain(self.latest) {
            raise(&mut by_stretch, Some(((origins.segments[segment].stretch, worker), time_ns)));
        }
        // By stretch: the earliest of its workers' last events, and how many listed workers have any.
        let mut earliest = Map::<usize, (u64, usize)>::default();
        for ((stretch, worker), time_ns) in by_stretch {
            let (earliest_ns, listed) = earliest.entry(stretch).or_insert((time_ns, 0));
            *earliest_ns = time_ns.min(*earliest_ns);
            *listed +=
                usize::from(origins.group_of(origins.stretches[stretch].origin, worker).is_some());
        }
        let horizons = origins.stretches.iter().enumerate().map(|(index, stretch)| {
            if stretch.is_partial {
                return Some(0);
            }
            let &(earliest_ns, listed) = earliest.get(&index).filter(|_| stretch.is_cut)?;
            // With no list of the workers, one may have lost all its events.
            let has_all = listed >= origins.origins[stretch.origin].worker_count().max(1);
            let horizon_ns = if has_all { earliest_ns } else { 0 };
            Some(horizon_ns).filter(|&horizon_ns| horizon_ns < stretch.end_ns)
        });
        horizons.collect()
    }
}

fn raise(times: &mut Map<Key, u64>, entry: Option<(Key, u64)>) {
    if let Some((key, time_ns)) = entry {
        times.entry(key).and_modify(|known| *known = time_ns.max(*known)).or_insert(time_ns);
    }
}
