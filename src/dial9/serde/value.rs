//! A value as whatever a type asks for.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};

use super::DeserializeError;
use crate::Text;
use crate::dial9::{Map, StringMap, Value};

/// The name of an event or a field. One that is not UTF-8 matches nothing, and is no error.
pub(super) struct Name<'de>(pub(super) Text<'de>);

impl<'de> Deserializer<'de> for Name<'de> {
    type Error = DeserializeError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0.as_str() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => visitor.visit_borrowed_bytes(self.0.as_bytes()),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

pub(super) struct ValueDeserializer<'de>(pub(super) Value<'de>);

impl<'de> IntoDeserializer<'de, DeserializeError> for ValueDeserializer<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Pair<'de> = (ValueDeserializer<'de>, ValueDeserializer<'de>);

fn string_pairs(
    map: StringMap<'_>,
) -> MapDeserializer<'_, impl Iterator<Item = Pair<'_>>, DeserializeError> {
    let wrap = |text| ValueDeserializer(Value::String(text));
    MapDeserializer::new(map.iter().map(move |(key, text)| (wrap(key), wrap(text))))
}

fn pairs(map: Map<'_>) -> MapDeserializer<'_, impl Iterator<Item = Pair<'_>>, DeserializeError> {
    MapDeserializer::new(
        map.iter().map(|(key, value)| (ValueDeserializer(key), ValueDeserializer(value))),
    )
}

impl<'de> ValueDeserializer<'de> {
    /// All but the integers and the text that most fields are.
    #[inline(never)]
    fn visit_other<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.0 {
            Value::I64(number) => visitor.visit_i64(number),
            Value::F64(number) => visitor.visit_f64(number),
            Value::Bool(flag) => visitor.visit_bool(flag),
            Value::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => {
                SeqDeserializer::new(stack.iter()).deserialize_any(visitor)
            }
            Value::List(list) => {
                SeqDeserializer::new(list.iter().map(ValueDeserializer)).deserialize_any(visitor)
            }
            Value::StringMap(map) => string_pairs(map).deserialize_any(visitor),
            Value::Map(map) => pairs(map).deserialize_any(visitor),
            Value::PooledString(..) | Value::PooledStack(..) => Err(Error::custom(self.0)),
            _ => visitor.visit_none(),
        }
    }
}

impl<'de> Deserializer<'de> for ValueDeserializer<'de> {
    type Error = DeserializeError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::Varint(number) => visitor.visit_u64(number),
            Value::U8(number) => visitor.visit_u8(number),
            Value::U16(number) => visitor.visit_u16(number),
            Value::U32(number) => visitor.visit_u32(number),
            Value::String(text) | Value::PooledString(_, Some(text)) => {
                Name(text).deserialize_any(visitor)
            }
            _ => self.visit_other(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        if let Value::Absent = self.0 { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// `Vec<u8>` and `Vec<(K, V)>` ask for a sequence.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::Bytes(bytes) => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            Value::StringMap(map) => string_pairs(map).deserialize_seq(visitor),
            Value::Map(map) => pairs(map).deserialize_seq(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_seq(visitor)
    }

    /// Text names a unit variant.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        match self.0.as_str() {
            Some(text) => visitor.visit_enum(BorrowedStrDeserializer::new(text)),
            None => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    /// What no one asks for cannot be at fault.
    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple_struct map struct identifier
    }
}
