//! The caller's memory: a firmware's definitions, and the packets that wait for them.

use super::builtin::Builtin;
use super::framer::PacketSlot;
use super::vocabulary::FIRST_DEFINED_ID;
use crate::invariant::{Assumed, Bounded};
use crate::wire::{self, clip, to_len};
use crate::{ErrorKind, Resource};

/// Storage of a fixed size, which is all zeros at first and so fits a `static`.
///
/// It holds `DEFINITIONS` definitions of `BYTES` in all, for which each takes 4 bytes more than its
/// own length. `PACKETS` packets can wait for their definitions.
#[derive(Debug)]
pub struct FixedStorage<const DEFINITIONS: usize, const BYTES: usize, const PACKETS: usize> {
    index: [u32; DEFINITIONS],
    bytes: [u8; BYTES],
    packets: [PacketSlot; PACKETS],
}

impl<const DEFINITIONS: usize, const BYTES: usize, const PACKETS: usize>
    FixedStorage<DEFINITIONS, BYTES, PACKETS>
{
    /// Storage with nothing in it.
    pub const fn new() -> Self {
        Self { index: [0; DEFINITIONS], bytes: [0; BYTES], packets: [PacketSlot::EMPTY; PACKETS] }
    }
}

impl<const DEFINITIONS: usize, const BYTES: usize, const PACKETS: usize> Default
    for FixedStorage<DEFINITIONS, BYTES, PACKETS>
{
    fn default() -> Self {
        Self::new()
    }
}

/// What a [`Decoder`](super::Decoder) keeps.
#[derive(Debug)]
pub struct Storage<'s> {
    pub(super) definitions: Definitions<'s>,
    pub(super) queue: Queue<'s>,
}

impl<'s> Storage<'s> {
    /// Storage in slices, which are as the parts of a [`FixedStorage`]. `packets` must have at least
    /// one slot.
    pub fn new(index: &'s mut [u32], bytes: &'s mut [u8], packets: &'s mut [PacketSlot]) -> Self {
        index.fill(0);
        Self {
            definitions: Definitions { build: None, index, bytes, len: 0 },
            queue: Queue { slots: packets, start: 0, len: 0 },
        }
    }
}

impl<'s, const DEFINITIONS: usize, const BYTES: usize, const PACKETS: usize>
    From<&'s mut FixedStorage<DEFINITIONS, BYTES, PACKETS>> for Storage<'s>
{
    fn from(fixed: &'s mut FixedStorage<DEFINITIONS, BYTES, PACKETS>) -> Self {
        Self::new(&mut fixed.index, &mut fixed.bytes, &mut fixed.packets)
    }
}

/// The definitions of one build.
#[derive(Debug)]
pub(super) struct Definitions<'s> {
    pub(super) build: Option<u32>,
    /// By position in the firmware, one more than the offset of its entry, or 0.
    index: &'s mut [u32],
    /// Each entry is a position and a length of two bytes each, and then a definition.
    bytes: &'s mut [u8],
    len: usize,
}

const ENTRY_HEAD_LEN: usize = 4;

/// The position and the definition of the entry that begins `bytes`.
fn entry(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (&[a, b, c, d], rest) = bytes.split_first_chunk()?;
    Some((u16::from_le_bytes([a, b]).into(), clip(rest, u16::from_le_bytes([c, d]).into())))
}

impl Definitions<'_> {
    /// What `id` stands for in this `build`, if that is known.
    pub(super) fn get(&self, build: u32, id: u16) -> Option<&[u8]> {
        let Some(position) = id.checked_sub(FIRST_DEFINED_ID) else {
            return Builtin::from_id(id).map(Builtin::definition);
        };
        let found = self.index.get(usize::from(position)).filter(|_| self.build == Some(build))?;
        Some(entry(self.bytes.get(to_len(found.checked_sub(1)?)..)?)?.1)
    }

    /// Adds a definition. One of another build replaces all that are there.
    pub(super) fn add(&mut self, build: u32, id: u16, definition: &[u8]) -> Result<(), ErrorKind> {
        if self.build.replace(build) != Some(build) {
            self.clear();
        }
        if let Some(known) = self.get(build, id) {
            return if known == definition { Ok(()) } else { Err(ErrorKind::ConflictingSchema) };
        }
        let position = id.minus(FIRST_DEFINED_ID);
        let slot = self.index.get_mut(usize::from(position));
        let slot = slot.ok_or(ErrorKind::StorageFull(Resource::SchemaSlots))?;
        let full = ErrorKind::StorageFull(Resource::Text);
        let end = self.len.saturating_add(ENTRY_HEAD_LEN.plus(definition.len()));
        let room = self.bytes.get_mut(self.len..end).and_then(<[u8]>::split_first_chunk_mut);
        let (head, room) = room.ok_or(full)?;
        *slot = self.len.plus(1).try_into().map_err(|_| full)?;
        let ([a, b], [c, d, ..]) = (position.to_le_bytes(), definition.len().to_le_bytes());
        *head = [a, b, c, d];
        wire::copy(room, definition);
        self.len = end;
        Ok(())
    }

    /// It takes as long as adding did, however large the index is.
    fn clear(&mut self) {
        let mut rest = clip(self.bytes, core::mem::take(&mut self.len));
        while let Some((position, definition)) = entry(rest) {
            self.index.get_mut(position).into_iter().for_each(|slot| *slot = 0);
            rest = rest.get(ENTRY_HEAD_LEN.plus(definition.len())..).assumed_or(&[]);
        }
    }
}

/// The packets whose events have not all been given, oldest first.
#[derive(Debug)]
pub(super) struct Queue<'s> {
    slots: &'s mut [PacketSlot],
    start: usize,
    len: usize,
}

impl Queue<'_> {
    pub(super) fn is_full(&self) -> bool {
        self.len == self.slots.len()
    }

    pub(super) fn front(&self) -> Option<&PacketSlot> {
        self.slots.get(self.start).filter(|_| self.len > 0)
    }

    pub(super) fn pop(&mut self) {
        self.len = self.len.minus(1);
        // A queue that is seldom used then stays in the cache.
        self.start = if self.len == 0 { 0 } else { self.position(1) };
    }

    pub(super) fn push(&mut self, packet: &PacketSlot) -> Result<(), ErrorKind> {
        let position = Some(self.position(self.len)).filter(|_| !self.is_full());
        let slot = position.and_then(|position| self.slots.get_mut(position));
        *slot.ok_or(ErrorKind::StorageFull(Resource::Buffer))? = *packet;
        self.len = self.len.plus(1);
        Ok(())
    }

    fn position(&self, index: usize) -> usize {
        self.start.plus(index).checked_rem(self.slots.len()).unwrap_or(0)
    }
}
