//! Reads on past damage, by looking for headers before the decoder sees the bytes.

use core::fmt;

use super::stream::{Located, StreamDecoder};
use crate::dial9::storage::Usage;
use crate::dial9::view::Frame;
use crate::dial9::vocabulary::{HEADER, tag};
use crate::invariant::Bounded;
use crate::wire::{clip, consume, offset_in, tail, to_offset};
use crate::{Error, Limits};

/// A [`StreamDecoder`] that resumes at the next header after any error.
///
/// Use it to join a stream in the middle, to get past a damaged block, or to survive a writer that
/// restarts. The format has no checksum, so this is a best guess: damage that happens to parse is
/// delivered.
///
/// A header wins over a frame. When a writer restarts in mid-frame, the torn frame swallows the new
/// header and can pass for an event, so a frame in which a header begins is dropped, even a sound
/// one. For the same reason a frame that ends like the start of a header waits for the next byte.
///
/// A damaged length can ask for any amount of memory, so running out of it is a gap like any other.
///
/// ```
/// use tracewire::dial9::{FixedStorage, FrameKind, Recovered, RecoveringDecoder, StreamDecoder};
///
/// let mut chunk: &[u8] = b"noiseTRC\0\x01";
/// let (mut buffer, mut storage) = ([0; 32], FixedStorage::<2, 0, 0, 16, 0>::new());
/// let mut decoder = RecoveringDecoder::new(StreamDecoder::new(&mut buffer, &mut storage));
///
/// let Some(Recovered::Gap(gap)) = decoder.next_frame(&mut chunk) else { panic!() };
/// assert_eq!(gap.range(), 0..5);
/// let Some(Recovered::Frame(frame)) = decoder.next_frame(&mut chunk) else { panic!() };
/// assert!(matches!(frame.kind(), FrameKind::Header));
/// assert!(decoder.next_frame(&mut chunk).is_none() && decoder.finish().is_none());
/// ```
#[derive(Debug)]
pub struct RecoveringDecoder<'s> {
    stream: StreamDecoder<'s>,
    /// How many bytes the stream decoder has been offered and has used or refused.
    passed: u64,
    /// No header begins in this many bytes at the front of the chunk.
    cleared: usize,
    /// This many bytes of a header were last taken from the chunk, and are held back.
    matched: usize,
    /// Held-back bytes that go to the stream decoder before any others.
    released: &'static [u8],
}

/// What a [`RecoveringDecoder`] finds. Frames and gaps together cover every byte of the input.
#[derive(Clone, Copy, Debug)]
pub enum Recovered<'a> {
    /// A header or a frame.
    Frame(Frame<'a>),
    /// Bytes that were skipped.
    Gap(Gap),
}

/// Bytes that were skipped, from a frame at fault up to the next header or the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gap {
    cause: Error,
    end: u64,
}

impl Gap {
    /// Where the skipped bytes lie in the stream.
    pub fn range(&self) -> core::ops::Range<u64> {
        self.cause.offset()..self.end
    }

    /// What was wrong with the first of them. A frame torn by a header counts as truncated.
    pub fn cause(&self) -> Error {
        self.cause
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; skipped {} bytes", self.cause, self.end.saturating_sub(self.cause.offset()))
    }
}

/// A [`Recovered`] that borrows nothing, so that callers can loop before they take a view.
pub(super) enum Found {
    Frame(Located),
    Gap(Gap),
}

impl<'s> RecoveringDecoder<'s> {
    /// Takes over `stream`, with its memory and its limits.
    ///
    /// If it has failed, go on with what is left of its chunk: the gap runs from the frame at fault to
    /// the first header in the bytes that it has not taken yet.
    pub fn new(stream: StreamDecoder<'s>) -> Self {
        let passed = stream.offset().plus(to_offset(stream.unfinished().len()));
        Self { stream, passed, cleared: 0, matched: 0, released: &[] }
    }

    /// Changes the limits from the current frame on. A gap that has begun goes on to the next header.
    pub fn set_limits(&mut self, limits: Limits) {
        self.stream.set_later_limits(limits);
    }

