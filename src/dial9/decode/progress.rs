//! Finds the end of a frame, and remembers how far it got when the bytes ran out.
//!
//! Frames carry no length. Without this, a large frame that arrives in small pieces would be parsed
//! again from its start for each of them.

use crate::dial9::grammar::{self, Entries, EntryParser};
use crate::dial9::nesting::{Nesting, Within};
use crate::dial9::storage::Slot;
use crate::dial9::vocabulary::{Declared, FieldType};
use crate::wire::read::{Parsed, Stop};

const STRING: Declared = Declared { field_type: FieldType::String, optional: false };

/// How much of the current frame is known to be sound.
#[derive(Debug)]
pub(super) struct Progress {
    /// Where in the frame to go on, or 0 for a frame not yet begun.
    resume_at: usize,
    /// The items before that place, counting a container that is still open there.
    items_done: usize,
    nesting: Nesting,
}

impl Progress {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { resume_at: 0, items_done: 0, nesting: Nesting::new() }
    }

    pub(super) fn clear(&mut self) {
        self.resume_at = 0;
        self.nesting.clear();
    }

    /// Checks the `count` entries that begin at `input`, a tail of `frame`.
    #[inline]
    pub(super) fn entries<'a>(
        &mut self,
        frame: &'a [u8],
        input: &'a [u8],
        count: usize,
        parser: EntryParser,
    ) -> Parsed<'a, Entries<'a>> {
        let (mut rest, first) = self.resume(frame).unwrap_or((input, 0));
        for done in first..count {
            (rest, _) = parser(rest).inspect_err(|_| self.pause(frame, rest, done))?;
        }
        Ok((rest, Entries(input.get(..place(input, rest)).unwrap_or_default(), parser)))
    }

    /// Reads the values that begin at `input`, a tail of `frame`, into the slots of their fields,
    /// and returns what follows them.
    #[inline]
    pub(super) fn values<'a>(
        &mut self,
        frame: &'a [u8],
        input: &'a [u8],
        fields: &mut [Slot],
        max_depth: usize,
    ) -> Result<&'a [u8], Stop> {
        let (mut rest, mut done) = self.resume(frame).unwrap_or((input, 0));
        let stop = loop {
            let (declared, field) = match (self.nesting.settle(), fields.get_mut(done)) {
                (Within::Event, None) => return Ok(rest),
                (Within::Event, Some(field)) => (field.declaration(), Some(field)),
                (Within::StringMap, _) => (Some(STRING), None),
                (Within::ListOrMap, _) => (None, None),
            };
            let (after, token) = match grammar::token(rest, declared) {
                Ok(parsed) => parsed,
                Err(stop) => break stop,
            };
            if let Err(stop) = self.nesting.enter(token, max_depth) {
                break stop;
            }
            if let Some(field) = field {
                (field.found, field.bits) = (token.found, token.to_bits(place(frame, after)));
                done = done.wrapping_add(1);
            }
            rest = after;
        };
        self.pause(frame, rest, done);
        Err(stop)
    }

    /// Takes up the bytes and the count of items at which the frame was left, if it was.
    #[inline]
    fn resume<'a>(&mut self, frame: &'a [u8]) -> Option<(&'a [u8], usize)> {
        if self.resume_at == 0 {
            return None;
        }
        match frame.get(core::mem::take(&mut self.resume_at)..) {
            Some(rest) => Some((rest, self.items_done)),
            // A limit was lowered in the middle of the frame.
            None => {
                self.clear();
                None
            }
        }
    }

    #[inline]
    fn pause(&mut self, frame: &[u8], rest: &[u8], items_done: usize) {
        (self.resume_at, self.items_done) = (place(frame, rest), items_done);
    }
}

/// Where `rest`, a tail of `whole`, begins in it.
#[inline(always)]
pub(super) fn place(whole: &[u8], rest: &[u8]) -> usize {
    whole.len().wrapping_sub(rest.len())
}
