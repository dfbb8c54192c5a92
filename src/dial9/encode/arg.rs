//! Values as a writer gives them.

use crate::dial9::vocabulary::{FieldType, StackId, StringId};

/// A value to write. It must be of the [`FieldType`] that has the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Arg<'a> {
    /// No value, for an optional field or for an element.
    Absent,
    /// A signed integer.
    I64(i64),
    /// A double.
    F64(f64),
    /// A flag.
    Bool(bool),
    /// Text, written in the event itself.
    String(&'a str),
    /// Bytes, written in the event itself.
    Bytes(&'a [u8]),
    /// A stack that was interned in this batch.
    PooledStack(StackId),
    /// A string that was interned in this batch.
    PooledString(StringId),
    /// Addresses, leaf first, written in the event itself.
    Stack(&'a [u64]),
    /// An unsigned integer of variable width.
    Varint(u64),
    /// Pairs of strings.
    StringMap(&'a [[&'a str; 2]]),
    /// An unsigned integer in one byte.
    U8(u8),
    /// An unsigned integer in two bytes.
    U16(u16),
    /// An unsigned integer in four bytes.
    U32(u32),
    /// Values of any types.
    List(&'a [Arg<'a>]),
    /// Pairs of values of any types.
    Map(&'a [[Arg<'a>; 2]]),
}

impl Arg<'_> {
    /// The variants are in the order of their codes, so this compiles to reading the discriminant.
    #[inline]
    pub(super) const fn field_type(&self) -> Option<FieldType> {
        Some(match self {
            Self::Absent => return None,
            Self::I64(_) => FieldType::I64,
            Self::F64(_) => FieldType::F64,
            Self::Bool(_) => FieldType::Bool,
            Self::String(_) => FieldType::String,
            Self::Bytes(_) => FieldType::Bytes,
            Self::PooledStack(_) => FieldType::PooledStack,
            Self::PooledString(_) => FieldType::PooledString,
            Self::Stack(_) => FieldType::Stack,
            Self::Varint(_) => FieldType::Varint,
            Self::StringMap(_) => FieldType::StringMap,
            Self::U8(_) => FieldType::U8,
            Self::U16(_) => FieldType::U16,
            Self::U32(_) => FieldType::U32,
            Self::List(_) => FieldType::List,
            Self::Map(_) => FieldType::Map,
        })
    }
}
