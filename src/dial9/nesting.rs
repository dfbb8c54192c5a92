//! Follows containers to their end without recursion.

use super::grammar::{Shape, Token};
use crate::wire::read::{Stop, fail};
use crate::{ErrorKind, Limits};

/// The containers that are open at some place in an event.
#[derive(Debug)]
// The array comes last, so that a small core reaches the rest with short instructions.
#[repr(C)]
pub(super) struct Nesting {
    /// How many are open.
    depth: usize,
    /// Values still to come in the innermost.
    left: u32,
    /// What the innermost is.
    within: Within,
    /// What `left` was as each was opened. A string map does not count against the depth limit.
    outer: [u32; Limits::DEPTH_CEILING + 1],
}

/// What the next value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Within {
    Event,
    StringMap,
    ListOrMap,
}

impl Nesting {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { depth: 0, left: 0, within: Within::Event, outer: [0; _] }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.depth = 0;
    }

    /// Closes the containers that have all their values, and says what that leaves open.
    #[inline]
    pub(super) fn settle(&mut self) -> Within {
        while let Some(&outer) = self.outer.get(self.depth.wrapping_sub(1)) {
            if self.left > 0 {
                return self.within;
            }
            (self.depth, self.left) = (self.depth.wrapping_sub(1), outer);
            // A string map holds no containers.
            self.within = Within::ListOrMap;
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
        // Outside any container, `left` means nothing.
        self.left = self.left.wrapping_sub(1);
        if let Shape::Strings | Shape::Elements = token.shape
            && let Some(outer) = self.outer.get_mut(self.depth)
        {
            *outer = core::mem::replace(&mut self.left, token.count());
            self.depth = self.depth.wrapping_add(1);
            self.within =
                if token.shape == Shape::Strings { Within::StringMap } else { Within::ListOrMap };
        }
        Ok(())
    }
}
