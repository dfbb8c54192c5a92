//! What the metadata says of events and their fields.

use core::fmt;
use core::ops::RangeInclusive;

use super::table::{EventRecord, Kind, Op, Role, Table};

/// What all the events of one name in one class of streams have in common.
#[derive(Clone, Copy, Debug)]
pub struct EventClass<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) index: usize,
    pub(super) record: &'a EventRecord,
}

impl<'a> EventClass<'a> {
    /// Counts up from 0 over all the classes of a table.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.table.text(self.record.name)
    }

    /// The fields of its payload.
    pub fn fields(&self) -> Members<'a> {
        Field { table: self.table, index: self.record.payload }.members()
    }
}

/// A field, or an array's element.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) index: u32,
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is described at the value of the same name")]
pub enum FieldType {
    Unsigned { bits: u8 },
    Signed { bits: u8 },
    F32,
    F64,
    Text,
    Bytes,
    Struct,
    Array,
    Variant,
}

/// A name that an enumeration has for some values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    /// The name.
    pub name: &'a str,
    /// The values. Those of two labels may overlap.
    pub values: RangeInclusive<i128>,
}

impl<'a> Field<'a> {
    #[inline]
    fn op(&self) -> Op {
        self.table.op(self.index)
    }

    /// Its name, without the underscore that may begin it in the metadata. An element has none.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.table.text(self.op().name)
    }

    /// What it holds.
    pub fn field_type(&self) -> FieldType {
        let Op { kind, bits, .. } = self.op();
        match kind {
            Kind::Unsigned => FieldType::Unsigned { bits },
            Kind::Signed => FieldType::Signed { bits },
            Kind::Float if bits == 32 => FieldType::F32,
            Kind::Float => FieldType::F64,
            Kind::String | Kind::Text => FieldType::Text,
            Kind::Bytes => FieldType::Bytes,
            Kind::Array | Kind::Repeat => FieldType::Array,
            Kind::Variant => FieldType::Variant,
            Kind::Struct | Kind::Close | Kind::Stop => FieldType::Struct,
        }
    }

    /// Whether it is one of those that the decoder itself goes by, such as a packet's size.
    #[doc(hidden)]
    pub fn is_structural(&self) -> bool {
        self.op().role != Role::None
    }

    /// The labels of an enumeration, in the order of the metadata.
    pub fn labels(&self) -> impl Iterator<Item = Label<'a>> + use<'a> {
        let (table, op) = (self.table, self.op());
        let value = move |bits: u64| {
            if op.kind == Kind::Signed { bits.cast_signed().into() } else { bits.into() }
        };
        let op = if matches!(op.kind, Kind::Unsigned | Kind::Signed) { op } else { Op::default() };
        table.ranges(&op).map(move |range| Label {
            name: table.text(range.label),
            values: value(range.low)..=value(range.high),
        })
    }

    /// A struct's members, a variant's options, or an array's element.
    pub fn members(&self) -> Members<'a> {
        Members { table: self.table, next: self.index.saturating_add(1), end: self.op().end }
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {:?}", self.name(), self.field_type())
    }
}

/// The fields that lie directly in another, or in a scope.
#[derive(Clone, Debug)]
pub struct Members<'a> {
    table: &'a Table<'a>,
    next: u32,
    end: u32,
}

impl<'a> Iterator for Members<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        // Each option of a variant has a close behind it.
        let index = self.next.saturating_add((self.table.op(self.next).kind == Kind::Close).into());
        let op = self.table.op(index);
        let is_member =
            index < op.end && op.end <= self.end && !matches!(op.kind, Kind::Stop | Kind::Repeat);
        self.next = is_member.then_some(op.end)?;
        Some(Field { table: self.table, index })
    }
}
