//! Strategies for the leaves that every format has.

use proptest::collection::vec;
use proptest::prelude::*;

/// Any number, but most often a small one or one next to a power of two.
pub(crate) fn number() -> impl Strategy<Value = u64> {
    prop_oneof![
        0..256u64,
        (0..64).prop_map(|bits| u64::MAX >> (63 - bits)),
        (0..64).prop_map(|bit| 1u64 << bit),
        (any::<u64>(), 0..64).prop_map(|(number, shift)| number >> shift),
        any::<u64>(),
    ]
    .boxed()
}

/// A few bytes: letters, or any at all.
pub(crate) fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(b'a'..=b'z', 0..4), vec(any::<u8>(), 0..20)]
}

/// A number of either sign, with varints of every length.
#[cfg(feature = "other-formats")]
pub(crate) fn signed() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(number, shift)| number >> shift)
}

/// Up to three offsets, and the bytes to put there.
#[cfg(feature = "other-formats")]
pub(crate) fn overwrites() -> impl Strategy<Value = Vec<(u16, u8)>> {
    vec(any::<(u16, u8)>(), 0..=3)
}

/// What a fuzzer might give.
pub(crate) fn noise() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..600)
}
