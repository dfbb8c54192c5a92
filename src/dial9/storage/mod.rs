//! The caller's memory, in which a batch's schemas and pools are kept.

mod annotations;
mod define;
mod fixed;
#[cfg(feature = "alloc")]
mod heap;
mod index;
mod pools;
mod schemas;
#[cfg(feature = "std")]
mod shared;
mod slot;
mod text;

use heapless::string::StringView;

pub use fixed::FixedStorage;
use index::Index;
pub use slot::Slot;
use slot::{Arena, Span, Stored};
pub(crate) use slot::{FieldSlot, FieldSlotMut, InternedSlot, SchemaSlot, TypeSlot};
#[cfg(feature = "text-buffer")]
pub use text::TextBuffer;
use text::{TextArena, TextMemory};

use crate::invariant::Assumed;
use crate::memory::{Budget, Memory, Table, to_u32};
use crate::wire::to_len;
use crate::{Limits, Resource, Text};

/// Memory for the schemas and pools of one batch.
///
/// It comes in three forms: borrowed slices ([`Storage::new`]), one value that fits a `static`
/// ([`FixedStorage`]), and, with `alloc`, growing on the heap (`Storage::heap`). All three run the
/// same code. When one runs out, the error names the [`Resource`] and nothing has changed.
#[derive(Debug)]
pub struct Storage<'s> {
    /// One for each [`Part`].
    indexes: [Index<'s>; 3],
    text: TextArena<'s>,
    bytes: Table<'s, u8>,
    /// The slice that is being decoded, if any. Bytes that lie in it need no copy.
    pub(crate) input: &'s [u8],
    pub(crate) keeps_pools: bool,
    pub(crate) budget: Budget,
    #[cfg(feature = "serde")]
    pub(crate) expansion: Expansion,
    #[cfg(feature = "std")]
    shared: shared::Shared,
}

/// What bounds the pooled bytes that one event stands for.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expansion {
    /// The most that an event may hand to serde.
    pub(crate) allowed: usize,
    /// No content that has been stored is longer.
    pub(crate) longest: usize,
}

/// The three tables of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Schemas,
    Strings,
    Stacks,
}

impl Part {
    #[expect(clippy::indexing_slicing, reason = "there are three parts")]
    #[inline(always)]
    const fn pick<T>(self, all: &[T; 3]) -> &T {
        &all[self as usize]
    }

    #[expect(clippy::indexing_slicing, reason = "there are three parts")]
    #[inline(always)]
    const fn pick_mut<T>(self, all: &mut [T; 3]) -> &mut T {
        &mut all[self as usize]
    }

    /// Stacks are kept as bytes, whatever they look like.
    #[inline]
    pub(crate) fn classify(self, content: &[u8]) -> Text<'_> {
        if self == Self::Stacks { Text::invalid(content) } else { Text::new(content) }
    }

    /// What runs out when it has no slot left.
    #[inline]
    pub(crate) fn resource(self) -> Resource {
        *self.pick(&[Resource::SchemaSlots, Resource::StringSlots, Resource::StackSlots])
    }
}

/// The most memory that has been needed at one time, for sizing storage from a real trace.
///
/// After a storage-full error it includes what was refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Usage {
    /// A decoder takes one slot for each schema, one for each field and two for each annotation.
    /// An encoder takes one for each schema.
    pub schema_slots: usize,
    /// One slot for each pooled string.
    pub string_slots: usize,
    /// One slot for each pooled stack.
    pub stack_slots: usize,
    /// Bytes of names, annotations and pooled strings.
    pub text: usize,
    /// Bytes of pooled stacks, and of text that is not UTF-8. A slice decoder borrows these instead.
    pub bytes: usize,
    /// The longest frame, which a stream decoder's buffer must hold.
    pub buffer: usize,
}

impl<'s> Storage<'s> {
    /// Storage in borrowed memory. [`Usage`] says what goes where; any part may be empty.
    ///
    /// ```
    /// use tracewire::dial9::{Slot, Storage};
    ///
    /// let (mut schemas, mut strings) = ([Slot::EMPTY; 64], [Slot::EMPTY; 8]);
    /// let mut text = tracewire::heapless::String::<1024>::new();
    /// let storage = Storage::new(&mut schemas, &mut strings, &mut [], &mut text, &mut []);
    /// ```
    #[inline]
    pub fn new(
        schemas: &'s mut [Slot],
        strings: &'s mut [Slot],
        stacks: &'s mut [Slot],
        text: &'s mut StringView,
        bytes: &'s mut [u8],
    ) -> Self {
        use Memory::Borrowed;
        text.clear();
        Self::over(
            [Borrowed(schemas), Borrowed(strings), Borrowed(stacks)],
            TextMemory::Borrowed(text),
            Borrowed(bytes),
        )
    }

