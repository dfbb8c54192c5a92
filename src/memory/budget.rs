//! The ceiling on heap storage, which its tables share.
//!
//! Only what is in use counts against it, and what is allocated never passes it: tables give back
//! their spare room when another needs it. So a batch has all of it, whatever came before.

use crate::Error;
#[cfg(feature = "alloc")]
use crate::{ErrorKind, Resource};

/// Without `alloc` it is empty.
#[derive(Debug)]
pub(crate) struct Budget {
    #[cfg(feature = "alloc")]
    ceiling: usize,
    /// How many bytes would have been in use after the last growth.
    #[cfg(feature = "alloc")]
    wanted: usize,
}

impl Budget {
    #[inline]
    pub(crate) const fn new(_ceiling: usize) -> Self {
        Self {
            #[cfg(feature = "alloc")]
            ceiling: _ceiling,
            #[cfg(feature = "alloc")]
            wanted: 0,
        }
    }

    /// Adds the figures to an error, if the ceiling is its cause.
    #[inline]
    pub(crate) fn explain(&self, error: Error) -> Error {
        #[cfg(feature = "alloc")]
        if error.kind() == ErrorKind::StorageFull(Resource::Heap) && self.wanted > self.ceiling {
            return error.with_excess(self.wanted, self.ceiling);
        }
        error
    }
}

/// A table that may be on the heap.
#[cfg(feature = "alloc")]
pub(crate) trait Growable {
    /// `None` if its memory is borrowed.
    fn extent(&self) -> Option<Extent>;

    /// Says whether the allocator agreed. The capacity is never below the length.
    fn set_capacity(&mut self, capacity: usize) -> bool;
}

#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) item_size: usize,
    pub(crate) len: usize,
    pub(crate) capacity: usize,
}

#[cfg(feature = "alloc")]
impl Budget {
    /// Each table may hold this fraction of the free bytes as spare room. All can have it at once,
    /// so they do not take it from each other in turns.
    const SHARE: usize = 8;

    /// Makes room in each table for its number of further items. Borrowed tables fail with `lack`.
    #[cold]
    pub(crate) fn grow<const N: usize>(
        &mut self,
        tables: [(&mut dyn Growable, usize); N],
        lack: Resource,
    ) -> Result<(), Resource> {
        let mut extents = [Extent::default(); N];
        for (extent, (table, more)) in extents.iter_mut().zip(&tables) {
            *extent = table.extent().ok_or(lack)?;
            extent.len = extent.len.saturating_add(*more);
        }
        self.wanted = total(&extents, |extent| extent.len);
        let share = self.ceiling.saturating_sub(self.wanted) / Self::SHARE;
        let most = |extent: &Extent| {
            extent.len.saturating_add(share.checked_div(extent.item_size).unwrap_or(0))
        };
        if self.wanted > self.ceiling && tables.iter().any(|&(_, more)| more > 0) {
            return Err(Resource::Heap);
        }

        for extent in extents.iter_mut().filter(|extent| extent.len > extent.capacity) {
            extent.capacity = extent.len.max(extent.capacity.saturating_mul(2)).min(most(extent));
        }
        if total(&extents, |extent| extent.capacity) > self.ceiling {
            extents
                .iter_mut()
                .for_each(|extent| extent.capacity = extent.capacity.min(most(extent)));
        }
        // Tables shrink first, so that the ceiling holds in between too.
        let mut tables = tables;
        for order in [core::cmp::Ordering::Less, core::cmp::Ordering::Greater] {
            for ((table, _), new) in tables.iter_mut().zip(&extents) {
                let is_due =
                    table.extent().is_some_and(|old| new.capacity.cmp(&old.capacity) == order);
                if is_due && !table.set_capacity(new.capacity) {
                    return Err(Resource::Heap);
                }
            }
        }
        Ok(())
    }
}

/// The bytes that `count` items of each table take.
#[cfg(feature = "alloc")]
fn total(extents: &[Extent], count: fn(&Extent) -> usize) -> usize {
    let sizes = extents.iter().map(|extent| count(extent).saturating_mul(extent.item_size));
    sizes.fold(0, usize::saturating_add)
}
