//! Reads the table of schemas.
//!
//! A schema's slot is followed by those of its fields. An annotation is two slots anywhere after
//! them, on a list that starts at its field.

use super::{Slot, Storage};
use crate::Text;
use crate::dial9::grammar::{Entry, Head};
use crate::dial9::vocabulary::TypeId;
use crate::wire::{self, low_half, to_len};

/// A repeated annotation is noticed only on a field that has no more than this many, which keeps
/// the search for it short.
const ANNOTATIONS_SEARCHED: usize = 16;

impl Storage<'_> {
    /// A schema's key. The extra bit tells its slot from those of fields and annotations.
    #[inline]
    pub(super) fn schema_key(type_id: u32) -> u32 {
        type_id.saturating_add(1 << 16)
    }

    /// The slot of the schema at `position`, and those of its fields.
    #[cfg_attr(target_pointer_width = "64", inline)]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))]
    pub(crate) fn schema_at(&self, position: usize) -> (&Slot, &[Slot]) {
        if let Some([schema, rest @ ..]) = self.schemas().slots.all().get(position..)
            && let Some(fields) = rest.get(..to_len(low_half(schema.bits)))
        {
            return (schema, fields);
        }
        wire::unlikely();
        (&Slot::EMPTY, &[])
    }

    /// A schema's position and its slot, and the slots of its fields for an event to be read into.
    #[inline]
    pub(crate) fn find_schema_mut(
        &mut self,
        type_id: TypeId,
    ) -> Option<(usize, &Slot, &mut [Slot])> {
        let position = self.schemas().find(Self::schema_key(type_id.0.into())).ok()?;
        let (schema, rest) =
            self.schemas_mut().slots.all_mut().get_mut(position..)?.split_first_mut()?;
        Some((position, schema, rest.get_mut(..to_len(low_half(schema.bits)))?))
    }

    /// A field's annotations as keys and values, oldest first.
    pub(crate) fn annotations<'a>(
        &'a self,
        field: &Slot,
    ) -> impl Iterator<Item = (Text<'a>, Text<'a>)> + Clone + use<'a> {
        self.annotation_slots(field).map(|[key, value]| (self.content(key), self.content(value)))
    }

    fn annotation_slots<'a>(
        &'a self,
        field: &Slot,
    ) -> impl Iterator<Item = &'a [Slot; 2]> + Clone + use<'a> {
        let [mut next, _] = field.links;
        core::iter::from_fn(move || {
            let slots = self.schemas().slots.all().get(to_len(next)..).filter(|_| next != 0)?;
            let pair @ [key, _] = slots.first_chunk()?;
            [next, _] = key.links;
            Some(pair)
        })
    }

    /// Whether the schema at `position` is this one, annotations aside.
    #[inline]
    pub(super) fn is_schema<'a>(
        &self,
        position: usize,
        head: &Head<'_>,
        mut fields: impl Iterator<Item = Entry<'a>>,
    ) -> bool {
        let (old, old_fields) = self.schema_at(position);
        old.flag == (head.timestamps != 0)
            && old_fields.len() == to_len(head.count)
            && self.holds(old, head.name)
            && old_fields.iter().all(|old| {
                fields.next().is_some_and(|field| {
                    old.declaration().is_some_and(|old| u32::from(old.to_byte()) == field.number)
                        && self.holds(old, field.content)
                })
            })
    }

    /// Whether `value` is already the field's latest for `key`.
    pub(super) fn is_annotated(&self, field: &Slot, key: &[u8], value: &[u8]) -> bool {
        let (mut is_latest, mut annotations) = (false, self.annotation_slots(field));
        for _ in 0..const { ANNOTATIONS_SEARCHED + 1 } {
            let Some([old_key, old_value]) = annotations.next() else { return is_latest };
            if self.holds(old_key, key) {
                is_latest = self.holds(old_value, value);
            }
        }
        false
    }
}
