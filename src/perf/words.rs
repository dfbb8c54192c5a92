//! Runs of 64-bit numbers, and the markers that the kernel puts among those of a call chain.

use core::fmt;

use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, take};
use crate::{Sink, wire};

/// Each number from here up says whose frames follow, such as the kernel's or the user's.
const FIRST_MARKER: u64 = (-4095i64).cast_unsigned();
/// A cookie follows it, in place of the user's frames.
const USER_DEFERRED: u64 = (-640i64).cast_unsigned();

/// A run of 64-bit numbers, borrowed from a file or from a `&[u64]`.
#[derive(Clone, Copy, Default)]
pub struct Words<'a> {
    // One of the two is empty.
    native: &'a [u64],
    on_wire: &'a [[u8; 8]],
    order: ByteOrder,
}

impl<'a> Words<'a> {
    pub(super) fn new(bytes: &'a [u8], order: ByteOrder) -> Self {
        Self { native: &[], on_wire: bytes.as_chunks().0, order }
    }

    pub(super) fn parse(input: &'a [u8], count: u64, order: ByteOrder) -> Parsed<'a, Self> {
        let (rest, bytes) = take(input, wire::to_len(count.saturating_mul(8)))?;
        Ok((rest, Self::new(bytes, order)))
    }

    pub(super) fn write(&self, sink: &mut dyn Sink, order: ByteOrder) {
        self.iter().for_each(|word| order.put_u64(sink, word));
    }

    /// The addresses of a call chain, leaf first, without its markers.
    #[inline]
    pub fn frames(&self) -> impl Iterator<Item = u64> + use<'a> {
        self.iter().take_while(|&word| word != USER_DEFERRED).filter(|&word| word < FIRST_MARKER)
    }

    /// If a call chain lacks its user frames, the cookie of the
    /// [record](super::SidebandKind::DeferredCallchain) that has them.
    #[inline]
    pub fn deferred_cookie(&self) -> Option<u64> {
        let marker_at = self.len().checked_sub(2)?;
        self.get(marker_at.checked_add(1)?).filter(|_| self.get(marker_at) == Some(USER_DEFERRED))
    }

    /// How many there are.
    pub const fn len(&self) -> usize {
        self.native.len().saturating_add(self.on_wire.len())
    }

    /// Whether there are none.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn get(&self, index: usize) -> Option<u64> {
        let on_wire = || Some(self.order.u64(self.on_wire.get(index)?).ok()?.1);
        self.native.get(index).copied().or_else(on_wire)
    }

    /// The numbers.
    pub fn iter(&self) -> impl Iterator<Item = u64> + use<'a> {
        let order = self.order;
        let on_wire = self.on_wire.iter().filter_map(move |word| Some(order.u64(word).ok()?.1));
        self.native.iter().copied().chain(on_wire)
    }
}

impl<'a> From<&'a [u64]> for Words<'a> {
    fn from(native: &'a [u64]) -> Self {
        Self { native, ..Self::default() }
    }
}

impl PartialEq for Words<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Words<'_> {}

impl fmt::Debug for Words<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
