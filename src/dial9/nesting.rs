//! Follows containers to their end without recursion.

use super::grammar::{Shape, Token};
use crate::wire::read::{Stop, fail};
use crate::{ErrorKind, Limits};

/// The containers that are open at some place in an event.
#[derive(Debug)]
pub(super) struct Nesting {
    /// Strings still to come in an open string map, which holds no containers.
    strings_left: u32,
    /// How many lists and maps are open.
    depth: usize,
    /// Elements still to come in each of them, outermost first.
    elements_left: [u32; Limits::DEPTH_CEILING],
}

/// What the next value belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Event,
    StringMap,
    ListOrMap,
}

impl Nesting {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { strings_left: 0, depth: 0, elements_left: [0; Limits::DEPTH_CEILING] }
    }

    pub(super) fn clear(&mut self) {
        (self.strings_left, self.depth) = (0, 0);
    }

    /// Closes the containers that have all their values, and says what that leaves open.
    #[inline]
    pub(super) fn settle(&mut self) -> Within {
        if self.strings_left > 0 {
            return Within::StringMap;
        }
        while let Some(&mut left) = self.innermost() {
            if left > 0 {
                return Within::ListOrMap;
            }
            self.depth = self.depth.wrapping_sub(1);
        }
        Within::Event
    }

    /// Counts `token` in the innermost container, and opens the one that it begins, if it begins
    /// one. If that would be too deep, nothing changes.
    #[inline]
    pub(super) fn enter(&mut self, token: Token, max_depth: usize) -> Result<(), Stop> {
        if token.shape == Shape::Elements && self.depth >= max_depth {
            return Err(fail(ErrorKind::TooDeep));
        }
        if let Some(left) = self.strings_left.checked_sub(1) {
            self.strings_left = left;
        } else if let Some(left) = self.innermost() {
            *left = left.wrapping_sub(1);
        }
        match (token.shape, self.elements_left.get_mut(self.depth)) {
            (Shape::Strings, _) => self.strings_left = token.count(),
            // There is room: `max_depth` is at most the capacity.
            (Shape::Elements, Some(left)) => {
                (*left, self.depth) = (token.count(), self.depth.wrapping_add(1));
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn innermost(&mut self) -> Option<&mut u32> {
        self.elements_left.get_mut(self.depth.wrapping_sub(1))
    }
}
