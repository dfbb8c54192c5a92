//! A parser for each part of a packet, in the order of the specification.

use nom::Parser;

use super::vocabulary::{Boot, Header, ID_ROTATION, Kind, VERSION, ValueType, packet_kind};
use crate::wire::c_string::until_nul;
use crate::wire::join_halves;
use crate::wire::read::{Fault, Parsed, byte, fail, take, varint};
use crate::{ErrorKind, LinkErrorKind};

pub(super) const BAD_PACKET: ErrorKind = ErrorKind::Link(LinkErrorKind::BadPacket);

/// All that comes before a packet's entries.
#[derive(Clone, Copy, Debug)]
pub(super) enum Head {
    /// With the number of its events.
    Events(Header, u8),
    Notes(Header, u8),
    Definitions {
        build: u32,
        first_id: u16,
    },
}

pub(super) fn head(input: &[u8]) -> Parsed<'_, Head> {
    let (input, first) = byte(input)?;
    let (version, kind) = (first >> 4, first & 0xf);
    if version != VERSION {
        return Err(Fault::with_detail(ErrorKind::UnsupportedVersion, version.into()).into());
    }
    match kind {
        packet_kind::EVENTS => {
            header.map(|(header, count)| Head::Events(header, count)).parse(input)
        }
        packet_kind::NOTES => header.map(|(header, count)| Head::Notes(header, count)).parse(input),
        packet_kind::DEFINITIONS => (number, narrow)
            .map(|(build, first_id)| Head::Definitions { build, first_id })
            .parse(input),
        _ => Err(Fault::with_detail(ErrorKind::UnknownFrameTag, kind.into()).into()),
    }
}

fn header(input: &[u8]) -> Parsed<'_, (Header, u8)> {
    let (rest, (count, build, id, ticks_per_second, sequence, dropped, ticks)) =
        (byte, number, narrow, number, wide_number, wide_number, wide_number).parse(input)?;
    let boot = Boot { build, id, ticks_per_second };
    let is_countable = dropped <= sequence && sequence.checked_add(count.into()).is_some();
    if !is_countable || boot.to_ns(ticks).is_none() {
        return Err(fail(BAD_PACKET));
    }
    Ok((rest, (Header { boot, sequence, dropped, ticks }, count)))
}

/// A varint that must fit in a `T`.
fn narrow<T: TryFrom<u64>>(input: &[u8]) -> Parsed<'_, T> {
    varint.map_res(|number| T::try_from(number).map_err(|_| Fault::new(BAD_PACKET))).parse(input)
}

fn number(input: &[u8]) -> Parsed<'_, u32> {
    narrow(input)
}

/// Two numbers, of which the first is the low half.
fn wide_number(input: &[u8]) -> Parsed<'_, u64> {
    (number, number).map(|(low, high)| join_halves(low, high)).parse(input)
}

/// An event's id, and the ticks since the event before it.
pub(super) fn event_head(input: &[u8]) -> Parsed<'_, (u16, u32)> {
    (narrow, number).parse(input)
}

/// What an event's numbers say of one value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    Bool(bool),
    UInt(u64),
    Int(i64),
    F32(f32),
    F64(f64),
    /// Of text or bytes, which follow the numbers.
    Length {
        len: usize,
        is_cut: bool,
    },
    Name(u16),
}

pub(super) fn scalar(value_type: ValueType, input: &[u8]) -> Parsed<'_, Scalar> {
    let signed =
        |zigzag: u64| Scalar::Int((zigzag >> 1 ^ (zigzag & 1).wrapping_neg()).cast_signed());
    let flag = |number| match number {
        0 | 1 => Ok(Scalar::Bool(number == 1)),
        _ => Err(Fault::new(BAD_PACKET)),
    };
    let length =
        |number: u16| Scalar::Length { len: (number >> 1).into(), is_cut: number & 1 == 1 };
    match value_type {
        ValueType::Bool => number.map_res(flag).parse(input),
        ValueType::U8 => narrow::<u8>.map(u64::from).map(Scalar::UInt).parse(input),
        ValueType::U16 => narrow::<u16>.map(u64::from).map(Scalar::UInt).parse(input),
        ValueType::U32 => number.map(u64::from).map(Scalar::UInt).parse(input),
        ValueType::U64 => wide_number.map(Scalar::UInt).parse(input),
        ValueType::Id => {
            number.map(|id| Scalar::UInt(id.rotate_right(ID_ROTATION).into())).parse(input)
        }
        ValueType::I32 => number.map(u64::from).map(signed).parse(input),
        ValueType::I64 => wide_number.map(signed).parse(input),
        ValueType::F32 => number.map(f32::from_bits).map(Scalar::F32).parse(input),
        ValueType::F64 => wide_number.map(f64::from_bits).map(Scalar::F64).parse(input),
        ValueType::Text | ValueType::Bytes => narrow.map(length).parse(input),
        ValueType::Name => narrow.map(Scalar::Name).parse(input),
    }
}

/// A definition, which is checked whole.
pub(super) fn definition(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (rest, definition) =
        byte.flat_map(|len| move |input| take(input, len.into())).parse(input)?;
    let (mut fields, _) = definition_head(definition)?;
    while !fields.is_empty() {
        (fields, _) = field(fields)?;
    }
    Ok((rest, definition))
}

/// A definition's kind and its name. Its fields are the rest.
pub(super) fn definition_head(input: &[u8]) -> Parsed<'_, (Kind, &[u8])> {
    let kind = byte.map_res(|code| Kind::from_code(code).ok_or(Fault::new(BAD_PACKET)));
    (kind, until_nul).parse(input)
}

/// A field's type, its name and its annotations.
pub(super) fn field(input: &[u8]) -> Parsed<'_, (ValueType, &[u8], &[u8])> {
    let unknown = |code: u8| Fault::with_detail(ErrorKind::UnknownFieldType, code.into());
    let value_type = byte.map_res(|code| ValueType::from_code(code).ok_or(unknown(code)));
    let (annotations, (value_type, name)) = (value_type, until_nul).parse(input)?;
    let mut rest = annotations;
    loop {
        match annotation(rest)? {
            (after, Some(_)) => rest = after,
            (after, None) => return Ok((after, (value_type, name, annotations))),
        }
    }
}

/// A key and its value, or the empty key that ends a field.
pub(super) fn annotation(input: &[u8]) -> Parsed<'_, Option<[&[u8]; 2]>> {
    match until_nul(input)? {
        (rest, []) => Ok((rest, None)),
        (rest, key) => until_nul.map(|value| Some([key, value])).parse(rest),
    }
}
