//! Which rows a partition has. Each of its files says where its own came from, so the account is
//! right whichever of them a failed run has added, or a user has removed. A file that has only what
//! others lacked of a range names those, and says nothing sure without them.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::fingerprint::Fingerprint;
use crate::input::FileCursor;
use crate::model::{Charge, Condition, Map};

/// The key in a file's metadata under which its [`Entry`]s stand, as JSON.
pub(crate) const ENTRIES_KEY: &str = "tracewire.traces";

/// One trace of an input, which may have several joined end to end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// Its rows' `trace_file`.
    pub(crate) name: String,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) clues: Vec<Clue>,
    /// Whether it was the last in its input, so that what follows it in another may be its growth.
    pub(crate) ends_input: bool,
    /// For a file of datasets, the flags that shape its tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) flags: Option<String>,
}

impl Trace {
    pub(crate) fn has_anchor(&self) -> bool {
        matches!(self.clues.first(), Some(Clue::Anchor(..)))
    }

    /// About what it takes in memory, with the copies as text that writing a table makes.
    pub(crate) fn size(&self) -> usize {
        const PER_PAIR: usize = 256;
        let pairs = self.fingerprint.lengths().len() + self.clues.len();
        Charge::size_of::<Self>() + 8 * self.name.len() + pairs * PER_PAIR
    }
}

/// What tells that two traces may have events in common, though neither begins with the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Clue {
    /// A timestamp and its time on the wall clock, which no other recording has.
    Anchor(u64, u64),
    /// It has no anchor, and is no slice.
    Unanchored,
    /// It is a slice with no anchor, and so may come from any trace that has none.
    Slice,
    /// A digest of its path or its UUID, if it changes all over when it grows, as a file of datasets does.
    Name(u64),
}

impl Clue {
    /// Those that its relatives have.
    fn counterparts(self) -> impl Iterator<Item = Self> {
        let (first, second) = match self {
            Self::Unanchored => (Self::Slice, None),
            Self::Slice => (Self::Slice, Some(Self::Unanchored)),
            Self::Anchor(..) | Self::Name(_) => (self, None),
        };
        std::iter::once(first).chain(second)
    }
}

/// Says which of a trace's events a table has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) trace: Arc<Trace>,
    /// In the order of the trace. A new range begins where the window changes.
    pub(crate) rows: Vec<RowRange>,
    /// Of those rows, it has only the ones that pass these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) conditions: Vec<Condition>,
    /// The [digests](Self::digest) of the entries that had some of those rows, which it has left to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) completes: Vec<u64>,
}

/// All the events of a table that lie within these bounds, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RowRange {
    /// The lengths of the trace up to the ends of the first and the last.
    pub(crate) ends: [u64; 2],
    #[serde(flatten)]
    pub(crate) times: Times,
}

/// Bounds on some events' timestamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Times {
    /// The earliest and the latest.
    span_ns: Option<[u64; 2]>,
    has_untimed: bool,
}

impl Times {
    #[inline]
    pub(crate) fn of(timestamp_ns: Option<u64>) -> Self {
        Self { span_ns: timestamp_ns.map(|time| [time; 2]), has_untimed: timestamp_ns.is_none() }
    }

    /// The bounds that hold both.
    #[inline]
    pub(crate) fn join(self, other: Self) -> Self {
        let both = self.span_ns.zip(other.span_ns);
        let span_ns = both.map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
        Self {
            span_ns: span_ns.or(self.span_ns).or(other.span_ns),
            has_untimed: self.has_untimed || other.has_untimed,
        }
    }

    #[inline]
    pub(crate) fn contain(&self, timestamp_ns: Option<u64>) -> bool {
        timestamp_ns.map_or(self.has_untimed, |time| {
            self.span_ns.is_some_and(|[earliest, latest]| earliest <= time && time <= latest)
        })
    }
}

impl Entry {
    /// Tells it from the other entries of its trace and table.
    pub(crate) fn digest(&self) -> u64 {
        let claim = serde_json::to_vec(&(&self.rows, &self.conditions));
        XxHash64::oneshot(0, &claim.expect("it has no map"))
    }

