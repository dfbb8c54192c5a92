//! The one kind of record that all tables hold, and a view of it for each of its roles.
//!
//! Only this file knows what a slot's words mean in each role.

use crate::dial9::raw_value::RawValue;
use crate::dial9::vocabulary::{Declared, FieldType, TypeId};
use crate::invariant::Assumed;
use crate::memory::to_u32;
use crate::memory::tree::Node;
use crate::wire::{low_half, to_len};

/// Room for one definition: a schema, a field, half an annotation, or a pool entry.
///
/// It takes 32 bytes on every target.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    bits: u64,
    key: u32,
    /// The positions of other slots, or 0 for none. In an index they are the slot's children.
    links: [u32; 2],
    // These three are a `Span`. As a field, its padding would make the slot larger.
    start: u32,
    len: u32,
    arena: Arena,
    declared: Option<FieldType>,
    found: Option<FieldType>,
    flag: bool,
}

impl Slot {
    /// An unused slot, to fill arrays with.
    pub const EMPTY: Self = Self {
        bits: 0,
        key: 0,
        links: [0; 2],
        start: 0,
        len: 0,
        arena: Arena::Text,
        declared: None,
        found: None,
        flag: false,
    };

    #[inline]
    pub(super) const fn set_key(&mut self, key: u32) {
        self.key = key;
    }

    #[inline]
    pub(super) const fn set_span(&mut self, Span { arena, start, len }: Span) {
        (self.arena, self.start, self.len) = (arena, start, len);
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Node for Slot {
    type Key = u32;

    #[inline]
    fn key(&self) -> u32 {
        self.key
    }

    #[inline]
    fn children(&self) -> &[u32; 2] {
        &self.links
    }

    #[inline]
    fn children_mut(&mut self) -> &mut [u32; 2] {
        &mut self.links
    }
}

/// A name or the content of a pool entry, for [`Storage::content`](super::Storage::content) to read.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a>(&'a Slot);

impl Stored<'_> {
    #[inline(always)]
    pub(super) const fn span(self) -> Span {
        Span { arena: self.0.arena, start: self.0.start, len: self.0.len }
    }
}

/// Where some bytes are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub(super) arena: Arena,
    pub(super) start: u32,
    pub(super) len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arena {
    Text,
    Bytes,
    /// The slice that is being decoded.
    Input,
    /// The copies that owned events share. The start of a span is a position in their list.
    #[cfg(feature = "std")]
    Shared,
}

/// A decoder's schema, which is found by its type id. The slots of its fields come right after it.
#[derive(Clone, Copy)]
pub(crate) struct SchemaSlot<'a>(&'a Slot);

impl<'a> SchemaSlot<'a> {
    /// It is set in the key of a schema, and in that of no field or annotation.
    const MARK: u32 = 1 << 16;

    #[inline]
    pub(super) fn key(TypeId(id): TypeId) -> u32 {
        Self::MARK | u32::from(id)
    }

    #[inline]
    pub(super) fn init(slot: &mut Slot, has_timestamp: bool, field_count: u16) {
        (slot.flag, slot.bits) = (has_timestamp, field_count.into());
    }

    #[inline(always)]
    pub(super) const fn of(slot: &'a Slot) -> Self {
        Self(slot)
    }

    /// The schemas in a table that also holds their fields and annotations.
    pub(super) fn all(slots: &'a [Slot]) -> impl Iterator<Item = Self> + Clone {
        slots.iter().filter(|slot| slot.key & Self::MARK != 0).map(Self)
    }

    #[inline]
    pub(crate) fn type_id(self) -> TypeId {
        let [low, high, ..] = self.0.key.to_le_bytes();
        TypeId(u16::from_le_bytes([low, high]))
    }

    #[inline]
    pub(crate) const fn name(self) -> Stored<'a> {
        Stored(self.0)
    }

    #[inline(always)]
    pub(crate) const fn has_timestamp(self) -> bool {
        self.0.flag
    }

    #[inline(always)]
    pub(super) fn field_count(self) -> usize {
        to_len(low_half(self.0.bits))
    }
}

/// A field of a decoder's schema, with its value in the event that was last read.
#[derive(Clone, Copy)]
pub(crate) struct FieldSlot<'a>(&'a Slot);

impl<'a> FieldSlot<'a> {
    #[inline]
    pub(super) const fn init(slot: &mut Slot, Declared { field_type, optional }: Declared) {
        (slot.declared, slot.found, slot.flag) = (Some(field_type), Some(field_type), optional);
    }

    #[inline(always)]
    pub(crate) const fn of(slot: &'a Slot) -> Self {
        Self(slot)
    }

    #[inline]
    pub(crate) const fn name(self) -> Stored<'a> {
        Stored(self.0)
    }

    #[inline]
    pub(crate) fn declared(self) -> Declared {
        Declared { field_type: self.0.declared.assumed_or(FieldType::Bytes), optional: self.0.flag }
    }

    #[inline(always)]
    pub(crate) const fn value(self) -> RawValue {
        RawValue { field_type: self.0.found, bits: self.0.bits }
    }

    /// The position of its oldest annotation.
    #[inline]
    pub(super) fn first_annotation(self) -> Option<usize> {
        let [first, _] = self.0.links;
        linked(first)
    }

    /// The position of its newest annotation.
    #[cfg(feature = "std")]
    pub(super) fn last_annotation(self) -> Option<usize> {
        let [_, last] = self.0.links;
        linked(last)
    }
}

/// A [`FieldSlot`] to write to.
pub(crate) struct FieldSlotMut<'a>(&'a mut Slot);

