//! Keeps what schema, annotation and pool frames define.
//!
//! A frame is gone through twice, by the same code: once to measure it and then, if there is room
//! for all of it, to keep it. A definition that repeats the one in force takes no room.

use super::{Part, Room, Slot, Span, Storage};
use crate::dial9::grammar::{Definition, Entry, Head};
use crate::dial9::vocabulary::Declared;
use crate::memory::to_place;
use crate::memory::tree::Vacancy;
use crate::wire::read::Fault;
use crate::wire::to_len;
use crate::{ErrorKind, Resource, Text};

impl Storage<'_> {
    /// Applies a frame whole, or changes nothing. Of a schema, it returns the position.
    #[inline]
    pub(crate) fn define<'a>(
        &mut self,
        definition: Definition,
        head: &Head<'_>,
        entries: &(impl Iterator<Item = Entry<'a>> + Clone),
    ) -> Result<usize, Fault> {
        let part = match definition {
            Definition::Schema | Definition::Annotations => Part::Schemas,
            _ if !self.keeps_pools => return Ok(0),
            Definition::StringPool => Part::Strings,
            Definition::StackPool => Part::Stacks,
        };
        let full = |resource| Fault::new(ErrorKind::StorageFull(resource));
        // dial9 writes one new entry in each frame. Where flash is no concern, that gets one pass.
        if usize::BITS >= 64
            && part != Part::Schemas
            && head.count == 1
            && let Some(Entry { number, content, .. }) = entries.clone().next()
            && self.index(part).get(number).is_none()
        {
            return self
                .put_entry(part, number, 0, part.classify(content))
                .map(|()| 0)
                .map_err(full);
        }

        let key = Self::schema_key(head.type_id);
        let known = self.schemas().find(key).ok();
        if let (Definition::Schema, Some(position)) = (definition, known) {
            let [low, high, ..] = head.type_id.to_le_bytes();
            let conflict =
                Fault::blaming(ErrorKind::ConflictingSchema, u16::from_le_bytes([low, high]));
            return self
                .is_schema(position, head, entries.clone())
                .then_some(position)
                .ok_or(conflict);
        }

        let position = self.schemas().slots.len();
        let mut pass =
            Pass { storage: self, part, room: Room::default(), keeps: false, changed: false };
        loop {
            if definition == Definition::Schema {
                pass.schema(key, head);
            }
            for entry in entries.clone() {
                match (definition, known) {
                    (Definition::Schema, _) => pass.field(&entry),
                    (Definition::Annotations, Some(schema)) => pass.annotation(schema, &entry),
                    (Definition::Annotations, None) => {}
                    (Definition::StringPool | Definition::StackPool, _) => pass.pool_entry(&entry),
                }
            }
            if pass.keeps {
                return Ok(position);
            }
            pass.storage.reserve(part, &pass.room).map_err(full)?;
            (pass.keeps, pass.changed) = (true, false);
        }
    }

    /// Keeps `content` under `key`, with `bits` beside it.
    pub(crate) fn put_entry(
        &mut self,
        pool: Part,
        key: u32,
        bits: u64,
        content: Text<'_>,
    ) -> Result<(), Resource> {
        let mut room =
            Room { slots: self.index(pool).get(key).is_none().into(), ..Room::default() };
        self.measure(content, &mut room);
        self.reserve(pool, &room)?;
        let span = self.keep(content);
        self.set_entry(pool, key, bits, span);
        Ok(())
    }

    /// Has `key` stand for `span` and `bits`. If it is new, there is room for its slot.
    #[inline]
    pub(crate) fn set_entry(&mut self, pool: Part, key: u32, bits: u64, span: Span) {
        let index = self.index_mut(pool);
        if let Some(slot) = index.claim(index.find(key), key) {
            slot.hold(span);
            slot.bits = bits;
        }
    }
}

/// One time through a frame.
struct Pass<'a, 's> {
    storage: &'a mut Storage<'s>,
    part: Part,
    /// What the first pass has found to be needed.
    room: Room,
    /// Whether this is the second pass.
    keeps: bool,
    /// Whether an entry has changed what a later one might seem to repeat.
    changed: bool,
}

impl Pass<'_, '_> {
    /// Gives `content` the slot of `key`, or measures that. Among schemas, key 0 is always new.
    #[inline(never)]
    fn add(&mut self, key: u32, content: &[u8]) -> Option<&mut Slot> {
        let content = self.part.classify(content);
        let found = match (self.part, key) {
            (Part::Schemas, 0) => Err(Vacancy::NO_PARENT),
            _ => self.storage.index(self.part).find(key),
        };
        if !self.keeps {
            self.room.slots = self.room.slots.wrapping_add(found.is_err().into());
            self.storage.measure(content, &mut self.room);
            return None;
        }
        let span = self.storage.keep(content);
        let slot = self.storage.index_mut(self.part).claim(found, key)?;
        slot.hold(span);
        Some(slot)
    }

    fn schema(&mut self, key: u32, head: &Head<'_>) {
        if let Some(slot) = self.add(key, head.name) {
            (slot.bits, slot.flag) = (head.count.into(), head.timestamps != 0);
        }
    }

    fn field(&mut self, field: &Entry<'_>) {
        let [byte, ..] = field.number.to_le_bytes();
        if let Some(slot) = self.add(0, field.content)
            && let Some(Declared { field_type, optional }) = Declared::from_byte(byte)
        {
            (slot.declared, slot.found, slot.flag) = (Some(field_type), Some(field_type), optional);
        }
    }

    /// One for a field that does not exist attaches to nothing.
    fn annotation(&mut self, schema: usize, &Entry { number, key, content }: &Entry<'_>) {
        let Some(field) = self.storage.schema_at(schema).1.get(to_len(number)) else { return };
        if !self.changed && self.storage.is_annotated(field, key, content) {
            return;
        }
        self.changed = true;
        let new = to_place(self.storage.schemas().slots.len());
        self.add(0, key);
        if self.add(0, content).is_none() {
            return;
        }
        let field = schema.wrapping_add(1).wrapping_add(to_len(number));
        let slots = self.storage.schemas_mut().slots.all_mut();
        let Some(Slot { links: [_, last], .. }) = slots.get_mut(field) else { return };
        let before = match core::mem::replace(last, new) {
            0 => field,
            last => to_len(last),
        };
        if let Some(Slot { links: [next, _], .. }) = slots.get_mut(before) {
            *next = new;
        }
    }

    fn pool_entry(&mut self, &Entry { number, content, .. }: &Entry<'_>) {
        if let Some(old) = self.storage.index(self.part).get(number) {
            if (self.keeps || !self.changed) && self.storage.holds(old, content) {
                return;
            }
            self.changed = true;
        }
        self.add(number, content);
    }
}
