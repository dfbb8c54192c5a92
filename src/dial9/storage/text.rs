//! The arena for names and pooled strings.

#[cfg(feature = "alloc")]
use alloc::string::String;

use heapless::string::StringView;

use crate::Resource;
use crate::invariant::Assumed;
use crate::memory::{Budget, grown};

/// A string, whoever owns it. It hands back `&str` with no second check for UTF-8.
#[derive(Debug)]
pub(super) enum TextMemory<'s> {
    Borrowed(&'s mut StringView),
    #[cfg(feature = "alloc")]
    Heap(String),
}

/// Text that is only ever appended, or forgotten all at once.
#[derive(Debug)]
pub(super) struct TextArena<'s> {
    memory: TextMemory<'s>,
    pub(super) peak: usize,
}

impl<'s> TextArena<'s> {
    #[inline]
    pub(super) const fn new(memory: TextMemory<'s>) -> Self {
        Self { memory, peak: 0 }
    }

    #[inline(always)]
    pub(super) fn as_str(&self) -> &str {
        match &self.memory {
            TextMemory::Borrowed(text) => text,
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text,
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        match &mut self.memory {
            TextMemory::Borrowed(text) => text.clear(),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text.clear(),
        }
    }

    #[inline(always)]
    pub(super) fn reserve(&mut self, more: usize, _budget: &mut Budget) -> Result<(), Resource> {
        let len = grown(self.as_str().len(), more, &mut self.peak, Resource::Text)?;
        match &mut self.memory {
            TextMemory::Borrowed(text) if len <= text.capacity() => Ok(()),
            TextMemory::Borrowed(_) => Err(Resource::Text),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) if len <= text.capacity() => Ok(()),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => _budget.grow::<u8>(text.capacity(), len, |capacity| {
                text.try_reserve_exact(capacity.saturating_sub(text.len())).is_ok()
            }),
        }
    }

    /// Appends text for which there is room.
    #[inline(always)]
    pub(super) fn push(&mut self, more: &str) {
        match &mut self.memory {
            TextMemory::Borrowed(text) => text.push_str(more).assumed_or(()),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text.push_str(more),
        }
    }
}
