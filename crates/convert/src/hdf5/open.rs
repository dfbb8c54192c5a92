//! From an input to an open HDF5 file.

use std::fs::File;

use hdf5_pure::{ChunkCacheConfig, FileAccessProperties, FormatError, WriteMarkPolicy};

use super::malformed;
use super::mend::Mender;
use crate::reader::Run;
use crate::{Error, Input, Status};

const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

pub(crate) fn has_magic(input: &mut Input<'_>) -> bool {
    input.peek(MAGIC.len()).starts_with(MAGIC)
}

/// Whether the magic comes after a user block, whose size is a power of two from 512. A stream is
/// searched as far as 64 KiB.
pub(crate) fn has_user_block(input: &mut Input<'_>) -> bool {
    if let Some(path) = input.seekable_path() {
        return hdf5_pure::is_hdf5(path).unwrap_or(false);
    }
    let mut offsets = (9..=16).map(|power| 1 << power);
    offsets.any(|at| {
        input.peek(at + MAGIC.len()).get(at..).is_some_and(|rest| rest.starts_with(MAGIC))
    })
}

pub(super) struct Opened {
    pub(super) file: hdf5_pure::File,
    pub(super) mender: Mender,
    pub(super) len: u64,
    /// How long the file says that it is.
    whole_len: u64,
}

impl Opened {
    pub(super) fn new(input: &mut Input<'_>, run: &mut Run<'_>) -> Result<Self, Error> {
        let bytes = seekable(input)?;
        let len = bytes.metadata().map_err(Error::Read)?.len();
        if len > input.max_len {
            return Err(Error::input(
                Status::Limit,
                "input_too_large",
                "the input is longer than the limit",
            ));
        }
        run.report.offset = len;
        let mender = Mender::new(bytes).map_err(malformed)?;
        // Each dataset would have a cache of its own. Reads follow the chunks' bounds instead.
        let properties = FileAccessProperties::new()
            .with_chunk_cache(ChunkCacheConfig::disabled().with_index_cache(true))
            .with_write_mark_policy(WriteMarkPolicy::AllowSnapshot);
        let file = hdf5_pure::File::from_source_with_options(mender.clone(), properties).map_err(|error| match error {
            hdf5_pure::Error::Format(FormatError::UnexpectedEof { .. }) => cut_short(len),
            hdf5_pure::Error::FileMarkedInUse(_) => {
                malformed("a writer has this file open, or has crashed; once it is gone, `h5clear -s` clears its mark")
            }
            error => malformed(format_args!("this is not HDF5 that can be read: {error}")),
        })?;
        let superblock = file.superblock();
        if superblock.version >= 3 && superblock.consistency_flags != 0 {
            run.warn("the file was not closed, so its latest rows may be missing");
        }
        mender.set_superblock(superblock);
        Ok(Self { whole_len: superblock.eof_address, file, mender, len })
    }

    /// The fault, if the file is shorter than it says.
    pub(super) fn cut(&self) -> Option<Error> {
        (self.len < self.whole_len).then(|| cut_short(self.len))
    }

    /// What cannot be read is a fault, unless the cut explains it, when it is only skipped.
    pub(super) fn unless_cut<T>(
        &self,
        outcome: Result<T, hdf5_pure::Error>,
        path: &str,
        run: &mut Run<'_>,
    ) -> Result<Option<T>, Error> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(_) if self.cut().is_some() => {
                run.warn(format_args!("{path} is skipped: the file is cut short before its end"));
                Ok(None)
            }
            Err(error) => Err(malformed(format_args!("{path}: {error}"))),
        }
    }
}

fn cut_short(len: u64) -> Error {
    Error::input(
        Status::Truncated,
        "truncated",
        format!("at byte {len}: the HDF5 file is cut short"),
    )
}

/// The file itself or, for a pipe or gzip, a temporary copy of the content.
fn seekable(input: &mut Input<'_>) -> Result<File, Error> {
    input.peek(1);
    if let Some(path) = input.seekable_path() {
        return File::open(path).map_err(Error::Read);
    }
    match input.copy_rest()? {
        (copy, None) => Ok(copy),
        // The file's own length tells of the cut.
        (copy, Some(Error::Input(fault))) if fault.status() == Status::Truncated => Ok(copy),
        (_, Some(error)) => Err(error),
    }
}
