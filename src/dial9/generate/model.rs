//! Events as plain owned data, to compare.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::dial9::{Event, FieldType, Value};

/// All that can be known of an event, but for its ids. Text is bytes, as it may not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelEvent {
    /// Where its frame begins.
    pub offset: u64,
    /// The name of its type.
    pub name: Vec<u8>,
    /// Its timestamp, if its type has them.
    pub timestamp_ns: Option<u64>,
    /// Its fields, with their values.
    pub fields: Vec<ModelField>,
}

/// A field of a [`ModelEvent`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelField {
    /// Its name.
    pub name: Vec<u8>,
    /// Its type.
    pub field_type: FieldType,
    /// Whether it may be absent.
    pub optional: bool,
    /// The latest value of each annotation.
    pub annotations: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Its value and then whatever that contains, in the order of [`Value::walk`].
    pub values: Vec<ModelValue>,
}

/// A [`Value`] as owned data, less the elements of a list or a map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelValue {
    /// An optional value that was left out.
    Absent,
    /// A signed integer.
    I64(i64),
    /// The bits of a double, so that a NaN equals itself.
    F64(u64),
    /// A flag.
    Bool(bool),
    /// Text in the event itself.
    String(Vec<u8>),
    /// Bytes in the event itself.
    Bytes(Vec<u8>),
    /// A pooled stack, unless its id is not defined.
    PooledStack(Option<Vec<u64>>),
    /// Pooled text, unless its id is not defined.
    PooledString(Option<Vec<u8>>),
    /// A stack in the event itself.
    Stack(Vec<u64>),
    /// An unsigned integer of variable width.
    Varint(u64),
    /// Pairs of strings.
    StringMap(Vec<[Vec<u8>; 2]>),
    /// An unsigned integer in one byte.
    U8(u8),
    /// An unsigned integer in two bytes.
    U16(u16),
    /// An unsigned integer in four bytes.
    U32(u32),
    /// A list of this many values.
    List(usize),
    /// A map of this many pairs.
    Map(usize),
}

impl From<Event<'_>> for ModelEvent {
    fn from(event: Event<'_>) -> Self {
        let fields = event.fields().map(|(field, value)| ModelField {
            name: field.name().as_bytes().into(),
            field_type: field.field_type(),
            optional: field.is_optional(),
            annotations: field
                .annotations()
                .map(|(key, value)| (key.as_bytes().into(), value.as_bytes().into()))
                .collect(),
            values: value.walk().map(ModelValue::from).collect(),
        });
        let name = event.name().as_bytes().into();
        Self {
            offset: event.offset(),
            name,
            timestamp_ns: event.timestamp_ns(),
            fields: fields.collect(),
        }
    }
}

impl From<Value<'_>> for ModelValue {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Absent => Self::Absent,
            Value::I64(number) => Self::I64(number),
            Value::F64(number) => Self::F64(number.to_bits()),
            Value::Bool(flag) => Self::Bool(flag),
            Value::String(text) => Self::String(text.as_bytes().into()),
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::PooledStack(_, stack) => {
                Self::PooledStack(stack.map(|stack| stack.iter().collect()))
            }
            Value::PooledString(_, text) => {
                Self::PooledString(text.map(|text| text.as_bytes().into()))
            }
            Value::Stack(stack) => Self::Stack(stack.iter().collect()),
            Value::Varint(number) => Self::Varint(number),
            Value::StringMap(map) => Self::StringMap(
                map.iter()
                    .map(|(key, text)| [key.as_bytes().into(), text.as_bytes().into()])
                    .collect(),
            ),
            Value::U8(number) => Self::U8(number),
            Value::U16(number) => Self::U16(number),
            Value::U32(number) => Self::U32(number),
            Value::List(list) => Self::List(list.len()),
            Value::Map(map) => Self::Map(map.len()),
        }
    }
}
