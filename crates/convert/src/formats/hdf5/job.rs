//! What the reader is asked, and what all its parts share.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Hdf5Options;
use super::file::File;
use crate::formats::batches::{Emit, Item};
use crate::model::{Error, Notes, Status};

/// No row is larger, which keeps Arrow's 32-bit offsets in range.
pub(super) const MAX_ROW_LEN: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) options: Hdf5Options,
    /// The input's name.
    pub(super) name: String,
    /// The names that no column may have. With none, the datasets are only listed.
    pub(super) reserved: Option<Vec<String>>,
    pub(super) takes_columns: bool,
    /// The rows to keep, by their index.
    pub(super) times: RangeInclusive<i128>,
    /// The limits on all values, on a chunk or a row, on memory, and on nesting.
    pub(super) max_values_len: u64,
    pub(super) max_frame_len: u64,
    pub(super) max_storage: u64,
    pub(super) max_depth: usize,
}

pub(super) struct Job<'a> {
    pub(super) request: &'a Request,
    pub(super) file: File,
    pub(super) emit: Emit<'a>,
    /// The lesser warnings. They wait for the end, so that none hides a skipped dataset.
    pub(super) notes: Notes,
    pub(super) values_len: u64,
}

impl Job<'_> {
    pub(super) fn warn(&mut self, warning: String) -> Result<(), Error> {
        (self.emit)(Item::Warning(warning))
    }

    /// Counts bytes of values. A tiny file can declare any number that were never written.
    pub(super) fn spend(&mut self, len: u64, path: &str) -> Result<(), Error> {
        self.values_len = self.values_len.saturating_add(len);
        if self.values_len > self.request.max_values_len {
            let message = format!("with {path}, the file's values take more than the limit");
            return Err(Error::input(Status::Limit, "input_too_large", message));
        }
        Ok(())
    }

    /// `what` is a row or a chunk.
    pub(super) fn check_len(&self, len: u64, what: &str, path: &str) -> Result<(), Error> {
        let message = |limit| format!("a {what} of {path} takes {len} bytes, of {limit} allowed");
        Err(match self.request.max_frame_len {
            _ if len > MAX_ROW_LEN && what == "row" => {
                Error::input(Status::Limit, "row_too_large", message(MAX_ROW_LEN)).cured()
            }
            most if len > most => {
                let message = message(most) + "; --max-frame raises it";
                Error::input(Status::Limit, "frame_too_large", message).cured()
            }
            _ => return Ok(()),
        })
    }
}
