//! Finds fields by their number, in a message that has been checked.

use super::{Decoder, Field, Varints};

impl<'a> Decoder<'a> {
    /// The next field with this number.
    #[inline(always)]
    pub(crate) fn find(&mut self, number: u32) -> Option<Field<'a>> {
        loop {
            let field = self.next_field().ok()??;
            if field.number() == u64::from(number) {
                return Some(field);
            }
        }
    }
}

/// Every value of a repeated integer field.
#[derive(Clone, Debug)]
pub(crate) struct Repeated<'a> {
    fields: Decoder<'a>,
    number: u32,
    current: Varints<'a>,
}

impl<'a> Repeated<'a> {
    #[inline]
    pub(crate) fn new(fields: Decoder<'a>, number: u32) -> Self {
        Self { fields, number, current: Varints::default() }
    }
}

impl Iterator for Repeated<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        loop {
            if let Some(value) = self.current.next() {
                return Some(value);
            }
            self.current = Varints::of(self.fields.find(self.number)?.value());
        }
    }

    /// A loop for each run keeps the state in registers.
    #[inline]
    fn fold<B, F: FnMut(B, u64) -> B>(mut self, init: B, mut visit: F) -> B {
        let mut folded = self.current.fold(init, &mut visit);
        while let Some(field) = self.fields.find(self.number) {
            folded = Varints::of(field.value()).fold(folded, &mut visit);
        }
        folded
    }
}
