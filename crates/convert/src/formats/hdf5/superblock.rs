//! Where a file begins, and what it says of itself there.

use std::io::{self, Read, Seek, SeekFrom, Write};

use rust_hdf5::format::superblock::{SuperblockV0V1, SuperblockV2V3};
use rust_hdf5::format::{FormatContext, FormatError};
use tempfile::NamedTempFile;

use crate::input::{FileCursor, Input};

pub(super) const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";
/// No superblock is longer.
pub(super) const MAX_LEN: usize = 128;

pub(super) struct Superblock {
    /// The sizes of the file's addresses and lengths.
    pub(super) context: FormatContext,
    pub(super) is_cut: bool,
    pub(super) is_being_written: bool,
    /// What the library must see in its place, if it would refuse this one. It opens no file that
    /// is cut short, and knows the address for "no extension" only as 0 or in 8 bytes.
    for_library: Option<Vec<u8>>,
}

impl Superblock {
    /// `len` is from the first of these `bytes` to the file's end.
    pub(super) fn parse(bytes: &[u8], len: u64) -> Result<Self, FormatError> {
        macro_rules! of {
            ($version:ty, $can_be_open:expr) => {{
                let mut block = <$version>::decode(bytes)?;
                let (sizeof_addr, sizeof_size) = (block.sizeof_offsets, block.sizeof_lengths);
                // The base is not where the block is, if a header has been put in front since.
                let end = block.base_address.saturating_add(len);
                let is_cut = end < block.end_of_file_address;
                block.end_of_file_address = block.end_of_file_address.min(end);
                let extension = &mut block.superblock_extension_address;
                let is_none = sizeof_addr < 8 && *extension + 1 == 1 << (8 * sizeof_addr);
                *extension = if is_none { 0 } else { *extension };
                Self {
                    context: FormatContext { sizeof_addr, sizeof_size },
                    is_cut,
                    is_being_written: $can_be_open && block.file_consistency_flags != 0,
                    for_library: (is_cut || is_none).then(|| block.encode()),
                }
            }};
        }
        Ok(match bytes.get(MAGIC.len()) {
            Some(0 | 1) => of!(SuperblockV0V1, false),
            version => of!(SuperblockV2V3, version != Some(&2)),
        })
    }

    /// A copy of the file that the library can open, if it cannot open this one.
    pub(super) fn copy(&self, file: &FileCursor, base: u64) -> io::Result<Option<NamedTempFile>> {
        let Some(superblock) = &self.for_library else { return Ok(None) };
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut file.at(0), &mut copy)?;
        copy.seek(SeekFrom::Start(base))?;
        copy.write_all(superblock).map(|()| Some(copy))
    }
}

/// The magic may follow a user block, whose size is a power of two from 512.
fn find_magic(len: u64, is_at: impl Fn(u64) -> bool) -> Option<u64> {
    let places = [0].into_iter().chain((9..u64::BITS).map(|power| 1 << power));
    places.take_while(|&place| place < len).find(|&place| is_at(place))
}

/// Where the superblock is, and so where addresses count from.
pub(super) fn find(file: &FileCursor) -> Option<u64> {
    find_magic(file.len(), |at| {
        let mut found = [0; MAGIC.len()];
        file.at(at).read_exact(&mut found).is_ok() && found == MAGIC
    })
}

/// Only a plain file is searched further than the bytes that are at hand.
pub(super) fn has_user_block(input: &mut Input<'_>) -> bool {
    let (plain, start) = (input.plain_file(), input.peek(0));
    let at_hand = || find_magic(start.len() as u64, |at| start[at as usize..].starts_with(MAGIC));
    plain.as_ref().map_or_else(at_hand, find).is_some()
}
