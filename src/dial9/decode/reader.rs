//! Decodes from an `io::Read`, or from tokio's `AsyncRead`.

use std::io;

use super::feed::{Feed, ReadError, Wanted, reader_methods};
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

/// Decodes from tokio's [`AsyncRead`](tokio::io::AsyncRead), as [`Reader`] does from a blocking source.
///
/// Its futures are cancel-safe: all progress is kept in the reader, so one that loses a `select!`
/// or times out can be dropped, and the next call goes on with nothing lost or repeated.
///
/// ```
/// use tokio::io::AsyncRead;
/// use tracewire::dial9::{AsyncReader, ReadError};
///
/// async fn count(body: impl AsyncRead + Unpin) -> Result<u64, ReadError<std::io::Error>> {
///     let (mut reader, mut events) = (AsyncReader::new(body), 0);
///     while reader.next_event().await?.is_some() {
///         events += 1;
///     }
///     Ok(events)
/// }
/// ```
#[cfg(feature = "tokio")]
#[derive(Debug)]
pub struct AsyncReader<'s, R> {
    source: R,
    feed: Feed<'s>,
}

macro_rules! constructors {
    () => {
        /// A reader with heap storage and the default limits.
        pub fn new(source: R) -> Self {
            Self::with_decoder(source, StreamDecoder::heap(Storage::heap()))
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
    };
}

impl<'s, R: io::Read> Reader<'s, R> {
    constructors!();
    reader_methods!(io::Error, |source, room| read_uninterrupted(source, room));
}

#[cfg(feature = "tokio")]
impl<'s, R: tokio::io::AsyncRead + Unpin> AsyncReader<'s, R> {
    constructors!();
    reader_methods!(
        io::Error,
        |source, room| tokio::io::AsyncReadExt::read(source, room).await,
        async,
        await
    );
}

fn read_uninterrupted(source: &mut impl io::Read, room: &mut [u8]) -> io::Result<usize> {
    loop {
        match source.read(room) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
