//! Event types, each of which has one index across batches and inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Budget, Charge, Error, Map, Meaning};

/// A name and a layout. One name can have several layouts, and each is a type of its own.
#[derive(Clone, Debug)]
pub struct EventType {
    /// Counts up from 0 over all the inputs of a reader, for consumers to index by.
    pub index: usize,
    /// The name, as the trace has it. It is not fit for a path or a terminal.
    pub name: String,
    /// Whether its events have timestamps.
    pub has_timestamp: bool,
    /// Its fields. Their names may repeat.
    pub fields: Vec<Field>,
    /// What its format says that its events mean.
    pub meaning: Meaning,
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

/// One field of an [`EventType`], or of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The name, as the trace has it.
    pub name: String,
    /// What its values are, unless they are null.
    pub data_type: DataType,
    /// Keys such as `unit` and `kind`, each with its latest value.
    pub annotations: BTreeMap<String, String>,
}

impl Field {
    pub(crate) fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, annotations: BTreeMap::new() }
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    /// About how much memory it takes.
    pub(crate) fn size(&self) -> usize {
        const PER_ANNOTATION: usize = 640;
        let annotations = self.annotations.iter();
        let annotations = annotations.map(|(key, value)| PER_ANNOTATION + key.len() + value.len());
        2 * size_of::<Self>() + self.name.len() + annotations.sum::<usize>() + self.data_type.size()
    }
}

/// What the [`Value`](super::Value)s of a [`Field`] are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// Flags.
    Bool,
    /// Unsigned integers of 8, 16, 32 or 64 bits.
    UInt(u32),
    /// Signed integers of 8, 16, 32 or 64 bits.
    Int(u32),
    /// Integers of that type, some of which have names.
    Enum(Box<DataType>, Vec<(i64, String)>),
    /// Floats of 32 bits.
    F32,
    /// Floats of 64 bits.
    F64,
    /// Text.
    Text,
    /// Text that is likely to repeat.
    PooledText,
    /// Bytes.
    Bytes,
    /// Stacks, or the text that stands in for one that is not defined.
    Stack,
    /// Objects that map text to text.
    StringMap,
    /// Lists of one type.
    List(Box<DataType>),
    /// Objects with these members, in order.
    Struct(Vec<Field>),
    /// Objects with some of these members, in order. A list of one item may stand for that item. In
    /// a table, each member is a column.
    Record(Vec<Field>),
    /// Any values at all.
    Dynamic,
}

impl DataType {
    /// Whether its values can be plotted.
    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::UInt(_) | Self::Int(_) | Self::F32 | Self::F64)
    }

    fn size(&self) -> usize {
        match self {
            Self::Enum(_, names) => names.iter().map(|name| size_of_val(name) + name.1.len()).sum(),
            Self::List(item) => size_of::<Self>() + item.size(),
            Self::Struct(members) | Self::Record(members) => members.iter().map(Field::size).sum(),
            _ => 0,
        }
    }
}

/// All types seen so far.
#[derive(Debug)]
pub(crate) struct Types {
    known: Map<Key, Rc<EventType>>,
    pools: u32,
    charge: Charge,
}

/// The format, the name, whether it has timestamps, and the fields.
type Key = (&'static str, String, bool, Vec<Field>);

impl Types {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { known: Map::default(), pools: 0, charge: budget.charge("the distinct event types") }
    }

    /// A number for the pools of a new batch. See [`PoolKey`](super::PoolKey).
    pub(crate) fn next_pool(&mut self) -> u32 {
        self.pools = self.pools.wrapping_add(1);
        self.pools
    }

    /// `meaning` is asked once, if the type is new.
    pub(crate) fn intern(
        &mut self,
        key: Key,
        meaning: impl FnOnce(&EventType) -> Meaning,
    ) -> Result<Rc<EventType>, Error> {
        if let Some(known) = self.known.get(&key) {
            return Ok(Rc::clone(known));
        }
        self.charge_for(&key.1, &key.3)?;
        let (_, name, has_timestamp, fields) = key.clone();
        let index = self.known.len();
        let mut event_type =
            EventType { index, name, has_timestamp, fields, meaning: Meaning::default() };
        event_type.meaning = meaning(&event_type);
        Ok(Rc::clone(self.known.entry(key).or_insert(Rc::new(event_type))))
    }

    /// All of them, by index.
    pub(crate) fn into_list(self) -> Vec<EventType> {
        let mut all = Vec::from_iter(self.known.into_values().map(Rc::unwrap_or_clone));
        all.sort_unstable_by_key(|event_type| event_type.index);
        all
    }

    /// Takes a type's size out of the budget: for the key, the type, and what a consumer keeps.
    pub(crate) fn charge_for(&mut self, name: &str, fields: &[Field]) -> Result<(), Error> {
        const COPIES: usize = 3;
        let size =
            size_of::<EventType>() + name.len() + fields.iter().map(Field::size).sum::<usize>();
        self.charge.add_item::<Key>(size.saturating_mul(COPIES))
    }
}
