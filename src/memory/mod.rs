//! Runs of memory that are borrowed from the caller or, with `alloc`, grown on the heap.

mod budget;
pub(crate) mod tree;

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

pub(crate) use budget::Budget;
#[cfg(feature = "alloc")]
pub(crate) use budget::{Extent, Growable};

use crate::Resource;
use crate::invariant::{Assumed, Bounded};
use crate::wire::{self, to_len};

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

    /// Gives heap memory exactly this length, and says whether it did.
    #[inline]
    fn resize(&mut self, _len: usize) -> bool {
        #[cfg(feature = "alloc")]
        if let Self::Heap(items) = self
            && items.try_reserve_exact(_len.saturating_sub(items.len())).is_ok()
        {
            items.resize(_len, T::default());
            items.shrink_to_fit();
            return true;
        }
        false
    }
}

impl Memory<'_, u8> {
    /// Copies `bytes` behind the `held` ones in a frame buffer, and returns both. A heap buffer
    /// doubles with the bytes that have come, up to `most`, and never goes by what a length promises.
    #[inline]
    pub(crate) fn append(
        &mut self,
        held: usize,
        bytes: &[u8],
        most: usize,
    ) -> Result<&[u8], Resource> {
        let len = held.plus(bytes.len());
        if len > self.get().len() && !self.resize(len.saturating_mul(2).min(most).max(len)) {
            return Err(Resource::Buffer);
        }
        wire::copy(self.get_mut().get_mut(held..).assumed_or(&mut []), bytes);
        Ok(wire::clip(self.get(), len))
    }
}

/// Whether `capacity` holds `len` items and `more`, whose sum is noted in `peak`. Slots refer to
/// positions by `u32`, so no more than that ever fit.
#[inline(always)]
pub(crate) fn fits(len: usize, more: usize, capacity: usize, peak: &mut usize) -> bool {
    let len = len.saturating_add(more);
    *peak = len.max(*peak);
    len <= capacity && len <= to_len(u32::MAX)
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

    /// Whether there is room for `more` items, which count towards the peak.
    #[inline(always)]
    pub(crate) fn has_room(&mut self, more: usize) -> bool {
        fits(self.len, more, self.memory.get().len(), &mut self.peak)
    }

    /// The same memory with nothing in it if that is on the heap, or else new heap memory.
    #[cfg(feature = "alloc")]
    pub(crate) fn into_heap(self) -> Memory<'static, T> {
        Memory::Heap(if let Memory::Heap(items) = self.memory { items } else { Vec::new() })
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

#[cfg(feature = "alloc")]
impl<T: Copy + Default> Growable for Table<'_, T> {
    fn extent(&self) -> Option<Extent> {
        let Memory::Heap(items) = &self.memory else { return None };
        Some(Extent { item_size: size_of::<T>(), len: self.len, capacity: items.len() })
    }

    fn set_capacity(&mut self, capacity: usize) -> bool {
        self.memory.resize(capacity)
    }
}

/// A position in a table, or an offset or a length in a frame. Their limits keep all within 32 bits.
#[inline]
pub(crate) fn to_u32(position: usize) -> u32 {
    u32::try_from(position).assumed_or(u32::MAX)
}
