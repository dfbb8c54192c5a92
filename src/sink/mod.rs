//! Where encoders write: a slice, a queue, a heapless or heap `Vec`, a writer, or a sink of your own.

#[cfg(feature = "embedded-io")]
mod embedded;
#[cfg(feature = "embedded-io-async")]
mod embedded_async;
mod queue;

#[cfg(feature = "embedded-io")]
pub use embedded::EmbeddedSink;
#[cfg(feature = "embedded-io-async")]
pub use embedded_async::AsyncEmbeddedSink;
pub use queue::QueueSink;

use crate::invariant::Assumed;
use crate::{ErrorKind, wire};

/// Takes whole frames from an encoder.
///
/// For each frame the encoder calls [`reserve`](Self::reserve) with its length. If that succeeds,
/// it calls [`put`](Self::put) until it has handed over exactly that many bytes, and then
/// [`commit`](Self::commit). So a sink that fills up never holds part of a frame.
pub trait Sink {
    /// Promises room for `len` more bytes, or refuses the frame.
    fn reserve(&mut self, len: usize) -> Result<(), SinkError>;

    /// Appends part of the reserved frame.
    fn put(&mut self, bytes: &[u8]);

    /// Ends the frame. A sink that cannot know of failure sooner reports it here.
    #[inline]
    fn commit(&mut self) -> Result<(), SinkError> {
        Ok(())
    }
}

/// Why a [`Sink`] did not take a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SinkError {
    /// There is no room, and nothing was written.
    Full,
    /// Writing failed, perhaps in the middle of the frame.
    Failed,
}

impl From<SinkError> for ErrorKind {
    #[inline]
    fn from(error: SinkError) -> Self {
        match error {
            SinkError::Full => Self::SinkFull,
            SinkError::Failed => Self::SinkFailed,
        }
    }
}

impl core::fmt::Display for SinkError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        ErrorKind::from(*self).fmt(f)
    }
}

impl core::error::Error for SinkError {}

impl<S: Sink + ?Sized> Sink for &mut S {
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        S::reserve(self, len)
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        S::put(self, bytes);
    }

    #[inline]
    fn commit(&mut self) -> Result<(), SinkError> {
        S::commit(self)
    }
}

#[inline]
fn fits(len: usize, used: usize, capacity: usize) -> Result<(), SinkError> {
    if len <= capacity.saturating_sub(used) { Ok(()) } else { Err(SinkError::Full) }
}

/// Fills a borrowed slice from its start.
#[derive(Debug)]
pub struct SliceSink<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> SliceSink<'a> {
    /// An empty sink over `buffer`.
    pub const fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    /// The frames written so far.
    pub fn written(&self) -> &[u8] {
        self.buffer.get(..self.len).assumed_or(&[])
    }

    /// Empties the sink, once its bytes have been sent on.
    pub const fn clear(&mut self) {
        self.len = 0;
    }
}

impl Sink for SliceSink<'_> {
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        fits(len, self.len, self.buffer.len())
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        let end = self.len.saturating_add(bytes.len());
        if let Some(room) = self.buffer.get_mut(self.len..end) {
            wire::copy(room, bytes);
            self.len = end;
        }
    }
}

impl<L: heapless::LenType, S: heapless::vec::VecStorage<u8> + ?Sized> Sink
    for heapless::vec::VecInner<u8, L, S>
{
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        fits(len, self.len(), self.capacity())
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        // `reserve` has promised the room.
        let _ = self.extend_from_slice(bytes);
    }
}

#[cfg(feature = "alloc")]
impl Sink for alloc::vec::Vec<u8> {
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        fits(len, self.len(), self.capacity())
            .or_else(|full| self.try_reserve(len).map_err(|_| full))
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Hands each frame to an [`io::Write`](std::io::Write) in one call. Give it a buffered writer.
///
/// A failed write may leave part of a frame behind, so every later frame is refused until
/// [`take_error`](Self::take_error) is called.
#[cfg(feature = "std")]
#[derive(Debug)]
pub struct IoSink<W> {
    writer: W,
    frame: alloc::vec::Vec<u8>,
    error: Option<std::io::Error>,
}

#[cfg(feature = "std")]
impl<W: std::io::Write> IoSink<W> {
    /// A sink over `writer`.
    pub const fn new(writer: W) -> Self {
        Self { writer, frame: alloc::vec::Vec::new(), error: None }
    }

    /// The cause behind [`ErrorKind::SinkFailed`].
    pub const fn take_error(&mut self) -> Option<std::io::Error> {
        self.error.take()
    }

    /// The writer, to flush it for example.
    pub const fn get_mut(&mut self) -> &mut W {
        &mut self.writer
    }

    /// Gives the writer back.
    pub fn into_inner(self) -> W {
        self.writer
    }
}

#[cfg(feature = "std")]
impl<W: std::io::Write> Sink for IoSink<W> {
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        if self.error.is_some() {
            return Err(SinkError::Failed);
        }
        self.frame.clear();
        Sink::reserve(&mut self.frame, len)
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.frame.put(bytes);
    }

    #[inline]
    fn commit(&mut self) -> Result<(), SinkError> {
        self.writer.write_all(&self.frame).map_err(|error| {
            self.error = Some(error);
            SinkError::Failed
        })
    }
}
