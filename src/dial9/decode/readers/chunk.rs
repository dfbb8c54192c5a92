//! The bytes that a reader last read.

use crate::invariant::Assumed;
use crate::memory::Memory;
use crate::wire::clip;
use crate::{Error, ErrorKind, Resource};

/// A read takes about as long as decoding this many bytes, however few it gives.
const LEAST_WORK: usize = 64;

#[derive(Debug)]
pub(super) struct Chunk<'s> {
    memory: Memory<'s, u8>,
    used: usize,
    filled: usize,
    /// About how many bytes have been read since other tasks last had a turn.
    work: usize,
}

impl<'s> Chunk<'s> {
    pub(super) const fn new(memory: Memory<'s, u8>) -> Self {
        Self { memory, used: 0, filled: 0, work: 0 }
    }

    /// Lets `decode` take what it will off the front of the unused bytes.
    #[inline(always)]
    pub(super) fn feed<T>(&mut self, decode: impl FnOnce(&mut &[u8]) -> T) -> T {
        let mut rest = self.memory.get().get(self.used..self.filled).assumed_or(&[]);
        let outcome = decode(&mut rest);
        self.used = self.filled.saturating_sub(rest.len());
        outcome
    }

    /// The bytes that have been taken. The last frame ends with them.
    #[inline]
    pub(super) fn used(&self) -> &[u8] {
        clip(self.memory.get(), self.used)
    }

    /// Where to read to. A read into no room would give no bytes and pass for the end, so that is
    /// an error at `offset`.
    pub(super) fn room(&mut self, offset: u64) -> Result<&mut [u8], Error> {
        match self.memory.get_mut() {
            [] => Err(Error::new(ErrorKind::StorageFull(Resource::Buffer), offset)),
            room => Ok(room),
        }
    }

    /// Takes note of a read of `len` bytes.
    pub(super) fn set_filled(&mut self, len: usize) {
        (self.used, self.filled) = (0, len.min(self.memory.get().len()));
        self.work = self.work.saturating_add(len.max(LEAST_WORK));
    }

    /// Whether `most` bytes have been read since this last said so.
    #[allow(dead_code, reason = "only the async readers ask")]
    pub(super) fn is_due_to_yield(&mut self, most: usize) -> bool {
        let is_due = self.work >= most;
        if is_due {
            self.work = 0;
        }
        is_due
    }
}
