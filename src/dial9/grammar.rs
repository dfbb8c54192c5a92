//! The wire format as stateless parsers. Every way of decoding runs these and no others.
//!
//! A frame is a head and then a run of items. Each has its own parser, so that a decoder can stop
//! between two items and go on later.

use nom::Parser;

use super::vocabulary::{Declared, FieldType, HEADER, TypeId, tag};
use crate::ErrorKind;
use crate::error::Clue;
use crate::wire::read::{
    Fault, Parsed, byte, fail, le_u16, le_u24, le_u32, le_u64, need, take, varint,
};
use crate::wire::{GZIP_START, low_half, to_len, to_offset};

/// A header. Bytes that are none are refused as soon as one of them differs, but at the start of a
/// stream it waits for the whole of the retired magic, so that the error can name that however the
/// input is split.
pub(super) fn header(input: &[u8], is_first: bool) -> Parsed<'_, ()> {
    const RETIRED: &[u8] = b"TOKIOTRC";
    const MAGIC_LEN: usize = HEADER.len() - 1;
    let (alike, retired) = (common_len(input, &HEADER), common_len(input, RETIRED));
    let fault = match input {
        [_, _, _, _, _, rest @ ..] if alike == HEADER.len() => return Ok((rest, ())),
        &[_, _, _, _, version, ..] if alike == MAGIC_LEN => {
            Fault::blaming(ErrorKind::UnsupportedVersion, version.into())
        }
        &[tag, ..] if !is_first && alike < input.len() => {
            Fault::blaming(ErrorKind::UnknownFrameTag, tag.into())
        }
        _ if retired == RETIRED.len() => Fault::bad_magic(Clue::RetiredMagic),
        [GZIP_START, ..] => Fault::bad_magic(Clue::Gzip),
        _ if alike.max(retired) < input.len() => Fault::bad_magic(Clue::None),
        // Any byte can show that it is no header, so they are asked for one by one.
        _ => return Err(need(1, &[])),
    };
    Err(fault.into())
}

/// How far the two are equal.
fn common_len(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The frames that define something. Each is a [`Head`], and then as many entries as that says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Definition {
    Schema = tag::SCHEMA,
    StringPool = tag::STRING_POOL,
    StackPool = tag::STACK_POOL,
    Annotations = tag::ANNOTATIONS,
}

/// What comes between the tag of a [`Definition`] and its entries.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head<'a> {
    pub(super) count: u32,
    /// The schema that it defines or annotates. An id too wide to be a schema's stays too wide.
    pub(super) type_id: u32,
    /// Of a schema.
    pub(super) name: &'a [u8],
    /// Of a schema, not 0 if its events have timestamps.
    pub(super) timestamps: u8,
}

/// One of the things that a frame defines.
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

impl Definition {
    #[inline]
    pub(super) const fn from_tag(tag: u8) -> Option<Self> {
        Some(match tag {
            tag::SCHEMA => Self::Schema,
            tag::STRING_POOL => Self::StringPool,
            tag::STACK_POOL => Self::StackPool,
            tag::ANNOTATIONS => Self::Annotations,
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn head(self, input: &[u8]) -> Parsed<'_, Head<'_>> {
        match self {
            Self::Schema => (le_u16, short_bytes, byte, le_u16)
                .map(|(id, name, timestamps, count)| Head {
                    count: count.into(),
                    type_id: id.into(),
                    name,
                    timestamps,
                })
                .parse(input),
            Self::Annotations => (annotated_id, le_u16)
                .map(|(id, count)| Head {
                    count: count.into(),
                    type_id: id.try_into().unwrap_or(u32::MAX),
                    ..Head::default()
                })
                .parse(input),
            Self::StringPool | Self::StackPool => {
                let (rest, count) = le_u32(input)?;
                // An entry is at least an id and a length.
                units(rest, count, size_of::<[u32; 2]>())?;
                Ok((rest, Head { count, ..Head::default() }))
            }
        }
    }

    #[inline]
    pub(super) fn entry(self, input: &[u8]) -> Parsed<'_, Entry<'_>> {
        let unit_len = if self == Self::StackPool { ADDRESS_LEN } else { 1 };
        match self {
            Self::Schema => (short_bytes, declared)
                .map(|(name, declared)| Entry::field(name, declared))
                .parse(input),
            Self::Annotations => (le_u16, short_bytes, long_bytes)
                .map(|(field, key, content)| Entry { number: field.into(), key, content })
                .parse(input),
            Self::StringPool | Self::StackPool => (le_u32, |input| counted(input, unit_len))
                .map(|(number, content)| Entry { number, key: &[], content })
                .parse(input),
        }
    }
}

/// The type id of an annotations frame, which may be wider than any schema's.
pub(super) fn annotated_id(input: &[u8]) -> Parsed<'_, u64> {
    varint(input)
}

/// The entries in bytes that have been checked whole.
#[derive(Clone, Debug)]
pub(crate) struct Entries<'a>(pub(super) &'a [u8], pub(super) Definition);

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        let entry;
        (self.0, entry) = self.1.entry(self.0).ok()?;
        Some(entry)
    }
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

