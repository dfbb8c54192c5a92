//! Leaf writers, and the sink that measures a frame before it is written.

#[cfg(any(feature = "derive", feature = "eventheader", feature = "protobuf"))]
use crate::Sink;
use crate::invariant::Assumed;

/// Counts bytes and keeps none.
#[cfg(any(feature = "derive", feature = "eventheader"))]
#[derive(Debug, Default)]
pub(crate) struct Measure(pub(crate) usize);

#[cfg(any(feature = "derive", feature = "eventheader"))]
impl Sink for Measure {
    #[inline]
    fn reserve(&mut self, _: usize) -> Result<(), crate::sink::SinkError> {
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

/// Words as little-endian bytes, many at a time where the stack is cheap.
#[inline]
pub(crate) fn le_u64s(words: &[u64], mut put: impl FnMut(&[u8])) {
    const BLOCK: usize = if usize::BITS < 64 { 1 } else { 32 };
    let mut bytes = [[0; 8]; BLOCK];
    for block in words.chunks(BLOCK) {
        bytes.iter_mut().zip(block).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        put(bytes.get(..block.len()).assumed_or(&[]).as_flattened());
    }
}

/// A length as the narrower number that the format has for it.
#[cfg(feature = "eventheader")]
#[inline]
pub(crate) fn narrow<T: TryFrom<usize>>(len: usize) -> Result<T, crate::ErrorKind> {
    T::try_from(len).map_err(|_| crate::ErrorKind::Unrepresentable)
}
