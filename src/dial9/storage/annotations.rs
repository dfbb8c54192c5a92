//! Annotations, which lie among the schemas, on a list that starts at their field.

use super::slot::{AnnotationSlots, FieldSlot, FieldSlotMut};
use super::{Part, Storage};
use crate::Text;
use crate::dial9::grammar::AnnotationEntry;
use crate::invariant::{Assumed, Bounded};

/// A repeated annotation is noticed only on a field that has no more than this many, which keeps
/// the search for it short.
const ANNOTATIONS_SEARCHED: usize = 16;

impl Storage<'_> {
    /// Appends an annotation to its field's list. The field exists, and there is room.
    #[inline]
    pub(super) fn push_annotation(
        &mut self,
        schema: usize,
        entry: &AnnotationEntry<'_>,
    ) -> Option<()> {
        let position = self.schemas().slots.len();
        let slots = self.schemas_mut().slots.all_mut();
        let field = slots.get_mut(schema.plus(1).plus(entry.field.into())).assumed()?;
        if let Some(previous) = FieldSlotMut::of(field).append_annotation(position) {
            AnnotationSlots::link(slots.get_mut(previous).assumed()?, position);
        }
        self.put(Part::Schemas, None, entry.key);
        self.put(Part::Schemas, None, entry.value);
        Some(())
    }

    /// Whether the entry's value is already the field's latest for its key.
    #[inline]
    pub(super) fn is_in_force(&self, field: FieldSlot<'_>, entry: &AnnotationEntry<'_>) -> bool {
        let (mut is_latest, mut annotations) = (false, self.annotation_slots(field));
        for _ in 0..const { ANNOTATIONS_SEARCHED + 1 } {
            let Some(old) = annotations.next() else { return is_latest };
            if self.holds(old.key(), entry.key) {
                is_latest = self.holds(old.value(), entry.value);
            }
        }
        false
    }

    /// A field's annotations as keys and values, oldest first.
    pub(crate) fn annotations<'a>(
        &'a self,
        field: FieldSlot<'_>,
    ) -> impl Iterator<Item = (Text<'a>, Text<'a>)> + Clone + use<'a> {
        self.annotation_slots(field)
            .map(|annotation| (self.content(annotation.key()), self.content(annotation.value())))
    }

    fn annotation_slots<'a>(
        &'a self,
        field: FieldSlot<'_>,
    ) -> impl Iterator<Item = AnnotationSlots<'a>> + Clone + use<'a> {
        let mut next = field.first_annotation();
        core::iter::from_fn(move || {
            let annotation = AnnotationSlots::at(self.schemas().slots.all(), next?).assumed()?;
            next = annotation.next();
            Some(annotation)
        })
    }
}
