//! Traces and damage made from a fuzzer's bytes or from a [`plan`], to test whatever consumes them.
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
mod draw;
mod model;
pub mod plan;
mod values;

use alloc::vec::Vec;
use core::fmt;

use arbitrary::{Arbitrary, Unstructured};

use builder::Builder;
pub use damage::Damage;
pub use model::{ModelEvent, ModelField, ModelValue};
use plan::Forms;

/// A valid trace, and what it holds.
#[derive(Clone, Default)]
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
        draw::trace(noise, Forms::Plain)
    }

    /// A header, and then these frames. Names and counts must fit their widths in the format.
    pub fn from_plan(frames: &[plan::Frame], forms: Forms) -> Self {
        let mut builder = Builder::new(forms);
        frames.iter().for_each(|frame| builder.frame(frame));
        builder.trace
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
        let forms = if noise.ratio(3, 4)? { Forms::Any } else { Forms::Plain };
        draw::trace(noise, forms)
    }
}

/// Shows each frame as a byte string, to paste into a test.
impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut list, mut start) = (f.debug_list(), 0);
        for &end in &self.boundaries {
            let frame = self.bytes.get(start..end).ok_or(fmt::Error)?;
            list.entry(&format_args!("b\"{}\"", frame.escape_ascii()));
            start = end;
        }
        list.finish()
    }
}
