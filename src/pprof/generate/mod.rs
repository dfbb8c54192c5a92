//! Valid profiles made from a fuzzer's bytes or from a seed, to test whatever consumes them.
//!
//! A [`Generated`] profile comes with all that it holds. Its bytes are written here and not by the
//! encoder, so the two cannot share a mistake. Which profile comes from which bytes or seed may change
//! between releases.
//!
//! ```
//! use tracewire::pprof::generate::{Generated, ModelProfile};
//! use tracewire::pprof::{Decoder, Slot, slots_needed};
//!
//! let generated = Generated::seeded(7, 20, true);
//! let mut slots = vec![Slot::EMPTY; slots_needed(generated.bytes())];
//! let mut decoder = Decoder::new(generated.bytes(), &mut slots)?;
//! let mut found = ModelProfile::from(decoder.profile());
//! while let Some(sample) = decoder.next_sample()? {
//!     found.samples.push(sample.into());
//! }
//! assert_eq!(&found, generated.profile());
//! # Ok::<(), tracewire::Error>(())
//! ```

mod draw;
mod model;
mod write;

use alloc::vec::Vec;
use core::fmt;

use arbitrary::{Arbitrary, Result, Unstructured};

use crate::noise::Seeded;
pub use model::{ModelProfile, ModelSample};

/// A valid profile, not compressed, and what it holds.
#[derive(Clone)]
pub struct Generated {
    bytes: Vec<u8>,
    profile: ModelProfile,
}

impl Generated {
    /// A profile with this many samples, which is the same for one seed on every machine.
    ///
    /// With `odd_forms` it has the rest of what the format allows: ids that are sparse or out of
    /// order, fields in any order, runs that are split or not packed, padded varints, unknown fields,
    /// text that is not UTF-8, mapping ids that name nothing, and labels with two values or none.
    pub fn seeded(seed: u64, samples: usize, odd_forms: bool) -> Self {
        let mut noise = Seeded::new(seed);
        let mut profile = noise.draw(|noise| draw::tables(noise, samples > 0, odd_forms));
        for _ in 0..samples {
            let sample = noise.draw(|noise| draw::sample(noise, &profile));
            profile.samples.push(sample);
        }
        let bytes = noise.draw(|noise| write::profile(&profile, noise, odd_forms));
        Self { bytes, profile }
    }

    /// The encoded profile.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What a right decoder finds in it.
    pub fn profile(&self) -> &ModelProfile {
        &self.profile
    }
}

/// Most have odd forms.
impl<'a> Arbitrary<'a> for Generated {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        let (odd_forms, samples) = (noise.ratio(3, 4)?, noise.int_in_range(0..=6)?);
        let mut profile = draw::tables(noise, samples > 0, odd_forms)?;
        profile.samples =
            (0..samples).map(|_| draw::sample(noise, &profile)).collect::<Result<_>>()?;
        Ok(Self { bytes: write::profile(&profile, noise, odd_forms)?, profile })
    }
}

/// Shows the bytes as a byte string, to paste into a test, and the profile on a second line.
impl fmt::Debug for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b\"{}\"\n{:?}", self.bytes.escape_ascii(), self.profile)
    }
}
