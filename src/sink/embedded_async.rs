//! Writes to a port that is awaited.

use embedded_io_async::Write;

use super::{QueueSink, Sink, SinkError};

/// Queues frames, and sends them to an [`embedded_io_async::Write`] when it is flushed.
///
/// Encoders never wait. On [`ErrorKind::SinkFull`](crate::ErrorKind::SinkFull), flush and write the
/// frame again.
///
/// ```
/// use tracewire::dial9::FrameEncoder;
/// use tracewire::sink::AsyncEmbeddedSink;
///
/// async fn announce<W: embedded_io_async::Write>(uart: W) -> Result<(), W::Error> {
///     let mut queue = [0; 64];
///     let mut encoder = FrameEncoder::new(AsyncEmbeddedSink::new(uart, &mut queue));
///     while encoder.write_header().is_err() {
///         encoder.sink_mut().flush().await?;
///     }
///     encoder.sink_mut().flush().await
/// }
/// ```
#[derive(Debug)]
pub struct AsyncEmbeddedSink<'a, W> {
    writer: W,
    queue: QueueSink<'a>,
}

impl<'a, W: Write> AsyncEmbeddedSink<'a, W> {
    /// A sink over `writer`. `queue` must hold the longest frame.
    pub const fn new(writer: W, queue: &'a mut [u8]) -> Self {
        Self { writer, queue: QueueSink::new(queue) }
    }

    /// Sends all that is queued, and flushes the writer.
    ///
    /// Bytes leave the queue only once they are written. So after an error, or after the future is
    /// dropped, another call goes on where this one stopped, if the writer's `write` is cancel-safe.
    pub async fn flush(&mut self) -> Result<(), W::Error> {
        while !self.queue.is_empty() {
            let len = self.writer.write(self.queue.pending()).await?;
            self.queue.consume(len);
        }
        self.writer.flush().await
    }

    /// The writer.
    pub const fn get_mut(&mut self) -> &mut W {
        &mut self.writer
    }

    /// Gives the writer back. What was not flushed is lost.
    pub fn into_inner(self) -> W {
        self.writer
    }
}

impl<W> Sink for AsyncEmbeddedSink<'_, W> {
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        self.queue.reserve(len)
    }

    fn put(&mut self, bytes: &[u8]) {
        self.queue.put(bytes);
    }
}
