//! Which events are wanted.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use wildmatch::WildMatch;

use super::{Anchor, Charge, Condition, Error, Map};

/// Which events are wanted. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Patterns for type names, with `*` and `?`. If there are any, one must match.
    pub events: Vec<String>,
    /// Tests of fields, all of which must pass. An event that lacks the field fails.
    pub conditions: Vec<Condition>,
    /// The earliest time, inclusive. Events that have none always pass.
    pub since: Option<Bound>,
    /// The latest time, inclusive.
    pub until: Option<Bound>,
    /// What an earlier pass has found that the bounds come to, in each part of each input.
    pub(crate) windows: Option<Arc<Windows>>,
}

/// One end of a time window, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// On each origin's own clock.
    Trace(u64),
    /// Since 1970.
    Wall(i128),
}

/// Tells an input from the others in two passes alike: its stem, and how many had that before it.
pub(crate) type InputKey = (PathBuf, usize);

#[derive(Debug)]
pub(crate) struct Windows {
    /// For each segment of the input, in order.
    pub(crate) by_input: Map<InputKey, Vec<Window>>,
    pub(crate) _charge: Charge,
}

impl Selection {
    /// Fails if its window ends before it begins.
    pub fn check(&self) -> Result<(), Error> {
        let (since, until) = match (self.since, self.until) {
            (Some(Bound::Trace(since)), Some(Bound::Trace(until))) => (since.into(), until.into()),
            (Some(Bound::Wall(since)), Some(Bound::Wall(until))) => (since, until),
            _ => (0, 0),
        };
        if since > until {
            return Err(Error::Usage(format!("--since ({since}) is later than --until ({until})")));
        }
        Ok(())
    }

    /// Whether it chooses events by more than their time.
    pub(crate) fn looks_at_content(&self) -> bool {
        !self.events.is_empty() || !self.conditions.is_empty()
    }

    pub(crate) fn passes_name(&self, name: &str) -> bool {
        self.events.is_empty()
            || self.events.iter().any(|pattern| WildMatch::new(pattern).matches(name))
    }

    /// The window on a clock of which only `anchor` is known. With none, no time on the wall clock
    /// can be placed, and so none passes.
    pub(crate) fn window(&self, anchor: Option<Anchor>) -> Window {
        let on_trace = |bound| match bound {
            Bound::Trace(time) => Some(time.into()),
            Bound::Wall(time) => anchor.map(|anchor| time - anchor.offset_ns()),
        };
        match (self.since.map(on_trace), self.until.map(on_trace)) {
            (Some(None), _) | (_, Some(None)) => Window::EMPTY,
            (since, until) => Window::new(since.flatten(), until.flatten()),
        }
    }
}

/// A stretch of one origin's clock, with both ends in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// 0 if it has no start.
    pub since_ns: u64,
    /// The greatest number if it has no end.
    pub until_ns: u64,
}

impl Window {
    /// All of time.
    pub const ALL: Self = Self { since_ns: 0, until_ns: u64::MAX };
    pub(crate) const EMPTY: Self = Self { since_ns: u64::MAX, until_ns: 0 };

    /// The ends may lie outside the clock's range.
    pub(crate) fn new(since_ns: Option<i128>, until_ns: Option<i128>) -> Self {
        let since_ns = u64::try_from(since_ns.unwrap_or(0).max(0));
        let until_ns = u64::try_from(until_ns.unwrap_or(i128::MAX).min(u64::MAX.into()));
        since_ns
            .ok()
            .zip(until_ns.ok())
            .map_or(Self::EMPTY, |(since_ns, until_ns)| Self { since_ns, until_ns })
    }

    /// An event with no timestamp passes any window.
    #[inline]
    pub(crate) fn passes(&self, timestamp_ns: Option<u64>) -> bool {
        timestamp_ns.is_none_or(|time| self.since_ns <= time && time <= self.until_ns)
    }

    /// The part of `extent` that lies in it, if any.
    #[inline]
    pub(crate) fn clip(&self, extent: RangeInclusive<u64>) -> Option<RangeInclusive<u64>> {
        let clipped = self.since_ns.max(*extent.start())..=self.until_ns.min(*extent.end());
        (!clipped.is_empty()).then_some(clipped)
    }
}

impl Default for Window {
    fn default() -> Self {
        Self::ALL
    }
}
