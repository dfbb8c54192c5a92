//! The table of schemas. The slot of each is followed by those of its fields.

use super::slot::{FieldSlot, SchemaSlot};
use super::{Slot, Storage};
use crate::dial9::definition::Entry;
use crate::dial9::grammar::SchemaHead;
use crate::dial9::vocabulary::TypeId;
use crate::invariant::{self, Assumed, Bounded};

impl Storage<'_> {
    /// Whether the schema at `position` is this one, annotations aside.
    #[inline]
    pub(super) fn is_same_schema<'a>(
        &self,
        position: usize,
        head: &SchemaHead<'_>,
        mut fields: impl Iterator<Item = Entry<'a>>,
    ) -> bool {
        let (old, old_fields) = self.schema_at(position);
        old.has_timestamp() == head.has_timestamp
            && old_fields.len() == usize::from(head.field_count)
            && self.holds(old.name(), head.name)
            && old_fields.iter().map(FieldSlot::of).all(|old| {
                matches!(fields.next(), Some(Entry::Field(field))
                    if old.declared() == field.declared && self.holds(old.name(), field.name))
            })
    }

    /// The position of the schema with this id.
    #[inline]
    pub(crate) fn find_schema(&self, type_id: TypeId) -> Option<usize> {
        self.schemas().find(SchemaSlot::key(type_id)).ok()
    }

    /// The id of every schema.
    pub(crate) fn type_ids(&self) -> impl Iterator<Item = TypeId> + Clone {
        SchemaSlot::all(self.schemas().slots.items()).map(SchemaSlot::type_id)
    }

    /// The schema at `position`, and the slots of its fields.
    #[cfg_attr(target_pointer_width = "64", inline)]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))]
    pub(crate) fn schema_at(&self, position: usize) -> (SchemaSlot<'_>, &[Slot]) {
        let schema = self.schemas().slots.all().get(position).map(SchemaSlot::of);
        self.schema_with_field_count(position, schema.map_or(0, SchemaSlot::field_count))
    }

    /// As [`schema_at`](Self::schema_at), for a caller that knows the number of fields.
    #[inline(always)]
    pub(crate) fn schema_with_field_count(
        &self,
        position: usize,
        count: usize,
    ) -> (SchemaSlot<'_>, &[Slot]) {
        let end = position.plus(1).plus(count);
        if let Some([schema, fields @ ..]) = self.schemas().slots.all().get(position..end) {
            return (SchemaSlot::of(schema), fields);
        }
        invariant::broken();
        (SchemaSlot::of(&Slot::EMPTY), &[])
    }

    /// As [`schema_at`](Self::schema_at), for an event to be read into the fields.
    #[inline]
    pub(crate) fn schema_at_mut(
        &mut self,
        position: usize,
    ) -> Option<(SchemaSlot<'_>, &mut [Slot])> {
        let slots = self.schemas_mut().slots.all_mut().get_mut(position..);
        let (schema, rest) = slots.and_then(<[_]>::split_first_mut).assumed()?;
        let schema = SchemaSlot::of(schema);
        Some((schema, rest.get_mut(..schema.field_count()).assumed()?))
    }
}
