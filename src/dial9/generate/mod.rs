//! Traces and damage made from a fuzzer's bytes, to test whatever consumes them.
//!
//! A [`Trace`] is valid and comes with the events that it holds. Its bytes are written here and not
//! by the encoder, so the two cannot share a mistake, and they include every odd form that the
//! format allows. Which trace comes from which bytes may change between releases.
//!
//! ```
//! use arbitrary::{Arbitrary, Unstructured};
//! use tracewire::dial9::generate::{Damage, ModelEvent, Trace};
//! use tracewire::dial9::{Decoder, Storage};
//!
//! let noise: Vec<u8> = (0..2000u32).map(|n| (n * n / 7) as u8).collect();
//! let mut noise = Unstructured::new(&noise);
//! let (damage, trace) = (Damage::arbitrary(&mut noise)?, Trace::arbitrary(&mut noise)?);
//!
//! let mut decoder = Decoder::new(trace.bytes(), Storage::heap());
//! for expected in trace.events() {
//!     assert_eq!(&ModelEvent::from(decoder.next_event()?.unwrap()), expected);
//! }
//!
//! let damaged = trace.damaged(&[damage]);
//! let mut decoder = Decoder::new(&damaged, Storage::heap());
//! while let Ok(Some(_)) = decoder.next_event() {}
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    reason = "test support that reads no trace: it counts only the few items that it makes"
)]

mod builder;
mod damage;
mod model;
mod values;

use alloc::vec::Vec;

use arbitrary::{Arbitrary, Unstructured};

pub use damage::Damage;
pub use model::{ModelEvent, ModelField, ModelValue};

/// A valid trace, and what it holds.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    bytes: Vec<u8>,
    events: Vec<ModelEvent>,
    boundaries: Vec<usize>,
    /// Where the `u32` lengths and counts lie.
    lengths: Vec<usize>,
}

impl Trace {
    /// A trace in only the forms that dial9's own writer uses, which every reader of the format
    /// should take. [`Arbitrary`] adds the rest: padded varints, flags above 1, text that is not
    /// UTF-8, undefined pool ids, optional elements, and repeated or stray definitions.
    pub fn plain(noise: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        builder::build(noise, false)
    }

    /// The encoded trace.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its events, in order.
    pub fn events(&self) -> &[ModelEvent] {
        &self.events
    }

    /// Where each header and frame ends: the places at which a cut leaves a whole trace.
    pub fn boundaries(&self) -> &[usize] {
        &self.boundaries
    }
}

impl<'a> Arbitrary<'a> for Trace {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let odd_forms = noise.ratio(3, 4)?;
        builder::build(noise, odd_forms)
    }
}
