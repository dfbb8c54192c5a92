//! How inputs are read, and which of their events are wanted.

use std::ops::RangeInclusive;

use tracewire::{Limits, cells};
use wildmatch::WildMatch;

use crate::Format;

/// How a [`Reader`](crate::Reader) reads. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The format, for input whose magic does not tell.
    pub format: Option<Format>,
    /// The decoders' limits.
    pub limits: Limits,
    /// The most bytes to take from one input, counted after decompression.
    pub max_input_len: Option<u64>,
    /// Whether to go on at the next dial9 header or EventHeader event after damage, with a warning.
    pub recover: bool,
    /// The sizes that chunks of cells were written with.
    pub cell_layout: cells::Layout,
    /// Which events are wanted.
    pub filter: Filter,
}

/// Which events are wanted. The default is all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Patterns for type names, with `*` and `?`. If there are any, one must match.
    pub events: Vec<String>,
    /// The earliest timestamp, inclusive. Events that have none always pass.
    pub since_ns: Option<u64>,
    /// The latest timestamp, inclusive.
    pub until_ns: Option<u64>,
}

impl Filter {
    pub(crate) fn passes_name(&self, name: &str) -> bool {
        self.events.is_empty()
            || self.events.iter().any(|pattern| WildMatch::new(pattern).matches(name))
    }

    /// Whether any part of a span lies in the window.
    pub(crate) fn overlaps(&self, span_ns: RangeInclusive<u64>) -> bool {
        self.since_ns.is_none_or(|since| since <= *span_ns.end())
            && self.until_ns.is_none_or(|until| *span_ns.start() <= until)
    }

    #[inline]
    pub(crate) fn passes_time(&self, timestamp_ns: Option<u64>) -> bool {
        timestamp_ns.is_none_or(|time| {
            (self.since_ns.unwrap_or(0)..=self.until_ns.unwrap_or(u64::MAX)).contains(&time)
        })
    }
}
