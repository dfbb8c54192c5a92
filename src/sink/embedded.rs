//! Writes to a blocking port.

use embedded_io::Write;

use super::{Sink, SinkError};

/// Writes frames straight to an [`embedded_io::Write`], with no buffer.
///
/// A failed write may leave part of a frame behind, so every later frame is refused until
/// [`take_error`](Self::take_error) is called. Then start a new batch.
///
/// ```
/// use tracewire::dial9::{FrameEncoder, HEADER};
/// use tracewire::sink::EmbeddedSink;
///
/// let mut port = [0; 5];
/// FrameEncoder::new(EmbeddedSink::new(&mut port[..])).write_header()?;
/// assert_eq!(port, HEADER);
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct EmbeddedSink<W: Write> {
    writer: W,
    error: Option<W::Error>,
}

impl<W: Write> EmbeddedSink<W> {
    /// A sink over `writer`.
    pub const fn new(writer: W) -> Self {
        Self { writer, error: None }
    }

    /// The cause behind [`ErrorKind::SinkFailed`](crate::ErrorKind::SinkFailed).
    pub const fn take_error(&mut self) -> Option<W::Error> {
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

impl<W: Write> Sink for EmbeddedSink<W> {
    fn reserve(&mut self, _: usize) -> Result<(), SinkError> {
        self.commit()
    }

    // `write_all` panics on a write of no bytes. The trait forbids one, so it is only tried again.
    fn put(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.error.is_none() {
            match self.writer.write(bytes) {
                Ok(len) => bytes = bytes.get(len..).unwrap_or_default(),
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn commit(&mut self) -> Result<(), SinkError> {
        if self.error.is_some() { Err(SinkError::Failed) } else { Ok(()) }
    }
}
