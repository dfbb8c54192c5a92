//! What the library does where something that cannot happen does.
//!
//! A release build has no panic path, so it goes on with a fallback. That would hide the bug from
//! tests and fuzzers, so they panic instead, as does any build with debug assertions. Input must
//! never be able to break an invariant: bad input is an [`Error`](crate::Error).

/// Marks a path that only a bug in this library can reach. All else here is built on it.
#[cold]
#[inline]
#[cfg_attr(debug_assertions, track_caller)]
pub(crate) fn broken() {
    #[cfg(any(test, debug_assertions, fuzzing))]
    #[allow(clippy::panic, reason = "release builds leave it out")]
    {
        panic!("a bug in tracewire has broken one of its invariants");
    }
}

/// An `Option` or a `Result` that always holds a value, unless an invariant is [`broken`].
pub(crate) trait Assumed<T>: Sized {
    /// The value, for a caller that falls back by returning early.
    fn assumed(self) -> Option<T>;

    /// The value, or else `fallback`.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn assumed_or(self, fallback: T) -> T {
        let Some(value) = self.assumed() else {
            // Marking the path again keeps the optimizer from computing both sides.
            broken();
            return fallback;
        };
        value
    }
}

impl<T> Assumed<T> for Option<T> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn assumed(self) -> Self {
        if self.is_none() {
            broken();
        }
        self
    }
}

impl<T, E> Assumed<T> for Result<T, E> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn assumed(self) -> Option<T> {
        self.ok().assumed()
    }
}

/// Arithmetic that cannot overflow, such as counting the bytes of a slice. The fallback is to wrap,
/// which costs nothing.
pub(crate) trait Bounded {
    fn plus(self, other: Self) -> Self;

    fn minus(self, other: Self) -> Self;
}

macro_rules! bounded {
    ($($integer:ty),*) => {$(
        impl Bounded for $integer {
            #[inline(always)]
            #[cfg_attr(debug_assertions, track_caller)]
            fn plus(self, other: Self) -> Self {
                self.checked_add(other).assumed();
                self.wrapping_add(other)
            }

            #[inline(always)]
            #[cfg_attr(debug_assertions, track_caller)]
            fn minus(self, other: Self) -> Self {
                self.checked_sub(other).assumed();
                self.wrapping_sub(other)
            }
        }
    )*};
}

bounded!(u8, u16, u32, u64, usize);

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn only_a_broken_invariant_panics() {
        assert_eq!([Some(1).assumed_or(0), 254u8.plus(1), 1u8.minus(1)], [1, 255, 0]);
        let broken: [fn() -> u8; 4] = [
            || None.assumed_or(0),
            || u8::try_from(256).assumed_or(0),
            || 255u8.plus(1),
            || 0u8.minus(1),
        ];
        assert!(broken.into_iter().all(|case| catch_unwind(case).is_err()));
    }
}
