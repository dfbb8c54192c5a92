//! A ring of bytes between an encoder and a slower link.

use super::{Sink, SinkError, fits};
use crate::invariant::Assumed;
use crate::wire;

/// A first-in, first-out queue in a borrowed slice. It takes a frame whole or refuses it, and gives
/// bytes back in pieces of any size.
///
/// ```
/// use tracewire::dial9::FrameEncoder;
/// use tracewire::sink::QueueSink;
///
/// let mut memory = [0; 8];
/// let mut encoder = FrameEncoder::new(QueueSink::new(&mut memory));
/// encoder.write_header()?;
/// assert!(encoder.write_header().is_err());
///
/// assert_eq!(encoder.sink_mut().pop(), Some(b'T'));
/// assert_eq!(encoder.sink().pending(), b"RC\0\x01");
/// encoder.sink_mut().consume(4);
/// encoder.write_header()?;
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct QueueSink<'a> {
    memory: &'a mut [u8],
    /// Where the oldest byte is.
    front: usize,
    len: usize,
}

impl<'a> QueueSink<'a> {
    /// An empty queue that can fill all of `memory`.
    pub const fn new(memory: &'a mut [u8]) -> Self {
        Self { memory, front: 0, len: 0 }
    }

    /// How many bytes wait to be sent.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether no bytes wait to be sent.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many bytes can wait at one time.
    pub const fn capacity(&self) -> usize {
        self.memory.len()
    }

    /// The oldest bytes, as far as they lie together. It is empty only if the queue is.
    ///
    /// They stay where they are until they are [`consume`](Self::consume)d.
    pub fn pending(&self) -> &[u8] {
        let run = self.memory.get(self.front..).assumed_or(&[]);
        run.get(..self.len).unwrap_or(run)
    }

    /// Forgets the oldest `len` bytes, or all if there are fewer.
    pub fn consume(&mut self, len: usize) {
        let len = len.min(self.len);
        self.front = self.behind_front(len);
        self.len = self.len.saturating_sub(len);
    }

    /// Takes the oldest byte.
    pub fn pop(&mut self) -> Option<u8> {
        let byte = *self.pending().first()?;
        self.consume(1);
        Some(byte)
    }

    /// The place `distance` bytes on from the front, which is at most once round the ring.
    fn behind_front(&self, distance: usize) -> usize {
        let place = self.front.saturating_add(distance);
        place.checked_sub(self.capacity()).unwrap_or(place)
    }
}

impl Sink for QueueSink<'_> {
    #[inline]
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        fits(len, self.len, self.capacity())
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        if self.reserve(bytes.len()).is_err() {
            return;
        }
        let back = self.behind_front(self.len);
        let run = self.memory.get_mut(back..).assumed_or(&mut []);
        let wrapped = bytes.get(run.len()..).unwrap_or_default();
        wire::copy(run, bytes);
        wire::copy(self.memory, wrapped);
        self.len = self.len.saturating_add(bytes.len());
    }
}
