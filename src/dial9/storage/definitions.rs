//! Keeps what schema, annotation and pool frames define.
//!
//! Each function reserves all that it may need before it changes anything, so a frame takes effect
//! whole or not at all. A definition that repeats the one in force takes no room.

use super::{Pool, Room, Slot, Span, Storage, narrow};
use crate::dial9::grammar::{Entries, Entry, Head};
use crate::dial9::vocabulary::{Declared, TypeId};
use crate::wire::{self, low_half, to_len};
use crate::{ErrorKind, Resource, Text};

/// A repeated annotation is noticed only on a field that has no more than this many, which keeps
/// the search for it short.
const ANNOTATIONS_SEARCHED: usize = 16;

impl Storage<'_> {
    /// A schema's key. The extra bit tells its slot from those of fields and annotations.
    #[inline]
    pub(crate) fn schema_key(type_id: TypeId) -> u32 {
        u32::from(type_id.0) | 1 << 16
    }

    /// The slot of the schema at `position`, and those of its fields.
    #[cfg_attr(target_pointer_width = "64", inline)]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))]
    pub(crate) fn schema_at(&self, position: usize) -> (&Slot, &[Slot]) {
        if let Some([schema, rest @ ..]) = self.schemas.slots.all().get(position..)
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
        let position = self.schemas.find(Self::schema_key(type_id)).ok()?;
        let (schema, rest) = self.schemas.slots.all_mut().get_mut(position..)?.split_first_mut()?;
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
            let slots = self.schemas.slots.all().get(to_len(next)..).filter(|_| next != 0)?;
            let pair @ [key, _] = slots.first_chunk()?;
            [next, _] = key.links;
            Some(pair)
        })
    }

    /// Returns the schema's position.
    #[inline(never)]
    pub(crate) fn define_schema<'a>(
        &mut self,
        type_id: TypeId,
        head: &Head<'_>,
        fields: &(impl Iterator<Item = Entry<'a>> + Clone),
    ) -> Result<usize, ErrorKind> {
        let key = Self::schema_key(type_id);
        let found = self.schemas.find(key);
        if let Ok(position) = found {
            let (old, old_fields) = self.schema_at(position);
            let mut old_fields = old_fields.iter();
            let repeated = old.flag == head.has_timestamp
                && old_fields.len() == to_len(head.count)
                && self.holds(old, head.name)
                && fields.clone().all(|field| {
                    old_fields.next().is_some_and(|old| {
                        old.declaration() == declared(&field) && self.holds(old, field.content)
                    })
                });
            return if repeated { Ok(position) } else { Err(ErrorKind::ConflictingSchema) };
        }

        let mut room = Room::default();
        self.measure_name(head.name, &mut room);
        fields.clone().for_each(|field| self.measure_name(field.content, &mut room));
        self.reserve(None, &room).map_err(ErrorKind::StorageFull)?;

        let position = self.schemas.slots.len();
        let name = self.keep(Text::new(head.name));
        if let Some(slot) = self.schemas.claim(found, key) {
            slot.hold(name);
            (slot.bits, slot.flag) = (head.count.into(), head.has_timestamp);
        }
        for field in fields.clone() {
            if let Some(slot) = self.push_name(field.content)
                && let Some(Declared { field_type, optional }) = declared(&field)
            {
                (slot.declared, slot.found) = (Some(field_type), Some(field_type));
                slot.flag = optional;
            }
        }
        Ok(position)
    }

    /// Annotations for a schema or a field that does not exist attach to nothing.
    #[inline(never)]
    pub(crate) fn define_annotations<'a>(
        &mut self,
        type_id: TypeId,
        annotations: &(impl Iterator<Item = Entry<'a>> + Clone),
    ) -> Result<(), Resource> {
        let Ok(schema) = self.schemas.find(Self::schema_key(type_id)) else { return Ok(()) };
        let fields = self.schema_at(schema).1;
        let field_count = fields.len();

        // An entry can change what a later one repeats, so all from the first change on are kept.
        let (mut repeats, mut room) = (0usize, Room::default());
        for Entry { number, key, content } in annotations.clone() {
            match fields.get(to_len(number)) {
                Some(field) if room.slots != 0 || !self.is_annotated(field, key, content) => {
                    self.measure_name(key, &mut room);
                    self.measure_name(content, &mut room);
                }
                _ if room.slots == 0 => repeats = repeats.wrapping_add(1),
                _ => {}
            }
        }
        self.reserve(None, &room)?;

        for (position, Entry { number, key, content }) in annotations.clone().enumerate() {
            if position >= repeats && to_len(number) < field_count {
                self.annotate(schema.wrapping_add(1).wrapping_add(to_len(number)), key, content);
            }
        }
        Ok(())
    }

    /// Whether `value` is already the field's latest for `key`.
    fn is_annotated(&self, field: &Slot, key: &[u8], value: &[u8]) -> bool {
        let (mut is_latest, mut annotations) = (false, self.annotation_slots(field));
        for _ in 0..=ANNOTATIONS_SEARCHED {
            let Some([old_key, old_value]) = annotations.next() else { return is_latest };
            if self.holds(old_key, key) {
                is_latest = self.holds(old_value, value);
            }
        }
        false
    }

    fn annotate(&mut self, field: usize, key: &[u8], value: &[u8]) {
        let new = narrow(self.schemas.slots.len());
        self.push_name(key);
        self.push_name(value);
        let slots = self.schemas.slots.all_mut();
        let Some(Slot { links: [_, last], .. }) = slots.get_mut(field) else { return };
        let before = match core::mem::replace(last, new) {
            0 => field,
            last => to_len(last),
        };
        if let Some(Slot { links: [next, _], .. }) = slots.get_mut(before) {
            *next = new;
        }
    }

    /// Keeps the entries of a pool frame.
    #[inline(never)]
    pub(crate) fn define_pool(
        &mut self,
        pool: Pool,
        entries: &Entries<'_>,
    ) -> Result<(), Resource> {
        if !self.keeps_pools {
            return Ok(());
        }
        // dial9 writes one new entry in each frame. Where flash is no concern, that gets one pass.
        if usize::BITS >= 64
            && let Ok(([], Entry { number, content, .. })) = entries.1(entries.0)
            && self.pool(pool).get(number).is_none()
        {
            return self.put_entry(pool, number, 0, pool.classify(content));
        }

        let (mut changed, mut room) = (false, Room::default());
        for Entry { number, content, .. } in entries.clone() {
            match self.pool(pool).get(number) {
                None => room.slots = room.slots.saturating_add(1),
                Some(old) if !changed && self.holds(old, content) => continue,
                // Once an id has changed, an entry that repeats its old content is no repeat.
                Some(_) => changed = true,
            }
            self.measure(pool.classify(content), &mut room);
        }
        self.reserve(Some(pool), &room)?;

        for Entry { number, content, .. } in entries.clone() {
            if !self.pool(pool).get(number).is_some_and(|old| self.holds(old, content)) {
                let span = self.keep(pool.classify(content));
                self.set_entry(pool, number, 0, span);
            }
        }
        Ok(())
    }

    /// Keeps `content` under `key`, with `bits` beside it.
    pub(crate) fn put_entry(
        &mut self,
        pool: Pool,
        key: u32,
        bits: u64,
        content: Text<'_>,
    ) -> Result<(), Resource> {
        let mut room = Room { slots: self.pool(pool).get(key).is_none().into(), ..Room::default() };
        self.measure(content, &mut room);
        self.reserve(Some(pool), &room)?;
        let span = self.keep(content);
        self.set_entry(pool, key, bits, span);
        Ok(())
    }

    /// Has `key` stand for `span` and `bits`. If it is new, there is room for its slot.
    #[inline]
    pub(crate) fn set_entry(&mut self, pool: Pool, key: u32, bits: u64, span: Span) {
        let index = self.pool_mut(pool);
        if let Some(slot) = index.claim(index.find(key), key) {
            slot.hold(span);
            slot.bits = bits;
        }
    }

    fn holds(&self, slot: &Slot, content: &[u8]) -> bool {
        self.content(slot).as_bytes() == content
    }

    /// Adds what [`push_name`](Self::push_name) would take to `room`.
    fn measure_name(&self, name: &[u8], room: &mut Room) {
        room.slots = room.slots.saturating_add(1);
        self.measure(Text::new(name), room);
    }

    /// Appends a slot that holds `name` to the schemas, which have room for it.
    fn push_name(&mut self, name: &[u8]) -> Option<&mut Slot> {
        let span = self.keep(Text::new(name));
        let slot = self.schemas.slots.push_default()?;
        slot.hold(span);
        Some(slot)
    }
}

fn declared(field: &Entry<'_>) -> Option<Declared> {
    let [byte, ..] = field.number.to_le_bytes();
    Declared::from_byte(byte)
}

impl Pool {
    /// Stacks are kept as bytes, whatever they look like.
    #[inline]
    pub(crate) fn classify(self, content: &[u8]) -> Text<'_> {
        match self {
            Self::Strings => Text::new(content),
            Self::Stacks => Text::invalid(content),
        }
    }

    /// What runs out when it has no slot left.
    #[inline]
    pub(crate) const fn resource(self) -> Resource {
        match self {
            Self::Strings => Resource::StringSlots,
            Self::Stacks => Resource::StackSlots,
        }
    }
}
