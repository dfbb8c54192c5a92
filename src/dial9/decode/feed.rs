//! What all readers share, whatever they read from and however they wait.

use core::fmt;

use super::machine::clip;
use super::stream::{Located, StreamDecoder};
use crate::dial9::view::{Event, Frame};
use crate::invariant::Assumed;
use crate::memory::Memory;
use crate::{Error, ErrorKind, Resource};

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
        let mut rest = self.chunk.get().get(self.used..self.filled).assumed_or(&[]);
        let outcome = loop {
            match self.decoder.step(&mut rest) {
                Ok(Some(at)) if wanted == Wanted::Events && !at.step.is_event() => {}
                outcome => break outcome,
            }
        };
        self.used = self.filled.saturating_sub(rest.len());
        outcome
    }

    /// A read into no room would give no bytes, and pass for the end.
    pub(super) fn room(&mut self) -> Result<&mut [u8], Error> {
        match self.chunk.get_mut() {
            [] => Err(self.decoder.machine.error(ErrorKind::StorageFull(Resource::Buffer))),
            room => Ok(room),
        }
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
            .assumed_or(&[])
    }
}

/// The methods that every reader has, given its `source`, its `feed` and a way to `read`. Readers
/// differ only in that, and in whether they await it.
macro_rules! reader_methods {
    ($error:ty, |$source:ident, $room:ident| $read:expr $(, $async:tt, $await:tt)?) => {
        /// The next event, or `None` at a clean end. Other frames take effect unseen.
        #[inline]
        pub $($async)? fn next_event(&mut self) -> Result<Option<Event<'_>>, ReadError<$error>> {
            Ok(self.step(Wanted::Events)$(.$await)??.map(|at| self.feed.event(at)))
        }

        /// The next header or frame, or `None` at a clean end.
        #[inline]
        pub $($async)? fn next_frame(&mut self) -> Result<Option<Frame<'_>>, ReadError<$error>> {
            Ok(self.step(Wanted::Frames)$(.$await)??.map(|at| self.feed.frame(at)))
        }

        /// The decoder, for its offset and its usage.
        pub fn decoder(&self) -> &StreamDecoder<'s> {
            &self.feed.decoder
        }

        /// The decoder, to give it more room.
        pub fn decoder_mut(&mut self) -> &mut StreamDecoder<'s> {
            &mut self.feed.decoder
        }

        /// Gives the source back. What was read but not decoded is lost.
        pub fn into_inner(self) -> R {
            self.source
        }

        #[inline]
        $($async)? fn step(&mut self, wanted: Wanted) -> Result<Option<Located>, ReadError<$error>> {
            loop {
                if let Some(at) = self.feed.step(wanted)? {
                    return Ok(Some(at));
                }
                let ($source, $room) = (&mut self.source, self.feed.room()?);
                let len = $read.map_err(ReadError::Io)?;
                if !self.feed.filled(len)? {
                    return Ok(None);
                }
            }
        }
    };
}

pub(super) use reader_methods;
