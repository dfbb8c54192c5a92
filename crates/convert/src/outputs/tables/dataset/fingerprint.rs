//! Knows a trace by its content, also in a copy that is longer or shorter.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::input::FileCursor;

/// By offset, digests of a trace's bytes up to there, decompressed. They are stored in datasets, so
/// the hash may never change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(BTreeMap<u64, String>);

impl Fingerprint {
    /// `ends` are where some events end, the first and the last among them.
    pub(crate) fn of(trace: &FileCursor, ends: impl IntoIterator<Item = u64>) -> io::Result<Self> {
        let mut offsets = BTreeSet::from_iter(ends);
        if let Some((&first, &last)) = offsets.first().zip(offsets.last()) {
            // A trace that is cut back and goes on otherwise parts from its old self near the end.
            let before_last = (4..u64::BITS).map_while(|power| last.checked_sub(1 << power));
            offsets.extend(before_last.take_while(|&offset| offset > first));
        }
        Self::at(trace, offsets)
    }

    /// The offset of the first event's end, and the digest there.
    pub(super) fn start(&self) -> Option<(u64, &str)> {
        self.digests().next()
    }

    /// The offset of the last event's end.
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.0.last_key_value().map_or(0, |(&offset, _)| offset)
    }

    pub(super) fn digests(&self) -> impl Iterator<Item = (u64, &str)> {
        self.0.iter().map(|(&offset, digest)| (offset, digest.as_str()))
    }

    /// Whether the two agree at every offset that both have.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().all(|(offset, own)| other.0.get(offset).is_none_or(|digest| digest == own))
    }

    /// The digests up to such of these offsets, in rising order, as `trace` reaches.
    pub(super) fn at(
        trace: &FileCursor,
        offsets: impl IntoIterator<Item = u64>,
    ) -> io::Result<Self> {
        let mut trace = BufReader::with_capacity(64 << 10, trace.at(0));
        let (mut hasher, mut hashed, mut digests) = (XxHash64::with_seed(0), 0, BTreeMap::new());
        for offset in offsets {
            while hashed < offset {
                let bytes = trace.fill_buf()?;
                let len = (offset - hashed).min(bytes.len() as u64) as usize;
                if len == 0 {
                    return Ok(Self(digests));
                }
                hasher.write(&bytes[..len]);
                trace.consume(len);
                hashed += len as u64;
            }
            digests.insert(offset, format!("{:016x}", hasher.finish()));
        }
        Ok(Self(digests))
    }
}
