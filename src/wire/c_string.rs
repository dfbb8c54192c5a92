//! Strings that end at a NUL or a separator.

use super::read::{Parsed, need};
use super::to_len;
use crate::invariant::Bounded;

/// The bytes before the next NUL, which is consumed too.
///
/// Most of an event is names, so this looks at eight bytes at a time.
#[inline]
pub(crate) fn until_nul(input: &[u8]) -> Parsed<'_, &[u8]> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

    let (words, tail) = input.as_chunks();
    let mut len = 0usize;
    for &word in words {
        let word = u64::from_le_bytes(word);
        // The lowest bit set here lies in the first zero byte.
        let zeros = word.wrapping_sub(ONES) & !word & HIGH_BITS;
        if zeros != 0 {
            return around(input, len | to_len(zeros.trailing_zeros() / 8));
        }
        len = len.plus(8);
    }
    around(input, len | tail.iter().take_while(|&&byte| byte != 0).count())
}

/// The bytes after and before the one at `index`.
#[inline(always)]
fn around(input: &[u8], index: usize) -> Parsed<'_, &[u8]> {
    match input.split_at_checked(index) {
        Some((before, [_, after @ ..])) => Ok((after, before)),
        _ => Err(need(1, &[])),
    }
}

/// The parts of `bytes` before and after the first `separator`.
#[cfg(feature = "eventheader")]
pub(crate) fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let (before, rest) = bytes.split_at_checked(bytes.iter().position(|&b| b == separator)?)?;
    Some((before, rest.get(1..)?))
}
