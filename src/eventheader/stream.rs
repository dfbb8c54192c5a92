//! Reads a `.dat` file that arrives in pieces.

use super::decoder::SIZE_LEN;
use super::{Decoder, Event, Record};
use crate::stream::{Framed, Stream, stream_methods};
use crate::wire::read::le_u32;
use crate::wire::to_len;

/// Reads the records of a `.dat` file from chunks of any size. A frame is a record.
///
/// ```
/// use tracewire::eventheader::StreamDecoder;
///
/// let mut buffer = [0; 1024];
/// let mut decoder = StreamDecoder::new(&mut buffer);
/// for mut chunk in include_bytes!("../../tests/data/compat/0.1.0/events.dat").chunks(16) {
///     while let Some(event) = decoder.next_event(&mut chunk)? {
///         println!("{}", event.tracepoint().provider());
///     }
/// }
/// decoder.finish()?;
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s>(Stream<'s, Decoder<'static>>);

impl<'s> StreamDecoder<'s> {
    stream_methods! {
        Decoder:
        /// The next record, taken off the front of `input`. It does not look at the event in it,
        /// so the caller can step over a bad one.
        next_record -> Record;
        /// The next event, taken off the front of `input`.
        next_event -> Event
    }
}

impl Framed for Decoder<'_> {
    #[inline]
    fn frame_len(input: &[u8]) -> Option<usize> {
        le_u32(input).ok().map(|(_, size)| to_len(size).max(SIZE_LEN))
    }

    fn frame_offset(&self) -> u64 {
        self.offset()
    }
}
