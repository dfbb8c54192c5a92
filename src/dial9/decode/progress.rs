//! Finds the end of a frame, and remembers how far it got when the bytes ran out.
//!
//! Frames carry no length. Without this, a large frame that arrives in small pieces would be parsed
//! again from its start for each of them.

use crate::dial9::grammar::{self, Entries};
use crate::dial9::nesting::{Nesting, Within};
use crate::dial9::storage::Slot;
use crate::dial9::vocabulary::{Declared, FieldType};
use crate::wire::read::{Stop, take};

const STRING: Declared = Declared { field_type: FieldType::String, optional: false };

/// How much of the current frame is known to be sound.
#[derive(Debug)]
#[repr(C)]
pub(super) struct Progress {
    /// The place in the frame after the last sound item, or 0 before the first.
    sound_len: usize,
    /// The items before that place, counting a container that is still open there.
    items_done: usize,
    nesting: Nesting,
}

impl Progress {
    #[inline]
    pub(super) const fn new() -> Self {
        Self { sound_len: 0, items_done: 0, nesting: Nesting::new() }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        (self.sound_len, self.items_done) = (0, 0);
        self.nesting.clear();
    }

    /// Checks the first `count` entries, which lie in a tail of `frame`, and returns what follows.
    #[inline]
    pub(super) fn entries<'a>(
        &mut self,
        frame: &'a [u8],
        Entries(input, definition): Entries<'a>,
        count: usize,
    ) -> Result<&'a [u8], Stop> {
        let mut rest = self.resume(frame, input)?;
        while self.items_done < count {
            (rest, _) = definition.entry(rest)?;
            self.sound_len = place(frame, rest);
            self.items_done = self.items_done.wrapping_add(1);
        }
        Ok(rest)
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
        let mut rest = self.resume(frame, input)?;
        loop {
            let (declared, field) = match (self.nesting.settle(), fields.get_mut(self.items_done)) {
                (Within::Event, None) => return Ok(rest),
                (Within::Event, Some(field)) => (field.declaration(), Some(field)),
                (Within::StringMap, _) => (Some(STRING), None),
                (Within::ListOrMap, _) => (None, None),
            };
            let token;
            (rest, token) = grammar::token(rest, declared)?;
            self.nesting.enter(token, max_depth)?;
            self.sound_len = place(frame, rest);
            if let Some(field) = field {
                (field.found, field.bits) = (token.found, token.to_bits(self.sound_len));
                self.items_done = self.items_done.wrapping_add(1);
            }
        }
    }

    /// Skips the sound items, which begin at `input`.
    #[inline(always)]
    fn resume<'a>(&self, frame: &'a [u8], input: &[u8]) -> Result<&'a [u8], Stop> {
        take(frame, self.sound_len.max(place(frame, input))).map(|(rest, _)| rest)
    }
}

/// Where `rest`, a tail of `whole`, begins in it.
#[inline(always)]
pub(super) fn place(whole: &[u8], rest: &[u8]) -> usize {
    whole.len().wrapping_sub(rest.len())
}
