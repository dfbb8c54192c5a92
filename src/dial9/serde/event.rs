//! An event as a struct, a map, or the variant of an enum.

use core::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::DeserializeError;
use super::expansion::check_event;
use super::value::{TextDeserializer, ValueDeserializer};
use crate::dial9::storage::FieldSlot;
use crate::dial9::{Event, Slot, Value};

impl<'de> Event<'de> {
    /// Reads the event into a struct by field names, or into an enum by the event's name.
    ///
    /// Text and bytes can be borrowed, pools are resolved, unknown fields are ignored, missing
    /// optional ones are `None`, and integers convert when the value fits. `timestamp_ns` gives
    /// the timestamp and `event` the type's name, unless the event has a field of that name.
    ///
    /// An event whose [pooled values](Self::pooled_len) come to more than
    /// [`max_frame_len`](crate::Limits::max_frame_len) is refused before any of them is copied.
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
        // With a copy, only the events that get here need an address.
        let event = &{ *self };
        let checked = check_event(event).map_err(DeserializeError::limit);
        checked
            .and_then(|()| T::deserialize(EventDeserializer(event)))
            .map_err(|error| error.in_event(event))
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
        let (event, name_is_due) = (self.0, wanted.contains(&NAME));
        let mut members =
            Members { event, fields: event.schema.fields, current: None, timestamp, name_is_due };
        visitor.visit_map(&mut members).map_err(|error| match members.current {
            Some(field) => error.in_field(event.schema.storage.content(field.name())),
            None => error,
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
        Ok((seed.deserialize(TextDeserializer(self.0.name()))?, self))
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
    fields: &'de [Slot],
    /// The field whose key was last given.
    current: Option<FieldSlot<'de>>,
    timestamp: Option<u64>,
    name_is_due: bool,
}

impl<'de> de::MapAccess<'de> for &mut Members<'_, 'de> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>, Self::Error> {
        self.next_key_seed(PhantomData)
    }

    #[inline(always)]
    fn next_value<V: Deserialize<'de>>(&mut self) -> Result<V, Self::Error> {
        self.next_value_seed(PhantomData)
    }

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        self.current = self.fields.split_off_first().map(FieldSlot::of);
        let name = match self.current {
            Some(field) => {
                let name = self.event.schema.storage.content(field.name());
                self.timestamp = self.timestamp.filter(|_| name != TIMESTAMP);
                self.name_is_due = self.name_is_due && name != NAME;
                name
            }
            None if self.timestamp.is_some() => TIMESTAMP.into(),
            None if self.name_is_due => NAME.into(),
            None => return Ok(None),
        };
        seed.deserialize(TextDeserializer(name)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        if let Some(field) = self.current {
            return seed.deserialize(ValueDeserializer((self.event, field)));
        }
        if let Some(timestamp) = self.timestamp.take() {
            return seed.deserialize(ValueDeserializer(Value::Varint(timestamp)));
        }
        self.name_is_due = false;
        seed.deserialize(ValueDeserializer(Value::String(self.event.name())))
    }
}
