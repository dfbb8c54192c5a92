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

/// Where a search ended without finding its key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vacancy {
    parent: Option<usize>,
    side: bool,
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

    #[inline]
    pub(crate) fn get(&self, key: u32) -> Option<&Slot> {
        self.slots.all().get(self.find(key).ok()?)
    }

    /// The position of the slot with this key.
    #[inline]
    pub(crate) fn find(&self, key: u32) -> Result<usize, Vacancy> {
        if to_len(key) < self.dense { Ok(to_len(key)) } else { self.search(key) }
    }

    #[inline]
    fn search(&self, key: u32) -> Result<usize, Vacancy> {
        let (mut at, mut path) = (self.dense, key);
        let mut vacancy = Vacancy { parent: None, side: false };
        while let Some(slot) = self.slots.items().get(at) {
            if slot.key == key {
                return Ok(at);
            }
            vacancy = Vacancy { parent: Some(at), side: path & 1 != 0 };
            let [left, right] = slot.links;
            match if vacancy.side { right } else { left } {
                0 => break,
                child => (at, path) = (to_len(child), path >> 1),
            }
        }
        Err(vacancy)
    }

    /// Puts `slot` where a search for its key ended: in place of the slot found, or else in a new
    /// one, for which there is room.
    #[inline]
    pub(crate) fn set(&mut self, found: Result<usize, Vacancy>, slot: Slot) {
        let next = self.slots.len();
        match found {
            Ok(at) => {
                if let Some(old) = self.slots.all_mut().get_mut(at) {
                    *old = Slot { links: old.links, ..slot };
                }
                return;
            }
            Err(Vacancy { parent: Some(parent), side }) => {
                if let Some(Slot { links: [left, right], .. }) =
                    self.slots.all_mut().get_mut(parent)
                {
                    *if side { right } else { left } = narrow(next);
                }
            }
            Err(_) if to_len(slot.key) == next => self.dense = next.saturating_add(1),
            Err(_) => {}
        }
        self.slots.push(slot);
    }
}
