//! The distinct strings of a column. An Arrow file has one dictionary for all its batches.

use std::iter;

use arrow_array::StringArray;
use hashbrown::HashTable;

use crate::model::{Budget, Charge, PoolKey, Text};

/// What the dictionaries of all columns may take, if the budget has room.
const DICTIONARY_BYTES: usize = 32 << 20;
const LONGEST_ENTRY: usize = 64 << 10;
/// What an entry takes beside its text, here and in the writer.
const PER_ENTRY: usize = 112;

/// The memory that the dictionaries of all columns share.
#[derive(Debug)]
pub(super) struct Room {
    bytes_left: usize,
    charge: Charge,
}

impl Room {
    pub(super) fn new(budget: &Budget) -> Self {
        Self::of_size(budget.share(8, DICTIONARY_BYTES), budget)
    }

    pub(super) fn of_size(bytes_left: usize, budget: &Budget) -> Self {
        Self { bytes_left, charge: budget.charge("the dictionaries") }
    }

    /// Whether it is sure to take either all that `other` has, or none of it.
    pub(super) fn takes_all_or_none(&self, other: &Self) -> bool {
        self.bytes_left == 0
            || other.charge.bytes()
                <= self.bytes_left.min(self.charge.ceiling() - self.charge.bytes())
    }

    /// Once it has said no, it always does.
    fn take(&mut self, bytes: usize) -> bool {
        let is_taken = bytes <= self.bytes_left && self.charge.add(bytes).is_ok();
        self.bytes_left = if is_taken { self.bytes_left - bytes } else { 0 };
        is_taken
    }
}

#[derive(Debug, Default)]
pub(super) struct Dictionary {
    /// All the strings, in the order of their keys, and where each ends.
    text: String,
    ends: Vec<u32>,
    /// Keys with their hashes, so that neither a miss nor growth has to visit the text.
    keys: HashTable<(u32, u32)>,
    hasher: ahash::RandomState,
    /// The keys of the pool entries that were seen last.
    recent: [Option<(PoolKey, u32)>; 8],
    /// Whether some string found no room here, which makes the column one of plain strings.
    pub(super) overflowed: bool,
}

impl Dictionary {
    /// Finds `text`, or adds it if there is room.
    #[inline]
    pub(super) fn key(&mut self, text: &Text<'_>, room: &mut Room) -> Option<u32> {
        let slot = text.key.map_or(0, |it| it.entry as usize % self.recent.len());
        match self.recent[slot] {
            Some((in_pool, key)) if text.key == Some(in_pool) => Some(key),
            _ => self
                .find_or_add(&text.to_str(), room)
                .inspect(|&key| self.recent[slot] = text.key.zip(Some(key))),
        }
    }

    /// The strings, by key.
    pub(super) fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        let start = |key: usize| key.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        self.ends.iter().enumerate().map(move |(key, &end)| &self.text[start(key)..end as usize])
    }

    pub(super) fn find_or_add(&mut self, text: &str, room: &mut Room) -> Option<u32> {
        // The table takes a hash's high bits as well as its low ones.
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = self.hasher.hash_one(text) as u32;
        let is_it = |entry: &(_, _)| entry.1 == hash && self.get(entry.0) == Some(text.as_bytes());
        if let Some(&(key, _)) = self.keys.find(widened(hash), is_it) {
            return Some(key);
        }
        self.overflowed =
            self.overflowed || text.len() > LONGEST_ENTRY || !room.take(PER_ENTRY + text.len());
        if self.overflowed {
            return None;
        }
        let key = self.ends.len() as u32;
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        self.keys.insert_unique(widened(hash), (key, hash), |&(_, hash)| widened(hash));
        Some(key)
    }

    #[inline]
    fn get(&self, key: u32) -> Option<&[u8]> {
        let end = *self.ends.get(key as usize)?;
        let start = key.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.text.as_bytes().get(start as usize..end as usize)
    }

    /// The strings, by key.
    pub(super) fn to_array(&self) -> StringArray {
        let offsets = iter::once(0).chain(self.ends.iter().map(|&end| end as i32));
        let offsets = arrow_buffer::OffsetBuffer::new(offsets.collect());
        StringArray::new(offsets, self.text.as_bytes().into(), None)
    }
}
