//! The event model in which all formats meet.

use std::collections::BTreeMap;

use crate::{Error, Value};

/// Takes the events of a [`Reader`](crate::Reader), in file order. It must stay with one reader,
/// as that is what numbers the types.
pub trait Consumer {
    /// Takes one event. An error stops the reading.
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error>;

    /// How much it needs of a type's events. It is asked once for each type and input.
    fn interest(&mut self, _event_type: &EventType) -> Interest {
        Interest::Values
    }

    /// Hears that a time on the trace's clock is this Unix time, where a container says so, as
    /// perf.data does. dial9 has an event for that.
    fn clock(&mut self, _timestamp_ns: u64, _unix_ns: u64) {}

    /// Takes what one dataset of an HDF5 file is. The default refuses such a file.
    #[cfg(feature = "hdf5")]
    fn dataset(&mut self, _dataset: &crate::hdf5::DatasetInfo) -> Result<(), Error> {
        Err(crate::hdf5::has_no_events())
    }

    /// Called before the reader may have to wait for input, and at the end of each input.
    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// How much a [`Consumer`] needs of a type's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interest {
    /// None of them.
    Nothing,
    /// Those that pass the filter, but their values may be left out.
    Counts,
    /// Those that pass the filter, with their values.
    Values,
    /// All of them with their values, whatever the filter says: symbols and clock anchors, say.
    Always,
}

/// One event of any format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Its name and its layout.
    pub event_type: &'a EventType,
    /// Nanoseconds on the trace's clock.
    pub timestamp_ns: Option<u64>,
    /// A value for each of the type's fields.
    pub values: &'a [Value<'a>],
    /// What the container says of the event, such as its CPU. Only EventHeader and perf.data have any.
    pub meta: &'a [(&'a str, Value<'a>)],
    /// How many bytes of the input it takes.
    pub len: usize,
    /// How much of the input, decompressed, it takes to know it.
    pub end: u64,
}

impl<'a> Event<'a> {
    /// The value of the first field with this name.
    pub fn get(&self, name: &str) -> Option<&'a Value<'a>> {
        self.values.get(self.event_type.position(name)?)
    }
}

/// A name and a layout. One name can have several layouts, and each is a type of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct EventType {
    /// Counts up from 0 over all the inputs of a reader, for consumers to index by.
    pub index: usize,
    /// The name, as the trace has it. It is not fit for a path or a terminal.
    pub name: String,
    /// Whether its events have timestamps.
    pub has_timestamp: bool,
    /// Its fields. Their names may repeat.
    pub fields: Vec<Field>,
}

impl EventType {
    /// The position of the first field with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// This type's place in a table by type index, which grows to have one.
    #[inline]
    pub(crate) fn slot<'t, T: Default>(&self, table: &'t mut Vec<T>) -> &'t mut T {
        if table.len() <= self.index {
            table.resize_with(self.index + 1, T::default);
        }
        &mut table[self.index]
    }
}

/// One field of an [`EventType`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// The name, as the trace has it.
    pub name: String,
    /// What its values are, unless they are [`Value::Null`].
    pub data_type: DataType,
    /// Keys such as `unit` and `kind`, each with its latest value.
    pub annotations: BTreeMap<String, String>,
}

impl Field {
    pub(crate) fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, annotations: BTreeMap::new() }
    }
}

/// What the values of a [`Field`] are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// [`Value::Bool`].
    Bool,
    /// [`Value::UInt`] that fits 8 bits.
    U8,
    /// [`Value::UInt`] that fits 16 bits.
    U16,
    /// [`Value::UInt`] that fits 32 bits.
    U32,
    /// [`Value::UInt`].
    U64,
    /// [`Value::Int`].
    I64,
    /// [`Value::Float`].
    F64,
    /// [`Value::Text`].
    Text,
    /// [`Value::Text`] that is likely to repeat.
    PooledText,
    /// [`Value::Bytes`].
    Bytes,
    /// [`Value::Stack`], or the [`Value::Text`] that stands in for an unresolved one.
    Stack,
    /// [`Value::Nested`] holding a string map.
    StringMap,
    /// [`Value::List`] of one type.
    List(Box<DataType>),
    /// Any value at all.
    Dynamic,
}
