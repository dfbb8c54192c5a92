//! A value in a form that borrows nothing, and so can be kept in storage.

use super::grammar::{Shape, Token};
use super::vocabulary::FieldType;
use crate::invariant::{Assumed, Bounded};
use crate::wire::{low_half, to_len, to_offset};

#[derive(Clone, Copy, Debug)]
pub(crate) struct RawValue {
    /// `None` if the value is absent.
    pub(super) field_type: Option<FieldType>,
    /// A scalar is in the low bytes, and whatever lies above its width means nothing. Any other
    /// value has its count in the low half, and its offset in the frame in the high half.
    pub(super) bits: u64,
}

impl RawValue {
    /// The value of a token that ends at the offset `end` in its frame.
    #[inline]
    pub(super) fn new(token: Token, end: usize) -> Self {
        let offset = match token.shape() {
            Shape::Scalar => 0,
            Shape::Bytes(len) => end.minus(to_len(len)),
            Shape::Strings(_) | Shape::Elements(_) => end,
        };
        Self { field_type: token.field_type, bits: to_offset(offset) << 32 | token.number }
    }

    /// The length of some bytes, or the count of a container.
    #[inline]
    pub(super) fn count(self) -> u32 {
        low_half(self.bits)
    }

    /// The items of a container, and the rest of the frame after them.
    #[inline]
    pub(super) fn items(self, frame: &[u8]) -> &[u8] {
        /// This is out of line, so that scalars do not pay for it.
        #[cold]
        #[inline(never)]
        fn from_offset(frame: &[u8], bits: u64) -> &[u8] {
            frame.get(to_len(bits >> 32)..).assumed_or(&[])
        }
        from_offset(frame, self.bits)
    }

    /// The content of a string, of bytes or of a stack.
    #[inline]
    pub(super) fn bytes(self, frame: &[u8]) -> &[u8] {
        self.items(frame).get(..to_len(self.count())).assumed_or(&[])
    }
}
