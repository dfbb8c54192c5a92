//! Tables from an id to the place of its entry, in the caller's slots.

use crate::invariant::{Assumed, Bounded};
use crate::wire::{to_len, to_offset};
use crate::{Error, ErrorKind, PprofErrorKind};

/// Twelve bytes of index: one for each string, sample type, mapping, location and function.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub struct Slot {
    id: u64,
    offset: u32,
}

impl Slot {
    /// A slot to fill an array with.
    pub const EMPTY: Self = Self { id: 0, offset: 0 };

    #[inline]
    pub(super) fn offset(self) -> u64 {
        self.offset.into()
    }

    /// Among equal ids the later entry sorts later, and so takes the blame.
    #[inline]
    const fn order(self) -> (u64, u32) {
        (self.id, self.offset)
    }
}

/// A table that is being filled, in file order.
pub(super) struct Filling<'a> {
    slots: &'a mut [Slot],
    len: usize,
}

impl<'a> Filling<'a> {
    /// Takes `len` of the `free` slots.
    pub(super) fn take(free: &mut &'a mut [Slot], len: usize) -> Option<Self> {
        free.split_off_mut(..len).map(|slots| Self { slots, len: 0 })
    }

    #[inline]
    pub(super) fn push(&mut self, id: u64, offset: u64) -> Result<(), Error> {
        if id == 0 {
            return Err(Error::new(ErrorKind::Pprof(PprofErrorKind::ZeroId), offset));
        }
        let offset = u32::try_from(offset)
            .map_err(|_| Error::new(ErrorKind::Pprof(PprofErrorKind::ProfileTooLarge), offset))?;
        if let Some(slot) = self.slots.get_mut(self.len).assumed() {
            *slot = Slot { id, offset };
            self.len = self.len.plus(1);
        }
        Ok(())
    }

    /// Adds an entry that has a position and no id. It gets its position plus one.
    #[inline]
    pub(super) fn push_next(&mut self, offset: u64) -> Result<(), Error> {
        self.push(to_offset(self.len).saturating_add(1), offset)
    }

    /// Sorts by id, which also exposes duplicates.
    pub(super) fn finish(self) -> Result<Table<'a>, Error> {
        if first_out_of_order(self.slots).is_some() {
            heapsort(self.slots);
            if let Some(slot) = first_out_of_order(self.slots) {
                return Err(Error::new(
                    ErrorKind::Pprof(PprofErrorKind::DuplicateId),
                    slot.offset(),
                )
                .with_detail(slot.id));
            }
        }
        let is_dense = self.slots.last().is_none_or(|last| to_len(last.id) == self.slots.len());
        Ok(Table { slots: self.slots, is_dense })
    }
}

fn first_out_of_order(slots: &[Slot]) -> Option<Slot> {
    let mut last = 0;
    slots.iter().copied().find(|slot| core::mem::replace(&mut last, slot.id) >= slot.id)
}

/// `sort_unstable` recurses and can panic. This does neither, and no order of ids slows it.
fn heapsort(mut heap: &mut [Slot]) {
    for root in (0..heap.len() / 2).rev() {
        sift_down(heap, root);
    }
    while let [largest, .., last] = heap {
        core::mem::swap(largest, last);
        heap.split_off_last_mut();
        sift_down(heap, 0);
    }
}

fn sift_down(heap: &mut [Slot], mut parent: usize) {
    loop {
        let left = parent.saturating_mul(2).saturating_add(1);
        let right = left.saturating_add(1);
        let order = |at: usize| heap.get(at).map(|slot| slot.order());
        let child = if order(right) > order(left) { right } else { left };
        match heap.get_disjoint_mut([parent, child]) {
            Ok([above, below]) if above.order() < below.order() => core::mem::swap(above, below),
            _ => return,
        }
        parent = child;
    }
}

/// Slots in order of id, each id once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Table<'a> {
    pub(super) slots: &'a [Slot],
    /// The ids run from 1 with no gap, as nearly every writer has them.
    is_dense: bool,
}

impl Table<'_> {
    #[inline]
    pub(super) fn get(&self, id: u64) -> Option<Slot> {
        let at = if self.is_dense { to_len(id.wrapping_sub(1)) } else { self.search(id)? };
        self.slots.get(at).copied()
    }

    /// Whether the ids from 1 to `last` are known to be here, without a look at each.
    pub(super) fn has_all_up_to(&self, last: u64) -> bool {
        self.is_dense && to_len(last) <= self.slots.len()
    }

    fn search(&self, id: u64) -> Option<usize> {
        self.slots.binary_search_by_key(&id, |slot| slot.id).ok()
    }
}
