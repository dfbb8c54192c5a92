//! An event that outlives its decoder.

use alloc::boxed::Box;
use core::fmt;

use super::{Annotation, Event, Schema, Value};
use crate::Error;
use crate::dial9::definition::{Entry, Head};
use crate::dial9::grammar::{AnnotationEntry, PoolEntry, SchemaField, SchemaHead};
use crate::dial9::storage::{FieldSlot, FieldSlotMut, Part, Storage};
use crate::invariant::Assumed;
use crate::wire::read::Fault;

/// An event with its own copy of its schema and of the pool entries that it uses, to keep or to
/// send to another thread.
pub struct OwnedEvent {
    /// Holds one schema, and so at position 0.
    storage: Box<Storage<'static>>,
    bytes: Box<[u8]>,
    offset: u64,
    timestamp: Option<u64>,
}

impl OwnedEvent {
    /// The event, to read as any other.
    pub fn as_event(&self) -> Event<'_> {
        Event {
            schema: Schema::at(&self.storage, 0),
            bytes: &self.bytes,
            offset: self.offset,
            timestamp: self.timestamp,
        }
    }
}

impl Event<'_> {
    /// Copies the event to the heap. It fails only if the allocator refuses.
    pub fn to_owned_event(&self) -> Result<OwnedEvent, Error> {
        let mut storage = Box::new(Storage::heap());
        storage.budget.set_ceiling(usize::MAX);
        self.copy_definitions(&mut storage).map_err(|fault| fault.at(self.offset))?;
        Ok(OwnedEvent {
            storage,
            bytes: self.bytes.into(),
            offset: self.offset,
            timestamp: self.timestamp,
        })
    }

    fn copy_definitions(&self, storage: &mut Storage<'_>) -> Result<(), Fault> {
        let schema = self.schema;
        let head = SchemaHead {
            type_id: schema.type_id(),
            name: schema.name().as_bytes(),
            has_timestamp: schema.has_timestamp(),
            field_count: schema.fields.len().try_into().assumed_or(u16::MAX),
        };
        let fields = schema
            .fields()
            .map(|field| SchemaField { name: field.name().as_bytes(), declared: field.declared() });
        let position = storage.define(&Head::Schema(head), fields.map(Entry::Field))?;
        if let Some((_, copies)) = storage.schema_at_mut(position) {
            for (copy, field) in copies.iter_mut().zip(schema.fields) {
                FieldSlotMut::of(copy).set_value(FieldSlot::of(field).value());
            }
        }

        let annotations = schema.annotations().map(|Annotation { field, key, value }| {
            AnnotationEntry { field, key: key.as_bytes(), value: value.as_bytes() }
        });

        storage
            .define(&Head::Annotations(Some(head.type_id)), annotations.map(Entry::Annotation))?;

        for value in self.values().flat_map(|value| value.walk()) {
            let (pool, id, content) = match value {
                Value::PooledString(id, Some(text)) => (Part::Strings, id.0, text.as_bytes()),
                Value::PooledStack(id, Some(stack)) => (Part::Stacks, id.0, stack.as_bytes()),
                _ => continue,
            };
            if storage.resolve(pool, id).is_none() {
                storage.define_pool_entry(pool, PoolEntry { id, content })?;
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
