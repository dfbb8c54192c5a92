//! Finds the end of a frame, and remembers how far it got when the bytes ran out.
//!
//! Frames carry no length. Without this, a large frame that arrives in small pieces would be parsed
//! again from its start for each of them.

use crate::dial9::grammar::{self, Token};
use crate::dial9::nesting::Nesting;
use crate::dial9::storage::{Slot, narrow};
use crate::wire::read::{Parsed, Stop};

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

    /// Checks the `count` items that begin at `input`, a tail of `frame`, and returns them as bytes.
    #[inline]
    pub(super) fn items<'a>(
        &mut self,
        frame: &'a [u8],
        input: &'a [u8],
        count: usize,
        skip_item: impl Fn(&'a [u8]) -> Result<&'a [u8], Stop>,
    ) -> Parsed<'a, &'a [u8]> {
        let (mut rest, first) = self.resume(frame).unwrap_or((input, 0));
        for done in first..count {
            rest = skip_item(rest).inspect_err(|_| self.pause(frame, rest, done))?;
        }
        Ok((rest, input.get(..place(input, rest)).unwrap_or_default()))
    }

    /// Reads the values that begin at `input`, a tail of `frame`, into the slots of their fields,
    /// and returns what follows them.
    #[inline(always)]
    pub(super) fn values<'a>(
        &mut self,
        frame: &'a [u8],
        mut input: &'a [u8],
        fields: &mut [Slot],
        max_depth: usize,
    ) -> Result<&'a [u8], Stop> {
        let count = fields.len();
        let mut fields = fields.iter_mut();
        if let Some((rest, done)) = self.resume(frame) {
            input = self.close_containers(frame, rest, done, max_depth)?;
            fields = fields.into_slice().get_mut(done..).unwrap_or_default().iter_mut();
        }
        while let Some(field) = fields.next() {
            let done = || count.wrapping_sub(fields.len());
            let pause = |this: &mut Self, stop| {
                this.pause(frame, input, done().wrapping_sub(1));
                stop
            };
            let mut rest = input;
            if field.flag {
                let present;
                (rest, present) = grammar::flag(rest).map_err(|stop| pause(self, stop))?;
                field.found = field.declared.filter(|_| present);
            }
            if let Some(field_type) = field.found {
                let token;
                (rest, token) =
                    grammar::token(rest, field_type).map_err(|stop| pause(self, stop))?;
                match token {
                    Token::Scalar(bits) => field.bits = bits,
                    Token::Run(run) => {
                        field.bits =
                            pack(place(frame, rest).wrapping_sub(run.len()), narrow(run.len()))
                    }
                    Token::Strings(len) | Token::Elements(len) => {
                        field.bits = pack(place(frame, rest), len);
                        self.nesting.open(token, max_depth)?;
                        rest = self.close_containers(frame, rest, done(), max_depth)?;
                    }
                }
            }
            input = rest;
        }
        Ok(input)
    }

    #[inline(never)]
    fn close_containers<'a>(
        &mut self,
        frame: &'a [u8],
        mut rest: &'a [u8],
        done: usize,
        max_depth: usize,
    ) -> Result<&'a [u8], Stop> {
        self.nesting
            .close_all(&mut rest, max_depth)
            .inspect_err(|_| self.pause(frame, rest, done))?;
        Ok(rest)
    }

    /// Takes up the bytes and the count of items at which the frame was left, if it was.
    #[inline(always)]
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

#[inline]
fn pack(place: usize, count: u32) -> u64 {
    u64::from(narrow(place)) << 32 | u64::from(count)
}
