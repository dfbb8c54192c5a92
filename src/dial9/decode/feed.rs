//! What all readers share, whatever they read from and however they wait.

use core::fmt;

use super::machine::clip;
use super::stream::{Located, StreamDecoder};
use crate::Error;
use crate::dial9::storage::Memory;
use crate::dial9::view::{Event, Frame};

/// Why a reader stopped: the trace is at fault, or the source failed with an `E`.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ReadError<E> {
    /// The bytes that were read do not decode.
    Decode(Error),
    /// The source failed. Nothing is lost, so the call can be made again.
    Io(E),
}

impl<E> From<Error> for ReadError<E> {
    fn from(error: Error) -> Self {
        Self::Decode(error)
    }
}

impl<E: fmt::Display> fmt::Display for ReadError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for ReadError<E> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match self {
            Self::Decode(_) => None,
            Self::Io(error) => error.source(),
        }
    }
}

/// A stream decoder and the chunk that was last read for it.
#[derive(Debug)]
pub(super) struct Feed<'s> {
    pub(super) decoder: StreamDecoder<'s>,
    chunk: Memory<'s, u8>,
    used: usize,
    filled: usize,
}

/// Which frames a caller waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Events,
    Frames,
}

impl<'s> Feed<'s> {
    pub(super) fn new(decoder: StreamDecoder<'s>, chunk: Memory<'s, u8>) -> Self {
        Self { decoder, chunk, used: 0, filled: 0 }
    }

    /// With a chunk on the heap that is large enough to make reads rare.
    #[cfg(feature = "std")]
    pub(super) fn on_heap(decoder: StreamDecoder<'s>) -> Self {
        Self::new(decoder, Memory::Heap(alloc::vec![0; 32 << 10]))
    }

    /// Steps to the next wanted frame. `None` asks for a read into [`room`](Self::room).
    #[inline]
    pub(super) fn step(&mut self, wanted: Wanted) -> Result<Option<Located>, Error> {
        let mut rest = self.chunk.get().get(self.used..self.filled).unwrap_or_default();
        let outcome = loop {
            match self.decoder.step(&mut rest) {
                Ok(Some(at)) if wanted == Wanted::Events && !at.step.is_event() => {}
                outcome => break outcome,
            }
        };
        self.used = self.filled.saturating_sub(rest.len());
        outcome
    }

    pub(super) fn room(&mut self) -> &mut [u8] {
        self.chunk.get_mut()
    }

    /// Takes note of a read, and says whether there is more. None is the end, which must be clean.
    pub(super) fn filled(&mut self, len: usize) -> Result<bool, Error> {
        (self.used, self.filled) = (0, len.min(self.chunk.get().len()));
        if len == 0 { self.decoder.finish().map(|()| false) } else { Ok(true) }
    }

    #[inline]
    pub(super) fn event(&self, at: Located) -> Event<'_> {
        self.decoder.view_event(at, self.taken(at))
    }

    #[inline]
    pub(super) fn frame(&self, at: Located) -> Frame<'_> {
        self.decoder.view(at, self.taken(at))
    }

    #[inline]
    fn taken(&self, at: Located) -> &[u8] {
        clip(self.chunk.get(), self.used)
            .get(self.used.saturating_sub(at.step.len)..)
            .unwrap_or_default()
    }
}