    /// The next frame or gap, taken off the front of `chunk`.
    ///
    /// `None` means that the chunk is used up and more is needed.
    #[inline]
    pub fn next_frame<'a, 'c: 'a>(&'a mut self, chunk: &mut &'c [u8]) -> Option<Recovered<'a>> {
        let before = *chunk;
        let found = self.advance(chunk)?;
        Some(self.view(found, clip(before, offset_in(before, chunk))))
    }

    /// Ends the input. Call it until it gives `None`: a frame may be waiting, and then a last gap.
    pub fn finish(&mut self) -> Option<Recovered<'_>> {
        let found = self.advance_at_end()?;
        Some(self.view(found, &[]))
    }

    /// Where the next frame or gap begins.
    pub fn offset(&self) -> u64 {
        self.stream.offset()
    }

    /// The most storage and buffer that have been asked for so far, by damage too.
    pub fn usage(&self) -> Usage {
        self.stream.usage()
    }

    pub(super) fn advance_at_end(&mut self) -> Option<Found> {
        if self.matched > 0 {
            self.release();
        }
        self.advance(&mut &[][..]).or_else(|| self.close_gap())
    }

    pub(super) fn advance(&mut self, chunk: &mut &[u8]) -> Option<Found> {
        loop {
            let found = if !self.released.is_empty() {
                let mut released = self.released;
                let found = self.pass_on(&mut released);
                self.released = released;
                found
            } else if self.cleared > 0 && !chunk.is_empty() {
                let offered = clip(chunk, self.cleared);
                let mut rest = offered;
                let found = self.pass_on(&mut rest);
                self.cleared =
                    self.cleared.saturating_sub(consume(chunk, offset_in(offered, rest)).len());
                found
            } else if HEADER.get(self.matched) == Some(chunk.first()?) {
                consume(chunk, 1);
                self.matched = self.matched.saturating_add(1);
                if self.matched < HEADER.len() {
                    continue;
                }
                self.release();
                self.close_gap()
            } else if self.matched > 0 {
                // No tail of a header is also its start, so none can begin in these bytes.
                self.release();
                None
            } else {
                self.cleared = before_header(chunk);
                None
            };
            if found.is_some() {
                return found;
            }
        }
    }

    fn release(&mut self) {
        self.released = clip(&HEADER, core::mem::take(&mut self.matched));
    }

    /// Has the stream decoder take a frame off `bytes`. Once it has failed, they are all skipped.
    fn pass_on(&mut self, bytes: &mut &[u8]) -> Option<Found> {
        let before = *bytes;
        let step = self.stream.step(bytes).inspect_err(|_| *bytes = &[]);
        self.passed = self.passed.plus(to_offset(offset_in(before, bytes)));
        step.ok()?.map(Found::Frame)
    }

    /// Reports whatever was passed on since the last whole frame, and starts afresh.
    fn close_gap(&mut self) -> Option<Found> {
        let cause = self.stream.finish().err().filter(|cause| cause.offset() < self.passed)?;
        self.stream.restart(self.passed);
        Some(Found::Gap(Gap { cause, end: self.passed }))
    }

    /// `used` is what has been taken of the chunk. A frame that is not in the buffer ends with
    /// it, but for a header, whose bytes were held back.
    #[inline]
    pub(super) fn view<'a>(&'a self, found: Found, used: &'a [u8]) -> Recovered<'a> {
        match found {
            Found::Frame(at) => {
                let used = if at.step.tag == tag::HEADER { &HEADER } else { used };
                Recovered::Frame(self.stream.view(at, tail(used, at.step.len)))
            }
            Found::Gap(gap) => Recovered::Gap(gap),
        }
    }
}

/// How many bytes come before the first header, or before what may be the start of one at the end.
fn before_header(bytes: &[u8]) -> usize {
    let may_begin_header = |&at: &usize| bytes.iter().skip(at).zip(&HEADER).all(|(a, b)| a == b);
    (0..bytes.len()).find(may_begin_header).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    /// Passing bytes on one by one would be right too, and far slower.
    #[test]
    fn all_before_a_header_or_its_possible_start_is_passed_on_at_once() {
        let inputs: [&[u8]; 3] = [b"abTRC\0\x01c", b"aTRxTR", b"none"];
        assert_eq!(inputs.map(super::before_header), [2, 4, 4]);
    }
}
