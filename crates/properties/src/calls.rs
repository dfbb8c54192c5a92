//! Draws calls to an encoder from a fuzzer's bytes.

use arbitrary::{Arbitrary, Result, Unstructured};

/// As many calls as the bytes make.
pub(crate) fn until_empty<'a, T: Arbitrary<'a>>(noise: &mut Unstructured<'a>) -> Result<Vec<T>> {
    std::iter::from_fn(|| (!noise.is_empty()).then(|| noise.arbitrary())).collect()
}

/// A run of the bytes as they are, which a `Vec`'s own way of drawing would break up.
pub(crate) fn run_of_bytes(noise: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    noise.arbitrary::<&[u8]>().map(Vec::from)
}
