//! Leaf writers, and the sink that measures a frame before it is written.

#[cfg(any(feature = "derive", feature = "protobuf"))]
use crate::sink::{Sink, SinkError};

/// Counts bytes and keeps none.
#[cfg(any(feature = "derive", feature = "protobuf"))]
#[derive(Debug, Default)]
pub(crate) struct Measure(pub(crate) usize);

#[cfg(any(feature = "derive", feature = "protobuf"))]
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

/// Unsigned LEB128, in as few bytes as hold the value.
#[cfg(any(feature = "derive", feature = "protobuf"))]
#[inline]
pub(crate) fn varint(sink: &mut (impl Sink + ?Sized), value: u64) {
    varint_bytes(value, |byte| sink.put(&[byte]));
}

/// The bytes of [`varint`], one by one.
#[inline]
pub(crate) fn varint_bytes(mut value: u64, mut put: impl FnMut(u8)) {
    loop {
        let [low, ..] = value.to_le_bytes();
        value >>= 7;
        if value == 0 {
            return put(low);
        }
        put(low | 0x80);
    }
}