/// For each field type's code, its shape and a width: the bytes that a scalar takes (0 for a
/// varint), or the least that each thing counted does. An element is at least a type and one byte,
/// and a string is at least its length.
const LAYOUTS: [(Shape, u8); 16] = [
    (Shape::Scalar, 0),   // No type.
    (Shape::Scalar, 8),   // I64
    (Shape::Scalar, 8),   // F64
    (Shape::Scalar, 1),   // Bool
    (Shape::Run, 1),      // String
    (Shape::Run, 1),      // Bytes
    (Shape::Scalar, 4),   // PooledStack
    (Shape::Scalar, 4),   // PooledString
    (Shape::Run, 8),      // Stack
    (Shape::Scalar, 0),   // Varint
    (Shape::Strings, 8),  // StringMap
    (Shape::Scalar, 1),   // U8
    (Shape::Scalar, 2),   // U16
    (Shape::Scalar, 4),   // U32
    (Shape::Elements, 2), // List
    (Shape::Elements, 4), // Map
];

/// A value of the declared type or, as in a list or a map, of the type that comes before it.
#[cfg_attr(target_pointer_width = "64", inline)]
pub(super) fn token(input: &[u8], of: Option<Declared>) -> Parsed<'_, Token> {
    let (input, Declared { field_type, optional }) =
        of.map_or_else(|| declared(input), |of| Ok((input, of)))?;
    let (input, present) = if optional { flag(input)? } else { (input, true) };
    if !present {
        return Ok((input, Token { found: None, shape: Shape::Scalar, number: 0 }));
    }
    let (shape, width) =
        LAYOUTS.get(usize::from(field_type.code())).copied().unwrap_or((Shape::Scalar, 0));
    let (rest, number) = match shape {
        Shape::Scalar if width == 0 => varint(input)?,
        _ => little_endian(input, if shape == Shape::Scalar { width.into() } else { 4 })?,
    };
    let (found, count) = (Some(field_type), low_half(number));
    if shape == Shape::Scalar {
        return Ok((rest, Token { found, shape, number }));
    }
    // This holds the count against the input, whose length the limit keeps below 2^31.
    let (beyond, run) = units(rest, count, width.into())?;
    let (rest, number) = match shape {
        Shape::Run => (beyond, to_offset(run.len())),
        _ => {
            (rest, if field_type == FieldType::List { count } else { count.wrapping_mul(2) }.into())
        }
    };
    Ok((rest, Token { found, shape, number }))
}

/// An unsigned integer of up to eight bytes.
#[inline]
fn little_endian(input: &[u8], len: usize) -> Parsed<'_, u64> {
    let (rest, bytes) = take(input, len)?;
    Ok((rest, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
}

/// A presence byte.
#[inline]
fn flag(input: &[u8]) -> Parsed<'_, bool> {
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
#[inline(always)]
fn counted(input: &[u8], unit_len: usize) -> Parsed<'_, &[u8]> {
    let (rest, count) = le_u32(input)?;
    units(rest, count, unit_len)
}

/// It asks for all of the bytes now, so a count that no frame could hold is refused at once.
#[inline(always)]
fn units(input: &[u8], count: u32, unit_len: usize) -> Parsed<'_, &[u8]> {
    take(input, to_len(count).saturating_mul(unit_len))
}
