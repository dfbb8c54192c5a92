//! Reads the fields of a message that arrives in pieces.

use super::{Decoder, Field, grammar};
use crate::stream::{Framed, Stream, stream_methods};

/// Reads the fields of one message from chunks of any size.
///
/// ```
/// let mut buffer = [0; 16];
/// let mut decoder = tracewire::protobuf::StreamDecoder::new(&mut buffer);
/// assert!(decoder.next_field(&mut &b"\x0a\x04id"[..])?.is_none());
/// assert_eq!(decoder.next_field(&mut &b"le"[..])?.unwrap().bytes()?, b"idle");
/// decoder.finish()?;
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s>(Stream<'s, Decoder<'static>>);

impl<'s> StreamDecoder<'s> {
    stream_methods! {
        Decoder:
        /// The next field, taken off the front of `input`.
        next_field -> Field
    }
}

impl Framed for Decoder<'_> {
    #[inline]
    fn frame_len(input: &[u8]) -> Option<usize> {
        grammar::field_len(input)
    }

    fn frame_offset(&self) -> u64 {
        self.offset()
    }
}
