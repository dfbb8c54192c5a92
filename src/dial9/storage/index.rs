//! Finds slots by key, in time that no choice of keys can spoil.
//!
//! Writers count pool ids up from 0, so as long as each key equals its position the table is a
//! plain array. The slots after that form a [`tree`].

use super::slot::Slot;
use crate::memory::tree::{self, Node, Vacancy};
use crate::memory::{Memory, Table};
use crate::wire::to_len;

#[derive(Debug)]
pub(crate) struct Index<'s> {
    pub(crate) slots: Table<'s, Slot>,
    /// How many slots lie at the position of their key. The tree's root comes next.
    pub(super) dense: usize,
}

impl Node for Slot {
    type Key = u32;

    #[inline]
    fn key(&self) -> u32 {
        self.key
    }

    #[inline]
    fn children(&self) -> [u32; 2] {
        self.links
    }

    #[inline]
    fn children_mut(&mut self) -> &mut [u32; 2] {
        &mut self.links
    }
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
        if to_len(key) < self.dense {
            return Ok(to_len(key));
        }
        tree::search(self.slots.items(), self.dense, key)
    }

    /// The slot where a search for `key` ended: the one found, or else a new one, for which there
    /// is room.
    pub(crate) fn claim(&mut self, found: Result<usize, Vacancy>, key: u32) -> Option<&mut Slot> {
        let next = self.slots.len();
        let vacancy = match found {
            Ok(at) => return self.slots.all_mut().get_mut(at),
            Err(vacancy) => vacancy,
        };
        if !vacancy.fill(self.slots.all_mut(), next) && to_len(key) == next {
            self.dense = next.wrapping_add(1);
        }
        let slot = self.slots.push_default()?;
        slot.key = key;
        Some(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::to_place;

    const KEYS: usize = 256;

    /// How many slots are dense, and the longest path in the tree.
    fn shape(key: impl Fn(u32) -> u32) -> (usize, usize) {
        let mut slots = [Slot::EMPTY; KEYS];
        let mut index = Index::new(Memory::Borrowed(&mut slots));
        for key in (0..to_place(KEYS)).map(key) {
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
