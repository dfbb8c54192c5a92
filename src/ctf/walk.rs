//! What the scanner, the views and the encoder share: the way through the ops, and the order of bits.
//!
//! A **position** counts bits from the start of a packet.

use super::table::{Kind, Op, Table};
use crate::wire::{copy, to_len, to_offset};
use crate::{CtfErrorKind, ErrorKind};

pub(super) const REGISTERS: u8 = 64;

#[derive(Clone, Debug)]
pub(super) struct Registers([u64; REGISTERS as usize]);

impl Registers {
    pub(super) const EMPTY: Self = Self([0; REGISTERS as usize]);

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn get(&self, register: u8) -> u64 {
        self.0.get(usize::from(register % REGISTERS)).copied().unwrap_or(0)
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn set(&mut self, register: u8, value: u64) {
        self.0.get_mut(usize::from(register % REGISTERS)).into_iter().for_each(|own| *own = value);
    }

    /// How many elements an array has, or how many bytes a text.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn length(&self, op: &Op) -> u64 {
        if op.source == 0 { op.count.into() } else { self.get(op.source) }
    }

    /// The index of the op that comes after this one.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn follow(
        &mut self,
        table: &Table<'_>,
        index: u32,
        op: &Op,
    ) -> Result<u32, ErrorKind> {
        let next = index.wrapping_add(1);
        Ok(match op.kind {
            Kind::Array => {
                let length = self.length(op);
                self.set(op.register, length);
                // An empty one goes straight to its repeat, which ends it.
                if length == 0 { op.end.wrapping_sub(1) } else { next }
            }
            Kind::Repeat => {
                let left = self.get(op.register).saturating_sub(1);
                self.set(op.register, left);
                if left == 0 { next } else { op.first }
            }
            Kind::Variant => table
                .option(op, self.get(op.source))
                .ok_or(ErrorKind::Ctf(CtfErrorKind::UnknownVariantTag))?,
            Kind::Close => op.end,
            _ => next,
        })
    }
}

/// The first position from this one on that is a multiple of two to the power of `alignment`.
#[cfg_attr(target_pointer_width = "64", inline(always))]
pub(super) fn align(position: u64, alignment: u8) -> u64 {
    let mask = u64::MAX.wrapping_shl(alignment.into());
    // No packet has 2^63 bits, so this does not wrap.
    position.wrapping_add(!mask) & mask
}

/// The position after so many elements of so many `bits`.
#[cfg_attr(target_pointer_width = "64", inline(always))]
pub(super) fn after(position: u64, count: u64, bits: u8) -> u64 {
    position.saturating_add(count.saturating_mul(bits.into()))
}

/// The greatest number of so many `bits`, of which there are 1 to 64.
#[cfg_attr(target_pointer_width = "64", inline(always))]
pub(super) fn mask(bits: u8) -> u64 {
    u64::MAX.wrapping_shr(64u32.wrapping_sub(bits.into()))
}

/// The bytes at hand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window<'a> {
    pub(super) bytes: &'a [u8],
    /// The position of the first.
    pub(super) start: u64,
}

impl<'a> Window<'a> {
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn end(&self) -> u64 {
        after(self.start, to_offset(self.bytes.len()), 8)
    }

    /// The bytes from the one that has this position on.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn bytes_from(&self, position: u64) -> &'a [u8] {
        self.bytes.get(to_len(position.wrapping_sub(self.start) / 8)..).unwrap_or_default()
    }

    /// The number that an op reads here, with its sign extended if it has one.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn number(&self, position: u64, op: &Op) -> u64 {
        let bytes = self.bytes_from(position);
        if position.is_multiple_of(8)
            && !op.is_big_endian
            && let Some(&word) = bytes.first_chunk()
        {
            return extend(u64::from_le_bytes(word), op);
        }
        let word = bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes));
        let word =
            if op.is_big_endian { u128::from_be_bytes(word) } else { u128::from_le_bytes(word) };
        let [a, b, c, d, e, f, g, h, ..] = word.wrapping_shr(shift(position, op)).to_le_bytes();
        extend(u64::from_le_bytes([a, b, c, d, e, f, g, h]), op)
    }
}

/// Writes a number over bits that are zero, into the bytes from the one that has its `position` on.
pub(super) fn put_number(bytes: &mut [u8], position: u64, op: &Op, number: u64) {
    let word = u128::from(number & mask(op.bits)).wrapping_shl(shift(position, op));
    let word = if op.is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
    bytes.iter_mut().zip(word).for_each(|(byte, bits)| *byte |= bits);
}

/// The number that an op's low bits of `word` stand for.
#[cfg_attr(target_pointer_width = "64", inline(always))]
pub(super) fn extend(word: u64, op: &Op) -> u64 {
    let spare = 64u32.wrapping_sub(op.bits.into());
    match op.kind {
        Kind::Signed => word.wrapping_shl(spare).cast_signed().wrapping_shr(spare).cast_unsigned(),
        _ => word & mask(op.bits),
    }
}

/// Where a number lies in the word of its first sixteen bytes. Little-endian numbers fill a byte from
/// its low bits, and big-endian ones from its high bits.
#[cfg_attr(target_pointer_width = "64", inline(always))]
fn shift(position: u64, op: &Op) -> u32 {
    let skipped = u32::from(position.to_le_bytes()[0] % 8);
    if op.is_big_endian {
        128u32.wrapping_sub(skipped).wrapping_sub(op.bits.into())
    } else {
        skipped
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 16] {
    let mut word = [0; 16];
    copy(&mut word, bytes);
    word
}
