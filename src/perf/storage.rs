//! The caller's memory: slots that also form the lookup trees, and an arena of names.

use super::Attr;
use super::layout::FieldLayout;
use crate::invariant::Assumed;
use crate::memory::tree::{self, Node};
use crate::memory::{Budget, Memory, Table, to_u32};
use crate::wire::order::ByteOrder;
use crate::{ErrorKind, Limits, Resource, wire};

/// Room for one attr, sample id, event name, tracepoint or tracepoint field.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub(super) entry: Entry,
    key: u64,
    children: [u32; 2],
}

impl Slot {
    /// An unused slot, to fill an array with.
    pub const EMPTY: Self = Self { entry: Entry::Empty, key: 0, children: [0; 2] };
}

impl Default for Slot {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// What a slot holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Empty,
    /// An attr, and how many came before it.
    Attr(Attr, u32),
    /// A sample id, and the slot of its attr.
    Id(u32),
    Name(Span),
    Tracepoint(Description),
    /// A field of a tracepoint, and its name.
    Field(FieldLayout, Span),
}

/// A tracepoint's format text, once read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Description {
    pub(super) system: Span,
    pub(super) name: Span,
    pub(super) fields: Span,
    /// The offset of its EventHeader event, if it has one.
    pub(super) event_at: Option<u16>,
    pub(super) order: ByteOrder,
}

impl Node for Slot {
    type Key = u64;

    #[inline]
    fn key(&self) -> u64 {
        self.key
    }

    #[inline]
    fn children(&self) -> &[u32; 2] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [u32; 2] {
        &mut self.children
    }
}

/// The most storage that has been needed at one time, and so what [`Storage::new`] needs for the input.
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

/// One of the [`tree`]s among the slots.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tree {
    root: Option<usize>,
}

/// Where a decoder keeps what a file says about its samples. It does not grow with their number.
#[derive(Debug)]
pub struct Storage<'s> {
    slots: Table<'s, Slot>,
    text: Table<'s, u8>,
    pub(super) budget: Budget,
}

impl<'s> Storage<'s> {
    /// Storage in the caller's own memory. `tracewire stats` tells how much a file needs.
    pub const fn new(slots: &'s mut [Slot], text: &'s mut [u8]) -> Self {
        Self::over(Memory::Borrowed(slots), Memory::Borrowed(text))
    }

    /// Storage that grows on the heap, up to [`Limits::max_storage`].
    #[cfg(feature = "alloc")]
    pub const fn heap() -> Self {
        Self::over(Memory::Heap(alloc::vec::Vec::new()), Memory::Heap(alloc::vec::Vec::new()))
    }

    const fn over(slots: Memory<'s, Slot>, text: Memory<'s, u8>) -> Self {
        let budget = Budget::new(Limits::new().max_storage());
        Self { slots: Table::new(slots), text: Table::new(text), budget }
    }

    pub(super) const fn set_limits(&mut self, limits: &Limits) {
        self.budget = Budget::new(limits.max_storage());
    }

    pub(super) const fn usage(&self) -> Usage {
        Usage { slots: self.slots.peak, text: self.text.peak }
    }

    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.text.clear();
    }

    pub(super) fn add_text(&mut self, text: &[u8]) -> Result<Span, ErrorKind> {
        self.reserve(0, text.len(), Resource::Text)?;
        Ok(append(&mut self.text, text))
    }

    /// Makes sure of room for more slots and more text. Borrowed storage fails with `lack`.
    fn reserve(&mut self, slots: usize, text: usize, lack: Resource) -> Result<(), ErrorKind> {
        #[cfg(feature = "alloc")]
        if !self.has_room(slots, text) {
            let grown = self.budget.grow([(&mut self.slots, slots), (&mut self.text, text)], lack);
            grown.map_err(ErrorKind::StorageFull)?;
        }
        if self.has_room(slots, text) { Ok(()) } else { Err(ErrorKind::StorageFull(lack)) }
    }

    fn has_room(&mut self, slots: usize, text: usize) -> bool {
        self.slots.has_room(slots) && self.text.has_room(text)
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &[u8] {
        span.of(&self.text)
    }

    /// Adds a slot that is in no tree.
    pub(super) fn push(&mut self, entry: Entry) -> Result<Span, ErrorKind> {
        self.push_slot(Slot { entry, ..Slot::EMPTY })
    }

    fn push_slot(&mut self, slot: Slot) -> Result<Span, ErrorKind> {
        self.reserve(1, 0, Resource::SchemaSlots)?;
        Ok(append(&mut self.slots, &[slot]))
    }

    #[inline]
    pub(super) fn slots(&self, span: Span) -> &[Slot] {
        span.of(&self.slots)
    }

    #[inline]
    pub(super) fn entry(&self, index: u32) -> Option<&Entry> {
        self.slots.items().get(wire::to_len(index)).map(|slot| &slot.entry)
    }

    #[inline]
    pub(super) fn get(&self, tree: Tree, key: u64) -> Option<&Entry> {
        let slots = self.slots.items();
        slots.get(tree::search(slots, tree.root?, key).ok()?).map(|slot| &slot.entry)
    }

    /// Sets the entry for `key`, over any that it had.
    pub(super) fn set(&mut self, tree: &mut Tree, key: u64, entry: Entry) -> Result<(), ErrorKind> {
        let next = self.slots.len();
        match tree::search(self.slots.items(), tree.root.unwrap_or(next), key) {
            Ok(at) => {
                self.slots.all_mut().get_mut(at).into_iter().for_each(|slot| slot.entry = entry)
            }
            Err(vacancy) => {
                self.push_slot(Slot { entry, key, ..Slot::EMPTY })?;
                if !vacancy.fill(self.slots.all_mut(), next) {
                    tree.root = Some(next);
                }
            }
        }
        Ok(())
    }
}

impl Span {
    #[inline]
    fn of<'a, T: Copy + Default>(self, table: &'a Table<'_, T>) -> &'a [T] {
        table.items().get(wire::to_len(self.start)..wire::to_len(self.end)).assumed_or(&[])
    }
}

/// Appends items for which there is room.
fn append<T: Copy + Default>(table: &mut Table<'_, T>, items: &[T]) -> Span {
    let start = to_u32(table.len());
    table.extend(items);
    Span { start, end: to_u32(table.len()) }
}
