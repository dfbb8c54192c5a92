//! Runs of memory that are borrowed from the caller or, with `alloc`, grown on the heap.

pub(crate) mod tree;

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use crate::invariant::{Assumed, Bounded};
use crate::wire::{self, to_len};
use crate::{Error, Resource};

/// How much of the heap has been taken, and how much may be.
#[derive(Debug)]
pub(crate) struct Budget {
    #[cfg(feature = "alloc")]
    allocated: usize,
    #[cfg(feature = "alloc")]
    ceiling: usize,
    /// What the last growth would have made of `allocated`.
    #[cfg(feature = "alloc")]
    wanted: usize,
}

impl Budget {
    #[inline]
    pub(crate) const fn new(ceiling: usize) -> Self {
        let mut budget = Self {
            #[cfg(feature = "alloc")]
            allocated: 0,
            #[cfg(feature = "alloc")]
            ceiling: 0,
            #[cfg(feature = "alloc")]
            wanted: 0,
        };
        budget.set_ceiling(ceiling);
        budget
    }

    #[inline]
    pub(crate) const fn set_ceiling(&mut self, _bytes: usize) {
        #[cfg(feature = "alloc")]
        {
            self.ceiling = _bytes;
        }
    }

    /// Adds the figures to an error, if the ceiling is its cause.
    #[inline]
    pub(crate) fn explain(&self, error: Error) -> Error {
        #[cfg(feature = "alloc")]
        if error.kind() == crate::ErrorKind::StorageFull(Resource::Heap)
            && self.wanted > self.ceiling
        {
            return error.with_excess(self.wanted, self.ceiling);
        }
        error
    }

    /// Charges for growth from `have` items to the power of two that holds `want`, which
    /// `allocate` is given.
    #[cfg(feature = "alloc")]
    #[cold]
    pub(crate) fn grow<T>(
        &mut self,
        have: usize,
        want: usize,
        allocate: impl FnOnce(usize) -> bool,
    ) -> Result<(), Resource> {
        let capacity = want.checked_next_power_of_two().ok_or(Resource::Heap)?;
        let allocated = capacity
            .saturating_sub(have)
            .saturating_mul(size_of::<T>())
            .saturating_add(self.allocated);
        self.wanted = allocated;
        if allocated > self.ceiling || !allocate(capacity) {
            return Err(Resource::Heap);
        }
        self.allocated = allocated;
        Ok(())
    }
}

/// A slice, whoever owns it.
#[derive(Debug)]
pub(crate) enum Memory<'s, T> {
    Borrowed(&'s mut [T]),
    #[cfg(feature = "alloc")]
    Heap(Vec<T>),
}

impl<T: Copy + Default> Memory<'_, T> {
    #[inline(always)]
    pub(crate) fn get(&self) -> &[T] {
        match self {
            Self::Borrowed(items) => items,
            #[cfg(feature = "alloc")]
            Self::Heap(items) => items,
        }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> &mut [T] {
        match self {
            Self::Borrowed(items) => items,
            #[cfg(feature = "alloc")]
            Self::Heap(items) => items,
        }
    }

    /// Makes sure of room for `len` items. `resource` is what a borrowed slice is short of.
    #[inline]
    pub(crate) fn ensure(
        &mut self,
        len: usize,
        resource: Resource,
        _budget: &mut Budget,
    ) -> Result<(), Resource> {
        match self {
            _ if len <= self.get().len() => Ok(()),
            Self::Borrowed(_) => Err(resource),
            #[cfg(feature = "alloc")]
            Self::Heap(items) => _budget.grow::<T>(items.len(), len, |capacity| {
                let reserved =
                    items.try_reserve_exact(capacity.saturating_sub(items.len())).is_ok();
                if reserved {
                    items.resize(capacity, T::default());
                }
                reserved
            }),
        }
    }
}

impl Memory<'_, u8> {
    /// Copies `bytes` behind the `held` ones in a frame buffer, and returns both. A heap buffer
    /// grows with the bytes that have come, never with those that a length promises.
    #[inline]
    pub(crate) fn append(&mut self, held: usize, bytes: &[u8]) -> Result<&[u8], Resource> {
        let len = held.plus(bytes.len());
        self.ensure(len, Resource::Buffer, &mut Budget::new(usize::MAX))?;
        wire::copy(self.get_mut().get_mut(held..).assumed_or(&mut []), bytes);
        Ok(wire::clip(self.get(), len))
    }
}

/// The length after `more` items, noted in `peak`. Slots refer to positions by `u32`, so no more fit.
#[inline]
pub(crate) fn grown(
    len: usize,
    more: usize,
    peak: &mut usize,
    resource: Resource,
) -> Result<usize, Resource> {
    let len = len.saturating_add(more);
    *peak = len.max(*peak);
    if len <= to_len(u32::MAX) { Ok(len) } else { Err(resource) }
}

/// Items that are only ever appended, or forgotten all at once.
#[derive(Debug)]
pub(crate) struct Table<'s, T> {
    memory: Memory<'s, T>,
    len: usize,
    pub(crate) peak: usize,
}

impl<'s, T: Copy + Default> Table<'s, T> {
    #[inline]
    pub(crate) const fn new(memory: Memory<'s, T>) -> Self {
        Self { memory, len: 0, peak: 0 }
    }

    #[inline]
    pub(crate) const fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) const fn clear(&mut self) {
        self.len = 0;
    }

    /// The items, and then stale ones. Links lead only to the former, so readers need not cut it.
    #[inline(always)]
    pub(crate) fn all(&self) -> &[T] {
        self.memory.get()
    }

    #[inline(always)]
    pub(crate) fn all_mut(&mut self) -> &mut [T] {
        self.memory.get_mut()
    }

    pub(crate) fn items(&self) -> &[T] {
        self.all().get(..self.len).assumed_or(&[])
    }

    #[inline(always)]
    pub(crate) fn reserve(
        &mut self,
        more: usize,
        resource: Resource,
        budget: &mut Budget,
    ) -> Result<(), Resource> {
        self.memory.ensure(grown(self.len, more, &mut self.peak, resource)?, resource, budget)
    }

    /// Appends a blank item, for which there is room.
    pub(crate) fn push_default(&mut self) -> Option<&mut T> {
        let item = self.memory.get_mut().get_mut(self.len).assumed()?;
        (*item, self.len) = (T::default(), self.len.plus(1));
        Some(item)
    }

    /// Appends items for which there is room.
    #[inline]
    pub(crate) fn extend(&mut self, items: &[T]) {
        let end = self.len.saturating_add(items.len());
        if let Some(room) = self.memory.get_mut().get_mut(self.len..end).assumed() {
            wire::copy(room, items);
            self.len = end;
        }
    }
}

/// A position in a table, or an offset or a length in a frame. Their limits keep all within 32 bits.
#[inline]
pub(crate) fn to_u32(position: usize) -> u32 {
    u32::try_from(position).assumed_or(u32::MAX)
}
