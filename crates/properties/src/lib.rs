//! What must hold of tracewire for any input.
//!
//! Each property takes a case and panics if it does not hold. A case is plain data with two sources:
//! the fuzz target of the same name makes it of its bytes, and `cargo test` draws it from a
//! proptest strategy, which can shrink it. The `raw` properties take the input's bytes themselves.

#[cfg(feature = "other-formats")]
mod calls;
#[cfg(feature = "other-formats")]
pub mod cells;
#[cfg(feature = "other-formats")]
pub mod ctf;
pub mod dial9;
#[cfg(feature = "other-formats")]
pub mod eventheader;
mod finding;
#[cfg(feature = "other-formats")]
pub mod link;
#[cfg(feature = "other-formats")]
pub mod perf;
#[cfg(feature = "other-formats")]
pub mod pprof;
mod strategy;
#[cfg(feature = "other-formats")]
mod stream;

use arbitrary::{Arbitrary, Unstructured};

pub use finding::{Bytes, Drawn, keep};

/// A property, as a fuzz target runs it.
pub type Property = fn(&[u8]);

/// The case that a fuzzer's bytes stand for.
pub fn from_bytes<'a, T: Arbitrary<'a>>(data: &'a [u8]) -> T {
    draw(&mut Unstructured::new(data))
}

/// Whatever the noise makes next. The types here make do with any noise, even none.
fn draw<'a, T: Arbitrary<'a>>(noise: &mut Unstructured<'a>) -> T {
    T::arbitrary(noise).expect("any noise makes a value")
}
