//! The string pool and the stack pool.

use super::slot::PoolSlot;
use super::{Part, Storage};
use crate::dial9::grammar::PoolEntry;
use crate::{Resource, Text};

impl Storage<'_> {
    /// Inserts a pool entry, or replaces the one with its id. This is for a lone entry; a frame of
    /// several goes through [`define`](Self::define).
    #[inline(always)]
    pub(crate) fn define_pool_entry(
        &mut self,
        pool: Part,
        entry: PoolEntry<'_>,
    ) -> Result<(), Resource> {
        let old = self.index(pool).get(entry.id).map(PoolSlot::of);
        if !self.keeps_pools || old.is_some_and(|old| self.holds(old.content(), entry.content)) {
            return Ok(());
        }
        let (slots, content) = (old.is_none().into(), pool.classify(entry.content));
        // Nearly all entries are text that fits, and need not look at the other arena.
        let fits = content.as_str().is_some_and(|text| {
            self.index_mut(pool).slots.has_room(slots) && self.text.has_room(text.len())
        });
        if fits {
            self.put_classified(pool, Some(entry.id), content);
            return Ok(());
        }
        self.try_put(pool, entry.id, content).map(drop)
    }

    /// The definition in force for a pool id.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(crate) fn resolve(&self, pool: Part, id: u32) -> Option<Text<'_>> {
        Some(self.content(PoolSlot::of(self.index(pool).get(id)?).content()))
    }

    /// Every entry in force.
    pub(crate) fn pool_entries(&self, pool: Part) -> impl Iterator<Item = PoolSlot<'_>> + Clone {
        self.index(pool).slots.items().iter().map(PoolSlot::of)
    }
}
