//! Puts a frame together that arrives in several chunks.

use crate::invariant::Bounded;
use crate::memory::Memory;
use crate::wire::{clip, consume};
use crate::{ErrorKind, Resource};

/// A frame that lies within one chunk stays there. Only one that spans chunks is copied.
#[derive(Debug)]
pub(crate) struct Assembler<'s> {
    buffer: Memory<'s, u8>,
    /// How much of the current frame is in the buffer.
    held: usize,
}

/// A whole frame. It borrows nothing of the assembler, so callers can loop before they look at it.
#[cfg(feature = "_sized-frames")]
#[derive(Clone, Copy, Debug)]
pub(crate) enum Taken<'c> {
    FromChunk(&'c [u8]),
    Buffered(usize),
}

impl<'s> Assembler<'s> {
    pub(crate) const fn new(buffer: Memory<'s, u8>) -> Self {
        Self { buffer, held: 0 }
    }

    /// What has been copied of the current frame.
    #[inline]
    pub(crate) fn held(&self) -> &[u8] {
        clip(self.buffer.get(), self.held)
    }

    /// The bytes at hand from the start of the current frame. They are no more than the buffer
    /// could hold, so that the results do not depend on how the input is split.
    #[inline]
    pub(crate) fn window<'a>(&'a self, chunk: &'a [u8]) -> &'a [u8] {
        if self.held > 0 { self.held() } else { clip(chunk, self.capacity()) }
    }

    /// Copies from `chunk` until `len` bytes of the frame are held, and says whether any came.
    #[cfg(feature = "_sized-frames")]
    #[inline]
    pub(crate) fn gather(&mut self, len: usize, chunk: &mut &[u8]) -> Result<bool, ErrorKind> {
        self.gather_part(len, len, chunk)
    }

    /// Copies from `chunk` until `len` bytes are held of a frame that may turn out to have `most`.
    pub(crate) fn gather_part(
        &mut self,
        len: usize,
        most: usize,
        chunk: &mut &[u8],
    ) -> Result<bool, ErrorKind> {
        if len > self.capacity() {
            return Err(ErrorKind::StorageFull(Resource::Buffer));
        }
        let bytes = clip(chunk, len.minus(self.held));
        self.held =
            self.buffer.append(self.held, bytes, most).map_err(ErrorKind::StorageFull)?.len();
        Ok(!consume(chunk, bytes.len()).is_empty())
    }

    /// As [`gather`](Self::gather), for a parser that may find a fault in part of a frame. It is shown all that the
    /// buffer holds before that is called too small, as it would be if the frame came in one chunk.
    #[cfg(feature = "perf")]
    pub(crate) fn gather_to_look(
        &mut self,
        len: usize,
        chunk: &mut &[u8],
    ) -> Result<bool, ErrorKind> {
        let has_room = self.held < self.capacity();
        self.gather(if has_room { len.min(self.capacity()) } else { len }, chunk)
    }

    /// Ends the current frame after `len` bytes of the window.
    #[cfg(feature = "_sized-frames")]
    #[inline]
    pub(crate) fn take<'c>(&mut self, len: usize, chunk: &mut &'c [u8]) -> Taken<'c> {
        match core::mem::take(&mut self.held) {
            0 => Taken::FromChunk(consume(chunk, len)),
            held => Taken::Buffered(held),
        }
    }

    /// Drops the first `len` bytes that are held. The rest begin the next frame.
    #[cfg(feature = "ctf")]
    pub(crate) fn discard(&mut self, len: usize) {
        self.held = self.held.saturating_sub(len);
        let buffer = core::cell::Cell::from_mut(self.buffer.get_mut()).as_slice_of_cells();
        // `copy_within` would leave a panic path.
        let moves = buffer.iter().zip(buffer.get(len..).unwrap_or_default()).take(self.held);
        moves.for_each(|(to, from)| to.set(from.get()));
    }

    /// The bytes of the frame that was taken last.
    #[cfg(feature = "_sized-frames")]
    #[inline]
    pub(crate) fn bytes<'a>(&'a self, taken: Taken<'a>) -> &'a [u8] {
        match taken {
            Taken::FromChunk(bytes) => bytes,
            Taken::Buffered(len) => clip(self.buffer.get(), len),
        }
    }

    #[inline]
    fn capacity(&self) -> usize {
        match &self.buffer {
            Memory::Borrowed(buffer) => buffer.len(),
            #[cfg(feature = "alloc")]
            Memory::Heap(_) => usize::MAX,
        }
    }
}