    /// As [`new`](Self::new), with text in a buffer whose capacity is no part of its type.
    #[cfg(feature = "text-buffer")]
    pub fn with_text_buffer(
        schemas: &'s mut [Slot],
        strings: &'s mut [Slot],
        stacks: &'s mut [Slot],
        text: &'s mut (dyn TextBuffer + 'static),
        bytes: &'s mut [u8],
    ) -> Self {
        text.clear();
        let slots = [schemas, strings, stacks].map(Memory::Borrowed);
        Self::over(slots, TextMemory::Buffer(text), Memory::Borrowed(bytes))
    }

    #[inline]
    fn over(
        [schemas, strings, stacks]: [Memory<'s, Slot>; 3],
        text: TextMemory<'s>,
        bytes: Memory<'s, u8>,
    ) -> Self {
        Self {
            indexes: [Index::new(schemas), Index::new(strings), Index::new(stacks)],
            text: TextArena::new(text),
            bytes: Table::new(bytes),
            input: &[],
            keeps_pools: true,
            budget: Budget::new(Limits::new().max_storage()),
            #[cfg(feature = "serde")]
            expansion: Expansion { allowed: Limits::new().max_frame_len(), longest: 0 },
            #[cfg(feature = "std")]
            shared: shared::Shared::default(),
        }
    }

    /// Heap storage gives back any spare room that is over the new ceiling.
    #[inline]
    pub(crate) fn set_limits(&mut self, limits: &Limits) {
        self.budget = Budget::new(limits.max_storage());
        #[cfg(feature = "alloc")]
        let _ = self.grow(Part::Schemas, Room::default(), Resource::Heap);
        #[cfg(feature = "serde")]
        {
            self.expansion.allowed = limits.max_frame_len();
        }
    }

    /// Has a decoder keep no pools, since framing needs only schemas. Pooled values then come as
    /// bare ids, and pool frames still show their entries.
    #[must_use]
    #[inline]
    pub fn without_pools(self) -> Self {
        Self { keeps_pools: false, ..self }
    }

    pub(crate) fn usage(&self) -> Usage {
        let [schemas, strings, stacks] = &self.indexes;
        Usage {
            schema_slots: schemas.slots.peak,
            string_slots: strings.slots.peak,
            stack_slots: stacks.slots.peak,
            text: self.text.peak,
            bytes: self.bytes.peak,
            buffer: 0,
        }
    }

    /// Forgets the batch, and touches no slot.
    pub(crate) fn clear(&mut self) {
        self.indexes.iter_mut().for_each(Index::clear);
        self.text.clear();
        self.bytes.clear();
        #[cfg(feature = "std")]
        self.shared.clear();
    }

    /// Moves the batch into `larger`, or changes nothing.
    pub(crate) fn move_into(&mut self, mut larger: Self) -> Result<(), Resource> {
        let (text, bytes) = (self.text.as_str().len(), self.bytes.len());
        for part in [Part::Schemas, Part::Strings, Part::Stacks] {
            larger.reserve(part, &Room { slots: self.index(part).slots.len(), text, bytes })?;
        }
        for (to, from) in larger.indexes.iter_mut().zip(&self.indexes) {
            to.slots.extend(from.slots.items());
            (to.dense, to.slots.peak) = (from.dense, from.slots.peak);
        }
        larger.text.push(self.text.as_str());
        larger.bytes.extend(self.bytes.items());
        (larger.text.peak, larger.bytes.peak) = (self.text.peak, self.bytes.peak);
        #[cfg(feature = "serde")]
        {
            larger.expansion = self.expansion;
        }
        *self = Self { input: self.input, keeps_pools: self.keeps_pools, ..larger };
        Ok(())
    }

    #[inline]
    pub(crate) fn index(&self, part: Part) -> &Index<'s> {
        part.pick(&self.indexes)
    }

    #[inline]
    pub(crate) fn index_mut(&mut self, part: Part) -> &mut Index<'s> {
        part.pick_mut(&mut self.indexes)
    }

    #[inline(always)]
    pub(crate) fn schemas(&self) -> &Index<'s> {
        self.index(Part::Schemas)
    }

    #[inline(always)]
    pub(crate) fn schemas_mut(&mut self) -> &mut Index<'s> {
        self.index_mut(Part::Schemas)
    }

    /// Reads a name or a pool entry. Whatever lies outside the text arena counts as not UTF-8.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(crate) fn content(&self, stored: Stored<'_>) -> Text<'_> {
        let span = stored.span();
        let (start, len) = (to_len(span.start), to_len(span.len));
        // Two splits are inlined, where `str::get` is a call.
        if span.arena == Arena::Text
            && let Some((_, tail)) = self.text.as_str().split_at_checked(start).assumed()
            && let Some((text, _)) = tail.split_at_checked(len).assumed()
        {
            return text.into();
        }
        crate::wire::unlikely();
        #[cfg(feature = "std")]
        if span.arena == Arena::Shared {
            return self.shared.content(start);
        }
        let bytes = if span.arena == Arena::Input { self.input } else { self.bytes.all() };
        Text::invalid(bytes.get(start..).and_then(|tail| tail.get(..len)).assumed_or(&[]))
    }

    fn holds(&self, stored: Stored<'_>, content: &[u8]) -> bool {
        self.content(stored).as_bytes() == content
    }

    /// Makes sure of `room`, whose slots are in `part`.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(crate) fn reserve(&mut self, part: Part, room: &Room) -> Result<(), Resource> {
        let outcome = self.check_room(part, room);
        #[cfg(feature = "alloc")]
        if let Err(lack) = outcome {
            return self.grow(part, *room, lack);
        }
        outcome
    }

    #[inline(always)]
    fn check_room(&mut self, part: Part, room: &Room) -> Result<(), Resource> {
        if !self.index_mut(part).slots.has_room(room.slots) {
            Err(part.resource())
        } else if !self.text.has_room(room.text) {
            Err(Resource::Text)
        } else if !self.bytes.has_room(room.bytes) {
            Err(Resource::Bytes)
        } else {
            Ok(())
        }
    }

    /// Adds the bytes that storing `content` in `part` would take to `room`.
    fn measure_content(&self, part: Part, content: &[u8], room: &mut Room) {
        self.measure_classified(part.classify(content), room);
    }

    #[inline]
    fn measure_classified(&self, content: Text<'_>, room: &mut Room) {
        let arena = match content.as_str() {
            Some(_) => &mut room.text,
            None if self.offset_in_input(content.as_bytes()).is_some() => return,
            None => &mut room.bytes,
        };
        *arena = arena.saturating_add(content.as_bytes().len());
    }

    /// Stores `content`, for which there is room, and gives it the slot of `key`. With no key, the
    /// slot is a new one outside the index.
    fn put(&mut self, part: Part, key: Option<u32>, content: &[u8]) -> Option<&mut Slot> {
        self.put_classified(part, key, part.classify(content))
    }

    /// As [`put`](Self::put), for content that has been checked for UTF-8.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(crate) fn put_classified(
        &mut self,
        part: Part,
        key: Option<u32>,
        content: Text<'_>,
    ) -> Option<&mut Slot> {
        let span = self.store(content);
        let slot = self.index_mut(part).find_or_insert(key)?;
        slot.set_span(span);
        Some(slot)
    }

    /// As [`put`](Self::put), for the addresses of a stack.
    #[inline]
    pub(crate) fn put_addresses(&mut self, key: u32, addresses: &[u64]) -> Option<&mut Slot> {
        let (start, len) = (to_u32(self.bytes.len()), to_u32(size_of_val(addresses)));
        crate::wire::write::le_u64s(addresses, |bytes| self.bytes.extend(bytes));
        let slot = self.index_mut(Part::Stacks).find_or_insert(Some(key))?;
        slot.set_span(Span { arena: Arena::Bytes, start, len });
        Some(slot)
    }

    /// As [`put_classified`](Self::put_classified), after making sure of the room.
    pub(crate) fn try_put(
        &mut self,
        part: Part,
        key: u32,
        content: Text<'_>,
    ) -> Result<Option<&mut Slot>, Resource> {
        let mut room =
            Room { slots: self.index(part).find(key).is_err().into(), ..Room::default() };
        self.measure_classified(content, &mut room);
        self.reserve(part, &room)?;
        Ok(self.put_classified(part, Some(key), content))
    }

    /// Copies `content` to its arena, unless it can be borrowed from the input.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn store(&mut self, content: Text<'_>) -> Span {
        let bytes = content.as_bytes();
        #[cfg(feature = "serde")]
        {
            self.expansion.longest = self.expansion.longest.max(bytes.len());
        }
        let (arena, start) = if let Some(text) = content.as_str() {
            let start = self.text.as_str().len();
            self.text.push(text);
            (Arena::Text, start)
        } else if let Some(start) = self.offset_in_input(bytes) {
            (Arena::Input, start)
        } else {
            let start = self.bytes.len();
            self.bytes.extend(bytes);
            (Arena::Bytes, start)
        };
        Span { arena, start: to_u32(start), len: to_u32(bytes.len()) }
    }

    /// Where in the input `bytes` lie, if they do and a slot can say so.
    #[inline]
    fn offset_in_input(&self, bytes: &[u8]) -> Option<usize> {
        let start = bytes.as_ptr().addr().checked_sub(self.input.as_ptr().addr())?;
        let fits = bytes.len() <= self.input.len().checked_sub(start)?;
        (fits && u32::try_from(start).is_ok()).then_some(start)
    }
}

/// Slots wanted in one table, and bytes in the two arenas.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    pub(crate) slots: usize,
    pub(crate) text: usize,
    pub(crate) bytes: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bytes_inside_the_input_are_borrowed() {
        let (bytes, mut empty) = ([0; 8], FixedStorage::<0, 0, 0, 0, 0>::new());
        let storage = Storage { input: &bytes[2..6], ..Storage::from(&mut empty) };
        let offsets = [1..3, 2..6, 5..6, 5..7].map(|range| storage.offset_in_input(&bytes[range]));
        assert_eq!(offsets, [None, Some(0), Some(3), None]);
    }
}
