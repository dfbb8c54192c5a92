//! Keeps what schema, annotation and pool frames define.
//!
//! Each function reserves all that it may need before it changes anything, so a frame takes effect
//! whole or not at all. A definition that repeats the one in force takes no room.

use super::{Pool, Room, Slot, Storage, Vacancy, narrow};
use crate::dial9::grammar::SchemaHead;
use crate::dial9::vocabulary::{Declared, TypeId};
use crate::wire::{self, to_len};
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
    #[inline]
    pub(crate) fn schema_at(&self, position: usize) -> (&Slot, &[Slot]) {
        if let Some([schema, rest @ ..]) = self.schemas.slots.all().get(position..)
            && let Some(fields) = rest.get(..to_len(schema.bits))
        {
            return (schema, fields);
        }
        wire::unlikely();
        (&Slot::EMPTY, &[])
    }

    /// A field's annotations as keys and values, oldest first.
    pub(crate) fn annotations<'a>(
        &'a self,
        field: &Slot,
    ) -> impl Iterator<Item = (Text<'a>, Text<'a>)> + Clone + use<'a> {
        let [mut next, _] = field.links;
        core::iter::from_fn(move || match self.schemas.slots.all().get(to_len(next)..) {
            Some([key, value, ..]) if next != 0 => {
                [next, _] = key.links;
                Some((self.content(key), self.content(value)))
            }
            _ => None,
        })
    }

    /// Returns the schema's position.
    pub(crate) fn define_schema<'a>(
        &mut self,
        head: SchemaHead<'a>,
        fields: impl Iterator<Item = (&'a [u8], Declared)> + Clone,
    ) -> Result<usize, ErrorKind> {
        let key = Self::schema_key(head.type_id);
        let found = self.schemas.find(key);
        if let Ok(position) = found {
            let (old, old_fields) = self.schema_at(position);
            let same = |slot: &Slot, name: &[u8], flag| {
                slot.flag == flag && self.content(slot).as_bytes() == name
            };
            let repeated = same(old, head.name, head.has_timestamp)
                && old_fields.len() == usize::from(head.field_count)
                && old_fields.iter().zip(fields).all(
                    |(slot, (name, Declared { field_type, optional }))| {
                        slot.declared == Some(field_type) && same(slot, name, optional)
                    },
                );
            return if repeated { Ok(position) } else { Err(ErrorKind::ConflictingSchema) };
        }

        let (name, mut room) = (Text::new(head.name), Room::default());
        self.measure(name, &mut room);
        fields.clone().for_each(|(name, _)| self.measure(Text::new(name), &mut room));
        self.reserve_schema_slots(usize::from(head.field_count).saturating_add(1))
            .and_then(|()| self.reserve(room))
            .map_err(ErrorKind::StorageFull)?;

        let position = self.schemas.slots.len();
        let slot = Slot {
            key,
            bits: head.field_count.into(),
            flag: head.has_timestamp,
            ..self.keep(name)
        };
        self.schemas.set(found, slot);
        for (name, Declared { field_type, optional }) in fields {
            let declared = Some(field_type);
            let slot =
                Slot { declared, found: declared, flag: optional, ..self.keep(Text::new(name)) };
            self.schemas.slots.push(slot);
        }
        Ok(position)
    }

    /// Annotations for a schema or a field that does not exist attach to nothing.
    pub(crate) fn define_annotations<'a>(
        &mut self,
        type_id: u64,
        annotations: impl Iterator<Item = (u16, &'a [u8], &'a [u8])> + Clone,
    ) -> Result<(), Resource> {
        let Ok(type_id) = u16::try_from(type_id) else { return Ok(()) };
        let Ok(schema) = self.schemas.find(Self::schema_key(TypeId(type_id))) else {
            return Ok(());
        };

        // An entry can change what a later one repeats, so all from the first change on are kept.
        let (mut repeats, mut slots, mut room) = (0usize, 0usize, Room::default());
        for (field, key, value) in annotations.clone() {
            match self.schema_at(schema).1.get(usize::from(field)) {
                Some(field) if slots != 0 || !self.is_annotated(field, key, value) => {
                    slots = slots.saturating_add(2);
                    self.measure(Text::new(key), &mut room);
                    self.measure(Text::new(value), &mut room);
                }
                _ if slots == 0 => repeats = repeats.saturating_add(1),
                _ => {}
            }
        }
        self.reserve_schema_slots(slots)?;
        self.reserve(room)?;

        for (position, (field, key, value)) in annotations.enumerate() {
            if position >= repeats && usize::from(field) < self.schema_at(schema).1.len() {
                self.annotate(schema.saturating_add(1).saturating_add(field.into()), key, value);
            }
        }
        Ok(())
    }

    /// Whether `value` is already the field's latest for `key`.
    fn is_annotated(&self, field: &Slot, key: &[u8], value: &[u8]) -> bool {
        let mut is_latest = false;
        for (searched, (old_key, old_value)) in self.annotations(field).enumerate() {
            if searched == ANNOTATIONS_SEARCHED {
                return false;
            }
            if old_key.as_bytes() == key {
                is_latest = old_value.as_bytes() == value;
            }
        }
        is_latest
    }

    fn annotate(&mut self, field: usize, key: &[u8], value: &[u8]) {
        let new = narrow(self.schemas.slots.len());
        for text in [key, value] {
            let slot = self.keep(Text::new(text));
            self.schemas.slots.push(slot);
        }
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

    /// Keeps the `count` entries of a pool frame.
    #[inline]
    pub(crate) fn define_pool<'a>(
        &mut self,
        pool: Pool,
        count: u32,
        entries: impl Iterator<Item = (u32, &'a [u8])> + Clone,
    ) -> Result<(), Resource> {
        if !self.keeps_pools {
            return Ok(());
        }
        // A lone entry, which is what dial9 writes, reserves for itself.
        if count > 1 {
            let (mut changed, mut slots, mut room) = (false, 0usize, Room::default());
            for (id, content) in entries.clone() {
                let old = self.pool(pool).get(id);
                slots = slots.saturating_add(old.is_none().into());
                if old.is_none_or(|old| changed || self.content(old).as_bytes() != content) {
                    // Once an id has changed, an entry that repeats its old content is no repeat.
                    changed |= old.is_some();
                    self.measure(pool.classify(content), &mut room);
                }
            }
            self.reserve_pool_slots(pool, slots)?;
            self.reserve(room)?;
        }
        entries.into_iter().try_for_each(|(id, content)| self.define_entry(pool, id, content))
    }

    #[inline]
    pub(crate) fn define_entry(
        &mut self,
        pool: Pool,
        id: u32,
        content: &[u8],
    ) -> Result<(), Resource> {
        let found = self.pool(pool).find(id);
        match found.ok().and_then(|at| self.pool(pool).slots.all().get(at)) {
            Some(old) if self.content(old).as_bytes() == content => Ok(()),
            _ => {
                self.put_entry(pool, found, Slot { key: id, ..Slot::EMPTY }, pool.classify(content))
            }
        }
    }

    /// Puts `slot`, holding `content`, where the search for its key ended.
    #[inline]
    pub(crate) fn put_entry(
        &mut self,
        pool: Pool,
        found: Result<usize, Vacancy>,
        slot: Slot,
        content: Text<'_>,
    ) -> Result<(), Resource> {
        let mut room = Room::default();
        self.measure(content, &mut room);
        self.reserve_pool_slots(pool, found.is_err().into())?;
        self.reserve(room)?;
        let slot = Slot { key: slot.key, bits: slot.bits, ..self.keep(content) };
        self.pool_mut(pool).set(found, slot);
        Ok(())
    }
}

impl Pool {
    /// Stacks are kept as bytes, whatever they look like.
    #[inline]
    fn classify(self, content: &[u8]) -> Text<'_> {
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

    /// The bytes in each unit that an entry's length counts.
    #[inline]
    pub(crate) const fn unit_len(self) -> usize {
        match self {
            Self::Strings => 1,
            Self::Stacks => crate::dial9::grammar::ADDRESS_LEN,
        }
    }
}
