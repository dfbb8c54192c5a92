//! Numbers in either byte order.

use super::read::{Parsed, array};
use crate::Sink;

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
