//! Decodes from an `io::Read`, or from tokio's `AsyncRead`.

use std::io;

use super::chunk::Chunk;
use super::methods::reader_methods;
use crate::Limits;
use crate::dial9::decode::StreamDecoder;
use crate::dial9::storage::Storage;
use crate::memory::Memory;

/// Large enough to make reads rare.
const CHUNK_LEN: usize = 32 << 10;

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
pub struct Reader<'s, R, D = StreamDecoder<'s>> {
    source: R,
    chunk: Chunk<'s>,
    decoder: D,
}

/// Decodes from tokio's [`AsyncRead`](tokio::io::AsyncRead), as [`Reader`] does from a blocking source.
///
/// Its futures are cancel-safe: all progress is kept in the reader, so one that loses a `select!`
/// or times out can be dropped, and the next call goes on with nothing lost or repeated.
/// It yields after every 32 KiB, even if its source is always ready and no event comes.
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
pub struct AsyncReader<'s, R, D = StreamDecoder<'s>> {
    source: R,
    chunk: Chunk<'s>,
    decoder: D,
}

macro_rules! constructors {
    () => {
        /// A reader with heap storage and the default limits.
        pub fn new(source: R) -> Self {
            Self::with_decoder(source, StreamDecoder::heap(Storage::heap()))
        }

        /// A reader that feeds `decoder`, for a choice of storage.
        pub fn with_decoder(source: R, decoder: StreamDecoder<'s>) -> Self {
            Self { source, chunk: Chunk::new(Memory::Heap(alloc::vec![0; CHUNK_LEN])), decoder }
        }

        /// The same reader with other limits.
        #[must_use]
        pub fn with_limits(mut self, limits: Limits) -> Self {
            self.decoder.set_limits(limits);
            self
        }
    };
}

impl<'s, R: io::Read> Reader<'s, R> {
    constructors!();
}

reader_methods!(Reader<R: io::Read>, io::Error, |source, room| read_uninterrupted(source, room));

#[cfg(feature = "tokio")]
impl<'s, R: tokio::io::AsyncRead + Unpin> AsyncReader<'s, R> {
    constructors!();
}

#[cfg(feature = "tokio")]
reader_methods!(
    AsyncReader<R: tokio::io::AsyncRead | Unpin>, io::Error,
    |source, room| tokio::io::AsyncReadExt::read(source, room).await, async, await,
    every CHUNK_LEN => tokio::task::yield_now()
);

fn read_uninterrupted(source: &mut impl io::Read, room: &mut [u8]) -> io::Result<usize> {
    loop {
        match source.read(room) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
