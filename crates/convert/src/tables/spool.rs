//! Holds each table's rows until the input ends, with bounded memory and no file kept open.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use zstd::bulk::Compressor;

/// A table's rows go to disk when they reach this size.
const BLOCK_BYTES: usize = 1 << 20;
/// The rows of all tables go to disk when their buffers together reach this size.
const BUFFERED_BYTES: usize = 32 << 20;

/// For each table, a file of compressed blocks of whole rows, and the rows that come after those.
pub(super) struct Spool {
    directory: PathBuf,
    tables: Vec<Rows>,
    /// The capacity of all buffers.
    buffered: usize,
    compressor: Compressor<'static>,
}

#[derive(Default)]
struct Rows {
    buffer: Vec<u8>,
    has_file: bool,
}

impl Spool {
    pub(super) fn new(directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            tables: Vec::new(),
            buffered: 0,
            compressor: Compressor::default(),
        }
    }

    /// Adds what `write` appends to a table's rows or, if that fails, nothing.
    #[inline]
    pub(super) fn append(
        &mut self,
        table: usize,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), crate::Error>,
    ) -> Result<(), crate::Error> {
        if self.tables.len() <= table {
            self.tables.resize_with(table + 1, Rows::default);
        }
        let buffer = &mut self.tables[table].buffer;
        let (len, capacity) = (buffer.len(), buffer.capacity());
        let outcome = write(buffer).inspect_err(|_| buffer.truncate(len));
        self.buffered += buffer.capacity() - capacity;
        if buffer.len() >= BLOCK_BYTES || self.buffered >= BUFFERED_BYTES {
            self.make_room(table).map_err(crate::Error::Write)?;
        }
        outcome
    }

    #[cold]
    fn make_room(&mut self, table: usize) -> io::Result<()> {
        if self.buffered < BUFFERED_BYTES {
            return self.spill(table);
        }
        self.buffered = 0;
        (0..self.tables.len()).try_for_each(|table| {
            self.spill(table)?;
            self.tables[table].buffer = Vec::new();
            Ok(())
        })
    }

    fn spill(&mut self, table: usize) -> io::Result<()> {
        let path = self.path(table);
        let rows = &mut self.tables[table];
        if rows.buffer.is_empty() {
            return Ok(());
        }
        self.compressor.set_compression_level(1)?;
        let block = self.compressor.compress(&rows.buffer)?;
        let mut file = File::options().create(true).append(true).open(path)?;
        file.write_all([block.len(), rows.buffer.len()].map(usize::to_ne_bytes).as_flattened())?;
        file.write_all(&block)?;
        rows.has_file = true;
        rows.buffer.clear();
        Ok(())
    }

    /// Hands a table's rows to `visit` in order, some at a time, and forgets them.
    pub(super) fn drain(
        &mut self,
        table: usize,
        mut visit: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let rows = self.tables.get_mut(table).map(mem::take).unwrap_or_default();
        if rows.has_file {
            let mut file = BufReader::new(File::open(self.path(table))?);
            while !file.fill_buf()?.is_empty() {
                let mut lens = [[0; size_of::<usize>()]; 2];
                file.read_exact(lens.as_flattened_mut())?;
                let [compressed_len, len] = lens.map(usize::from_ne_bytes);
                let mut block = vec![0; compressed_len];
                file.read_exact(&mut block)?;
                visit(&zstd::bulk::decompress(&block, len)?)?;
            }
            drop(file);
            fs::remove_file(self.path(table))?;
        }
        visit(&rows.buffer)
    }

    fn path(&self, table: usize) -> PathBuf {
        self.directory.join(format!("{table}.rows"))
    }
}

impl fmt::Debug for Spool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spool").field("directory", &self.directory).finish_non_exhaustive()
    }
}
