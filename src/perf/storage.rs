//! The caller's memory: slots that also form the lookup trees, and an arena of names.

use super::catalog::Entry;
use crate::{ErrorKind, Limits, Resource, wire};

/// Room for one attr, sample id, event name, tracepoint or tracepoint field.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub(super) entry: Entry,
    key: u64,
    /// A child comes after its parent, so 0 means none.
    children: [u32; 2],
}

impl Slot {
    /// An unused slot, to fill an array with.
    pub const EMPTY: Self = Self { entry: Entry::Empty, key: 0, children: [0; 2] };
}

/// The most storage that was in use at once, and so what [`Storage::new`] needs for the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How many [`Slot`]s.
    pub slots: usize,
    /// How many bytes of text.
    pub text: usize,
}

/// A run of slots, or of text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// A digital search tree of slots. Each level branches on one more bit of the key, so no choice of
/// keys makes a path longer than 65, and nothing needs balancing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tree {
    root: Option<u32>,
}

/// Where a search ended.
enum Search {
    Found(u32),
    /// The parent and the side on which the key would hang, unless the tree is empty.
    Vacant(Option<(u32, bool)>),
}

/// Where a decoder keeps what a file says about its samples. It does not grow with their number.
#[derive(Debug)]
pub struct Storage<'s> {
    slots: List<'s, Slot>,
    text: List<'s, u8>,
    peak: Usage,
    /// The bytes that each list may allocate.
    ceiling: usize,
}

impl<'s> Storage<'s> {
    /// Storage in the caller's own memory. `tracewire stats` tells how much a file needs.
    pub const fn new(slots: &'s mut [Slot], text: &'s mut [u8]) -> Self {
        Self::over(List::Fixed(slots, 0), List::Fixed(text, 0))
    }

    /// Storage on the heap, of which slots and text may each take half of [`Limits::max_storage`].
    #[cfg(feature = "alloc")]
    pub const fn heap() -> Self {
        Self::over(List::Growable(alloc::vec::Vec::new()), List::Growable(alloc::vec::Vec::new()))
    }

    const fn over(slots: List<'s, Slot>, text: List<'s, u8>) -> Self {
        Self { slots, text, peak: Usage { slots: 0, text: 0 }, ceiling: 0 }
    }

    pub(super) const fn set_limits(&mut self, limits: &Limits) {
        self.ceiling = limits.max_storage() / 2;
    }

    pub(super) const fn usage(&self) -> Usage {
        self.peak
    }

    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.text.clear();
    }

    pub(super) fn add_text(&mut self, text: &[u8]) -> Result<Span, ErrorKind> {
        let span = self.text.extend(text, self.ceiling, Resource::Text)?;
        self.peak.text = self.peak.text.max(wire::to_len(span.end));
        Ok(span)
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &[u8] {
        self.text.run(span)
    }

    /// Adds a slot that is in no tree.
    pub(super) fn push(&mut self, entry: Entry) -> Result<Span, ErrorKind> {
        self.push_slot(Slot { entry, ..Slot::EMPTY })
    }

    fn push_slot(&mut self, slot: Slot) -> Result<Span, ErrorKind> {
        let span = self.slots.extend(&[slot], self.ceiling, Resource::SchemaSlots)?;
        self.peak.slots = self.peak.slots.max(wire::to_len(span.end));
        Ok(span)
    }

    #[inline]
    pub(super) fn slots(&self, span: Span) -> &[Slot] {
        self.slots.run(span)
    }

    #[inline]
    pub(super) fn entry(&self, index: u32) -> Option<&Entry> {
        self.slots.items().get(wire::to_len(index)).map(|slot| &slot.entry)
    }

    #[inline]
    pub(super) fn get(&self, tree: Tree, key: u64) -> Option<&Entry> {
        match self.search(tree, key) {
            Search::Found(index) => self.entry(index),
            Search::Vacant(_) => None,
        }
    }

    /// Sets the entry for `key`, over any that it had.
    pub(super) fn set(&mut self, tree: &mut Tree, key: u64, entry: Entry) -> Result<(), ErrorKind> {
        match self.search(*tree, key) {
            Search::Found(index) => self.slots.update(index, |slot| slot.entry = entry),
            Search::Vacant(parent) => {
                let index = self.push_slot(Slot { entry, key, ..Slot::EMPTY })?.start;
                match parent {
                    None => tree.root = Some(index),
                    Some((parent, is_right)) => self.slots.update(parent, |parent| {
                        let [left, right] = &mut parent.children;
                        *(if is_right { right } else { left }) = index;
                    }),
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn search(&self, tree: Tree, key: u64) -> Search {
        let (mut next, mut parent, mut bits) = (tree.root, None, key);
        while let Some(index) = next
            && let Some(slot) = self.slots.items().get(wire::to_len(index))
        {
            if slot.key == key {
                return Search::Found(index);
            }
            let (is_right, [left, right]) = (bits & 1 == 1, slot.children);
            next = Some(if is_right { right } else { left }).filter(|&child| child != 0);
            parent = Some((index, is_right));
            bits >>= 1;
        }
        Search::Vacant(parent)
    }
}

#[derive(Debug)]
enum List<'s, T> {
    /// The room, and how much of it is used.
    Fixed(&'s mut [T], usize),
    #[cfg(feature = "alloc")]
    Growable(alloc::vec::Vec<T>),
}

impl<T: Copy> List<'_, T> {
    #[inline]
    fn items(&self) -> &[T] {
        match self {
            Self::Fixed(room, len) => room.get(..*len).unwrap_or_default(),
            #[cfg(feature = "alloc")]
            Self::Growable(items) => items,
        }
    }

    #[inline]
    fn run(&self, span: Span) -> &[T] {
        self.items().get(wire::to_len(span.start)..wire::to_len(span.end)).unwrap_or_default()
    }

    fn update(&mut self, index: u32, change: impl FnOnce(&mut T)) {
        let item = match self {
            Self::Fixed(room, _) => room.get_mut(wire::to_len(index)),
            #[cfg(feature = "alloc")]
            Self::Growable(items) => items.get_mut(wire::to_len(index)),
        };
        if let Some(item) = item {
            change(item);
        }
    }

    fn clear(&mut self) {
        match self {
            Self::Fixed(_, len) => *len = 0,
            #[cfg(feature = "alloc")]
            Self::Growable(items) => items.clear(),
        }
    }

    #[cfg_attr(
        not(feature = "alloc"),
        expect(unused_variables, reason = "only a heap has a ceiling")
    )]
    fn extend(&mut self, new: &[T], ceiling: usize, resource: Resource) -> Result<Span, ErrorKind> {
        let full = ErrorKind::StorageFull(resource);
        let start = self.items().len();
        let end = start.saturating_add(new.len());
        let index = |len| u32::try_from(len).map_err(|_| full);
        let span = Span { start: index(start)?, end: index(end)? };
        match self {
            Self::Fixed(room, len) => {
                wire::copy(room.get_mut(start..end).ok_or(full)?, new);
                *len = end;
            }
            #[cfg(feature = "alloc")]
            Self::Growable(items) => {
                if end > items.capacity() {
                    let most = ceiling.checked_div(size_of::<T>()).unwrap_or(0);
                    let capacity = end.max(start.saturating_mul(2)).min(most);
                    if end > most
                        || items.try_reserve_exact(capacity.saturating_sub(start)).is_err()
                    {
                        return Err(ErrorKind::StorageFull(Resource::Heap));
                    }
                }
                items.extend_from_slice(new);
            }
        }
        Ok(span)
    }
}
