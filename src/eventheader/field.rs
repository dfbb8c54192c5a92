//! Field definitions, as an event's metadata holds them.

use super::{ByteOrder, Name};
use crate::wire::c_string::until_nul;
use crate::wire::read::{Parsed, byte, fail};
use crate::{ErrorKind, EventHeaderErrorKind, Sink};

const ENCODING_BITS: u8 = 0x1f;
const FIXED_ARRAY: u8 = 0x20;
const VARIABLE_ARRAY: u8 = 0x40;
/// On the encoding byte, a format byte follows. On the format byte, a tag follows.
const CHAIN: u8 = 0x80;

/// How a value is laid out, and so how long it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Encoding {
    /// No bytes of its own: the definitions that follow are its members.
    Struct = 1,
    /// One byte.
    Value8,
    /// Two bytes.
    Value16,
    /// Four bytes.
    Value32,
    /// Eight bytes.
    Value64,
    /// Sixteen bytes.
    Value128,
    /// Bytes up to a zero byte.
    ZString8,
    /// 16-bit units up to a zero unit.
    ZString16,
    /// 32-bit units up to a zero unit.
    ZString32,
    /// A count, and that many bytes. With a fixed-size format, a value that may be null.
    String8,
    /// A count, and that many 16-bit units.
    String16,
    /// A count, and that many 32-bit units.
    String32,
    /// As [`String8`](Self::String8), but bytes and not text by default.
    Binary,
}

/// How the end of a value is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    Single,
    Terminated,
    Counted,
}

impl Encoding {
    /// The encoding with this number on the wire.
    #[inline]
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            1 => Self::Struct,
            2 => Self::Value8,
            3 => Self::Value16,
            4 => Self::Value32,
            5 => Self::Value64,
            6 => Self::Value128,
            7 => Self::ZString8,
            8 => Self::ZString16,
            9 => Self::ZString32,
            10 => Self::String8,
            11 => Self::String16,
            12 => Self::String32,
            13 => Self::Binary,
            _ => return None,
        })
    }

    /// Its number on the wire.
    pub const fn code(self) -> u8 {
        self as u8
    }

    /// The framing, and the bytes in a unit.
    #[inline]
    pub(super) const fn layout(self) -> (Framing, usize) {
        match self {
            Self::Struct => (Framing::Single, 0),
            Self::Value8 => (Framing::Single, 1),
            Self::Value16 => (Framing::Single, 2),
            Self::Value32 => (Framing::Single, 4),
            Self::Value64 => (Framing::Single, 8),
            Self::Value128 => (Framing::Single, 16),
            Self::ZString8 => (Framing::Terminated, 1),
            Self::ZString16 => (Framing::Terminated, 2),
            Self::ZString32 => (Framing::Terminated, 4),
            Self::String8 | Self::Binary => (Framing::Counted, 1),
            Self::String16 => (Framing::Counted, 2),
            Self::String32 => (Framing::Counted, 4),
        }
    }
}

/// What a value means. One that is unknown, or does not fit the encoding, means the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format(u8);

impl Format {
    /// Unsigned for up to 8 bytes, bytes for `Value128` and `Binary`, and UTF for strings.
    pub const DEFAULT: Self = Self(0);
    /// An unsigned integer of 1, 2, 4 or 8 bytes.
    pub const UNSIGNED: Self = Self(1);
    /// A signed integer of 1, 2, 4 or 8 bytes.
    pub const SIGNED: Self = Self(2);
    /// An integer of 1, 2, 4 or 8 bytes that is best shown in hex.
    pub const HEX: Self = Self(3);
    /// A Linux error number of 4 bytes.
    pub const ERRNO: Self = Self(4);
    /// A process id of 4 bytes.
    pub const PID: Self = Self(5);
    /// Signed seconds since 1970, in 4 or 8 bytes.
    pub const TIME: Self = Self(6);
    /// A boolean of 1, 2 or 4 bytes.
    pub const BOOLEAN: Self = Self(7);
    /// A float of 4 or 8 bytes.
    pub const FLOAT: Self = Self(8);
    /// Plain bytes.
    pub const BYTES: Self = Self(9);
    /// Latin-1 text.
    pub const LATIN1: Self = Self(10);
    /// UTF-8, UTF-16 or UTF-32, by the width of a unit.
    pub const UTF: Self = Self(11);
    /// As [`UTF`](Self::UTF), unless a byte order mark says otherwise.
    pub const UTF_BOM: Self = Self(12);
    /// XML, read as [`UTF_BOM`](Self::UTF_BOM).
    pub const XML: Self = Self(13);
    /// JSON, read as [`UTF_BOM`](Self::UTF_BOM).
    pub const JSON: Self = Self(14);
    /// A UUID of 16 bytes, in network order.
    pub const UUID: Self = Self(15);
    /// A port of 2 bytes, in network order.
    pub const PORT: Self = Self(16);
    /// An IP address of 4 or 16 bytes, in network order.
    pub const IP_ADDRESS: Self = Self(17);
    /// The obsolete twin of `IP_ADDRESS`: it is read, and written as `IP_ADDRESS`.
    pub(super) const OLD_IP_ADDRESS: Self = Self(18);

    /// The format with this number on the wire, which has seven bits for it.
    pub const fn from_code(code: u8) -> Option<Self> {
        if code & CHAIN == 0 { Some(Self(code)) } else { None }
    }

    /// Its number on the wire.
    pub const fn code(self) -> u8 {
        self.0
    }
}

