//! The wire format as stateless parsers, in the order of `SPEC.md`.
//!
//! Most frames are a head and then a run of items. Each has its own parser, so that a decoder can
//! stop between two items and go on later. The parser of a frame begins after its tag.

use nom::Parser;
use nom::combinator::cond;

use super::vocabulary::{Declared, FieldType, HEADER, TypeId};
use crate::ErrorKind;
use crate::error::Clue;
use crate::invariant::Bounded;

use crate::wire::read::{Fault, Parsed, byte, le_u16, le_u24, le_u32, le_u64, need, take, varint};
use crate::wire::{GZIP_START, low_half, to_len, to_offset};

// Notation.

/// The bytes in one address of a stack.
pub(super) const ADDRESS_LEN: usize = size_of::<u64>();

/// `flag`: 0 is false, and anything else is true.
fn flag(input: &[u8]) -> Parsed<'_, bool> {
    byte.map(|byte| byte != 0).parse(input)
}

/// `text16`. Bad UTF-8 is only a soft fault, so the parser does not check it.
fn text16(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (rest, len) = le_u16(input)?;
    take(rest, len.into())
}

/// `text32`.
#[inline]
pub(super) fn text32() -> impl Fn(&[u8]) -> Parsed<'_, &[u8]> {
    counted_bytes(1)
}

/// `stack`, as the bytes of its addresses.
#[inline]
fn stack() -> impl Fn(&[u8]) -> Parsed<'_, &[u8]> {
    counted_bytes(ADDRESS_LEN)
}

/// A `u32` count, and then that many items of `item_len` bytes.
#[inline]
fn counted_bytes(item_len: usize) -> impl Fn(&[u8]) -> Parsed<'_, &[u8]> {
    move |input| {
        let (rest, count) = le_u32(input)?;
        take(rest, to_len(count).saturating_mul(item_len))
    }
}

/// A `u32` count of items that take `min_item_len` bytes or more. It waits for the bytes that the
/// count promises, so a count that no frame could hold is refused at once.
#[inline]
fn promised_count(min_item_len: usize) -> impl Fn(&[u8]) -> Parsed<'_, u64> {
    move |input| {
        counted_bytes(min_item_len).parse(input)?;
        unsigned(32)(input)
    }
}

/// An integer of this many bits, as a `u64`. One loop for every width takes less flash than a
/// parser for each.
#[inline]
fn unsigned(bits: usize) -> impl Fn(&[u8]) -> Parsed<'_, u64> {
    move |input| {
        let (rest, bytes) = take(input, bits / 8)?;
        Ok((rest, bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))))
    }
}

// Streams and batches.

/// A header. Other bytes are refused as soon as one of them differs. At the start of a stream it
/// waits for the whole of the retired magic, so that the error names it however the input is split.
pub(super) fn header(input: &[u8], is_first: bool) -> Parsed<'_, ()> {
    const RETIRED_MAGIC: &[u8] = b"TOKIOTRC";
    const MAGIC_LEN: usize = HEADER.len() - 1;
    let matched = common_prefix_len(input, &HEADER);
    let matched_retired = common_prefix_len(input, RETIRED_MAGIC);
    let fault = match input {
        [_, _, _, _, _, rest @ ..] if matched == HEADER.len() => return Ok((rest, ())),
        &[_, _, _, _, version, ..] if matched == MAGIC_LEN => {
            Fault::with_detail(ErrorKind::UnsupportedVersion, version.into())
        }
        &[tag, ..] if !is_first && matched < input.len() => {
            Fault::with_detail(ErrorKind::UnknownFrameTag, tag.into())
        }
        _ if matched_retired == RETIRED_MAGIC.len() => Fault::bad_magic(Clue::RetiredMagic),
        [GZIP_START, ..] => Fault::bad_magic(Clue::Gzip),
        _ if matched.max(matched_retired) < input.len() => Fault::bad_magic(Clue::None),
        // Any byte can show that this is no header, so they are asked for one by one.
        _ => return Err(need(1, &[])),
    };
    Err(fault.into())
}

fn common_prefix_len(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

// Frame 01: a schema.

#[derive(Clone, Copy, Debug)]
pub(crate) struct SchemaHead<'a> {
    pub(super) type_id: TypeId,
    pub(super) name: &'a [u8],
    pub(super) has_timestamp: bool,
    pub(super) field_count: u16,
}

pub(super) fn schema_head(input: &[u8]) -> Parsed<'_, SchemaHead<'_>> {
    (le_u16.map(TypeId), text16, flag, le_u16)
        .map(|(type_id, name, has_timestamp, field_count)| SchemaHead {
            type_id,
            name,
            has_timestamp,
            field_count,
        })
        .parse(input)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SchemaField<'a> {
    pub(super) name: &'a [u8],
    pub(super) declared: Declared,
}

pub(super) fn schema_field(input: &[u8]) -> Parsed<'_, SchemaField<'_>> {
    (text16, type_byte).map(|(name, declared)| SchemaField { name, declared }).parse(input)
}

// Frame 02: an event. It is a type id, a timestamp if the schema has them, and a value for each field.
// `Progress::values` goes through those, and through the items of containers.

#[inline]
pub(super) fn type_id(input: &[u8]) -> Parsed<'_, TypeId> {
    le_u16.map(TypeId).parse(input)
}

/// The time base plus a delta.
#[inline]
pub(super) fn timestamp(input: &[u8], base: u64) -> Parsed<'_, u64> {
    let overflow = Fault::new(ErrorKind::TimestampOverflow);
    le_u24.map_res(|delta| base.checked_add(delta.into()).ok_or(overflow)).parse(input)
}