impl<'a> FieldSlotMut<'a> {
    #[inline(always)]
    pub(crate) const fn of(slot: &'a mut Slot) -> Self {
        Self(slot)
    }

    #[inline]
    pub(crate) fn declared(&self) -> Declared {
        FieldSlot(self.0).declared()
    }

    #[inline(always)]
    pub(crate) const fn set_value(&mut self, RawValue { field_type, bits }: RawValue) {
        (self.0.found, self.0.bits) = (field_type, bits);
    }

    /// Sets whether the value is present, as it always is for a field that is not optional.
    #[inline(always)]
    pub(crate) const fn set_present(&mut self, is_present: bool) {
        self.0.found = if is_present { self.0.declared } else { None };
    }

    /// Sets the value's bits.
    #[inline(always)]
    pub(crate) const fn set_bits(&mut self, bits: u64) {
        self.0.bits = bits;
    }

    /// How the decoder's shortcut reads the field.
    #[inline(always)]
    pub(crate) const fn opcode(&self) -> u32 {
        self.0.key
    }

    #[inline]
    pub(crate) fn set_opcode(&mut self, opcode: u32) {
        self.0.key = opcode & !SchemaSlot::MARK;
    }

    /// Makes the annotation at `position` the newest, and returns the one that was.
    #[inline]
    pub(super) fn append_annotation(&mut self, position: usize) -> Option<usize> {
        let [first, last] = &mut self.0.links;
        if *first == 0 {
            *first = to_u32(position);
        }
        linked(core::mem::replace(last, to_u32(position)))
    }
}

/// An annotation, which takes a slot for its key and the next for its value. Those of a field form
/// a list.
#[derive(Clone, Copy)]
pub(super) struct AnnotationSlots<'a> {
    key: &'a Slot,
    value: &'a Slot,
}

impl<'a> AnnotationSlots<'a> {
    #[inline]
    pub(super) fn at(slots: &'a [Slot], position: usize) -> Option<Self> {
        let [key, value] = slots.get(position..)?.first_chunk()?;
        Some(Self { key, value })
    }

    /// Makes the annotation at `next` follow the one whose key is in `slot`.
    #[inline]
    pub(super) fn link(slot: &mut Slot, next: usize) {
        slot.links = [to_u32(next), 0];
    }

    #[inline]
    pub(super) const fn key(self) -> Stored<'a> {
        Stored(self.key)
    }

    #[inline]
    pub(super) const fn value(self) -> Stored<'a> {
        Stored(self.value)
    }

    #[inline]
    pub(super) fn next(self) -> Option<usize> {
        let [next, _] = self.key.links;
        linked(next)
    }
}

/// A link as a position. Position 0 holds a schema, so no link leads there.
#[inline]
fn linked(link: u32) -> Option<usize> {
    (link != 0).then(|| to_len(link))
}

/// A decoder's pool entry, which is found by its id.
#[derive(Clone, Copy)]
pub(crate) struct PoolSlot<'a>(&'a Slot);

impl<'a> PoolSlot<'a> {
    #[inline(always)]
    pub(super) const fn of(slot: &'a Slot) -> Self {
        Self(slot)
    }

    pub(crate) const fn id(self) -> u32 {
        self.0.key
    }

    #[inline(always)]
    pub(crate) const fn content(self) -> Stored<'a> {
        Stored(self.0)
    }
}

/// A string or a stack that an encoder has written, which is found by a hash of its content.
#[derive(Clone, Copy)]
pub(crate) struct InternedSlot<'a>(&'a Slot);

impl<'a> InternedSlot<'a> {
    #[inline]
    pub(crate) fn init(slot: &mut Slot, id: u32) {
        slot.bits = id.into();
    }

    #[inline]
    pub(crate) const fn of(slot: &'a Slot) -> Self {
        Self(slot)
    }

    #[inline]
    pub(crate) fn id(self) -> u32 {
        low_half(self.0.bits)
    }

    #[inline]
    pub(crate) const fn content(self) -> Stored<'a> {
        Stored(self.0)
    }
}

/// A type that an encoder has written, which is found by the address of its definition.
#[derive(Clone, Copy)]
pub(crate) struct TypeSlot<'a>(&'a Slot);

impl<'a> TypeSlot<'a> {
    /// The low bits of an address are all alike, and the top bit keeps keys apart from positions.
    #[inline]
    pub(crate) fn key(address: u64) -> u32 {
        low_half(address >> 3) | 1 << 31
    }

    #[inline]
    pub(crate) fn init(slot: &mut Slot, address: u64, TypeId(id): TypeId) {
        (slot.bits, slot.len) = (address, id.into());
    }

    #[inline]
    pub(crate) const fn of(slot: &'a Slot) -> Self {
        Self(slot)
    }

    #[inline]
    pub(crate) const fn address(self) -> u64 {
        self.0.bits
    }

    #[inline]
    pub(crate) fn type_id(self) -> TypeId {
        TypeId(self.0.len.try_into().assumed_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Types whose keys are the same take each other's slot, and are written over and over.
    #[test]
    fn definitions_side_by_side_have_keys_of_their_own_that_no_position_has() {
        let keys = [0x1000, 0x1008, 0x4_0000_1010].map(TypeSlot::key);
        assert_eq!(keys, [0x8000_0200, 0x8000_0201, 0x8000_0202]);
    }

    #[test]
    fn only_marked_slots_are_schemas() {
        let slots = [SchemaSlot::key(TypeId(7)), 0].map(|key| Slot { key, ..Slot::EMPTY });
        assert!(SchemaSlot::all(&slots).map(SchemaSlot::type_id).eq([TypeId(7)]));
    }
}
