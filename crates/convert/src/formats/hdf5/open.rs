//! From an input to an open HDF5 file.

use std::io::Read;

use hdf5_pure::{ChunkCacheConfig, FileAccessProperties, FormatError, WriteMarkPolicy};

use super::malformed;
use super::mend::Mender;
use crate::formats::Run;
use crate::input::Input;
use crate::model::{Error, Status};

const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

pub(crate) fn has_magic(input: &mut Input<'_>) -> bool {
    input.peek(MAGIC.len()).starts_with(MAGIC)
}

/// Whether the magic comes after a user block, whose size is a power of two from 512. Only a plain
/// file is searched further than the bytes that are at hand.
pub(crate) fn has_user_block(input: &mut Input<'_>) -> bool {
    let mut offsets = (9..u64::BITS).map(|power| 1u64 << power);
    if let Some(file) = input.plain_file() {
        let mut found = [0; MAGIC.len()];
        let mut offsets = offsets.take_while(|&offset| offset < file.len());
        return offsets.any(|at| file.at(at).read_exact(&mut found).is_ok() && found == MAGIC);
    }
    let start = input.peek(0);
    offsets.any(|at| start.get(at as usize..).is_some_and(|rest| rest.starts_with(MAGIC)))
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
        let bytes = input.seekable()?.file;
        // The file's own length tells of a truncation.
        input.take_cut().filter(|cut| !cut.is_truncation()).map_or(Ok(()), Err)?;
        let len = bytes.len();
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
