//! Decodes from a port, with no heap.

use super::chunk::Chunk;
use super::methods::reader_methods;
use crate::dial9::decode::StreamDecoder;
use crate::memory::Memory;

/// The two readers differ only in whether they await.
macro_rules! reader {
    ($(#[$docs:meta])* $name:ident, $io:ident $(, $async:tt, $await:tt)?) => {
        $(#[$docs])*
        #[derive(Debug)]
        pub struct $name<'s, R, D = StreamDecoder<'s>> {
            source: R,
            chunk: Chunk<'s>,
            decoder: D,
        }

        impl<'s, R: $io::Read> $name<'s, R> {
            /// A reader that reads into `chunk`, of any size but zero, and feeds that to `decoder`.
            pub fn new(source: R, chunk: &'s mut [u8], decoder: StreamDecoder<'s>) -> Self {
                Self { source, chunk: Chunk::new(Memory::Borrowed(chunk)), decoder }
            }
        }

        reader_methods!(
            $name<R: $io::Read>, R::Error,
            |source, room| source.read(room)$(.$await)?
            $(, $async, $await, every 1024 => embassy_futures::yield_now())?
        );
    };
}

#[cfg(feature = "embedded-io")]
reader! {
    /// Decodes from an [`embedded_io::Read`], in memory that the caller provides.
    ///
    /// ```
    /// use tracewire::dial9::{EmbeddedReader, FixedStorage, StreamDecoder};
    ///
    /// let uart: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
    /// let (mut chunk, mut buffer) = ([0; 8], [0; 32]);
    /// let mut storage = FixedStorage::<2, 0, 0, 16, 0>::new();
    /// let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    /// let mut reader = EmbeddedReader::new(uart, &mut chunk, decoder);
    /// assert_eq!(reader.next_event()?.unwrap().name(), "Tick");
    /// assert!(reader.next_event()?.is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// To join a stream late, or to get past bytes that the link lost, make it
    /// [`recovering`](Self::recovering):
    ///
    /// ```
    /// use tracewire::dial9::{EmbeddedReader, FixedStorage, Recovered, StreamDecoder};
    ///
    /// let uart: &[u8] = b"noiseTRC\0\x01";
    /// let (mut chunk, mut buffer) = ([0; 8], [0; 32]);
    /// let mut storage = FixedStorage::<2, 0, 0, 16, 0>::new();
    /// let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    /// let mut reader = EmbeddedReader::new(uart, &mut chunk, decoder).recovering();
    /// assert!(matches!(reader.next_frame()?, Some(Recovered::Gap(gap)) if gap.range() == (0..5)));
    /// assert!(matches!(reader.next_frame()?, Some(Recovered::Frame(_))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    EmbeddedReader, embedded_io
}

#[cfg(feature = "embedded-io-async")]
reader! {
    /// Decodes from an [`embedded_io_async::Read`], in memory that the caller provides.
    ///
    /// Dropping one of its futures loses nothing, if the source's `read` is cancel-safe. It yields after
    /// every KiB, even if its source is always ready.
    ///
    /// ```
    /// use tracewire::dial9::{AsyncEmbeddedReader, ReadError, StreamDecoder};
    ///
    /// async fn count<R: embedded_io_async::Read>(
    ///     mut reader: AsyncEmbeddedReader<'_, R>,
    /// ) -> Result<u32, ReadError<R::Error>> {
    ///     let mut ticks = 0;
    ///     while let Some(event) = reader.next_event().await? {
    ///         ticks += u32::from(event.name() == "Tick");
    ///     }
    ///     Ok(ticks)
    /// }
    /// ```
    AsyncEmbeddedReader, embedded_io_async, async, await
}
