//! What happens to traces on disks and wires.

use alloc::vec::Vec;

use arbitrary::{Arbitrary, Unstructured};

use super::Trace;
use crate::dial9::HEADER;

/// One mishap, for [`Trace::damaged`]. Places wrap around the trace's length, so any fits any trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// Everything from this place on is lost.
    Cut(usize),
    /// This many bytes are lost at this place.
    Drop(usize, u8),
    /// These bits of the byte at this place are flipped.
    Flip(usize, u8),
    /// This many bytes of a header, five at most, are put in at this place.
    SpliceHeader(usize, u8),
    /// This much is added to one of the trace's lengths and counts, picked by its number.
    Inflate(usize, u32),
}

impl<'a> Arbitrary<'a> for Damage {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let place = noise.arbitrary::<u16>()?.into();
        Ok(match noise.int_in_range(0..=4)? {
            0 => Self::Flip(place, noise.int_in_range(1..=u8::MAX)?),
            1 => Self::Drop(place, noise.int_in_range(1..=32)?),
            2 => Self::SpliceHeader(place, noise.int_in_range(1..=8)?),
            3 => Self::Inflate(place, noise.arbitrary::<u32>()? >> noise.int_in_range(0..=31)?),
            _ => Self::Cut(place),
        })
    }
}

impl Trace {
    /// The trace's bytes after each mishap in turn. They may still be valid, by chance.
    pub fn damaged(&self, mishaps: &[Damage]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &mishap in mishaps {
            let len = bytes.len();
            let wrap = |place: usize| place % (len + 1);
            match mishap {
                Damage::Cut(at) => bytes.truncate(wrap(at)),
                Damage::Drop(at, count) => {
                    drop(bytes.drain(wrap(at)..len.min(wrap(at) + usize::from(count))))
                }
                Damage::Flip(at, bits) => {
                    bytes.get_mut(wrap(at)).into_iter().for_each(|byte| *byte ^= bits)
                }
                Damage::SpliceHeader(at, count) => {
                    drop(bytes.splice(wrap(at)..wrap(at), HEADER.into_iter().take(count.into())))
                }
                Damage::Inflate(which, by) => {
                    let at = which
                        .checked_rem(self.lengths.len())
                        .and_then(|which| self.lengths.get(which));
                    if let Some(length) = at.and_then(|&at| bytes.get_mut(at..)?.first_chunk_mut())
                    {
                        *length = u32::from_le_bytes(*length).wrapping_add(by).to_le_bytes();
                    }
                }
            }
        }
        bytes
    }
}
