//! Leaf writers.

use crate::invariant::Assumed;

/// Unsigned LEB128, in as few bytes as hold the value.
#[cfg(any(feature = "derive", feature = "protobuf"))]
#[inline]
pub(crate) fn varint(sink: &mut (impl crate::Sink + ?Sized), value: u64) {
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
