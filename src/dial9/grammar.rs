//! The wire format as stateless parsers. Every way of decoding runs these and no others.
//!
//! A frame is a head and then a run of items. Each has its own parser, so that a decoder can stop
//! between two items and go on later.

use nom::Parser;

use super::vocabulary::{Declared, FieldType, HEADER, TypeId};
use crate::wire::read::{Parsed, Stop, byte, fail, le_u16, le_u24, le_u32, le_u64, take, varint};
use crate::wire::{low_half, to_len, to_offset};
use crate::{Error, ErrorKind};

/// Any byte of a header can show that it is none, so they are asked for one by one.
const ONE_MORE: Stop = nom::Err::Incomplete(nom::Needed::Size(core::num::NonZeroUsize::MIN));

/// A header. Bytes that are none are refused as soon as one of them differs, but at the start of a
/// stream it waits for the whole of the retired magic, so that the error can name that however the
/// input is split.
pub(super) fn header(input: &[u8], is_first: bool) -> Parsed<'_, ()> {
    const RETIRED: &[u8] = &Error::RETIRED_MAGIC.to_le_bytes();
    let [magic @ .., version] = &HEADER;
    if agree(input, magic) {
        return match input.split_at_checked(HEADER.len()) {
            Some(([.., found], rest)) if found == version => Ok((rest, ())),
            Some(_) => Err(fail(ErrorKind::UnsupportedVersion)),
            None => Err(ONE_MORE),
        };
    }
    if is_first && input.len() < RETIRED.len() && agree(input, RETIRED) {
        return Err(ONE_MORE);
    }
    Err(fail(if is_first { ErrorKind::BadMagic } else { ErrorKind::UnknownFrameTag }))
}

/// Whether the two are equal as far as both go.
fn agree(a: &[u8], b: &[u8]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// What follows the tag of a schema, annotations or pool frame, up to its entries.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head<'a> {
    pub(super) count: u32,
    /// The schema that it defines or annotates, unless the id is too wide to be one's.
    pub(super) type_id: Option<TypeId>,
    /// Of a schema.
    pub(super) name: &'a [u8],
    pub(super) has_timestamp: bool,
}

pub(super) fn schema_head(input: &[u8]) -> Parsed<'_, Head<'_>> {
    (type_id, short_bytes, flag, le_u16)
        .map(|(type_id, name, has_timestamp, count)| Head {
            count: count.into(),
            type_id: Some(type_id),
            name,
            has_timestamp,
        })
        .parse(input)
}

pub(super) fn annotations_head(input: &[u8]) -> Parsed<'_, Head<'_>> {
    (annotated_id, le_u16)
        .map(|(id, count)| Head {
            count: count.into(),
            type_id: id.try_into().ok().map(TypeId),
            ..Head::default()
        })
        .parse(input)
}

/// The type id of an annotations frame, which may be wider than any schema's.
pub(super) fn annotated_id(input: &[u8]) -> Parsed<'_, u64> {
    varint(input)
}

pub(super) fn pool_head(input: &[u8]) -> Parsed<'_, Head<'_>> {
    let (rest, count) = count(input, size_of::<[u32; 2]>())?;
    Ok((rest, Head { count, ..Head::default() }))
}

/// One of the things that a frame defines. All have this shape, so that one loop serves them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    /// A field's type byte, an annotated field's position, or a pool id.
    pub(super) number: u32,
    /// An annotation's key.
    pub(super) key: &'a [u8],
    /// A field's name, an annotation's value, or what a pool id stands for.
    pub(super) content: &'a [u8],
}

impl<'a> Entry<'a> {
    #[inline]
    pub(super) fn field(name: &'a [u8], declared: Declared) -> Self {
        Self { number: declared.to_byte().into(), key: &[], content: name }
    }
}

pub(super) type HeadParser = fn(&[u8]) -> Parsed<'_, Head<'_>>;
pub(super) type EntryParser = fn(&[u8]) -> Parsed<'_, Entry<'_>>;

/// The entries that a parser finds in bytes that have been checked whole.
#[derive(Clone, Debug)]
pub(crate) struct Entries<'a>(pub(super) &'a [u8], pub(super) EntryParser);

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let entry;
        (self.0, entry) = self.1(self.0).ok()?;
        Some(entry)
    }
}

pub(super) fn field_definition(input: &[u8]) -> Parsed<'_, Entry<'_>> {
    (short_bytes, declared).map(|(name, declared)| Entry::field(name, declared)).parse(input)
}

pub(super) fn annotation(input: &[u8]) -> Parsed<'_, Entry<'_>> {
    (le_u16, short_bytes, long_bytes)
        .map(|(field, key, content)| Entry { number: field.into(), key, content })
        .parse(input)
}

pub(super) fn pooled_string(input: &[u8]) -> Parsed<'_, Entry<'_>> {
    pool_entry(input, 1)
}

pub(super) fn pooled_stack(input: &[u8]) -> Parsed<'_, Entry<'_>> {
    pool_entry(input, ADDRESS_LEN)
}

/// An id and the bytes that it stands for, which are counted in units of `unit_len`.
fn pool_entry(input: &[u8], unit_len: usize) -> Parsed<'_, Entry<'_>> {
    (le_u32, |input| counted(input, unit_len))
        .map(|(number, content)| Entry { number, key: &[], content })
        .parse(input)
}

