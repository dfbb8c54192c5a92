//! Finds slots by key, in time that no choice of keys can spoil.
//!
//! Writers count pool ids up from 0, so as long as each key equals its position the table is a
//! plain array. The slots after that form a [`tree`].

use super::slot::Slot;
use crate::invariant::{Assumed, Bounded};
use crate::memory::tree::{self, Vacancy};
use crate::memory::{Memory, Table};
use crate::wire::to_len;

#[derive(Debug)]
pub(crate) struct Index<'s> {
    pub(crate) slots: Table<'s, Slot>,
    /// How many slots lie at the position of their key. The tree's root comes next.
    pub(super) dense: usize,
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

    /// The slot with this key, or else a new one, for which there is room. A slot with no key is
    /// always new, and no search finds it.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(crate) fn find_or_insert(&mut self, key: Option<u32>) -> Option<&mut Slot> {
        let next = self.slots.len();
        if let Some(key) = key {
            let vacancy = match self.find(key) {
                Ok(position) => return self.slots.all_mut().get_mut(position).assumed(),
                Err(vacancy) => vacancy,
            };
            if !vacancy.fill(self.slots.all_mut(), next) && to_len(key) == next {
                self.dense = next.plus(1);
            }
        }
        let slot = self.slots.push_default()?;
        slot.set_key(key.unwrap_or(0));
        Some(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::to_u32;
    use crate::memory::tree::Node;

    const KEYS: usize = 256;

    /// How many slots are dense, and the longest path in the tree.
    fn shape(key: impl Fn(u32) -> u32) -> (usize, usize) {
        let mut slots = [Slot::EMPTY; KEYS];
        let mut index = Index::new(Memory::Borrowed(&mut slots));
        for key in (0..to_u32(KEYS)).map(key) {
            index.find_or_insert(Some(key)).unwrap();
        }
        let mut depths = [0; KEYS];
        for (at, slot) in index.slots.items().iter().enumerate() {
            assert_eq!(index.find(slot.key()).ok(), Some(at));
            for child in slot.children().iter().copied().filter(|&child| child != 0) {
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