// Frames 03 and 04: a string pool and a stack pool.

/// The number of entries. Each is at least an id and a count.
#[inline]
pub(super) fn pool_head(input: &[u8]) -> Parsed<'_, u32> {
    promised_count(8).map(low_half).parse(input)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolEntry<'a> {
    pub(super) id: u32,
    pub(super) content: &'a [u8],
}

#[inline]
pub(super) fn string_pool_entry(input: &[u8]) -> Parsed<'_, PoolEntry<'_>> {
    (le_u32, text32()).map(|(id, content)| PoolEntry { id, content }).parse(input)
}

#[inline]
pub(super) fn stack_pool_entry(input: &[u8]) -> Parsed<'_, PoolEntry<'_>> {
    (le_u32, stack()).map(|(id, content)| PoolEntry { id, content }).parse(input)
}

// Frame 05: a timestamp reset.

#[inline]
pub(super) fn timestamp_reset(input: &[u8]) -> Parsed<'_, u64> {
    le_u64(input)
}

// Frame 06: annotations.

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AnnotationsHead {
    /// It may be wider than any schema's.
    pub(super) type_id: u64,
    pub(super) count: u16,
}

pub(super) fn annotations_head(input: &[u8]) -> Parsed<'_, AnnotationsHead> {
    (varint, le_u16).map(|(type_id, count)| AnnotationsHead { type_id, count }).parse(input)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AnnotationEntry<'a> {
    /// The field's position in its schema.
    pub(super) field: u16,
    pub(super) key: &'a [u8],
    pub(super) value: &'a [u8],
}

pub(super) fn annotation_entry(input: &[u8]) -> Parsed<'_, AnnotationEntry<'_>> {
    (le_u16, text16, text32())
        .map(|(field, key, value)| AnnotationEntry { field, key, value })
        .parse(input)
}

// Values.

/// A value, less the items of a container. Those are parsed one by one after it, so nothing recurses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    /// `None` if the value is absent.
    pub(super) field_type: Option<FieldType>,
    /// The bits of a scalar, the length of some bytes, or the count of a container.
    pub(super) number: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    /// A number, a flag or an id, or an absent value.
    Scalar,
    /// A string, bytes or a stack, which is the last this many bytes that were parsed.
    Bytes(u32),
    /// A string map, whose keys and values follow as this many [`text32`]s.
    Strings(u32),
    /// A list or a map, whose items follow as this many [`element`]s.
    Elements(u32),
}

impl Token {
    #[inline(always)]
    pub(super) fn shape(self) -> Shape {
        // A frame is shorter than 2^31 bytes, so twice a count fits.
        let count = low_half(self.number);
        match self.field_type {
            Some(FieldType::String | FieldType::Bytes | FieldType::Stack) => Shape::Bytes(count),
            Some(FieldType::StringMap) => Shape::Strings(count.plus(count)),
            Some(FieldType::List) => Shape::Elements(count),
            Some(FieldType::Map) => Shape::Elements(count.plus(count)),
            _ => Shape::Scalar,
        }
    }
}

/// A field type's code, and the bit that makes it optional.
pub(super) fn type_byte(input: &[u8]) -> Parsed<'_, Declared> {
    let (rest, byte) = byte(input)?;
    let unknown = Fault::with_detail(ErrorKind::UnknownFieldType, byte.into());
    Ok((rest, Declared::from_byte(byte).ok_or(unknown)?))
}

/// A value of the declared type, behind a flag if it is optional.
#[cfg_attr(target_pointer_width = "64", inline)]
pub(super) fn value(
    input: &[u8],
    Declared { field_type, optional }: Declared,
) -> Parsed<'_, Token> {
    let (input, presence) = cond(optional, flag).parse(input)?;
    let is_present = presence.unwrap_or(true);
    let (rest, number) = if is_present { encoding(input, field_type)? } else { (input, 0) };
    Ok((rest, Token { field_type: is_present.then_some(field_type), number }))
}

/// The encoding of each field type, which gives the number of its [`Token`].
#[inline]
fn encoding(input: &[u8], field_type: FieldType) -> Parsed<'_, u64> {
    let len = |bytes: &[u8]| to_offset(bytes.len());
    match field_type {
        FieldType::I64 | FieldType::F64 => unsigned(64)(input),
        // The byte of a flag is kept as it is, and compared with 0 when it is read.
        FieldType::Bool => unsigned(8)(input),
        FieldType::String | FieldType::Bytes => text32().map(len).parse(input),
        FieldType::PooledStack | FieldType::PooledString => unsigned(32)(input),
        FieldType::Stack => stack().map(len).parse(input),
        FieldType::Varint => varint(input),
        // A pair of strings is at least two lengths.
        FieldType::StringMap => promised_count(8)(input),
        FieldType::U8 => unsigned(8)(input),
        FieldType::U16 => unsigned(16)(input),
        FieldType::U32 => unsigned(32)(input),
        // An element is at least a type and one byte.
        FieldType::List => promised_count(2)(input),
        FieldType::Map => promised_count(4)(input),
    }
}

/// An item of a list, or a key or a value of a map: a type byte, and a value of that type.
/// It is for the views. A decoder calls the two parsers itself, in `Progress::values`.
#[inline]
pub(super) fn element(input: &[u8]) -> Parsed<'_, Token> {
    type_byte.flat_map(|declared| move |input| value(input, declared)).parse(input)
}
