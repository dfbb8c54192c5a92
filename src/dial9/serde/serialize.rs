//! Events and values as `Serialize`.

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer};

use super::expansion::{check_event, check_value};
use crate::Text;
use crate::dial9::{Event, Value};

/// A struct of `event`, `timestamp_ns` (an option) and `fields` (a map). It fails if the event's
/// pooled values come to more than [`max_frame_len`](crate::Limits::max_frame_len).
impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Fields<'a>(Event<'a>);
        impl Serialize for Fields<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.fields().map(|(field, value)| (field.name(), value)))
            }
        }
        check_event(self).map_err(S::Error::custom)?;
        let mut event = serializer.serialize_struct("Event", 3)?;
        event.serialize_field("event", &self.name())?;
        event.serialize_field("timestamp_ns", &self.timestamp_ns())?;
        event.serialize_field("fields", &Fields(*self))?;
        event.end()
    }
}

#[cfg(feature = "alloc")]
impl Serialize for crate::dial9::OwnedEvent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_event().serialize(serializer)
    }
}

/// Pools are resolved, and an id that is not defined is text such as `<unresolved pool#7>`. A stack
/// is a sequence of `u64`, and a map of any values a sequence of pairs.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        check_value(self).map_err(S::Error::custom)?;
        match *self {
            Self::Absent => serializer.serialize_none(),
            Self::I64(number) => serializer.serialize_i64(number),
            Self::F64(number) => serializer.serialize_f64(number),
            Self::Bool(flag) => serializer.serialize_bool(flag),
            Self::Varint(number) => serializer.serialize_u64(number),
            Self::U8(number) => serializer.serialize_u8(number),
            Self::U16(number) => serializer.serialize_u16(number),
            Self::U32(number) => serializer.serialize_u32(number),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::String(text) | Self::PooledString(_, Some(text)) => text.serialize(serializer),
            Self::Stack(stack) | Self::PooledStack(_, Some(stack)) => {
                serializer.collect_seq(stack.iter())
            }
            Self::PooledString(_, None) | Self::PooledStack(_, None) => {
                serializer.collect_str(self)
            }
            Self::List(list) => sequence(serializer, list.len(), list.iter()),
            Self::Map(map) => sequence(serializer, map.len(), map.iter()),
            Self::StringMap(map) => {
                let mut pairs = serializer.serialize_map(Some(map.len()))?;
                map.iter().try_for_each(|(key, text)| pairs.serialize_entry(&key, &text))?;
                pairs.end()
            }
        }
    }
}

/// Some formats need the length first.
fn sequence<S: Serializer>(
    serializer: S,
    len: usize,
    mut items: impl Iterator<Item: Serialize>,
) -> Result<S::Ok, S::Error> {
    let mut sequence = serializer.serialize_seq(Some(len))?;
    items.try_for_each(|item| sequence.serialize_element(&item))?;
    sequence.end()
}

/// A string, with U+FFFD for whatever is not UTF-8.
impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.as_str() {
            Some(text) => serializer.serialize_str(text),
            None => serializer.collect_str(self),
        }
    }
}
