//! An open file, and the heap in which it keeps values whose length varies.

use std::fmt::Display;
use std::io::{self, Read};
use std::num::NonZeroU32;
use std::path::Path;

use rust_hdf5::format::FormatContext;
use rust_hdf5::format::global_heap::{GlobalHeapCollection as Collection, GlobalHeapObject};
use rust_hdf5::swmr::SwmrFileReader;
use rust_hdf5::{FileLocking, H5File};

use super::superblock::{self, Superblock};
use crate::input::FileCursor;
use crate::model::{Error, Map, Status};

const MAX_CACHED_HEAP_LEN: usize = 32 << 20;
/// A writer may be halfway through the metadata that is read.
const READ_ATTEMPTS: NonZeroU32 = NonZeroU32::new(16).unwrap();

pub(super) struct File {
    pub(super) objects: H5File,
    /// Only this reader of the library gives part of a dataset as bytes.
    pub(super) values: SwmrFileReader,
    /// It is made first, as a helper can open nothing later.
    spool: io::Result<std::fs::File>,
    /// The sizes of its addresses and lengths.
    pub(super) context: FormatContext,
    pub(super) is_being_written: bool,
    pub(super) is_cut: bool,
    pub(super) bytes: FileCursor,
    /// Where its addresses count from.
    base: u64,
    /// The latest collections of the heap, by address.
    collections: Map<u64, Vec<GlobalHeapObject>>,
    cached_len: usize,
}

/// Fewer bytes come if the file ends.
fn read(bytes: &FileCursor, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut read = Vec::with_capacity(len.min(64 << 10));
    bytes.at(offset.min(bytes.len())).take(len as u64).read_to_end(&mut read).map(|_| read)
}

impl File {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::File::open(path).and_then(FileCursor::new).map_err(Error::Read)?;
        let (base, len) = (superblock::find(&bytes).unwrap_or(0), bytes.len());
        let refusal = |error: &dyn Display, is_cut: bool| match is_cut {
            true => cut_short(len),
            false => malformed(format_args!("this is not HDF5 that can be read: {error}")),
        };
        let start = read(&bytes, base, superblock::MAX_LEN).map_err(Error::Read)?;
        let is_short = start.starts_with(superblock::MAGIC) && start.len() < superblock::MAX_LEN;
        let superblock =
            Superblock::parse(&start, len - base).map_err(|error| refusal(&error, is_short))?;
        let Superblock { context, is_being_written, is_cut, .. } = superblock;
        let copy = superblock.copy(&bytes, base).map_err(Error::temporary)?;
        let path = copy.as_ref().map_or(path, |copy| copy.path());
        let objects =
            H5File::options().no_locking().open(path).map_err(|it| refusal(&it, is_cut))?;
        let values = SwmrFileReader::open_with_locking(path, FileLocking::Disabled);
        let mut values = values.map_err(|error| refusal(&error, is_cut))?;
        values.set_metadata_read_attempts(READ_ATTEMPTS);
        Ok(Self {
            objects,
            values,
            spool: tempfile::tempfile(),
            context,
            is_being_written,
            is_cut,
            bytes,
            base,
            collections: Map::default(),
            cached_len: 0,
        })
    }

    /// That it could not be made is an error only for a table that needs it.
    pub(super) fn spool(&self) -> Result<&std::fs::File, Error> {
        let again = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
        self.spool.as_ref().map_err(again).map_err(Error::temporary)
    }

    /// The first `len` bytes of an object in the collection at `address`.
    pub(super) fn heap(&mut self, address: u64, index: u32, len: usize) -> io::Result<&[u8]> {
        if !self.collections.contains_key(&address) {
            let read = |len| read(&self.bytes, self.base.saturating_add(address), len);
            let len =
                Collection::decode_size(&read(32)?, &self.context).map_err(io::Error::other)?;
            let decoded = Collection::decode(&read(len)?, &self.context);
            let mut objects = decoded.map_err(io::Error::other)?.0.objects;
            objects.sort_by_key(|object| object.index);
            if self.cached_len > MAX_CACHED_HEAP_LEN {
                (self.collections, self.cached_len) = (Map::default(), 0);
            }
            self.cached_len += len + 2 * size_of_val(&*objects);
            self.collections.insert(address, objects);
        }
        let objects = &self.collections[&address];
        let found = objects.binary_search_by_key(&index, |object| object.index.into()).ok();
        let value = found.and_then(|found| objects[found].data.get(..len));
        value.ok_or_else(|| io::Error::other("a value is not in the heap"))
    }
}

pub(super) fn cut_short(len: u64) -> Error {
    let message = format!("at byte {len}: the HDF5 file is cut short");
    Error::of_kind(tracewire::ErrorKind::Truncated, message)
}

pub(super) fn malformed(message: impl Display) -> Error {
    Error::input(Status::Malformed, "bad_hdf5", message)
}
