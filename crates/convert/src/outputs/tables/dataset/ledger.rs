//! Which rows a partition has. Each of its files says where its own came from, so the account is
//! right whichever of them a failed run has added, or a user has removed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::input::FileCursor;
use crate::model::Window;

/// The key in a file's metadata under which its [`Entry`]s stand, as JSON.
pub(crate) const ENTRIES_KEY: &str = "tracewire.traces";

/// Says that a table has a trace's rows up to the fingerprint's last event, within its windows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The rows' `trace_file`.
    pub(crate) name: String,
    pub(crate) fingerprint: Fingerprint,
    /// In the order of the trace. With none, the table has all its rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) windows: Option<Vec<Taken>>,
    /// For a file of datasets, the flags that shape its tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) flags: Option<String>,
}

/// The window that was taken from one part of a trace. Each origin in a trace can have its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// The offsets at which the part's first and last events end.
    first_end: u64,
    pub(crate) last_end: u64,
    since_ns: u64,
    until_ns: u64,
}

impl Taken {
    pub(crate) fn new(end: u64, Window { since_ns, until_ns }: Window) -> Self {
        Self { first_end: end, last_end: end, since_ns, until_ns }
    }

    #[inline]
    pub(crate) fn window(&self) -> Window {
        Window { since_ns: self.since_ns, until_ns: self.until_ns }
    }
}

impl Entry {
    /// Whether it accounts for the event that ends at this offset.
    #[inline]
    pub(crate) fn covers(&self, end: u64, timestamp_ns: Option<u64>) -> bool {
        let is_in = |windows: &Vec<Taken>| {
            let part = windows.get(windows.partition_point(|taken| taken.last_end < end));
            part.is_some_and(|taken| taken.first_end <= end && taken.window().passes(timestamp_ns))
        };
        end <= self.fingerprint.end() && self.windows.as_ref().is_none_or(is_in)
    }
}

/// Entries by the directory of their table.
pub(crate) type Entries = BTreeMap<String, Vec<Entry>>;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// By the end of the trace's first event, and then by the digest up to there.
    by_start: BTreeMap<u64, HashMap<String, Entries>>,
}

impl Ledger {
    pub(crate) fn add(&mut self, table: &str, entry: Entry) {
        let (offset, digest) = entry.fingerprint.start().unwrap_or_default();
        let entries = self.by_start.entry(offset).or_default().entry(digest.to_owned());
        entries.or_default().entry(table.to_owned()).or_default().push(entry);
    }

    /// The entries of which `trace` is a copy, whether it is shorter, longer or the same. Also
    /// the name of a trace that only begins as it does.
    pub(crate) fn find(&self, trace: &FileCursor) -> io::Result<(Entries, Option<String>)> {
        let starts = Fingerprint::at(trace, self.by_start.keys().copied())?;
        let tables =
            starts.digests().filter_map(|(offset, digest)| self.by_start[&offset].get(digest));
        let alike = Vec::from_iter(
            tables
                .flatten()
                .flat_map(|(table, entries)| entries.iter().map(move |entry| (table, entry))),
        );
        let digests = alike.iter().flat_map(|(_, entry)| entry.fingerprint.digests());
        let own = Fingerprint::at(trace, BTreeSet::from_iter(digests.map(|(offset, _)| offset)))?;
        let (mut found, mut parted) = (Entries::new(), None);
        for (table, entry) in alike {
            if entry.fingerprint.agrees_with(&own) {
                found.entry(table.clone()).or_default().push(entry.clone());
            } else {
                parted = Some(entry.name.clone());
            }
        }
        Ok((found, parted))
    }
}
