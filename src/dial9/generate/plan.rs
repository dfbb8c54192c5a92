//! Plans of frames, from which [`Trace::from_plan`](super::Trace::from_plan) writes a trace.
//!
//! Any list of them makes a valid trace, so a property test may drop or change any part while it
//! shrinks a failure. An id that is not defined stands for the next one that is, or else for the
//! first. A frame that has nothing to refer to is left out.

use alloc::vec::Vec;

use crate::dial9::FieldType;

/// Whether a trace may use all that the format allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forms {
    /// Only the forms that dial9's own writer uses. A plan's other forms are made plain.
    Plain,
    /// The odd forms too, which [`Trace::plain`](super::Trace::plain) lists.
    Any,
}

/// A frame to write.
#[derive(Clone, Debug)]
pub enum Frame {
    /// A header, which starts a batch.
    Header,
    /// A schema.
    Schema(Schema),
    /// Annotations of a schema's fields.
    Annotations(Annotations),
    /// Pooled strings and their ids. With no id, an entry takes the next in order.
    StringPool(Vec<(Option<u32>, Vec<u8>)>),
    /// Pooled stacks and their ids. With no id, an entry takes the next in order.
    StackPool(Vec<(Option<u32>, Vec<u64>)>),
    /// A new time base.
    TimestampReset(u64),
    /// An event.
    Event(Event),
}

/// A schema. If the batch already has one with this id, that one is repeated.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The id that it defines.
    pub type_id: u16,
    /// The name of the type.
    pub name: Vec<u8>,
    /// The byte that says whether its events have timestamps.
    pub timestamp_flag: u8,
    /// Each field's name and type.
    pub fields: Vec<(Vec<u8>, Type)>,
}

/// The type of a field, or of an element of a list or a map.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    /// What it holds.
    pub field_type: FieldType,
    /// Whether it may be absent.
    pub optional: bool,
}

/// A frame of annotations.
#[derive(Clone, Debug)]
pub struct Annotations {
    /// The schema that they are for.
    pub type_id: u16,
    /// Whether 65,536 is added to the id, so that only a decoder that narrows it finds a schema.
    pub is_stray: bool,
    /// How many needless bytes the id's varint has, if there is room for them.
    pub padding: u8,
    /// A field's index, a key and a value. The index wraps around, one past the last field.
    pub entries: Vec<(u16, Vec<u8>, Vec<u8>)>,
}

/// An event.
#[derive(Clone, Debug)]
pub struct Event {
    /// Its schema.
    pub type_id: u16,
    /// The time since the last event, of which the low 24 bits are used.
    pub delta: u32,
    /// The values of its fields. If there are too few, they are used over again.
    pub values: Vec<Value>,
}

/// A value that suits any type, as each type takes only the part that it needs.
#[derive(Clone, Debug, Default)]
pub struct Value {
    /// The byte before an optional value, which is absent if this is 0.
    pub presence: u8,
    /// The bits of a number or a flag. Narrow types take the low ones.
    pub number: u64,
    /// How many needless bytes a varint has, if there is room for them.
    pub padding: u8,
    /// The id of a pooled string or stack.
    pub pool_id: u32,
    /// Whether that id is written as it is, even if it is not defined.
    pub may_be_undefined: bool,
    /// A string, or bytes.
    pub bytes: Vec<u8>,
    /// A stack.
    pub stack: Vec<u64>,
    /// A string map.
    pub pairs: Vec<[Vec<u8>; 2]>,
    /// The elements of a list, or a map's keys and values in turn. A list or a map that would pass
    /// the default depth limit is written as a `U8`.
    pub elements: Vec<(Type, Value)>,
}
