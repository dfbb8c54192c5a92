//! What an encoder remembers of the batch: which types, strings and stacks have which ids.
//!
//! It uses the decoder's tables the other way round. An id is found by a hash of its content. When
//! two contents share a hash the newer takes the slot, and the older is written again if it comes
//! back, so chosen contents can cost space but never time.

use super::layout::Layout;
use crate::Text;
use crate::dial9::storage::{InternedSlot, Part, Room, Storage};
use crate::dial9::view::Stack;
use crate::dial9::vocabulary::tag;
use crate::wire::{low_half, to_offset};

/// A string or a stack to intern.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    String(&'a str),
    Stack(&'a [u64]),
}

impl Content<'_> {
    #[inline]
    pub(super) const fn pool(self) -> Part {
        match self {
            Self::String(_) => Part::Strings,
            Self::Stack(_) => Part::Stacks,
        }
    }

    #[inline]
    pub(super) fn hash(self) -> u32 {
        match self {
            Self::String(text) => hash_bytes(text.as_bytes()),
            Self::Stack(addresses) => hash_addresses(addresses.iter().copied()),
        }
    }

    #[inline]
    pub(super) fn is(self, kept: Text<'_>) -> bool {
        match self {
            Self::String(text) => kept == text,
            Self::Stack(addresses) => {
                // With no early exit, several addresses are compared at a time.
                let kept = Stack::new(kept.as_bytes());
                kept.len() == addresses.len()
                    && kept.iter().zip(addresses).fold(0, |any, (a, b)| any | a ^ b) == 0
            }
        }
    }

    #[inline]
    pub(super) fn room(self) -> Room {
        match self {
            Self::String(text) => Room { text: text.len(), ..Room::default() },
            Self::Stack(addresses) => Room { bytes: size_of_val(addresses), ..Room::default() },
        }
    }

    /// Keeps it under `hash` with its id. There is room.
    #[inline]
    pub(super) fn commit(self, hash: u32, id: u32, storage: &mut Storage<'_>) {
        let slot = match self {
            Self::String(text) => storage.put_classified(Part::Strings, Some(hash), text.into()),
            Self::Stack(addresses) => storage.put_addresses(hash, addresses),
        };
        if let Some(slot) = slot {
            InternedSlot::init(slot, id);
        }
    }

    /// The pool frame that defines it.
    #[inline]
    pub(super) fn lay_out(self, id: u32, out: &mut Layout<'_>) {
        match self {
            Self::String(text) => {
                out.lone_entry(tag::STRING_POOL, id);
                out.long_bytes(text.as_bytes());
            }
            Self::Stack(addresses) => {
                out.lone_entry(tag::STACK_POOL, id);
                out.addresses(addresses);
            }
        }
    }
}

/// The index branches on low bits first, so the rotation brings the well-mixed high ones down.
#[inline]
fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

/// A 64-bit core takes eight bytes at a time, and lets the last word overlap the one before it.
#[inline]
pub(super) fn hash_bytes(bytes: &[u8]) -> u32 {
    if usize::BITS >= 64
        && let Some(&last) = bytes.last_chunk()
    {
        let words = bytes.as_chunks().0.iter().chain([&last]).map(|&word| u64::from_le_bytes(word));
        let mix = |hash: u64, word: u64| {
            (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31)
        };
        return low_half(words.fold(to_offset(bytes.len()), mix));
    }
    let (words, tail) = bytes.as_chunks();
    let tail = tail.iter().fold(1, |word, &byte| word << 8 | u32::from(byte));
    words.iter().fold(mix(1, tail), |hash, &word| mix(hash, u32::from_le_bytes(word)))
}

#[inline]
pub(super) fn hash_addresses(addresses: impl Iterator<Item = u64>) -> u32 {
    let sum = addresses.fold(1u64, |sum, address| sum.rotate_left(23).wrapping_add(address));
    mix(mix(1, low_half(sum)), low_half(sum >> 32))
}
