//! Which worker a thread was when it was sampled. Sightings and samples must come in order of time.
//!
//! A thread is seen as a worker only now and then, and can hand the role to another at any moment
//! between. So a sample waits for the next sighting, and gets a worker only if that changes nothing.

use std::hash::Hash;

use crate::model::{Budget, Charge, Error, Map};

/// A thread or a worker, with its origin.
type Id = (usize, u64);

#[derive(Debug)]
struct Thread<K> {
    role: Role,
    /// How many samples of each key have come since it was last seen.
    waiting: Map<K, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    NotSeen,
    Worker(u64),
    /// Another thread has been seen as the worker that it was.
    Replaced,
}

#[derive(Debug)]
pub(super) struct Threads<K> {
    threads: Map<Id, Thread<K>>,
    /// The thread that each worker was last seen as.
    workers: Map<Id, u64>,
    waiting: usize,
    charge: Charge,
}

/// Takes samples whose worker is settled: their key, the worker if any, and their count.
pub(super) type Settle<'a, K> = dyn FnMut(K, Option<u64>, u64) -> Result<(), Error> + 'a;

impl<K: Hash + Eq> Threads<K> {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            threads: Map::default(),
            workers: Map::default(),
            waiting: 0,
            charge: budget.charge("the threads and their samples"),
        }
    }

    pub(super) fn sample(&mut self, thread: Id, key: K) -> Result<(), Error> {
        let count = self.thread(thread)?.waiting.entry(key).or_default();
        *count += 1;
        self.waiting += usize::from(*count == 1);
        Ok(())
    }

    pub(super) fn sighting(
        &mut self,
        (origin, tid): Id,
        worker: u64,
        settle: &mut Settle<'_, K>,
    ) -> Result<(), Error> {
        let earlier_tid = self.workers.insert((origin, worker), tid);
        if let Some(other) = earlier_tid.filter(|&other| other != tid)
            && self.thread((origin, other))?.role == Role::Worker(worker)
        {
            self.settle((origin, other), None, Role::Replaced, settle)?;
        }
        let role = self.thread((origin, tid))?.role;
        let has_stayed =
            role == Role::Worker(worker) || role == Role::NotSeen && earlier_tid.is_none();
        self.settle((origin, tid), has_stayed.then_some(worker), Role::Worker(worker), settle)
    }

    /// Nothing says that a thread left the worker that it was last seen as.
    pub(super) fn finish(self, settle: &mut Settle<'_, K>) -> Result<(), Error> {
        self.threads.into_values().try_for_each(|Thread { role, waiting }| {
            let worker = if let Role::Worker(worker) = role { Some(worker) } else { None };
            waiting.into_iter().try_for_each(|(key, count)| settle(key, worker, count))
        })
    }

    fn settle(
        &mut self,
        id: Id,
        worker: Option<u64>,
        next: Role,
        settle: &mut Settle<'_, K>,
    ) -> Result<(), Error> {
        let thread = self.thread(id)?;
        thread.role = next;
        if thread.waiting.is_empty() {
            return Ok(());
        }
        let waiting = std::mem::take(&mut thread.waiting);
        self.waiting -= waiting.len();
        waiting.into_iter().try_for_each(|(key, count)| settle(key, worker, count))
    }

    fn thread(&mut self, id: Id) -> Result<&mut Thread<K>, Error> {
        // The smallest table of waiting samples has room for four.
        let per_thread = Charge::size_of::<(Id, Thread<K>)>() + 4 * size_of::<(K, u64)>();
        let size = (self.threads.len() + 1) * per_thread
            + self.workers.len() * Charge::size_of::<(Id, u64)>()
            + (self.waiting + 1) * Charge::size_of::<(K, u64)>();
        self.charge.raise_to(size)?;
        Ok(self
            .threads
            .entry(id)
            .or_insert_with(|| Thread { role: Role::NotSeen, waiting: Map::default() }))
    }
}