/// How many values a field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arity {
    /// One.
    Scalar,
    /// An array whose length, never 0, is part of the definition.
    Fixed(u16),
    /// An array whose length is part of the payload.
    Variable,
}

/// The definition of a field. A struct's members are the definitions that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field<'a> {
    name: Name<'a>,
    encoding: Encoding,
    /// For a struct, the number of its members.
    format: u8,
    tag: u16,
    /// The array flags and a fixed array's length, as the wire has them.
    array: u8,
    len: u16,
}

impl<'a> Field<'a> {
    /// A scalar with the default format and no tag.
    pub const fn new(name: &'a str, encoding: Encoding) -> Self {
        Self::named(Name::new(name), encoding)
    }

    pub(crate) const fn named(name: Name<'a>, encoding: Encoding) -> Self {
        Self { name, encoding, format: 0, tag: 0, array: 0, len: 0 }
    }

    /// A struct of the next `members` definitions, 1 to 127. A nested struct counts as one.
    pub const fn structure(name: &'a str, members: u8) -> Self {
        Self { format: members, ..Self::new(name, Encoding::Struct) }
    }

    /// Sets the format. A struct has none, and stays as it is.
    #[must_use]
    pub const fn with_format(self, format: Format) -> Self {
        if self.is_struct() { self } else { Self { format: format.0, ..self } }
    }

    /// Sets the tag.
    #[must_use]
    pub const fn with_tag(self, tag: u16) -> Self {
        Self { tag, ..self }
    }

    /// Makes it an array, or a scalar.
    #[must_use]
    pub const fn with_arity(self, arity: Arity) -> Self {
        let (array, len) = match arity {
            Arity::Scalar => (0, 0),
            Arity::Fixed(len) => (FIXED_ARRAY, len),
            Arity::Variable => (VARIABLE_ARRAY, 0),
        };
        Self { array, len, ..self }
    }

    /// The name, which other fields may share.
    #[inline]
    pub const fn name(&self) -> Name<'a> {
        self.name
    }

    /// The layout of each value.
    #[inline]
    pub const fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The meaning of each value, as declared.
    #[inline]
    pub const fn format(&self) -> Format {
        if self.is_struct() { Format::DEFAULT } else { Format(self.format) }
    }

    /// How many members a struct declares; 0 for any other field.
    #[inline]
    pub const fn members(&self) -> u8 {
        if self.is_struct() { self.format } else { 0 }
    }

    /// The provider's own value; 0 if there is none.
    #[inline]
    pub const fn tag(&self) -> u16 {
        self.tag
    }

    /// Whether it is an array, and of which kind.
    #[inline]
    pub const fn arity(&self) -> Arity {
        match self.array {
            0 => Arity::Scalar,
            FIXED_ARRAY => Arity::Fixed(self.len),
            _ => Arity::Variable,
        }
    }

    #[inline]
    pub(super) const fn is_struct(&self) -> bool {
        matches!(self.encoding, Encoding::Struct)
    }

    /// Empty structs and empty fixed arrays are barred, since they would be work without input.
    #[inline]
    const fn is_hollow(&self) -> bool {
        (self.is_struct() && self.format == 0) || matches!(self.arity(), Arity::Fixed(0))
    }

    #[inline(always)]
    pub(super) fn parse(input: &'a [u8], order: ByteOrder) -> Parsed<'a, Self> {
        let (input, name) = until_nul(input)?;
        let (input, flags) = byte(input)?;
        let (input, format) = if flags & CHAIN == 0 { (input, 0) } else { byte(input)? };
        let (input, tag) = if format & CHAIN == 0 { (input, 0) } else { order.u16(input)? };
        let unknown = fail(ErrorKind::UnknownFieldType);
        let encoding = Encoding::from_code(flags & ENCODING_BITS).ok_or(unknown.clone())?;
        let field = Self { format: format & !CHAIN, tag, ..Self::named(Name(name), encoding) };
        if flags & (FIXED_ARRAY | VARIABLE_ARRAY) == 0 && !field.is_struct() {
            return Ok((input, field));
        }
        let (input, arity) = match (flags & FIXED_ARRAY != 0, flags & VARIABLE_ARRAY != 0) {
            (false, false) => (input, Arity::Scalar),
            (false, true) => (input, Arity::Variable),
            (true, false) => order.u16(input).map(|(rest, len)| (rest, Arity::Fixed(len)))?,
            (true, true) => return Err(unknown),
        };
        let field = field.with_arity(arity);
        if field.is_hollow() {
            Err(fail(ErrorKind::EventHeader(EventHeaderErrorKind::BadMetadata)))
        } else {
            Ok((input, field))
        }
    }

    pub(super) fn write(
        &self,
        sink: &mut (impl Sink + ?Sized),
        order: ByteOrder,
    ) -> Result<(), ErrorKind> {
        if self.is_hollow() || self.format & CHAIN != 0 {
            return Err(ErrorKind::Unrepresentable);
        }
        let is_obsolete = self.format() == Format::OLD_IP_ADDRESS;
        let format = if is_obsolete { Format::IP_ADDRESS.0 } else { self.format };
        let flags = self.encoding.code() | self.array;
        self.name.write(sink)?;
        match (format, self.tag) {
            (0, 0) => sink.put(&[flags]),
            (_, 0) => sink.put(&[flags | CHAIN, format]),
            (_, tag) => {
                sink.put(&[flags | CHAIN, format | CHAIN]);
                order.put_u16(sink, tag);
            }
        }
        if let Arity::Fixed(len) = self.arity() {
            order.put_u16(sink, len);
        }
        Ok(())
    }
}
