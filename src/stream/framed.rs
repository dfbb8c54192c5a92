//! Makes a stream decoder of a slice decoder whose frames say how long they are.
//!
//! dial9's frames do not, so it has a stream decoder of its own. All are fed in the same way.

use super::assembler::Assembler;
use crate::memory::Memory;
use crate::{Error, Limits};

/// A slice decoder, between two frames.
pub(crate) trait Framed {
    /// The length of the frame that begins `input`, or `None` if more must come to tell. If what
    /// has come is malformed, any length will do that has the decoder see the fault.
    fn frame_len(input: &[u8]) -> Option<usize>;

    /// Where the next frame begins.
    fn frame_offset(&self) -> u64;

    /// Steps over a frame that holds nothing for the caller, and says whether it did.
    #[inline]
    fn skip(&mut self, _frame: &[u8]) -> bool {
        false
    }
}

/// Brings whole frames to a `decoder`.
#[derive(Debug)]
pub(crate) struct Stream<'s, D> {
    pub(crate) decoder: D,
    pub(crate) assembler: Assembler<'s>,
    pub(crate) limits: Limits,
    failure: Option<Error>,
}

impl<'s, D: Framed> Stream<'s, D> {
    pub(crate) const fn new(decoder: D, buffer: Memory<'s, u8>) -> Self {
        Self { decoder, assembler: Assembler::new(buffer), limits: Limits::new(), failure: None }
    }

    /// Takes the next frame off `chunk` and has `decode` read it. `None` asks for another chunk.
    #[inline]
    pub(crate) fn next<'a, 'c: 'a, T>(
        &'a mut self,
        chunk: &mut &'c [u8],
        decode: impl FnOnce(&mut D, &'a [u8]) -> Result<Option<T>, Error>,
    ) -> Result<Option<T>, Error> {
        self.failure.map_or(Ok(()), Err)?;
        let taken = loop {
            let window = self.assembler.window(chunk);
            let len = match D::frame_len(window) {
                // The decoder refuses it by its length, so there is no need to wait for it.
                Some(len) if len > self.limits.max_frame_len() => window.len(),
                Some(len) => len,
                None => window.len().saturating_add(1),
            };
            if len <= window.len() {
                let taken = self.assembler.take(len, chunk);
                if !self.decoder.skip(self.assembler.bytes(taken)) {
                    break taken;
                }
                continue;
            }
            match self.assembler.gather(len, chunk) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(kind) => {
                    return Err(*self
                        .failure
                        .insert(Error::new(kind, self.decoder.frame_offset())));
                }
            }
        };
        decode(&mut self.decoder, self.assembler.bytes(taken))
            .inspect_err(|&error| self.failure = Some(error))
    }

    /// The verdict if the input ends here. `decode` gives it for what has come of the next frame.
    pub(crate) fn finish(
        &self,
        decode: impl FnOnce(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.failure.map_or_else(|| decode(self.assembler.held()), Err)
    }
}

/// The methods of a stream decoder that wraps a [`Stream`] of a `$decoder`. Each `$next` is that
/// decoder's method of the same name.
macro_rules! stream_methods {
    ($decoder:ident: $(#[$first_docs:meta])* $first:ident -> $first_item:ident $(; $(#[$docs:meta])* $next:ident -> $item:ident)*) => {
        /// A decoder that puts split frames together in `buffer`, which must hold the longest one.
        pub const fn new(buffer: &'s mut [u8]) -> Self {
            Self($crate::stream::Stream::new($decoder::new(&[]), $crate::memory::Memory::Borrowed(buffer)))
        }

        /// A decoder whose buffer grows on the heap, as far as the limit on frames allows.
        #[cfg(feature = "alloc")]
        pub const fn heap() -> Self {
            let buffer = $crate::memory::Memory::Heap(alloc::vec::Vec::new());
            Self($crate::stream::Stream::new($decoder::new(&[]), buffer))
        }

        /// The same decoder with other limits.
        #[must_use]
        pub fn with_limits(mut self, limits: $crate::Limits) -> Self {
            (self.0.decoder, self.0.limits) = (self.0.decoder.with_limits(limits), limits);
            self
        }

        $crate::stream::stream_methods!(@next $(#[$first_docs])* $first -> $first_item);
        $($crate::stream::stream_methods!(@next $(#[$docs])* $next -> $item);)*

        /// The verdict if the input ends here, such as [`Truncated`](crate::ErrorKind::Truncated)
        /// inside a frame. It changes nothing, so a file that is still being written can go on.
        pub fn finish(&self) -> Result<(), $crate::Error> {
            self.0.finish(|held| Clone::clone(&self.0.decoder).resume(held).$first().map(drop))
        }

        /// Where the next frame begins.
        pub const fn offset(&self) -> u64 {
            self.0.decoder.offset()
        }

        /// What has come of a frame that is not whole yet.
        pub fn unfinished(&self) -> &[u8] {
            self.0.assembler.held()
        }
    };
    (@next $(#[$docs:meta])* $next:ident -> $item:ident) => {
        $(#[$docs])*
        ///
        /// `None` means that `input` is used up and more is needed. An error repeats.
        #[inline]
        pub fn $next<'a, 'c: 'a>(
            &'a mut self,
            input: &mut &'c [u8],
        ) -> Result<Option<$item<'a>>, $crate::Error> {
            self.0.next(input, |paused, frame| {
                let mut decoder = Clone::clone(paused).resume(frame);
                let item = decoder.$next();
                *paused = decoder.resume(&[]);
                item
            })
        }
    };
}

pub(crate) use stream_methods;
