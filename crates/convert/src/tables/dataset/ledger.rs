//! Which rows a partition has. Each of its files says where its own came from, so the account is
//! right whichever of them a failed run has added, or a user has removed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::input::FileCursor;

/// The key in a file's metadata under which its [`Entry`]s stand, as JSON.
pub(crate) const ENTRIES_KEY: &str = "tracewire.traces";

/// Says that a table has a trace's rows up to the fingerprint's last event, within a window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The rows' `trace_file`.
    pub(crate) name: String,
    pub(crate) fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) since_ns: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) until_ns: Option<u64>,
    /// For HDF5, the flags that shape its tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) flags: Option<String>,
}

impl Entry {
    /// Whether it accounts for the event that ends at this offset.
    #[inline]
    pub(crate) fn covers(&self, end: u64, timestamp_ns: Option<u64>) -> bool {
        let window = self.since_ns.unwrap_or(0)..=self.until_ns.unwrap_or(u64::MAX);
        end <= self.fingerprint.end() && timestamp_ns.is_none_or(|time| window.contains(&time))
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

    /// The entries of which `trace` is a copy, whether it is shorter, longer or the same.
    pub(crate) fn find(&self, trace: &FileCursor) -> io::Result<Entries> {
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
        let mut found = Entries::new();
        for (table, entry) in alike {
            if entry.fingerprint.agrees_with(&own) {
                found.entry(table.clone()).or_default().push(entry.clone());
            }
        }
        Ok(found)
    }
}
