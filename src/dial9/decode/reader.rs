//! Decodes from an `io::Read`.

use std::io;

use super::feed::{Feed, ReadError, Wanted};
use super::stream::{Located, StreamDecoder};
use crate::Limits;
use crate::dial9::storage::Storage;
use crate::dial9::view::{Event, Frame};

/// Decodes from an [`io::Read`], in memory that the [`Limits`] bound. It does its own buffering.
///
/// The end of the source is not final: a file that is still being written can be read again after
/// `None` or a truncation error.
///
/// ```
/// use tracewire::dial9::Reader;
///
/// let file: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
/// let mut reader = Reader::new(file);
/// while let Some(event) = reader.next_event()? {
///     assert_eq!(event.to_string(), r#""Tick" @100 "n"=42"#);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Reader<'s, R> {
    source: R,
    feed: Feed<'s>,
}

impl<'s, R: io::Read> Reader<'s, R> {
    /// A reader with heap storage and the default limits.
    pub fn new(source: R) -> Self {
        Self::with_decoder(source, StreamDecoder::growable(Storage::heap()))
    }

    /// A reader that feeds `decoder`, for a choice of storage.
    pub fn with_decoder(source: R, decoder: StreamDecoder<'s>) -> Self {
        Self { source, feed: Feed::on_heap(decoder) }
    }

    /// The same reader with other limits.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.feed.decoder.set_limits(limits);
        self
    }

    /// The next event, or `None` at a clean end. Other frames take effect unseen.
    #[inline]
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, ReadError<io::Error>> {
        Ok(self.step(Wanted::Events)?.map(|at| self.feed.event(at)))
    }

    /// The next header or frame, or `None` at a clean end.
    #[inline]
    pub fn next_frame(&mut self) -> Result<Option<Frame<'_>>, ReadError<io::Error>> {
        Ok(self.step(Wanted::Frames)?.map(|at| self.feed.frame(at)))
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
    fn step(&mut self, wanted: Wanted) -> Result<Option<Located>, ReadError<io::Error>> {
        loop {
            if let Some(at) = self.feed.step(wanted)? {
                return Ok(Some(at));
            }
            match self.source.read(self.feed.room()) {
                Ok(len) if self.feed.filled(len)? => {}
                Ok(_) => return Ok(None),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(ReadError::Io(error)),
            }
        }
    }
}
