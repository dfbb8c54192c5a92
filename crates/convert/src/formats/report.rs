//! How the reading of one input went.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Format;
use crate::model::Error;

/// How the reading of one input went.
#[derive(Debug, Default)]
#[must_use = "it holds the error, if there was one"]
pub struct Report {
    /// What it was read as, unless it is in no known format.
    pub format: Option<&'static Format>,
    /// The whole events that were found, whether or not the selection passed them.
    pub events: u64,
    /// Those of them that the selection passed.
    pub selected: u64,
    /// The soft faults and the gaps.
    pub warnings: u64,
    /// Where the frame that stopped it begins, or else its length, in decompressed bytes.
    pub offset: u64,
    /// The places at which a reader could have joined it.
    pub batches: u64,
    /// Whether it says that it was selected from other traces.
    pub is_slice: bool,
    /// What a decoder with no heap needs for it.
    pub sizes: Sizes,
    /// The datasets whose values were left out, wholly or in part.
    pub skipped: u64,
    /// What [`read_or_list`](crate::Reader::read_or_list) found in a file of datasets.
    pub datasets: Vec<DatasetInfo>,
    /// What stopped it. Every whole event before that was delivered.
    pub error: Option<Error>,
}

/// What a dataset is, without its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatasetInfo {
    /// Such as `/imu/gyro`. It is not fit for a terminal.
    pub path: String,
    /// Empty for a scalar, and `None` for a null dataspace or if it is not known.
    pub shape: Option<Vec<u64>>,
    /// numpy's name for its type, such as `float32`, or else `string`, `compound` and the like.
    pub dtype: String,
    /// Why it does not convert, and the cure if there is one.
    pub obstacle: Option<String>,
}

/// The sizes of a decoder's buffers, by keys such as `storage.text`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sizes(IndexMap<&'static str, usize>);

impl Sizes {
    /// Makes each of these at least as great as it is given.
    pub fn raise(&mut self, sizes: impl IntoIterator<Item = (&'static str, usize)>) {
        for (key, size) in sizes {
            let known = self.0.entry(key).or_default();
            *known = size.max(*known);
        }
    }

    /// One of them.
    pub fn get(&self, key: &str) -> Option<usize> {
        self.0.get(key).copied()
    }

    /// All of them.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.0.iter().map(|(&key, &size)| (key, size))
    }
}
