//! Reads chunks that arrive in pieces.

use nom::Parser;

use super::{Chunk, Decoder, Layout};
use crate::stream::{Framed, Stream, stream_methods};
use crate::wire::read::le_u32;
use crate::wire::{offset_in, to_len};

/// Reads the chunks of the prototype format from pieces of any size.
///
/// ```
/// use tracewire::cells::StreamDecoder;
///
/// let mut buffer = [0; 4096];
/// let (mut decoder, mut cells) = (StreamDecoder::new(&mut buffer), 0);
/// for mut piece in include_bytes!("../../tests/data/cells/mixed.cells").chunks(100) {
///     while let Some(chunk) = decoder.next_chunk(&mut piece)? {
///         cells += chunk.len();
///     }
/// }
/// decoder.finish()?;
/// assert!(cells > 0);
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s>(Stream<'s, Decoder<'static>>);

impl<'s> StreamDecoder<'s> {
    stream_methods! {
        Decoder:
        /// The next chunk, which may have no cells, taken off the front of `input`.
        next_chunk -> Chunk
    }

    /// Replaces the default layout.
    #[must_use]
    pub fn with_layout(mut self, layout: Layout) -> Self {
        self.0.decoder = self.0.decoder.with_layout(layout);
        self
    }
}

impl Framed for Decoder<'_> {
    #[inline]
    fn frame_len(input: &[u8]) -> Option<usize> {
        let (body, (len, _cells)) = (le_u32, le_u32).parse(input).ok()?;
        Some(to_len(len).max(offset_in(input, body)))
    }

    fn frame_offset(&self) -> u64 {
        self.offset()
    }
}
