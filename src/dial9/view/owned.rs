//! An event that outlives its decoder.

use alloc::boxed::Box;
#[cfg(not(feature = "std"))]
use alloc::boxed::Box as Shared;
#[cfg(feature = "std")]
use alloc::sync::Arc as Shared;
use core::fmt;

use super::{Annotation, Event, Schema};
use crate::dial9::definition::{Entry, Head};
use crate::dial9::grammar::{AnnotationEntry, SchemaField, SchemaHead};
use crate::dial9::storage::{FieldSlot, FieldSlotMut, Slot, Storage};
use crate::invariant::Assumed;
use crate::{Error, ErrorKind, Limits, Resource};

/// An event with its schema and the pool entries that it uses, to keep or to send to another thread.
///
/// With `std`, the events of a batch share one copy of each large schema and pool entry.
pub struct OwnedEvent {
    /// Holds one schema, and so at position 0.
    schema: Shared<Storage<'static>>,
    /// The slots of that schema's fields, with this event's values in them.
    fields: Box<[Slot]>,
    pools: Option<Box<Storage<'static>>>,
    bytes: Box<[u8]>,
    offset: u64,
    timestamp: Option<u64>,
}

impl OwnedEvent {
    /// The event, to read as any other.
    pub fn as_event(&self) -> Event<'_> {
        let mut schema = Schema::at(&self.schema, 0);
        schema.fields = &self.fields;
        let pools = self.pools.as_deref().unwrap_or(&self.schema);
        Event { schema, pools, bytes: &self.bytes, offset: self.offset, timestamp: self.timestamp }
    }
}

impl Event<'_> {
    /// Copies the event to the heap.
    ///
    /// It fails if the allocator refuses, or if a trace has a large schema copied over and over by
    /// annotating it between its events. No limit changes that; read such a trace through borrowed events.
    pub fn to_owned_event(&self) -> Result<OwnedEvent, Error> {
        let error = |lack| Error::new(ErrorKind::StorageFull(lack), self.offset);
        let Schema { storage, fields, .. } = self.schema;
        // An event with no pools looks its ids up in this copy, which must be as unable to resolve them.
        let like_pools = |copy: Storage<'static>| {
            if self.pools.keeps_pools { copy } else { copy.without_pools() }
        };
        let copy = || copy_schema(&self.schema).map(like_pools);
        #[cfg(feature = "std")]
        let schema = storage.share_schema(self.schema.type_id(), fields, copy).map_err(error)?;
        #[cfg(not(feature = "std"))]
        let (schema, _) = (Shared::new(copy().map_err(error)?), storage);

        let mut copies = Box::<[Slot]>::from(Schema::at(&schema, 0).fields);
        for (copy, field) in copies.iter_mut().zip(fields) {
            FieldSlotMut::of(copy).set_value(FieldSlot::of(field).value());
        }
        Ok(OwnedEvent {
            schema,
            fields: copies,
            pools: self.copy_pools().map_err(error)?,
            bytes: self.bytes.into(),
            offset: self.offset,
            timestamp: self.timestamp,
        })
    }

    fn copy_pools(&self) -> Result<Option<Box<Storage<'static>>>, Resource> {
        let mut copies = None;
        for value in self.values().flat_map(|value| value.walk()) {
            let Some((pool, id, Some(content))) = value.pool_entry() else { continue };
            let copies: &mut Storage<'_> = copies.get_or_insert_with(|| Box::new(unlimited()));
            #[cfg(feature = "serde")]
            {
                copies.expansion = self.pools.expansion;
            }
            if copies.resolve(pool, id).is_some() {
                continue;
            }
            #[cfg(feature = "std")]
            if self.pools.share_entry(pool, id, copies)? {
                continue;
            }
            copies.try_put(pool, id, content)?;
        }
        Ok(copies)
    }
}

/// What is copied to it has kept to the decoder's limits already.
fn unlimited() -> Storage<'static> {
    let mut storage = Storage::heap();
    storage.set_limits(&Limits::new().with_max_storage(usize::MAX));
    storage
}

fn copy_schema(schema: &Schema<'_>) -> Result<Storage<'static>, Resource> {
    let head = SchemaHead {
        type_id: schema.type_id(),
        name: schema.name().as_bytes(),
        has_timestamp: schema.has_timestamp(),
        field_count: schema.fields.len().try_into().assumed_or(u16::MAX),
    };
    let fields = schema
        .fields()
        .map(|field| SchemaField { name: field.name().as_bytes(), declared: field.declared() });
    let annotations = schema.annotations().map(|Annotation { field, key, value }| {
        AnnotationEntry { field, key: key.as_bytes(), value: value.as_bytes() }
    });

    let mut copy = unlimited();
    let defined = copy.define(&Head::Schema(head), fields.map(Entry::Field)).and_then(|_| {
        copy.define(&Head::Annotations(Some(head.type_id)), annotations.map(Entry::Annotation))
    });
    // A new storage has no other schema to conflict with.
    defined.map(|_| copy).map_err(|_| Resource::Heap)
}

impl fmt::Debug for OwnedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_event().fmt(f)
    }
}