    /// Whether it has rows on both sides of, or among, any of `others`.
    pub(crate) fn overlaps(&self, others: &[RowRange]) -> bool {
        others.iter().any(|other| {
            let rows =
                self.rows.get(self.rows.partition_point(|rows| rows.ends[1] < other.ends[0]));
            rows.is_some_and(|rows| rows.ends[0] <= other.ends[1])
        })
    }

    /// Whether its rows include the event that ends after this much of the trace.
    #[inline]
    pub(crate) fn covers(&self, end: u64, timestamp_ns: Option<u64>) -> bool {
        let rows = self.rows.get(self.rows.partition_point(|rows| rows.ends[1] < end));
        rows.is_some_and(|rows| rows.ends[0] <= end && rows.times.contain(timestamp_ns))
    }
}

/// An entry, and the directory of its table.
pub(crate) type Filed = Arc<(String, Entry)>;

/// What a partition has that bears on one trace.
#[derive(Debug, Default)]
pub(crate) struct Found {
    /// Of the same trace, whether that was shorter, longer or the same.
    pub(crate) copies: Vec<Filed>,
    /// Of other traces that may have some of its events.
    pub(crate) relatives: Vec<Filed>,
    /// Of other traces that have its first event.
    pub(crate) alike: Vec<Filed>,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    entries: Vec<Filed>,
    /// Indexes of `entries`. The first is by [`Fingerprint::first`].
    by_start: Map<(u64, u64), Vec<usize>>,
    by_clue: Map<Clue, Vec<usize>>,
}

impl Ledger {
    pub(crate) fn add(&mut self, table: String, entry: Entry) {
        let index = self.entries.len();
        self.by_start.entry(entry.trace.fingerprint.first()).or_default().push(index);
        for &clue in &entry.trace.clues {
            self.by_clue.entry(clue).or_default().push(index);
        }
        self.entries.push(Arc::new((table, entry)));
    }

    /// Looks up the trace that begins at `start` and has this `fingerprint` and these `clues`.
    pub(crate) fn find(
        &self,
        file: &FileCursor,
        start: u64,
        fingerprint: &Fingerprint,
        clues: &[Clue],
    ) -> io::Result<Found> {
        let (copies, alike) = self.compare(file, start, fingerprint.first(), fingerprint.len())?;
        let counterparts = clues.iter().flat_map(|clue| clue.counterparts());
        let related = counterparts.filter_map(|clue| self.by_clue.get(&clue)).flatten().copied();
        let related = BTreeSet::from_iter(related);
        let filed = |index: &usize| Arc::clone(&self.entries[*index]);
        Ok(Found {
            relatives: related.difference(&copies).map(filed).collect(),
            copies: copies.iter().map(filed).collect(),
            alike: alike.iter().map(filed).collect(),
        })
    }

    /// Compares the bytes from `start` on with the traces whose first event is as long as theirs.
    /// Returns whether they are a copy of one, and how far those reach.
    pub(super) fn probe(
        &self,
        file: &FileCursor,
        start: u64,
        first_len: u64,
    ) -> io::Result<(bool, u64)> {
        if self.entries.is_empty() {
            return Ok((false, 0));
        }
        let first = Fingerprint::of(file, start, [first_len])?.first();
        let (copies, alike) = self.compare(file, start, first, u64::MAX)?;
        let compared = if copies.is_empty() { &alike } else { &copies };
        let lengths = compared.iter().map(|&index| self.entries[index].1.trace.fingerprint.len());
        // One that is longer than the rest of the file has been compared only in part.
        let len = lengths.max_by_key(|&len| (len <= file.len().saturating_sub(start), len));
        Ok((!copies.is_empty(), len.unwrap_or(0)))
    }

    /// Of the entries that begin with `first`, those that agree with `len` bytes, and the others.
    fn compare(
        &self,
        file: &FileCursor,
        start: u64,
        first: (u64, u64),
        len: u64,
    ) -> io::Result<(BTreeSet<usize>, BTreeSet<usize>)> {
        let alike = self.by_start.get(&first).into_iter().flatten().copied();
        let fingerprint = |index: usize| &self.entries[index].1.trace.fingerprint;
        let lengths = alike.clone().flat_map(|index| fingerprint(index).lengths());
        let own = Fingerprint::of(file, start, lengths.filter(|&length| length <= len))?;
        Ok(alike.partition(|&index| fingerprint(index).agrees_with(&own)))
    }
}
