//! The leaves that formats share: integers, varints and byte runs, read and written.

#[cfg(any(feature = "eventheader", feature = "link", feature = "ctf"))]
pub(crate) mod c_string;
#[cfg(any(feature = "derive", feature = "eventheader"))]
pub(crate) mod measure;
#[cfg(feature = "eventheader")]
pub(crate) mod order;
#[cfg(feature = "_other-formats")]
pub(crate) mod output;
pub(crate) mod read;
pub(crate) mod write;

use crate::invariant::{Assumed, Bounded};

/// The first byte of gzip, which begins no valid dial9 trace or protobuf message.
pub(crate) const GZIP_START: u8 = 0x1f;

/// A number from the input as a length. One that the target cannot hold saturates, and so fits
/// no slice and no limit.
#[inline]
pub(crate) fn to_len(number: impl Into<u64>) -> usize {
    usize::try_from(number.into()).unwrap_or(usize::MAX)
}

/// A length as a stream offset.
#[inline]
pub(crate) fn to_offset(len: usize) -> u64 {
    u64::try_from(len).unwrap_or(u64::MAX)
}

/// The low 32 bits.
#[inline]
pub(crate) fn low_half(bits: u64) -> u32 {
    let [a, b, c, d, ..] = bits.to_le_bytes();
    u32::from_le_bytes([a, b, c, d])
}

/// The high 32 bits.
#[cfg(feature = "link")]
#[inline]
pub(crate) fn high_half(bits: u64) -> u32 {
    low_half(bits >> 32)
}

/// The number that has these halves.
#[cfg(feature = "link")]
#[inline]
pub(crate) fn join_halves(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Where `rest`, a tail of `whole`, begins in it.
#[inline(always)]
pub(crate) fn offset_in(whole: &[u8], rest: &[u8]) -> usize {
    whole.len().minus(rest.len())
}

/// The first `len` bytes, or all if there are fewer.
#[inline(always)]
pub(crate) fn clip(bytes: &[u8], len: usize) -> &[u8] {
    bytes.get(..len).unwrap_or(bytes)
}

/// The last `len` bytes, or all if there are fewer.
#[inline(always)]
pub(crate) fn tail(bytes: &[u8], len: usize) -> &[u8] {
    bytes.get(bytes.len().saturating_sub(len)..).assumed_or(bytes)
}

/// Takes the first `len` bytes off `bytes`, which has that many.
#[inline(always)]
pub(crate) fn consume<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at_checked(len).assumed_or((bytes, &[]));
    taken
}

/// Copies as much of `from` as `to` holds. `copy_from_slice` would leave a panic path.
#[inline]
pub(crate) fn copy<T: Copy>(to: &mut [T], from: &[T]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

/// Marks a path as rare, so that the others get a branch that is never taken and no more work.
#[cold]
#[inline]
pub(crate) const fn unlikely() {}
