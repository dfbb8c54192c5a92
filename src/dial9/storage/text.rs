//! The arena for names and pooled strings.

#[cfg(feature = "alloc")]
use alloc::string::String;

use heapless::string::StringView;

use crate::invariant::Assumed;
use crate::memory::fits;
#[cfg(feature = "alloc")]
use crate::memory::{Extent, Growable};

/// A string whose capacity is chosen at run time, for [`Storage::with_text_buffer`](super::Storage::with_text_buffer).
///
/// Safe code cannot make one of borrowed bytes without checking them for UTF-8 on each use. This
/// lets a binding that has `unsafe` anyway, such as the C library, bring its own.
#[cfg(feature = "text-buffer")]
pub trait TextBuffer: Send + Sync + core::panic::RefUnwindSafe {
    /// The text so far.
    fn as_str(&self) -> &str;

    /// The most bytes that it can hold.
    fn capacity(&self) -> usize;

    /// Appends `text`. It is never given more than fits.
    fn push_str(&mut self, text: &str);

    /// Forgets the text.
    fn clear(&mut self);
}

// As a supertrait, it would link the formatting code and its panic paths into every user.
#[cfg(feature = "text-buffer")]
impl core::fmt::Debug for dyn TextBuffer {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A string, whoever owns it. It hands back `&str` with no second check for UTF-8.
#[derive(Debug)]
pub(super) enum TextMemory<'s> {
    Borrowed(&'s mut StringView),
    #[cfg(feature = "alloc")]
    Heap(String),
    #[cfg(feature = "text-buffer")]
    Buffer(&'s mut (dyn TextBuffer + 'static)),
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
            #[cfg(feature = "text-buffer")]
            TextMemory::Buffer(text) => text.as_str(),
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        match &mut self.memory {
            TextMemory::Borrowed(text) => text.clear(),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text.clear(),
            #[cfg(feature = "text-buffer")]
            TextMemory::Buffer(text) => text.clear(),
        }
    }

    /// Whether there is room for `more` bytes, which count towards the peak.
    #[inline(always)]
    pub(super) fn has_room(&mut self, more: usize) -> bool {
        let capacity = match &self.memory {
            TextMemory::Borrowed(text) => text.capacity(),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text.capacity(),
            #[cfg(feature = "text-buffer")]
            TextMemory::Buffer(text) => text.capacity(),
        };
        fits(self.as_str().len(), more, capacity, &mut self.peak)
    }

    /// The same memory with nothing in it if that is on the heap, or else new heap memory.
    #[cfg(feature = "alloc")]
    pub(super) fn into_heap(mut self) -> TextMemory<'static> {
        self.clear();
        TextMemory::Heap(if let TextMemory::Heap(text) = self.memory {
            text
        } else {
            String::new()
        })
    }

    /// Appends text for which there is room.
    #[inline(always)]
    pub(super) fn push(&mut self, more: &str) {
        match &mut self.memory {
            TextMemory::Borrowed(text) => text.push_str(more).assumed_or(()),
            #[cfg(feature = "alloc")]
            TextMemory::Heap(text) => text.push_str(more),
            #[cfg(feature = "text-buffer")]
            TextMemory::Buffer(text) => text.push_str(more),
        }
    }
}

#[cfg(feature = "alloc")]
impl Growable for TextArena<'_> {
    fn extent(&self) -> Option<Extent> {
        let TextMemory::Heap(text) = &self.memory else { return None };
        Some(Extent { item_size: 1, len: text.len(), capacity: text.capacity() })
    }

    fn set_capacity(&mut self, capacity: usize) -> bool {
        let TextMemory::Heap(text) = &mut self.memory else { return false };
        text.shrink_to(capacity);
        text.try_reserve_exact(capacity.saturating_sub(text.len())).is_ok()
    }
}
