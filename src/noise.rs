//! What the generators of all formats draw from a fuzzer's bytes, and such bytes from a seed.

use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Noise that is the same for one seed on every machine.
pub(crate) struct Seeded(SplitMix64);

impl Seeded {
    pub(crate) fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    /// Gives `draw` fresh noise until it makes something.
    pub(crate) fn draw<T>(
        &mut self,
        mut draw: impl FnMut(&mut Unstructured<'_>) -> Result<T>,
    ) -> T {
        let mut bytes = [0; 4096];
        loop {
            self.0.fill_bytes(&mut bytes);
            if let Ok(made) = draw(&mut Unstructured::new(&bytes)) {
                return made;
            }
        }
    }
}

/// Any number, but most often one next to a power of two.
pub(crate) fn number(noise: &mut Unstructured<'_>) -> Result<u64> {
    Ok(match noise.int_in_range(0..=3)? {
        0 => noise.arbitrary::<u8>()?.into(),
        1 => u64::MAX >> noise.int_in_range(0..=63)?,
        2 => 1 << noise.int_in_range(0..=63)?,
        _ => noise.arbitrary::<u64>()? >> noise.int_in_range(0..=63)?,
    })
}

/// The bytes if they are UTF-8, or else ASCII of the same length.
pub(crate) fn to_utf8(bytes: &[u8]) -> Vec<u8> {
    let mask = if str::from_utf8(bytes).is_ok() { 0xff } else { 0x7f };
    bytes.iter().map(|byte| byte & mask).collect()
}

/// The number as a varint, with as many of `padding` needless bytes as there is room for.
pub(crate) fn varint(number: u64, padding: u8) -> impl Iterator<Item = u8> {
    let len = varint_len(number).saturating_add(padding).min(MAX_VARINT_LEN);
    (1..=len).zip((0..).step_by(7)).map(move |(position, shift)| {
        let [low, ..] = (number >> shift).to_le_bytes();
        low & 0x7f | u8::from(position < len) << 7
    })
}

pub(crate) const MAX_VARINT_LEN: u8 = 10;

/// The fewest bytes that hold the number as a varint.
pub(crate) fn varint_len(number: u64) -> u8 {
    (1..MAX_VARINT_LEN).find(|&len| number >> len.saturating_mul(7) == 0).unwrap_or(MAX_VARINT_LEN)
}
