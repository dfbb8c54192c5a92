//! An event type and its fields.

use core::fmt;

use crate::Text;
use crate::dial9::storage::{FieldSlot, SchemaSlot, Slot, Storage};
use crate::dial9::vocabulary::{Declared, FieldType, TypeId};

/// An event type: its name and its fields, with the annotations seen so far.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    pub(crate) storage: &'a Storage<'a>,
    slot: SchemaSlot<'a>,
    pub(crate) fields: &'a [Slot],
    /// Whether it stands for a schema frame, which has no annotations in it.
    pub(crate) is_frame: bool,
}

impl<'a> Schema<'a> {
    #[inline]
    pub(crate) fn at(storage: &'a Storage<'a>, position: usize) -> Self {
        let (slot, fields) = storage.schema_at(position);
        Self { storage, slot, fields, is_frame: false }
    }

    #[inline]
    pub(crate) const fn of_frame(self) -> Self {
        Self { is_frame: true, ..self }
    }

    /// As [`at`](Self::at), for a caller that knows the number of fields.
    #[inline(always)]
    pub(crate) fn with_field_count(
        storage: &'a Storage<'a>,
        position: usize,
        count: usize,
    ) -> Self {
        let (slot, fields) = storage.schema_with_field_count(position, count);
        Self { storage, slot, fields, is_frame: false }
    }

    /// The type's id in this batch. Ids differ between batches, so know types by name.
    #[inline]
    pub fn type_id(&self) -> TypeId {
        self.slot.type_id()
    }

    /// The type's name.
    #[inline]
    pub fn name(&self) -> Text<'a> {
        self.storage.content(self.slot.name())
    }

    /// Whether events of this type have a timestamp.
    #[inline]
    pub fn has_timestamp(&self) -> bool {
        self.slot.has_timestamp()
    }

    /// The fields, in the order of an event's values.
    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'a>> + Clone + use<'a> {
        let storage = self.storage;
        self.fields.iter().map(move |slot| Field { storage, slot: FieldSlot::of(slot) })
    }

    /// The field at `position`.
    #[inline]
    pub fn field(&self, position: usize) -> Option<Field<'a>> {
        self.fields
            .get(position)
            .map(|slot| Field { storage: self.storage, slot: FieldSlot::of(slot) })
    }

    /// The position of the first field with this name.
    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields().position(|field| field.name() == name)
    }

    /// The annotations of all fields, field by field.
    pub(crate) fn annotations(&self) -> impl Iterator<Item = Annotation<'a>> + Clone + use<'a> {
        (0..=u16::MAX).zip(self.fields()).flat_map(|(position, field)| {
            field.annotations().map(move |(key, value)| Annotation { field: position, key, value })
        })
    }
}

impl fmt::Debug for Schema<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} ", self.type_id(), self.name())?;
        f.debug_list().entries(self.fields()).finish()
    }
}

/// One field of a [`Schema`].
#[derive(Clone, Copy)]
pub struct Field<'a> {
    storage: &'a Storage<'a>,
    slot: FieldSlot<'a>,
}

impl<'a> Field<'a> {
    /// The field's name. Names may repeat within a schema.
    #[inline]
    pub fn name(&self) -> Text<'a> {
        self.storage.content(self.slot.name())
    }

    /// How its values are encoded.
    #[inline]
    pub fn field_type(&self) -> FieldType {
        self.declared().field_type
    }

    /// Whether an event may leave it out.
    #[inline]
    pub fn is_optional(&self) -> bool {
        self.declared().optional
    }

    #[inline]
    pub(crate) fn declared(&self) -> Declared {
        self.slot.declared()
    }

    /// Every annotation as a key and a value, oldest first.
    pub fn annotations(&self) -> impl Iterator<Item = (Text<'a>, Text<'a>)> + Clone + use<'a> {
        self.storage.annotations(self.slot)
    }

    /// The latest value for `key`.
    pub fn annotation(&self, key: &str) -> Option<Text<'a>> {
        self.annotations().filter(|(found, _)| *found == key).last().map(|(_, value)| value)
    }

    /// The `unit` annotation. dial9 writes `ns`, `us`, `ms`, `s` and `bytes`.
    pub fn unit(&self) -> Option<Text<'a>> {
        self.annotation("unit")
    }

    /// The `kind` annotation. dial9 writes `gauge`, `counter` and `updown-counter`.
    pub fn kind(&self) -> Option<Text<'a>> {
        self.annotation("kind")
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?}: {:?}{}",
            self.name(),
            self.field_type(),
            if self.is_optional() { "?" } else { "" }
        )
    }
}

/// A key and a value for one field of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// The field's position in the schema.
    pub field: u16,
    /// The key, such as `unit`.
    pub key: Text<'a>,
    /// The value, such as `ns`.
    pub value: Text<'a>,
}

impl<'a> Annotation<'a> {
    /// An annotation to write, for the field at this position.
    pub fn new(field: u16, key: impl Into<Text<'a>>, value: impl Into<Text<'a>>) -> Self {
        Self { field, key: key.into(), value: value.into() }
    }
}
