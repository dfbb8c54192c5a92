//! Stateless parsers for one varint and one field.

use nom::Parser;

use crate::invariant::Bounded;
use crate::wire::read::{Parsed, byte, fail, le_u32, le_u64, take};
use crate::wire::{offset_in, to_len};
use crate::{ErrorKind, ProtobufErrorKind};

pub(super) const VARINT: u64 = 0;
pub(super) const FIXED64: u64 = 1;
pub(super) const BYTES: u64 = 2;
pub(super) const FIXED32: u64 = 5;

/// What a field holds, by its wire type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Value<'a> {
    /// Wire type 0: an integer, a bool or an enum.
    Varint(u64),
    /// Wire type 1: eight bytes, such as a double's.
    Fixed64(u64),
    /// Wire type 2: a string, a message or a packed run.
    Bytes(&'a [u8]),
    /// Wire type 5: four bytes, such as a float's.
    Fixed32(u32),
}

/// At most ten bytes. Unlike dial9, protobuf drops the bits past the 64th.
#[inline(always)]
pub(super) fn varint(input: &[u8]) -> Parsed<'_, u64> {
    // Keys, lengths and ids nearly always fit three bytes.
    match *input {
        [a @ ..0x80, ref rest @ ..] => Ok((rest, a.into())),
        [a, b @ ..0x80, ref rest @ ..] => Ok((rest, low(a) | u64::from(b) << 7)),
        [a, b, c @ ..0x80, ref rest @ ..] => Ok((rest, low(a) | low(b) << 7 | u64::from(c) << 14)),
        _ => long_varint(input),
    }
}

/// As [`varint`], in a packed run. There, ids of two and three bytes come in no order that a
/// processor could guess, so they share one path.
#[inline(always)]
pub(super) fn packed_varint(input: &[u8]) -> Parsed<'_, u64> {
    match *input {
        [a @ ..0x80, ref rest @ ..] => Ok((rest, a.into())),
        [a, b, c, ..] if b & c < 0x80 => {
            let has_third = b >> 7;
            let (rest, _) = take(input, usize::from(has_third | 2))?;
            Ok((rest, low(a) | low(b) << 7 | u64::from(c & has_third.wrapping_neg()) << 14))
        }
        _ => varint(input),
    }
}

#[inline(always)]
fn low(byte: u8) -> u64 {
    u64::from(byte & 0x7f)
}

#[inline(always)]
fn long_varint(mut rest: &[u8]) -> Parsed<'_, u64> {
    let (mut value, mut shift) = (0, 0u32);
    while shift < u64::BITS {
        let next;
        (rest, next) = byte(rest)?;
        value |= low(next).wrapping_shl(shift);
        if next < 0x80 {
            return Ok((rest, value));
        }
        shift = shift.plus(7);
    }
    Err(fail(ErrorKind::VarintOverflow))
}

/// A key and its value, as the field's number and that value.
#[inline(always)]
pub(super) fn field(input: &[u8]) -> Parsed<'_, (u64, Value<'_>)> {
    let (rest, key) = match *input {
        [key @ ..0x80, ref rest @ ..] => (rest, key.into()),
        _ => long_key(input)?,
    };
    let (rest, value) = match key & 7 {
        VARINT => varint(rest).map(|(rest, value)| (rest, Value::Varint(value)))?,
        BYTES => {
            let (rest, len) = varint(rest)?;
            take(rest, to_len(len)).map(|(rest, bytes)| (rest, Value::Bytes(bytes)))?
        }
        wire_type => fixed(rest, wire_type)?,
    };
    Ok((rest, (key >> 3, value)))
}

/// The length of a [`field`], or `None` if more must come to tell.
pub(super) fn field_len(input: &[u8]) -> Option<usize> {
    let head = |input| -> Parsed<'_, usize> {
        let (rest, key) = varint(input)?;
        match key & 7 {
            VARINT => varint(rest).map(|(rest, _)| (rest, 0)),
            BYTES => varint(rest).map(|(rest, len)| (rest, to_len(len))),
            FIXED64 => Ok((rest, size_of::<u64>())),
            FIXED32 => Ok((rest, size_of::<u32>())),
            _ => Ok((rest, 0)),
        }
    };
    match head(input) {
        Ok((rest, body_len)) => Some(offset_in(input, rest).saturating_add(body_len)),
        Err(nom::Err::Incomplete(_)) => None,
        Err(_) => Some(input.len()),
    }
}

/// Traces seldom have these, and without them [`field`] needs no jump table.
#[cold]
#[inline(never)]
fn fixed(input: &[u8], wire_type: u64) -> Parsed<'_, Value<'_>> {
    match wire_type {
        FIXED64 => le_u64.map(Value::Fixed64).parse(input),
        FIXED32 => le_u32.map(Value::Fixed32).parse(input),
        _ => Err(fail(ErrorKind::Protobuf(ProtobufErrorKind::UnknownWireType))),
    }
}

/// Only field numbers above 15 have one.
#[cold]
#[inline(never)]
fn long_key(input: &[u8]) -> Parsed<'_, u64> {
    long_varint(input)
}
