//! Events as plain owned data, to compare.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;

use crate::dial9::{Event, FieldType, Value};

/// All that can be known of an event, but for its ids. Text is bytes, as it may not be UTF-8.
///
/// `Display` gives its name, time and values on one line, and `Debug` adds the rest.
#[derive(Clone, PartialEq, Eq)]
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
#[derive(Clone, PartialEq, Eq)]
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
#[derive(Clone, PartialEq, Eq)]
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

impl fmt::Display for ModelEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", Quoted(&self.name))?;
        self.timestamp_ns.iter().try_for_each(|time| write!(f, " @{time}"))?;
        for field in &self.fields {
            write!(f, " {:?}", Quoted(&field.name))?;
            let marks = ["="].into_iter().chain(core::iter::repeat(" "));
            marks.zip(&field.values).try_for_each(|(mark, value)| write!(f, "{mark}{value:?}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for ModelEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, name, timestamp_ns, fields } = self;
        write!(f, "{offset}: {:?} @{timestamp_ns:?} {fields:?}", Quoted(name))
    }
}

impl fmt::Debug for ModelField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, field_type, optional, annotations, values } = self;
        write!(f, "{:?}: {field_type:?}{}", Quoted(name), if *optional { "?" } else { "" })?;
        for (key, value) in annotations {
            write!(f, " ({:?}: {:?})", Quoted(key), Quoted(value))?;
        }
        write!(f, " = {values:?}")
    }
}

impl fmt::Debug for ModelValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => write!(f, "Absent"),
            Self::I64(number) => write!(f, "I64({number})"),
            Self::F64(bits) if f64::from_bits(*bits).is_nan() => write!(f, "F64(NaN {bits:#x})"),
            Self::F64(bits) => write!(f, "F64({:?})", f64::from_bits(*bits)),
            Self::Bool(flag) => write!(f, "Bool({flag})"),
            Self::String(text) => write!(f, "String({:?})", Quoted(text)),
            Self::Bytes(bytes) => write!(f, "Bytes({:?})", Quoted(bytes)),
            Self::PooledStack(stack) => write!(f, "PooledStack({stack:x?})"),
            Self::PooledString(text) => {
                write!(f, "PooledString({:?})", text.as_deref().map(Quoted))
            }
            Self::Stack(stack) => write!(f, "Stack({stack:x?})"),
            Self::Varint(number) => write!(f, "Varint({number})"),
            Self::StringMap(pairs) => {
                let pairs = pairs.iter().map(|[key, text]| (Quoted(key), Quoted(text)));
                write!(f, "StringMap({:?})", Vec::from_iter(pairs))
            }
            Self::U8(number) => write!(f, "U8({number})"),
            Self::U16(number) => write!(f, "U16({number})"),
            Self::U32(number) => write!(f, "U32({number})"),
            Self::List(len) => write!(f, "List({len})"),
            Self::Map(len) => write!(f, "Map({len})"),
        }
    }
}

/// Bytes as they are written in a byte string.
pub(super) struct Quoted<'a>(pub(super) &'a [u8]);

impl fmt::Debug for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}
