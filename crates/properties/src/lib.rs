//! What must hold of tracewire for any input.
//!
//! Each property takes a fuzzer's bytes and panics if it does not hold. The fuzz target of the same
//! name runs it under libFuzzer; `cargo test` runs it on that target's corpus and on seeded noise.

#[cfg(feature = "other-formats")]
pub mod cells;
pub mod dial9;
#[cfg(feature = "other-formats")]
pub mod eventheader;
#[cfg(feature = "other-formats")]
pub mod perf;
#[cfg(feature = "other-formats")]
pub mod pprof;

use arbitrary::{Arbitrary, Unstructured};

/// A property, as a fuzz target runs it.
pub type Property = fn(&[u8]);

/// Whatever the noise makes next. The types here make do with any noise, even none.
fn draw<'a, T: Arbitrary<'a>>(noise: &mut Unstructured<'a>) -> T {
    T::arbitrary(noise).expect("any noise makes a value")
}
