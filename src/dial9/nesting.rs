//! Follows containers to their end without recursion.

use super::grammar::{Shape, Token};
use crate::invariant::{Assumed, Bounded};
use crate::wire::read::{Stop, fail};
use crate::{ErrorKind, Limits};

/// The containers that are open at some point in an event.
#[derive(Debug)]
// The stack comes last, so that a small core reaches the rest with short instructions.
#[repr(C)]
pub(super) struct Nesting {
    /// Only the innermost can be one, since a string map holds no containers.
    in_string_map: bool,
    /// The items still to come in each. A string map does not count against the depth limit.
    remaining: heapless::Vec<u32, { Limits::DEPTH_CEILING + 1 }>,
}

/// What the next value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Within {
    Event,
    StringMap,
    ListOrMap,
}

impl Nesting {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { in_string_map: false, remaining: heapless::Vec::new() }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.remaining.clear();
    }

    /// Closes the containers that have all their items, and says what that leaves open.
    #[inline]
    pub(super) fn close_finished(&mut self) -> Within {
        loop {
            match self.remaining.last() {
                None => return Within::Event,
                Some(0) => (_, self.in_string_map) = (self.remaining.pop(), false),
                Some(_) if self.in_string_map => return Within::StringMap,
                Some(_) => return Within::ListOrMap,
            }
        }
    }

    /// Counts a value in the innermost container, and opens it if it is a container itself. If that
    /// would be too deep, nothing changes.
    #[inline]
    pub(super) fn enter(&mut self, token: Token, max_depth: usize) -> Result<(), Stop> {
        let shape = token.shape();
        if matches!(shape, Shape::Elements(_)) && self.remaining.len() >= max_depth {
            return Err(fail(ErrorKind::TooDeep));
        }
        if let Some(remaining) = self.remaining.last_mut() {
            *remaining = remaining.minus(1);
        }
        if let Shape::Strings(count) | Shape::Elements(count) = shape {
            self.remaining.push(count).assumed();
            self.in_string_map = matches!(shape, Shape::Strings(_));
        }
        Ok(())
    }
}
