//! What happens to traces on disks and wires.

use alloc::vec::Vec;
use core::fmt;

use arbitrary::{Arbitrary, Error, Result, Unstructured};

use super::pieces::{next_header, sound_start};
use super::trace::Trace;
use crate::dial9::HEADER;
use crate::noise::Seeded;

/// One mishap, for [`Trace::damaged`]. Offsets wrap around the trace's length, so any fits any trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// Everything from this offset on is lost.
    Cut(usize),
    /// This many bytes are lost at this offset.
    Drop(usize, u8),
    /// These bits of the byte at this offset are flipped.
    Flip(usize, u8),
    /// This many bytes of a header, five at most, are put in at this offset.
    SpliceHeader(usize, u8),
    /// This much is added to one of the trace's lengths and counts, picked by its number.
    Inflate(usize, u32),
    /// The writer stops at this offset and starts again: the next batch follows, or else the first.
    Restart(usize),
}

impl<'a> Arbitrary<'a> for Damage {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        let offset = noise.arbitrary::<u16>()?.into();
        Self::at(offset, noise)
    }
}

impl Damage {
    /// A mishap that is aimed at the start, the end or the inside of one of the trace's frames.
    /// Each kind of frame is as likely, however few of them there are.
    fn aimed(trace: &Trace, noise: &mut Unstructured<'_>) -> Result<Self> {
        let ends = trace.boundaries();
        let frames = [0].iter().chain(ends).zip(ends).map(|(&start, &end)| (start, end));
        let tag_of = |&(start, _): &(usize, usize)| trace.bytes().get(start);
        let tags =
            alloc::collections::BTreeSet::from_iter(frames.clone().map(|frame| tag_of(&frame)));
        let tag = noise.choose_iter(tags)?;
        let (start, end) =
            *noise.choose(&Vec::from_iter(frames.filter(|frame| tag_of(frame) == tag)))?;
        let inside = noise.int_in_range(start..=end)?;
        Self::at(
            *noise.choose(&[start, start + 1, end - 1, end, inside, inside, inside, inside])?,
            noise,
        )
    }

    fn at(offset: usize, noise: &mut Unstructured<'_>) -> Result<Self> {
        Ok(match noise.int_in_range(0..=5)? {
            0 => Self::Flip(offset, noise.int_in_range(1..=u8::MAX)?),
            1 => Self::Drop(offset, noise.int_in_range(1..=32)?),
            2 => Self::SpliceHeader(offset, noise.int_in_range(1..=8)?),
            3 => Self::Inflate(offset, noise.arbitrary::<u32>()? >> noise.int_in_range(0..=31)?),
            4 => Self::Cut(offset),
            _ => Self::Restart(offset),
        })
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cut(at) => write!(f, "it is cut at byte {at}"),
            Self::Drop(at, count) => write!(f, "a run of {count} is lost at byte {at}"),
            Self::Flip(at, bits) => write!(f, "the bits {bits:#04x} are flipped in byte {at}"),
            Self::SpliceHeader(at, 5..) => write!(f, "a header is put in at byte {at}"),
            Self::SpliceHeader(at, _) => write!(f, "part of a header is put in at byte {at}"),
            Self::Inflate(_, by) => write!(f, "a length is {by} too large"),
            Self::Restart(at) => write!(f, "its writer stops at byte {at} and starts again"),
        }
    }
}

impl Trace {
    /// The trace's bytes after each mishap in turn. They may still be sound, by chance.
    pub fn damaged(&self, mishaps: &[Damage]) -> Vec<u8> {
        let mut bytes = Vec::from(self.bytes());
        for &mishap in mishaps {
            let len = bytes.len();
            let wrap = |offset: usize| offset % (len + 1);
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
                Damage::Restart(at) => {
                    let next = next_header(&bytes, wrap(at));
                    if next == len {
                        bytes.extend_from_within(..next_header(&bytes, 1));
                    }
                    bytes.drain(wrap(at)..next);
                }
            }
        }
        bytes
    }

    /// A mishap at one of its frames that a right decoder must notice, and the bytes that it
    /// leaves. One seed always gives the same.
    pub fn broken(&self, seed: u64) -> (Damage, Vec<u8>) {
        if self.bytes().is_empty() {
            return (Damage::Cut(0), Vec::new());
        }
        Seeded::new(seed).draw(|noise| {
            let damage = Damage::aimed(self, noise)?;
            let bytes = self.damaged(&[damage]);
            let is_broken = !bytes.is_empty() && sound_start(&bytes).1.is_some();
            if is_broken { Ok((damage, bytes)) } else { Err(Error::IncorrectFormat) }
        })
    }
}
