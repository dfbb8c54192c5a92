//! The value of a field or an element.

use super::containers::{Elements, List, Map, Stack, StringMap};
use crate::Text;
use crate::dial9::raw_value::RawValue;
use crate::dial9::storage::{Part, Storage};
use crate::dial9::vocabulary::{FieldType, StackId, StringId};
use crate::invariant::Bounded;
use crate::wire::{self, low_half};

/// The value of a field or an element, borrowed from the input and the decoder.
///
/// The `as_` methods look past how a value is encoded, which differs between versions of dial9.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
// On a small core, a tag that fills a word has values copied by words.
#[cfg_attr(target_pointer_width = "32", repr(u32))]
pub enum Value<'a> {
    /// An optional value that was left out.
    Absent,
    /// A signed integer.
    I64(i64),
    /// A double.
    F64(f64),
    /// A flag.
    Bool(bool),
    /// Text in the event itself.
    String(Text<'a>),
    /// Bytes in the event itself.
    Bytes(&'a [u8]),
    /// A pool id and its stack: `None` if the id is not defined, or pools are not kept.
    PooledStack(StackId, Option<Stack<'a>>),
    /// A pool id and its text: `None` if the id is not defined, or pools are not kept.
    PooledString(StringId, Option<Text<'a>>),
    /// A stack in the event itself.
    Stack(Stack<'a>),
    /// An unsigned integer of variable width.
    Varint(u64),
    /// Pairs of strings.
    StringMap(StringMap<'a>),
    /// An unsigned integer in one byte.
    U8(u8),
    /// An unsigned integer in two bytes.
    U16(u16),
    /// An unsigned integer in four bytes.
    U32(u32),
    /// Values of any types.
    List(List<'a>),
    /// Pairs of values of any types.
    Map(Map<'a>),
}

impl<'a> Value<'a> {
    /// The value that `raw` stands for in `frame`.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn new(raw: RawValue, frame: &'a [u8], storage: &'a Storage<'a>) -> Self {
        let bits = raw.bits;
        // Most fields are varints, and a plain branch is cheaper than the jump table below.
        if raw.field_type == Some(FieldType::Varint) {
            return Self::Varint(bits);
        }
        wire::unlikely();

        let ([a, b, ..], low) = (bits.to_le_bytes(), low_half(bits));
        let elements = move |count| Elements { bytes: raw.items(frame), count, storage };
        match raw.field_type {
            None => Self::Absent,
            Some(FieldType::I64) => Self::I64(bits.cast_signed()),
            Some(FieldType::F64) => Self::F64(f64::from_bits(bits)),
            Some(FieldType::Bool) => Self::Bool(a != 0),
            Some(FieldType::String) => Self::String(Text::new(raw.bytes(frame))),
            Some(FieldType::Bytes) => Self::Bytes(raw.bytes(frame)),
            Some(FieldType::PooledStack) => Self::PooledStack(
                StackId(low),
                storage.resolve(Part::Stacks, low).map(|stack| Stack::new(stack.as_bytes())),
            ),
            // Two arms cost fewer instructions than passing the `Option` on.
            Some(FieldType::PooledString) => match storage.resolve(Part::Strings, low) {
                Some(text) => Self::PooledString(StringId(low), Some(text)),
                None => {
                    wire::unlikely();
                    Self::PooledString(StringId(low), None)
                }
            },
            Some(FieldType::Stack) => Self::Stack(Stack::new(raw.bytes(frame))),
            Some(FieldType::Varint) => Self::Varint(bits),
            Some(FieldType::StringMap) => {
                Self::StringMap(StringMap { bytes: raw.items(frame), pairs: raw.count() })
            }
            Some(FieldType::U8) => Self::U8(a),
            Some(FieldType::U16) => Self::U16(u16::from_le_bytes([a, b])),
            Some(FieldType::U32) => Self::U32(low),
            Some(FieldType::List) => Self::List(List(elements(raw.count()))),
            Some(FieldType::Map) => Self::Map(Map(elements(raw.count().plus(raw.count())))),
        }
    }

    /// An integer of any width, unless it is negative.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        match *self {
            Self::Varint(number) => Some(number),
            Self::U8(number) => Some(number.into()),
            Self::U16(number) => Some(number.into()),
            Self::U32(number) => Some(number.into()),
            Self::I64(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// An integer of any width, unless it is above `i64::MAX`.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::I64(number) => Some(number),
            _ => self.as_u64()?.try_into().ok(),
        }
    }

    /// A double.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::F64(number) = *self { Some(number) } else { None }
    }

    /// A flag.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = *self { Some(flag) } else { None }
    }

    /// A string, pooled or not.
    #[inline]
    pub fn as_text(&self) -> Option<Text<'a>> {
        match *self {
            Self::String(text) => Some(text),
            Self::PooledString(_, text) => text,
            _ => None,
        }
    }

    /// A string, pooled or not, if it is UTF-8.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        self.as_text()?.as_str()
    }

    /// A stack, pooled or not.
    #[inline]
    pub fn as_stack(&self) -> Option<Stack<'a>> {
        match *self {
            Self::Stack(stack) => Some(stack),
            Self::PooledStack(_, stack) => stack,
            _ => None,
        }
    }

    /// This value and then all that its lists and maps hold, at any depth, in wire order.
    ///
    /// It takes one pass and no stack. A list or a map comes before its elements.
    #[inline]
    pub fn walk(&self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let (mut first, mut inner) = (Some(*self), self.elements());
        core::iter::from_fn(move || match &mut inner {
            Some(inner) if first.is_none() => inner.next_nested(),
            _ => first.take(),
        })
    }

    /// See [`Event::pooled_len`](super::Event::pooled_len).
    pub(crate) fn pooled_len(&self) -> usize {
        let entries = self.walk().filter_map(|value| value.pool_entry()?.2);
        entries.map(|content| content.as_bytes().len()).fold(0, usize::saturating_add)
    }

    /// Of a pooled value: its pool, its id, and its content if that is defined.
    pub(crate) fn pool_entry(&self) -> Option<(Part, u32, Option<Text<'a>>)> {
        match *self {
            Self::PooledString(id, text) => Some((Part::Strings, id.0, text)),
            Self::PooledStack(id, stack) => {
                Some((Part::Stacks, id.0, stack.map(|stack| Text::invalid(stack.as_bytes()))))
            }
            _ => None,
        }
    }

    pub(crate) fn elements(&self) -> Option<Elements<'a>> {
        match *self {
            Self::List(List(elements)) | Self::Map(Map(elements)) => Some(elements),
            _ => None,
        }
    }
}
