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
    ]
    .boxed()
}

/// A few bytes: letters, or any at all.
pub(crate) fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(b'a'..=b'z', 0..4), vec(any::<u8>(), 0..20)]
}
