//! Applies a frame of definitions, whole or not at all.
//!
//! The frame is measured, the room for it is reserved, and only then is it committed. A definition
//! that repeats the one in force takes no room.

use super::slot::{FieldSlot, PoolSlot, SchemaSlot};
use super::{Part, Room, Storage};
use crate::ErrorKind;
use crate::dial9::definition::{Entry, Head};

use crate::invariant::Bounded;
use crate::wire::read::Fault;

/// Where a frame's definitions go.
#[derive(Clone, Copy)]
struct Target {
    part: Part,
    /// The position of the schema that the frame defines or annotates.
    schema: usize,
}

/// What an entry would do to the definitions in force.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// It annotates a field that does not exist.
    Nothing,
    Repeats,
    /// It is a field, or has a new pool id.
    Adds,
    /// It redefines a pool id, or annotates a field.
    Changes,
}

impl Storage<'_> {
    /// Keeps what a frame defines. Of a schema, it returns the position.
    #[inline]
    pub(in crate::dial9) fn define<'a>(
        &mut self,
        head: &Head<'_>,
        entries: impl Iterator<Item = Entry<'a>> + Clone,
    ) -> Result<usize, Fault> {
        let (part, schema) = match head {
            Head::Schema(head) => match self.find_schema(head.type_id) {
                None => (Part::Schemas, self.schemas().slots.len()),
                Some(known) if self.is_same_schema(known, head, entries.clone()) => {
                    return Ok(known);
                }
                Some(_) => {
                    return Err(Fault::with_detail(ErrorKind::ConflictingSchema, head.type_id.0));
                }
            },
            Head::StringPool | Head::StackPool if !self.keeps_pools => return Ok(0),
            Head::StringPool => (Part::Strings, 0),
            Head::StackPool => (Part::Stacks, 0),
            Head::Annotations(type_id) => {
                match type_id.and_then(|type_id| self.find_schema(type_id)) {
                    Some(known) => (Part::Schemas, known),
                    // Annotations for an unknown type attach to nothing.
                    None => return Ok(0),
                }
            }
        };
        let target = Target { part, schema };
        let room = self.measure(target, head, entries.clone());
        self.reserve(part, &room)?;
        self.commit(target, head, entries);
        Ok(schema)
    }

    #[inline]
    fn measure<'a>(
        &self,
        target: Target,
        head: &Head<'_>,
        entries: impl Iterator<Item = Entry<'a>>,
    ) -> Room {
        // Once an entry has changed a definition, one that seems a repeat may be changing it back.
        let (mut room, mut changed) = (Room::default(), false);
        if let Head::Schema(head) = head {
            room.slots = 1;
            self.measure_content(target.part, head.name, &mut room);
        }
        for entry in entries {
            let effect = self.effect(target, &entry);
            if effect == Effect::Nothing || (effect == Effect::Repeats && !changed) {
                continue;
            }
            changed |= effect == Effect::Changes;
            let (slots, content) = match entry {
                Entry::Field(field) => (1, field.name),
                Entry::Pooled(entry) => ((effect == Effect::Adds).into(), entry.content),
                Entry::Annotation(annotation) => {
                    self.measure_content(target.part, annotation.key, &mut room);
                    (2, annotation.value)
                }
            };
            room.slots = room.slots.plus(slots);
            self.measure_content(target.part, content, &mut room);
        }
        room
    }

    #[inline]
    fn commit<'a>(
        &mut self,
        target: Target,
        head: &Head<'_>,
        entries: impl Iterator<Item = Entry<'a>>,
    ) {
        if let Head::Schema(head) = head
            && let Some(slot) =
                self.put(target.part, Some(SchemaSlot::key(head.type_id)), head.name)
        {
            SchemaSlot::init(slot, head.has_timestamp, head.field_count);
        }
        for entry in entries {
            if let Effect::Nothing | Effect::Repeats = self.effect(target, &entry) {
                continue;
            }
            match entry {
                Entry::Field(field) => {
                    if let Some(slot) = self.put(target.part, None, field.name) {
                        FieldSlot::init(slot, field.declared);
                    }
                }
                Entry::Pooled(entry) => _ = self.put(target.part, Some(entry.id), entry.content),
                Entry::Annotation(annotation) => {
                    _ = self.push_annotation(target.schema, &annotation)
                }
            }
        }
    }

    fn effect(&self, Target { part, schema }: Target, entry: &Entry<'_>) -> Effect {
        let repeats = match entry {
            Entry::Field(_) => return Effect::Adds,
            Entry::Pooled(entry) => match self.index(part).get(entry.id) {
                Some(old) => self.holds(PoolSlot::of(old).content(), entry.content),
                None => return Effect::Adds,
            },
            Entry::Annotation(entry) => {
                match self.schema_at(schema).1.get(usize::from(entry.field)) {
                    Some(field) => self.is_in_force(FieldSlot::of(field), entry),
                    None => return Effect::Nothing,
                }
            }
        };
        if repeats { Effect::Repeats } else { Effect::Changes }
    }
}