/// The bytes in one address of a stack.
pub(super) const ADDRESS_LEN: usize = size_of::<u64>();

#[inline]
pub(super) fn timestamp_reset(input: &[u8]) -> Parsed<'_, u64> {
    le_u64(input)
}

#[inline]
pub(super) fn type_id(input: &[u8]) -> Parsed<'_, TypeId> {
    le_u16.map(TypeId).parse(input)
}

/// An event's timestamp, given the one before it.
#[inline]
pub(super) fn timestamp(input: &[u8], base: u64) -> Parsed<'_, u64> {
    let (rest, delta) = le_u24(input)?;
    Ok((rest, base.checked_add(delta.into()).ok_or(fail(ErrorKind::TimestampOverflow))?))
}

/// A value, less the elements of a container.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    /// `None` if it is absent.
    pub(super) found: Option<FieldType>,
    pub(super) shape: Shape,
    /// What `shape` says.
    number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A number, a flag or an id, as bits.
    Scalar,
    /// A string, bytes or a stack, and how many bytes it had.
    Run,
    /// A string map, and how many strings follow.
    Strings,
    /// A list or a map, and how many elements follow.
    Elements,
}

impl Token {
    /// The number of a token that is no scalar.
    #[inline]
    pub(super) fn count(&self) -> u32 {
        low_half(self.number)
    }

    /// As a field's slot holds it, if it ends at `end` in its frame.
    #[inline]
    pub(super) fn to_bits(self, end: usize) -> u64 {
        let start = match self.shape {
            Shape::Scalar => return self.number,
            Shape::Run => end.wrapping_sub(to_len(self.count())),
            Shape::Strings | Shape::Elements => end,
        };
        to_offset(start) << 32 | self.number
    }
}

/// A value of the declared type or, as in a list or a map, of the type that comes before it.
#[cfg_attr(target_pointer_width = "64", inline)]
pub(super) fn token(input: &[u8], of: Option<Declared>) -> Parsed<'_, Token> {
    use FieldType::*;
    let (input, Declared { field_type, optional }) =
        of.map_or_else(|| declared(input), |of| Ok((input, of)))?;
    let (input, present) = if optional { flag(input)? } else { (input, true) };
    if !present {
        return Ok((input, Token { found: None, shape: Shape::Scalar, number: 0 }));
    }
    // The bytes that a scalar takes, or the least that each thing counted does: an element is at
    // least a type and one byte, and a string is at least its length.
    let (shape, width): (_, u8) = match field_type {
        Varint => (Shape::Scalar, 0),
        Bool | U8 => (Shape::Scalar, 1),
        U16 => (Shape::Scalar, 2),
        U32 | PooledString | PooledStack => (Shape::Scalar, 4),
        I64 | F64 => (Shape::Scalar, 8),
        String | Bytes => (Shape::Run, 1),
        Stack => (Shape::Run, 8),
        StringMap => (Shape::Strings, 8),
        List => (Shape::Elements, 2),
        Map => (Shape::Elements, 4),
    };
    let (rest, number) = match shape {
        Shape::Scalar if width == 0 => varint(input)?,
        Shape::Scalar => little_endian(input, width.into())?,
        Shape::Run => {
            counted(input, width.into()).map(|(rest, run)| (rest, to_offset(run.len())))?
        }
        Shape::Strings | Shape::Elements => {
            // `count` holds them against the input, whose length the limit keeps below 2^31.
            let (rest, items) = count(input, width.into())?;
            (rest, if field_type == List { items } else { items.wrapping_mul(2) }.into())
        }
    };
    Ok((rest, Token { found: Some(field_type), shape, number }))
}

/// An unsigned integer of up to eight bytes.
#[inline]
fn little_endian(input: &[u8], len: usize) -> Parsed<'_, u64> {
    let (rest, bytes) = take(input, len)?;
    Ok((rest, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
}

/// A presence byte or a timestamp flag.
#[inline]
pub(super) fn flag(input: &[u8]) -> Parsed<'_, bool> {
    byte.map(|byte| byte != 0).parse(input)
}

/// Bytes behind a `u32` length.
pub(super) fn long_bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    counted(input, 1)
}

/// Bytes behind a `u16` length.
fn short_bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (rest, len) = le_u16(input)?;
    take(rest, len.into())
}

fn declared(input: &[u8]) -> Parsed<'_, Declared> {
    let (rest, code) = byte(input)?;
    Ok((rest, Declared::from_byte(code).ok_or(fail(ErrorKind::UnknownFieldType))?))
}

/// A `u32` count and that many units.
#[cfg_attr(target_pointer_width = "64", inline)]
fn counted(input: &[u8], unit_len: usize) -> Parsed<'_, &[u8]> {
    let (rest, units) = le_u32(input)?;
    take(rest, to_len(units).saturating_mul(unit_len))
}

/// A `u32` count of items that take `least_len` bytes or more each. It asks for all of those bytes
/// now, so a count that no frame could hold is refused at once.
#[inline]
fn count(input: &[u8], least_len: usize) -> Parsed<'_, u32> {
    let (rest, items) = le_u32(input)?;
    take(rest, to_len(items).saturating_mul(least_len))?;
    Ok((rest, items))
}
