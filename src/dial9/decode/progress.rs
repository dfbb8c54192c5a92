//! Finds the end of a frame, and remembers how far it got when the bytes ran out.
//!
//! Frames carry no length. Without this, a large frame that arrives in small pieces would be parsed
//! again from its start for each of them.

use crate::dial9::definition::Definition;
use crate::dial9::grammar;
use crate::dial9::nesting::{Nesting, Within};
use crate::dial9::raw_value::RawValue;
use crate::dial9::storage::{FieldSlotMut, Slot};
use crate::dial9::vocabulary::{Declared, FieldType};
use crate::invariant::{Assumed, Bounded};
use crate::wire::offset_in;
use crate::wire::read::{Parsed, Stop, take};

const STRING: Declared = Declared { field_type: FieldType::String, optional: false };

/// How much of the current frame is known to be sound.
#[derive(Debug)]
#[repr(C)]
pub(super) struct Progress {
    /// The offset in the frame after the last sound item, or 0 before the first.
    sound_len: usize,
    /// The entries or fields before that offset, with a field whose container is still open there.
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

    /// Checks the `count` entries that begin at `input`, a tail of `frame`, and returns their bytes.
    #[inline]
    pub(super) fn entries<'a>(
        &mut self,
        frame: &'a [u8],
        input: &'a [u8],
        definition: Definition,
        count: usize,
    ) -> Parsed<'a, &'a [u8]> {
        let mut rest = self.resume(frame, input)?;
        while self.items_done < count {
            (rest, _) = definition.entry(rest)?;
            self.sound_len = offset_in(frame, rest);
            self.items_done = self.items_done.plus(1);
        }
        Ok((rest, input.get(..offset_in(input, rest)).assumed_or(&[])))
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
            let mut field = None;
            let (input, declared) = match self.nesting.close_finished() {
                Within::Event => {
                    let Some(slot) = fields.get_mut(self.items_done) else { return Ok(rest) };
                    (rest, field.insert(FieldSlotMut::of(slot)).declared())
                }
                Within::StringMap => (rest, STRING),
                Within::ListOrMap => grammar::type_byte(rest)?,
            };
            let token;
            (rest, token) = grammar::value(input, declared)?;
            self.nesting.enter(token, max_depth)?;
            self.sound_len = offset_in(frame, rest);
            if let Some(mut field) = field {
                field.set_value(RawValue::new(token, self.sound_len));
                self.items_done = self.items_done.plus(1);
            }
        }
    }

    /// Skips the sound items, which begin at `input`.
    #[inline(always)]
    fn resume<'a>(&self, frame: &'a [u8], input: &[u8]) -> Result<&'a [u8], Stop> {
        take(frame, self.sound_len.max(offset_in(frame, input))).map(|(rest, _)| rest)
    }
}
