//! Knows a trace by its content, also in a copy that is longer or shorter.

use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::input::FileCursor;

/// Lengths in rising order, each with the digest of that much of a trace, decompressed. They are
/// stored in datasets, so the hash may never change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(Vec<(u64, u64)>);

impl Fingerprint {
    /// Of the trace that begins at `start`, for such of these `lengths` as the file reaches.
    pub(crate) fn of(
        file: &FileCursor,
        start: u64,
        lengths: impl IntoIterator<Item = u64>,
    ) -> io::Result<Self> {
        let mut lengths = Vec::from_iter(lengths);
        lengths.sort_unstable();
        lengths.dedup();
        let longest = lengths.last().copied().unwrap_or(0);
        let capacity = longest.min(64 << 10) as usize;
        let mut trace = BufReader::with_capacity(capacity, file.at(start).take(longest));
        let (mut hasher, mut hashed, mut digests) = (XxHash64::with_seed(0), 0, Vec::new());
        for length in lengths {
            while hashed < length {
                let bytes = trace.fill_buf()?;
                let len = (length - hashed).min(bytes.len() as u64) as usize;
                if len == 0 {
                    return Ok(Self(digests));
                }
                hasher.write(&bytes[..len]);
                trace.consume(len);
                hashed += len as u64;
            }
            digests.push((length, hasher.finish()));
        }
        Ok(Self(digests))
    }

    /// The shortest length, which is that up to the first event's end, and its digest.
    pub(crate) fn first(&self) -> (u64, u64) {
        self.0.first().copied().unwrap_or_default()
    }

    /// The length up to the last event's end.
    pub(crate) fn len(&self) -> u64 {
        self.0.last().map_or(0, |&(length, _)| length)
    }

    pub(super) fn lengths(&self) -> impl ExactSizeIterator<Item = u64> {
        self.0.iter().map(|&(length, _)| length)
    }

    /// Whether the two agree at every length that both have.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().all(|&(length, digest)| {
            let found = other.0.binary_search_by_key(&length, |&(length, _)| length);
            found.ok().is_none_or(|index| other.0[index].1 == digest)
        })
    }
}

/// Chooses the lengths for a fingerprint. Each is up to an event's end, and has at most half as many
/// events again as the one before it.
#[derive(Debug, Default)]
pub(super) struct Lengths {
    chosen: Vec<u64>,
    events: u64,
    /// How many events the next one has.
    next: u64,
    longest: u64,
}

impl Lengths {
    /// Takes note of the length up to an event's end.
    #[inline]
    pub(super) fn add(&mut self, length: u64) {
        self.events += 1;
        self.longest = self.longest.max(length);
        if self.events >= self.next {
            self.chosen.push(length);
            self.next = self.events + self.events / 2;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.events == 0
    }

    /// They are none if there was no event.
    pub(super) fn chosen(self) -> impl Iterator<Item = u64> {
        self.chosen.into_iter().chain((self.events > 0).then_some(self.longest))
    }
}
