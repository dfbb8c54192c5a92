//! The wire format as stateless parsers. Every way of decoding runs these and no others.
//!
//! A frame is a head and then a run of items. Each has its own parser, so that a decoder can stop
//! between two items and go on later.

use nom::Parser;

use super::vocabulary::{Declared, FieldType, HEADER, OPTIONAL, TypeId};
use crate::wire::read::{Parsed, Stop, byte, fail, le_u16, le_u24, le_u32, le_u64, take, varint};
use crate::wire::{to_len, to_offset};
use crate::{Error, ErrorKind};

/// Any byte of a header can show that it is none, so they are asked for one by one.
const ONE_MORE: Stop = nom::Err::Incomplete(nom::Needed::Size(core::num::NonZeroUsize::MIN));

/// A header. Bytes that are none are `otherwise`, as soon as one of them differs.
pub(super) fn header(input: &[u8], otherwise: ErrorKind) -> Parsed<'_, ()> {
    let [magic @ .., version] = &HEADER;
    if !agree(input, magic) {
        return Err(fail(otherwise));
    }
    match input.split_at_checked(HEADER.len()) {
        Some(([.., found], rest)) if found == version => Ok((rest, ())),
        Some(_) => Err(fail(ErrorKind::UnsupportedVersion)),
        None => Err(ONE_MORE),
    }
}

/// The header that opens a stream. It waits for the whole of the retired magic, so that the error
/// can name it however the input is split.
pub(super) fn first_header(input: &[u8]) -> Parsed<'_, ()> {
    const RETIRED: &[u8] = &Error::RETIRED_MAGIC.to_le_bytes();
    match header(input, ErrorKind::BadMagic) {
        Err(nom::Err::Failure(_)) if input.len() < RETIRED.len() && agree(input, RETIRED) => {
            Err(ONE_MORE)
        }
        outcome => outcome,
    }
}

/// Whether the two are equal as far as both go.
fn agree(a: &[u8], b: &[u8]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// What follows a schema frame's tag, up to its fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SchemaHead<'a> {
    pub(super) type_id: TypeId,
    pub(super) name: &'a [u8],
    pub(super) has_timestamp: bool,
    pub(super) field_count: u16,
}

pub(super) fn schema_head(input: &[u8]) -> Parsed<'_, SchemaHead<'_>> {
    (type_id, short_bytes, flag, le_u16)
        .map(|(type_id, name, has_timestamp, field_count)| SchemaHead {
            type_id,
            name,
            has_timestamp,
            field_count,
        })
        .parse(input)
}

/// A field's name and type.
pub(super) fn field_definition(input: &[u8]) -> Parsed<'_, (&[u8], Declared)> {
    (short_bytes, declared).parse(input)
}

/// The type id, which is never narrowed, and the number of annotations.
pub(super) fn annotations_head(input: &[u8]) -> Parsed<'_, (u64, u16)> {
    (varint, le_u16).parse(input)
}

/// A field's position, a key and a value.
pub(super) fn annotation(input: &[u8]) -> Parsed<'_, (u16, &[u8], &[u8])> {
    (le_u16, short_bytes, long_bytes).parse(input)
}

/// The number of entries in a pool frame.
#[inline]
pub(super) fn pool_head(input: &[u8]) -> Parsed<'_, u32> {
    count(input, size_of::<[u32; 2]>())
}

/// An id and the bytes that it stands for, which are counted in units of `unit_len`.
#[inline]
pub(super) fn pool_entry(input: &[u8], unit_len: usize) -> Parsed<'_, (u32, &[u8])> {
    (le_u32, |input| counted(input, unit_len)).parse(input)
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
pub(super) enum Token<'a> {
    /// A number, a flag or an id, as bits.
    Scalar(u64),
    /// A string, bytes or a stack.
    Run(&'a [u8]),
    /// A string map, and how many strings follow.
    Strings(u32),
    /// A list or a map, and how many elements follow.
    Elements(u32),
}

impl Token<'_> {
    /// As a field's slot holds it, if it ends at `end` in its frame.
    #[inline]
    pub(super) fn to_bits(self, end: usize) -> u64 {
        let (start, count) = match self {
            Self::Scalar(bits) => return bits,
            Self::Run(run) => (end.wrapping_sub(run.len()), to_offset(run.len())),
            Self::Strings(count) | Self::Elements(count) => (end, count.into()),
        };
        to_offset(start) << 32 | count
    }
}

#[inline]
pub(super) fn token(input: &[u8], field_type: FieldType) -> Parsed<'_, Token<'_>> {
    use FieldType::*;
    // An element is at least a type and one byte; a string is at least its length.
    const ELEMENT_LEN: usize = 2;
    const STRING_LEN: usize = size_of::<u32>();
    fn scalar<'a>((rest, bits): (&'a [u8], impl Into<u64>)) -> (&'a [u8], Token<'a>) {
        (rest, Token::Scalar(bits.into()))
    }
    // `count` has held the pairs against the input, whose length the limit keeps below 2^31.
    let doubled = |pairs: u32| pairs.saturating_mul(2);

    match field_type {
        Varint => varint(input).map(scalar),
        Bool | U8 => byte(input).map(scalar),
        U16 => le_u16(input).map(scalar),
        U32 | PooledString | PooledStack => le_u32(input).map(scalar),
        I64 | F64 => le_u64(input).map(scalar),
        String | Bytes => counted(input, 1).map(|(rest, run)| (rest, Token::Run(run))),
        Stack => counted(input, ADDRESS_LEN).map(|(rest, run)| (rest, Token::Run(run))),
        StringMap => {
            count(input, 2 * STRING_LEN).map(|(rest, pairs)| (rest, Token::Strings(doubled(pairs))))
        }
        List => count(input, ELEMENT_LEN).map(|(rest, elements)| (rest, Token::Elements(elements))),
        Map => count(input, 2 * ELEMENT_LEN)
            .map(|(rest, pairs)| (rest, Token::Elements(doubled(pairs)))),
    }
}

/// An element of a list or a map, which carries its own type and may be absent.
pub(super) fn element(input: &[u8]) -> Parsed<'_, Option<(FieldType, Token<'_>)>> {
    let (rest, Declared { field_type, optional }) = declared(input)?;
    match if optional { flag(rest)? } else { (rest, true) } {
        (rest, true) => {
            token(rest, field_type).map(|(rest, token)| (rest, Some((field_type, token))))
        }
        (rest, false) => Ok((rest, None)),
    }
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
    let field_type =
        FieldType::from_code(code & !OPTIONAL).ok_or(fail(ErrorKind::UnknownFieldType))?;
    Ok((rest, Declared { field_type, optional: code & OPTIONAL != 0 }))
}

/// A `u32` count and that many units.
#[inline]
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

/// The items that `parser` finds in bytes that have been checked whole.
pub(super) fn items<'a, T>(
    mut input: &'a [u8],
    parser: impl Fn(&'a [u8]) -> Parsed<'a, T> + Clone,
) -> impl Iterator<Item = T> + Clone {
    core::iter::from_fn(move || {
        let item;
        (input, item) = parser(input).ok()?;
        Some(item)
    })
}
