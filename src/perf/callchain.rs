//! The markers that the kernel puts among the addresses of a call chain.

use super::Words;

/// Each number from here up says whose frames follow, such as the kernel's or the user's.
const FIRST_MARKER: u64 = (-4095i64).cast_unsigned();
/// A cookie follows it, in place of the user's frames.
const USER_DEFERRED: u64 = (-640i64).cast_unsigned();

impl<'a> Words<'a> {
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
}
