//! Leaves that EventHeader and perf.data share: numbers in either byte order, and C strings.

use crate::wire::read::{Parsed, Stop, array, need};
use crate::{ErrorKind, Sink, wire};

/// The order of the bytes in a number. Each event, and each perf.data file, declares its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    #[default]
    Little,
    /// Most significant byte first.
    Big,
}

macro_rules! numbers {
    ($($number:ident, $put:ident;)*) => {
        impl ByteOrder {$(
            #[inline]
            pub(crate) fn $number(self, input: &[u8]) -> Parsed<'_, $number> {
                let (rest, bytes) = array(input)?;
                Ok(match self {
                    Self::Little => (rest, $number::from_le_bytes(bytes)),
                    Self::Big => (rest, $number::from_be_bytes(bytes)),
                })
            }

            #[inline]
            pub(crate) fn $put(self, sink: &mut (impl Sink + ?Sized), number: $number) {
                sink.put(&match self {
                    Self::Little => number.to_le_bytes(),
                    Self::Big => number.to_be_bytes(),
                });
            }
        )*}
    };
}

numbers! {
    u16, put_u16;
    u32, put_u32;
    u64, put_u64;
}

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
            return around(input, len | wire::to_len(zeros.trailing_zeros() / 8));
        }
        len = len.wrapping_add(8);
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
pub(crate) fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let (before, rest) = bytes.split_at_checked(bytes.iter().position(|&b| b == separator)?)?;
    Some((before, rest.get(1..)?))
}

/// Why a parser stopped, where no more bytes can come and running out of them means `short`.
#[inline]
pub(crate) const fn cause(stop: Stop, short: ErrorKind) -> ErrorKind {
    match stop {
        nom::Err::Incomplete(_) => short,
        nom::Err::Error(fault) | nom::Err::Failure(fault) => fault.kind,
    }
}

/// A length as the narrower number that the format has for it.
#[inline]
pub(crate) fn narrow<T: TryFrom<usize>>(len: usize) -> Result<T, ErrorKind> {
    T::try_from(len).map_err(|_| ErrorKind::Unrepresentable)
}
