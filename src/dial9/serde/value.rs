//! A value as whatever a type asks for.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};

use super::DeserializeError;
use crate::Text;
use crate::dial9::storage::FieldSlot;
use crate::dial9::{Event, FieldType, Map, StringMap, Value};

/// Text, which is given as bytes if it is not UTF-8. Such a name matches nothing, and is no error.
pub(super) struct TextDeserializer<'de>(pub(super) Text<'de>);

impl<'de> Deserializer<'de> for TextDeserializer<'de> {
    type Error = DeserializeError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0.as_str() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => visit_invalid(self.0.as_bytes(), visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

#[cold]
#[inline(never)]
fn visit_invalid<'de, V: Visitor<'de>>(
    text: &'de [u8],
    visitor: V,
) -> Result<V::Value, DeserializeError> {
    visitor.visit_borrowed_bytes(text)
}

/// A value, or a field that is read only where it is needed, so that no `Value` is ever stored.
pub(super) trait Source<'de> {
    fn read(&self) -> Value<'de>;

    /// The value, or `Absent` if it is known to be of none of these types. That spares the caller
    /// the code for all the others.
    #[inline(always)]
    fn read_if(&self, _: impl Fn(FieldType) -> bool) -> Value<'de> {
        self.read()
    }
}

impl<'de> Source<'de> for Value<'de> {
    #[inline(always)]
    fn read(&self) -> Self {
        *self
    }
}

impl<'de> Source<'de> for (&Event<'de>, FieldSlot<'_>) {
    #[inline(always)]
    fn read(&self) -> Value<'de> {
        self.0.read(self.1)
    }

    #[inline(always)]
    fn read_if(&self, is_wanted: impl Fn(FieldType) -> bool) -> Value<'de> {
        if self.1.value().field_type.is_some_and(is_wanted) { self.read() } else { Value::Absent }
    }
}

pub(super) struct ValueDeserializer<S>(pub(super) S);

impl<'de> IntoDeserializer<'de, DeserializeError> for ValueDeserializer<Value<'de>> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Pair<'de> = (ValueDeserializer<Value<'de>>, ValueDeserializer<Value<'de>>);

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

impl<'de, S: Source<'de>> ValueDeserializer<S> {
    /// Any value. It is out of line, behind a short way for what each type most often gets.
    #[inline(never)]
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.0.read() {
            Value::Varint(number) => visitor.visit_u64(number),
            Value::U8(number) => visitor.visit_u8(number),
            Value::U16(number) => visitor.visit_u16(number),
            Value::U32(number) => visitor.visit_u32(number),
            Value::String(text) | Value::PooledString(_, Some(text)) => {
                TextDeserializer(text).deserialize_any(visitor)
            }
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
            Value::PooledString(..) | Value::PooledStack(..) => Err(Error::custom(self.0.read())),
            Value::Absent => visitor.visit_none(),
        }
    }
}

macro_rules! unsigned {
    ($($method:ident)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            use FieldType::{U8, U16, U32, Varint};
            match self.0.read_if(|found| matches!(found, Varint | U8 | U16 | U32)).as_u64() {
                Some(number) => visitor.visit_u64(number),
                None => self.visit(visitor),
            }
        }
    )*};
}

impl<'de, S: Source<'de>> Deserializer<'de> for ValueDeserializer<S> {
    type Error = DeserializeError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.visit(visitor)
    }

    unsigned!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    #[inline(always)]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0.read_if(|found| found == FieldType::PooledString) {
            Value::PooledString(_, Some(text)) => TextDeserializer(text).deserialize_any(visitor),
            _ => self.visit(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        if let Value::Absent = self.0.read() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    /// `Vec<u8>` and `Vec<(K, V)>` ask for a sequence.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0.read() {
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
        match self.0.read().as_str() {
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
        bool i8 i16 i32 i64 i128 u128 f32 f64 char string bytes byte_buf unit unit_struct
        tuple_struct map struct identifier
    }
}
