//! Finds slots by key, in time that no choice of keys can spoil.
//!
//! Writers count pool ids up from 0, so as long as each key equals its position the table is a
//! plain array. The slots after that form a digital search tree: at depth *n*, bit *n* of the key
//! picks the child. No path is longer than 33 slots, nothing is ever rebalanced, and clearing it
//! is forgetting its length.

use super::memory::{Memory, Table};
use super::slot::{Slot, narrow};
use crate::wire::to_len;

#[derive(Debug)]
pub(crate) struct Index<'s> {
    pub(crate) slots: Table<'s, Slot>,
    /// How many slots lie at the position of their key. The tree's root comes next.
    pub(super) dense: usize,
}

/// Where a search ended without finding its key: twice the parent's position, plus the side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vacancy(usize);

impl Vacancy {
    /// For the root, and for a slot outside the tree. No table is long enough for this to name one.
    pub(super) const NOWHERE: Self = Self(usize::MAX);
}

impl<'s> Index<'s> {
    #[inline]
    pub(super) const fn new(memory: Memory<'s, Slot>) -> Self {
        Self { slots: Table::new(memory), dense: 0 }
    }

    #[inline]
    pub(super) const fn clear(&mut self) {
        self.slots.clear();
        self.dense = 0;
    }

    #[cfg_attr(target_pointer_width = "64", inline)]
    pub(crate) fn get(&self, key: u32) -> Option<&Slot> {
        self.slots.all().get(self.find(key).ok()?)
    }

    /// The position of the slot with this key.
    #[cfg_attr(target_pointer_width = "64", inline)]
    pub(crate) fn find(&self, key: u32) -> Result<usize, Vacancy> {
        if to_len(key) < self.dense { Ok(to_len(key)) } else { self.search(key) }
    }

    #[inline]
    fn search(&self, key: u32) -> Result<usize, Vacancy> {
        let (mut at, mut path) = (self.dense, key);
        let mut vacancy = Vacancy::NOWHERE;
        while let Some(slot) = self.slots.items().get(at) {
            if slot.key == key {
                return Ok(at);
            }
            vacancy = Vacancy(at << 1 | to_len(path & 1));
            let [left, right] = slot.links;
            match if path & 1 == 0 { left } else { right } {
                0 => break,
                child => (at, path) = (to_len(child), path >> 1),
            }
        }
        Err(vacancy)
    }

    /// The slot where a search for `key` ended: the one found, or else a new one, for which there
    /// is room.
    pub(crate) fn claim(&mut self, found: Result<usize, Vacancy>, key: u32) -> Option<&mut Slot> {
        let next = self.slots.len();
        let link = match found {
            Ok(at) => return self.slots.all_mut().get_mut(at),
            Err(Vacancy(link)) => link,
        };
        match self.slots.all_mut().get_mut(link >> 1) {
            Some(Slot { links: [left, right], .. }) => {
                *if link & 1 == 0 { left } else { right } = narrow(next);
            }
            None if to_len(key) == next => self.dense = next.wrapping_add(1),
            None => {}
        }
        let slot = self.slots.push_default()?;
        slot.key = key;
        Some(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: usize = 256;

    /// How many slots are dense, and the longest path in the tree.
    fn shape(key: impl Fn(u32) -> u32) -> (usize, usize) {
        let mut slots = [Slot::EMPTY; KEYS];
        let mut index = Index::new(Memory::Borrowed(&mut slots));
        for key in (0..narrow(KEYS)).map(key) {
            index.claim(index.find(key), key).unwrap();
        }
        let mut depths = [0; KEYS];
        for (at, slot) in index.slots.items().iter().enumerate() {
            assert_eq!(index.find(slot.key).ok(), Some(at));
            for child in slot.links.into_iter().filter(|&child| child != 0) {
                depths[to_len(child)] = depths[at] + 1;
            }
        }
        (index.dense, depths.into_iter().max().unwrap())
    }

    #[test]
    fn keys_in_order_need_no_tree_and_others_a_shallow_one() {
        assert_eq!(shape(|n| n), (KEYS, 0));
        assert_eq!(shape(|n| n + 1), (0, 8));
        let (dense, depth) = shape(|n| n << 24);
        assert!(dense == 1 && depth <= 32, "{depth}");
    }
}
