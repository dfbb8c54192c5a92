//! An event as a struct, a map, or the variant of an enum.

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::DeserializeError;
use super::value::{Name, ValueDeserializer};
use crate::dial9::{Event, Value};

impl<'de> Event<'de> {
    /// Reads the event into a struct by field names, or into an enum by the event's name.
    ///
    /// Text and bytes can be borrowed, pools are resolved, unknown fields are ignored, missing
    /// optional ones are `None`, and integers convert when the value fits. `timestamp_ns` gives
    /// the timestamp and `event` the type's name, unless the event has a field of that name.
    ///
    /// ```
    /// use tracewire::dial9::{Decoder, FixedStorage};
    ///
    /// #[derive(Debug, PartialEq, serde::Deserialize)]
    /// enum Known {
    ///     Tick { timestamp_ns: u64, n: u32, note: Option<bool> },
    ///     #[serde(other)]
    ///     Other,
    /// }
    ///
    /// let trace = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
    /// let mut storage = FixedStorage::<2, 0, 0, 16, 0>::new();
    /// let mut decoder = Decoder::new(trace, &mut storage);
    /// let known: Known = decoder.next_event()?.unwrap().deserialize()?;
    /// assert_eq!(known, Known::Tick { timestamp_ns: 100, n: 42, note: None });
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn deserialize<T: Deserialize<'de>>(&self) -> Result<T, DeserializeError> {
        T::deserialize(EventDeserializer(self))
    }
}

#[derive(Clone, Copy)]
struct EventDeserializer<'e, 'de>(&'e Event<'de>);

const TIMESTAMP: &str = "timestamp_ns";
const NAME: &str = "event";

impl<'de> Deserializer<'de> for EventDeserializer<'_, 'de> {
    type Error = DeserializeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.deserialize_struct("", &[TIMESTAMP, NAME], visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        let timestamp = self.0.timestamp_ns().filter(|_| wanted.contains(&TIMESTAMP));
        visitor.visit_map(Members {
            event: self.0,
            position: 0,
            timestamp,
            name_is_due: wanted.contains(&NAME),
        })
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_enum(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit seq tuple
        tuple_struct map identifier ignored_any
    }
}

impl<'de> de::EnumAccess<'de> for EventDeserializer<'_, 'de> {
    type Error = DeserializeError;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self), Self::Error> {
        Ok((seed.deserialize(Name(self.0.name()))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for EventDeserializer<'_, 'de> {
    type Error = DeserializeError;

    fn unit_variant(self) -> Result<(), Self::Error> {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Self::Error> {
        self.deserialize_any(visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_struct("", wanted, visitor)
    }
}

/// The fields, and then the timestamp and the name if no field has taken their keys.
struct Members<'e, 'de> {
    event: &'e Event<'de>,
    position: usize,
    timestamp: Option<u64>,
    name_is_due: bool,
}

impl<'de> de::MapAccess<'de> for Members<'_, 'de> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        let Some(field) = self.event.schema().field(self.position) else {
            return match self.timestamp {
                Some(_) => seed.deserialize(Name(TIMESTAMP.into())).map(Some),
                None if self.name_is_due => seed.deserialize(Name(NAME.into())).map(Some),
                None => Ok(None),
            };
        };
        let name = field.name();
        self.timestamp = self.timestamp.filter(|_| name != TIMESTAMP);
        self.name_is_due = self.name_is_due && name != NAME;
        seed.deserialize(Name(name)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        if let Some((field, value)) =
            self.event.schema().field(self.position).zip(self.event.value(self.position))
        {
            self.position = self.position.wrapping_add(1);
            return seed
                .deserialize(ValueDeserializer(value))
                .map_err(|error| error.in_field(field.name()));
        }
        let value = self.timestamp.take().map(Value::Varint).unwrap_or_else(|| {
            self.name_is_due = false;
            Value::String(self.event.name())
        });
        seed.deserialize(ValueDeserializer(value))
    }
}
