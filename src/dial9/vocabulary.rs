//! The format's constants, ids and field types.

/// What every batch begins with: the magic `TRC\0` and the version.
pub const HEADER: [u8; 5] = *b"TRC\0\x01";

/// The first byte of each frame.
pub(crate) mod tag {
    pub(crate) const SCHEMA: u8 = 1;
    pub(crate) const EVENT: u8 = 2;
    pub(crate) const STRING_POOL: u8 = 3;
    pub(crate) const STACK_POOL: u8 = 4;
    pub(crate) const TIMESTAMP_RESET: u8 = 5;
    pub(crate) const ANNOTATIONS: u8 = 6;
    /// The first byte of the magic.
    pub(crate) const HEADER: u8 = b'T';
}

/// Set in a field type's byte when a presence byte comes before the value.
pub(crate) const OPTIONAL: u8 = 0x80;

/// Names a schema until the next header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct TypeId(pub u16);

/// Names a pooled string until the next header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StringId(pub u32);

/// Names a pooled stack until the next header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StackId(pub u32);

/// How a field or an element is encoded. The top bit of a type byte makes it optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u8)]
pub enum FieldType {
    /// A signed integer in eight bytes.
    I64 = 1,
    /// A double.
    F64 = 2,
    /// One byte, true unless zero.
    Bool = 3,
    /// Text, in the event itself.
    String = 4,
    /// Bytes, in the event itself.
    Bytes = 5,
    /// The id of a stack in the pool.
    PooledStack = 6,
    /// The id of a string in the pool.
    PooledString = 7,
    /// Addresses, leaf first, in the event itself.
    Stack = 8,
    /// An unsigned integer in one to ten bytes.
    Varint = 9,
    /// Pairs of strings.
    StringMap = 10,
    /// An unsigned integer in one byte.
    U8 = 11,
    /// An unsigned integer in two bytes.
    U16 = 12,
    /// An unsigned integer in four bytes.
    U32 = 13,
    /// Values that each carry their own type.
    List = 14,
    /// Pairs of values that each carry their own type.
    Map = 15,
}

impl FieldType {
    /// The type's number on the wire, without the optional bit.
    pub const fn code(self) -> u8 {
        self as u8
    }

    /// The type with this [`code`](Self::code).
    #[inline]
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            1 => Self::I64,
            2 => Self::F64,
            3 => Self::Bool,
            4 => Self::String,
            5 => Self::Bytes,
            6 => Self::PooledStack,
            7 => Self::PooledString,
            8 => Self::Stack,
            9 => Self::Varint,
            10 => Self::StringMap,
            11 => Self::U8,
            12 => Self::U16,
            13 => Self::U32,
            14 => Self::List,
            15 => Self::Map,
            _ => return None,
        })
    }
}

/// A field type as a schema or an element declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Declared {
    pub(crate) field_type: FieldType,
    pub(crate) optional: bool,
}

impl Declared {
    #[inline(always)]
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        let field_type = FieldType::from_code(byte & !OPTIONAL)?;
        Some(Self { field_type, optional: byte & OPTIONAL != 0 })
    }

    pub(crate) const fn to_byte(self) -> u8 {
        self.field_type.code() | if self.optional { OPTIONAL } else { 0 }
    }
}
