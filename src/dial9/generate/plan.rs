//! Frames as plain data: what [`Trace::from_plan`](super::Trace::from_plan) writes, and
//! [`Trace::plan`](super::Trace::plan) gives back.
//!
//! Any list of them makes a sound trace, so a test may drop or change any part. An id that is not
//! defined stands for the next one that is, or else for the first. A frame that has nothing to refer
//! to is left out, and so is what passes a width of the format.

use alloc::vec::Vec;

use crate::dial9::FieldType;

/// A frame to write.
#[derive(Clone, Debug, PartialEq, Eq)]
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

/// A schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schema {
    /// The id that it defines.
    pub type_id: u16,
    /// If the batch already has a schema with this id: whether to repeat that one, or write nothing.
    pub may_repeat: bool,
    /// The name of the type.
    pub name: Vec<u8>,
    /// The byte that says whether its events have timestamps.
    pub timestamp_flag: u8,
    /// Each field's name and type.
    pub fields: Vec<(Vec<u8>, Type)>,
}

impl Schema {
    /// A type whose events have timestamps, with the id 0.
    pub fn new<'a>(
        name: &str,
        fields: impl IntoIterator<Item = (&'a str, impl Into<Type>)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, of)| (name.into(), of.into())).collect();
        Self { name: name.into(), timestamp_flag: 1, fields, ..Self::default() }
    }

    pub(super) fn has_timestamp(&self) -> bool {
        self.timestamp_flag != 0
    }

    /// Whether the two describe the same events, whatever their ids.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.name, self.has_timestamp(), &self.fields)
            == (&other.name, other.has_timestamp(), &other.fields)
    }
}

/// The type of a field, or of an element of a list or a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// What it holds.
    pub field_type: FieldType,
    /// Whether it may be absent.
    pub optional: bool,
}

impl Type {
    /// Whether a value with this presence byte is a list or a map.
    pub(super) fn is_container(self, presence: u8) -> bool {
        matches!(self.field_type, FieldType::List | FieldType::Map)
            && (presence != 0 || !self.optional)
    }
}

impl From<FieldType> for Type {
    fn from(field_type: FieldType) -> Self {
        Self { field_type, optional: false }
    }
}

/// A frame of annotations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    /// The schema that they are for.
    pub type_id: u64,
    /// Whether the id and the fields' positions are written as they are, even if they name nothing.
    pub may_be_undefined: bool,
    /// How many needless bytes the id's varint has, if there is room for them.
    pub padding: u8,
    /// A field's position, which wraps around, a key and a value.
    pub entries: Vec<(u16, Vec<u8>, Vec<u8>)>,
}

/// An event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Its schema.
    pub type_id: u16,
    /// When it happened, if its schema has timestamps.
    pub time: Time,
    /// The values of its fields. If there are too few, they are used over again.
    pub values: Vec<Value>,
}

/// When an [`Event`] happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// This long after the time base. The low 24 bits are used.
    After(u32),
    /// At this timestamp. A timestamp reset is written first if it takes one.
    At(u64),
}

/// A value that suits any type, as each type takes only the part that it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

/// Builds a value with no recursion. `start` gives all of a value but its elements, and their
/// number. `element_type` gives the type of the next element, which lies in that many containers.
pub(super) fn build_value<S, E>(
    source: &mut S,
    of: Type,
    start: impl Fn(&mut S, Type) -> Result<(Value, usize), E>,
    element_type: impl Fn(&mut S, usize) -> Result<Type, E>,
) -> Result<Value, E> {
    let (mut value, mut missing) = start(source, of)?;
    // Each container around `value`, how many elements it still lacks, and the type of this one.
    let mut open = Vec::new();
    loop {
        if missing > 0 {
            let of = element_type(source, open.len() + 1)?;
            open.push((value, missing - 1, of));
            (value, missing) = start(source, of)?;
        } else if let Some((mut container, lacking, of)) = open.pop() {
            container.elements.push((of, value));
            (value, missing) = (container, lacking);
        } else {
            return Ok(value);
        }
    }
}
