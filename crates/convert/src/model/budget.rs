//! One limit on the memory of all that grows with the input.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Error, Status};

/// The memory that a reader and its output may take together, and the threads. Its clones share it.
#[derive(Clone, Debug)]
pub struct Budget {
    limit: usize,
    used: Arc<AtomicUsize>,
    jobs: NonZero<usize>,
}

impl Budget {
    /// A budget of `limit` bytes, and one thread.
    pub fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default(), jobs: NonZero::<usize>::MIN }
    }

    pub(crate) fn with_jobs(self, jobs: NonZero<usize>) -> Self {
        Self { jobs, ..self }
    }

    /// How many threads may share one piece of work. Results never depend on it.
    pub fn jobs(&self) -> usize {
        self.jobs.get()
    }

    /// What no one has taken. Work that is done ahead may use a part, as it can always be done again.
    pub(crate) fn left(&self) -> usize {
        self.limit.saturating_sub(self.used.load(Relaxed))
    }

    /// An account with nothing on it. `what` names its holdings in a refusal.
    pub(crate) fn charge(&self, what: &'static str) -> Charge {
        Charge { budget: self.clone(), what, bytes: 0 }
    }

    /// The size of a buffer that could be of any: one of so many `parts` of the limit, up to `most`.
    pub(crate) fn share(&self, parts: usize, most: usize) -> usize {
        (self.limit / parts).min(most)
    }
}

/// What one holder has taken from a [`Budget`]. Dropping it gives that back.
#[derive(Debug)]
pub(crate) struct Charge {
    budget: Budget,
    what: &'static str,
    bytes: usize,
}

impl Charge {
    /// What an item takes in a vector or a hash table, which can be three times its size while that grows.
    pub(crate) const fn size_of<T>() -> usize {
        3 * (size_of::<T>() + size_of::<usize>())
    }

    pub(crate) fn add(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.left() {
            let message = format!("the storage limit leaves no room for {}", self.what);
            return Err(Error::input(Status::Limit, "storage_full", message));
        }
        self.budget.used.fetch_add(bytes, Relaxed);
        self.bytes += bytes;
        Ok(())
    }

    /// Adds an item of a collection, which owns `heap_bytes` more.
    pub(crate) fn add_item<T>(&mut self, heap_bytes: usize) -> Result<(), Error> {
        self.add(Self::size_of::<T>().saturating_add(heap_bytes))
    }

    /// Raises the charge to `bytes`, for memory that is used again and never given back.
    #[inline]
    pub(crate) fn raise_to(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes { self.add(bytes - self.bytes) } else { Ok(()) }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The most that the charge could be raised to now.
    pub(crate) fn ceiling(&self) -> usize {
        self.bytes.saturating_add(self.left())
    }

    fn left(&self) -> usize {
        self.budget.left()
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
