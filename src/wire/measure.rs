//! The sink that measures a frame before it is written.

use crate::Sink;
use crate::sink::SinkError;

/// Counts bytes and keeps none.
#[derive(Debug, Default)]
pub(crate) struct Measure(pub(crate) usize);

impl Sink for Measure {
    #[inline]
    fn reserve(&mut self, _: usize) -> Result<(), SinkError> {
        Ok(())
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.0 = self.0.saturating_add(bytes.len());
    }
}

/// How many bytes `write` writes.
#[cfg(feature = "perf")]
pub(crate) fn measure<E>(write: impl Fn(&mut dyn Sink) -> Result<(), E>) -> Result<usize, E> {
    let mut len = Measure::default();
    write(&mut len).map(|()| len.0)
}
