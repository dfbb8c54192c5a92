//! Finds the end of a container without recursion.

use super::grammar::{self, Token};
use crate::wire::read::{Stop, fail};
use crate::{ErrorKind, Limits};

/// The containers that are open at some place in an event.
#[derive(Debug)]
pub(super) struct Nesting {
    /// Strings still to come in an open string map, which holds no containers.
    strings_left: u32,
    /// Elements still to come in each open list or map, outermost first.
    elements_left: heapless::Vec<u32, { Limits::DEPTH_CEILING }>,
}

impl Nesting {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { strings_left: 0, elements_left: heapless::Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.strings_left = 0;
        self.elements_left.clear();
    }

    /// Opens the container that `token` begins, if it begins one.
    pub(super) fn open(&mut self, token: Token<'_>, max_depth: usize) -> Result<(), Stop> {
        match token {
            Token::Scalar(_) | Token::Run(_) => {}
            Token::Strings(count) => self.strings_left = count,
            Token::Elements(count) => {
                if self.elements_left.len() >= max_depth || self.elements_left.push(count).is_err()
                {
                    return Err(fail(ErrorKind::TooDeep));
                }
            }
        }
        Ok(())
    }

    /// Moves `input` past the end of every open container.
    ///
    /// If it stops sooner, `input` is left at the element that stopped it, to go on from there.
    pub(super) fn close_all(&mut self, input: &mut &[u8], max_depth: usize) -> Result<(), Stop> {
        loop {
            while let Some(left) = self.strings_left.checked_sub(1) {
                (*input, _) = grammar::long_bytes(input)?;
                self.strings_left = left;
            }
            let Some(innermost) = self.elements_left.len().checked_sub(1) else { return Ok(()) };
            let Some(left) = self.elements_left.last().and_then(|left| left.checked_sub(1)) else {
                self.elements_left.pop();
                continue;
            };
            let (rest, element) = grammar::element(input)?;
            if let Some((_, token)) = element {
                self.open(token, max_depth)?;
            }
            if let Some(count) = self.elements_left.get_mut(innermost) {
                *count = left;
            }
            *input = rest;
        }
    }

    /// What follows the container that `token` begins, in bytes that have been checked whole.
    pub(super) fn skip<'a>(token: Token<'_>, mut input: &'a [u8]) -> Option<&'a [u8]> {
        let mut nesting = Self::new();
        nesting.open(token, Limits::DEPTH_CEILING).ok()?;
        nesting.close_all(&mut input, Limits::DEPTH_CEILING).ok()?;
        Some(input)
    }
}
