//! An event that outlives its decoder.

use alloc::boxed::Box;
use core::fmt;

use super::{Annotation, Event, Schema, Value};
use crate::dial9::grammar::{Definition, Entry, Head};
use crate::dial9::storage::{Part, Storage};
use crate::memory::to_place;
use crate::{Error, ErrorKind};

/// An event with its own copy of its schema and of the pool entries that it uses, to keep or to
/// send to another thread.
pub struct OwnedEvent {
    /// Holds one schema, and so at position 0.
    storage: Box<Storage<'static>>,
    bytes: Box<[u8]>,
    offset: u64,
    time: u64,
}

impl OwnedEvent {
    /// The event, to read as any other.
    pub fn as_event(&self) -> Event<'_> {
        Event {
            schema: Schema::at(&self.storage, 0),
            bytes: &self.bytes,
            offset: self.offset,
            time: self.time,
        }
    }
}

impl Event<'_> {
    /// Copies the event to the heap. It fails only if the allocator refuses.
    pub fn to_owned_event(&self) -> Result<OwnedEvent, Error> {
        let mut storage = Box::new(Storage::heap());
        storage.budget.set_ceiling(usize::MAX);
        self.copy_definitions(&mut storage).map_err(|kind| Error::new(kind, self.offset))?;
        Ok(OwnedEvent { storage, bytes: self.bytes.into(), offset: self.offset, time: self.time })
    }

    fn copy_definitions(&self, storage: &mut Storage<'_>) -> Result<(), ErrorKind> {
        let schema = self.schema;
        let head = Head {
            count: to_place(schema.fields.len()),
            type_id: schema.type_id().0.into(),
            name: schema.name().as_bytes(),
            timestamps: schema.has_timestamp().into(),
        };
        let fields =
            schema.fields().map(|field| Entry::field(field.name().as_bytes(), field.declared()));
        storage.define(Definition::Schema, &head, &fields).map_err(|fault| fault.kind)?;
        for (to, from) in
            storage.schemas_mut().slots.all_mut().iter_mut().skip(1).zip(schema.fields)
        {
            (to.found, to.bits) = (from.found, from.bits);
        }

        let annotations = schema.annotations().map(|Annotation { field, key, value }| Entry {
            number: field.into(),
            key: key.as_bytes(),
            content: value.as_bytes(),
        });
        storage.define(Definition::Annotations, &head, &annotations).map_err(|fault| fault.kind)?;

        for value in self.values().flat_map(|value| value.walk()) {
            let (pool, id, content) = match value {
                Value::PooledString(id, Some(text)) => (Part::Strings, id.0, text.as_bytes()),
                Value::PooledStack(id, Some(stack)) => (Part::Stacks, id.0, stack.as_bytes()),
                _ => continue,
            };
            if storage.resolve(pool, id).is_none() {
                storage
                    .put_entry(pool, id, 0, pool.classify(content))
                    .map_err(ErrorKind::StorageFull)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for OwnedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_event().fmt(f)
    }
}
