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

#[cfg(all(test, feature = "alloc"))]
mod tests {
    use alloc::vec::Vec;
    use core::cell::RefCell;

    use super::*;

    /// A table of two-byte items, which notes each capacity that it is given.
    struct Noting<'l>(Extent, &'l RefCell<Vec<usize>>);

    impl Growable for Noting<'_> {
        fn extent(&self) -> Option<Extent> {
            Some(self.0)
        }

        fn set_capacity(&mut self, capacity: usize) -> bool {
            self.1.borrow_mut().push(capacity);
            self.0.capacity = capacity;
            true
        }
    }

    /// The capacities that are set, in order, for tables of a length, a capacity and further items.
    fn grow(budget: &mut Budget, tables: [[usize; 3]; 2]) -> Result<Vec<usize>, Resource> {
        let log = RefCell::default();
        let [mut first, mut second] =
            tables.map(|[len, capacity, _]| Noting(Extent { item_size: 2, len, capacity }, &log));
        budget.grow([(&mut first, tables[0][2]), (&mut second, tables[1][2])], Resource::Text)?;
        Ok(log.take())
    }

    #[test]
    fn a_full_table_doubles_up_to_its_share_of_what_is_free() {
        let budget = &mut Budget::new(1000);
        assert_eq!(grow(budget, [[10, 10, 1], [5, 6, 1]]), Ok([20].into()));
        assert_eq!(grow(budget, [[299, 299, 1], [40, 40, 0]]), Ok([320].into()));
    }

    #[test]
    fn spare_room_is_given_back_first_and_only_when_it_is_needed() {
        let budget = &mut Budget::new(1000);
        assert_eq!(grow(budget, [[10, 10, 1], [9, 480, 0]]), Ok([20].into()));
        assert_eq!(grow(budget, [[10, 10, 1], [9, 481, 0]]), Ok([69, 20].into()));
    }

    #[test]
    fn only_further_items_past_the_ceiling_are_refused_and_explained() {
        let budget = &mut Budget::new(1000);
        let needed = |budget: &Budget, resource| {
            budget.explain(Error::new(ErrorKind::StorageFull(resource), 0)).needed()
        };
        assert_eq!(grow(budget, [[499, 499, 1], [0, 0, 0]]), Ok([500].into()));
        assert_eq!(needed(budget, Resource::Heap), None);
        assert_eq!(grow(budget, [[500, 500, 1], [0, 0, 0]]), Err(Resource::Heap));
        assert_eq!(
            [Resource::Heap, Resource::Text].map(|lack| needed(budget, lack)),
            [Some(1002), None]
        );
        assert_eq!(grow(budget, [[600, 700, 0], [0, 0, 0]]), Ok([600].into()));
    }
}
