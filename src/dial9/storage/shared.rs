//! The copies that the owned events of one batch share.
//!
//! Four bytes of an event can name a schema or a pool entry of megabytes. Each such is copied once,
//! for the first event that needs it. Small ones are cheaper to copy for every event.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use std::sync::{Mutex, PoisonError};

use super::slot::{Arena, PoolSlot, Span};
use super::{FieldSlot, Part, Room, Slot, Storage};
use crate::dial9::vocabulary::TypeId;
use crate::invariant::Assumed;
use crate::memory::to_u32;
use crate::{Resource, Text};

/// A pool entry or a schema is shared if it takes more bytes than this.
const SMALL_ENTRY: usize = 128;
const SMALL_SCHEMA: usize = 2048;

/// A schema is copied again after each late annotation. All such copies may take this many times
/// as much as the batch's own schemas and text.
const SCHEMA_COPIES: usize = 4;

#[derive(Clone, Debug)]
enum Content {
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
}

#[derive(Debug, Default)]
pub(super) struct Shared {
    /// In a decoder's storage. Events borrow that immutably, so it takes a lock.
    copies: Mutex<Copies>,
    /// In an owned event's storage: what lies in [`Arena::Shared`].
    contents: Vec<Content>,
}

#[derive(Debug, Default)]
struct Copies {
    entries: BTreeMap<Span, Content>,
    /// Each with the position of its newest annotation.
    schemas: BTreeMap<TypeId, (Option<usize>, Arc<Storage<'static>>)>,
    /// The bytes of all copies of schemas, outdated ones too.
    schema_bytes: usize,
}

impl Shared {
    #[inline]
    pub(super) fn clear(&mut self) {
        *self.copies.get_mut().unwrap_or_else(PoisonError::into_inner) = Copies::default();
    }

    /// A call here would cost every decoder its registers, though none takes it.
    #[inline(always)]
    pub(super) fn content(&self, position: usize) -> Text<'_> {
        match self.contents.get(position).assumed() {
            Some(Content::Text(text)) => Text::from(&**text),
            Some(Content::Bytes(bytes)) => Text::invalid(bytes),
            None => Text::default(),
        }
    }

    fn copies(&self) -> std::sync::MutexGuard<'_, Copies> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage<'_> {
    /// The storage that `copy` makes of the schema with these `fields`, or the one that it made before.
    pub(crate) fn share_schema(
        &self,
        type_id: TypeId,
        fields: &[Slot],
        copy: impl FnOnce() -> Result<Storage<'static>, Resource>,
    ) -> Result<Arc<Storage<'static>>, Resource> {
        let newest = fields.iter().filter_map(|field| FieldSlot::of(field).last_annotation()).max();
        let mut copies = self.shared.copies();
        match copies.schemas.get(&type_id) {
            Some((known, schema)) if *known == newest => return Ok(Arc::clone(schema)),
            Some(_) if copies.schema_bytes / SCHEMA_COPIES > self.schema_bytes() => {
                return Err(Resource::Heap);
            }
            _ => {}
        }
        let schema = Arc::new(copy()?);
        if schema.schema_bytes() > SMALL_SCHEMA {
            copies.schema_bytes = copies.schema_bytes.saturating_add(schema.schema_bytes());
            copies.schemas.insert(type_id, (newest, Arc::clone(&schema)));
        }
        Ok(schema)
    }

    /// At least what the schemas take. Names that are not UTF-8 may lie in the input.
    fn schema_bytes(&self) -> usize {
        let arenas = [self.text.as_str().len(), self.bytes.len(), self.input.len()];
        arenas.into_iter().fold(size_of_val(self.schemas().slots.items()), usize::saturating_add)
    }

    /// Gives `owner` the pool entry with this id if it is a large one, and says whether it did.
    pub(crate) fn share_entry(
        &self,
        pool: Part,
        id: u32,
        owner: &mut Storage<'_>,
    ) -> Result<bool, Resource> {
        let Some(stored) = self.index(pool).get(id).map(|slot| PoolSlot::of(slot).content()) else {
            return Ok(false);
        };
        let text = self.content(stored);
        if text.as_bytes().len() <= SMALL_ENTRY {
            return Ok(false);
        }
        let copy = || {
            text.as_str().map_or_else(
                || Content::Bytes(text.as_bytes().into()),
                |text| Content::Text(text.into()),
            )
        };
        let content =
            self.shared.copies().entries.entry(stored.span()).or_insert_with(copy).clone();

        owner.reserve(pool, &Room { slots: 1, ..Room::default() })?;
        let span =
            Span { arena: Arena::Shared, start: to_u32(owner.shared.contents.len()), len: 0 };
        owner.shared.contents.push(content);
        if let Some(slot) = owner.index_mut(pool).find_or_insert(Some(id)) {
            slot.set_span(span);
        }
        Ok(true)
    }
}
