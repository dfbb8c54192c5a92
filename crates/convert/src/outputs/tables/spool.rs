//! Holds each table's rows until the input ends, with bounded memory and no file kept open.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use zstd::bulk::Compressor;

use crate::model::{Budget, Charge, Error};

/// A table's rows go to disk when they reach this size.
const BLOCK_BYTES: usize = 192 << 10;
/// The rows of all tables go to disk when their buffers together reach their share of the
/// budget, which is at most this.
const BUFFERED_BYTES: usize = 32 << 20;

/// Blocks are compressed once this much is on disk. Before that, time matters more than room.
const UNCOMPRESSED_BYTES: usize = 1 << 30;
/// One of zstd's fast levels, as each block is read only once.
const LEVEL: i32 = -5;

/// For each table, a file of blocks of whole rows, and the rows that come after those.
pub(super) struct Spool {
    directory: PathBuf,
    tables: Vec<Spooled>,
    /// The tables that have a buffer, and the capacity of those.
    holding: Vec<usize>,
    buffered: usize,
    max_buffered: usize,
    charge: Charge,
    /// How much more goes to disk as it is.
    uncompressed_left: usize,
    compressor: Compressor<'static>,
}

#[derive(Default)]
pub(super) struct Spooled {
    file: Option<PathBuf>,
    buffer: Vec<u8>,
}

impl Spool {
    pub(super) fn new(directory: &Path, budget: &Budget) -> Self {
        Self {
            directory: directory.to_owned(),
            tables: Vec::new(),
            holding: Vec::new(),
            buffered: 0,
            max_buffered: budget.share(8, BUFFERED_BYTES),
            charge: budget.charge("the rows that wait to be written"),
            uncompressed_left: UNCOMPRESSED_BYTES,
            compressor: Compressor::default(),
        }
    }

    /// Adds what `write` appends to a table's rows or, if that fails, nothing.
    #[inline(always)]
    pub(super) fn append(
        &mut self,
        table: usize,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.tables.len() <= table {
            self.tables.resize_with(table + 1, Spooled::default);
        }
        let buffer = &mut self.tables[table].buffer;
        let (len, capacity) = (buffer.len(), buffer.capacity());
        if let Err(error) = write(buffer) {
            buffer.truncate(len);
            buffer.shrink_to(capacity);
            return Err(error);
        }
        if capacity == 0 {
            self.holding.push(table);
        }
        self.buffered += buffer.capacity() - capacity;
        if buffer.len() >= BLOCK_BYTES || self.buffered >= self.max_buffered {
            self.make_room(table).map_err(Error::Write)?;
        }
        self.charge.raise_to(self.buffered)
    }

    #[cold]
    fn make_room(&mut self, table: usize) -> io::Result<()> {
        if self.buffered < self.max_buffered {
            return self.spill(table);
        }
        self.buffered = 0;
        mem::take(&mut self.holding).into_iter().try_for_each(|table| {
            self.spill(table)?;
            self.tables[table].buffer = Vec::new();
            Ok(())
        })
    }

    fn spill(&mut self, table: usize) -> io::Result<()> {
        let rows = &mut self.tables[table];
        if rows.buffer.is_empty() {
            return Ok(());
        }
        let path = self.directory.join(format!("{table}.rows"));
        self.uncompressed_left = self.uncompressed_left.saturating_sub(rows.buffer.len());
        let mut compressed = Vec::new();
        if self.uncompressed_left == 0 {
            self.compressor.set_compression_level(LEVEL)?;
            compressed = self.compressor.compress(&rows.buffer)?;
        }
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all(
            [compressed.len(), rows.buffer.len()].map(usize::to_ne_bytes).as_flattened(),
        )?;
        file.write_all(if compressed.is_empty() { &rows.buffer } else { &compressed })?;
        rows.file = Some(path);
        rows.buffer.clear();
        Ok(())
    }

    pub(super) fn take(&mut self, table: usize) -> Spooled {
        self.tables.get_mut(table).map(mem::take).unwrap_or_default()
    }
}

impl Spooled {
    /// Hands the rows to `visit` in order, some at a time, and removes their file.
    pub(super) fn drain(self, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if let Some(path) = self.file {
            let (mut file, mut block) = (BufReader::new(File::open(&path)?), Vec::new());
            while !file.fill_buf()?.is_empty() {
                let mut lens = [[0; size_of::<usize>()]; 2];
                file.read_exact(lens.as_flattened_mut())?;
                let [compressed_len, len] = lens.map(usize::from_ne_bytes);
                block.resize(if compressed_len == 0 { len } else { compressed_len }, 0);
                file.read_exact(&mut block)?;
                match compressed_len {
                    0 => visit(&block)?,
                    _ => visit(&zstd::bulk::decompress(&block, len)?)?,
                }
            }
            drop(file);
            fs::remove_file(path)?;
        }
        visit(&self.buffer)
    }
}

impl fmt::Debug for Spool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spool").field("directory", &self.directory).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_in_order_from_plain_blocks_compressed_blocks_and_memory() {
        let directory = tempfile::tempdir().unwrap();
        let mut spool = Spool {
            uncompressed_left: 2 * BLOCK_BYTES,
            ..Spool::new(directory.path(), &Budget::new(usize::MAX))
        };
        let rows = Vec::from_iter((0..=200).flat_map(|byte| [byte; BLOCK_BYTES / 16]));
        for row in rows.chunks(BLOCK_BYTES / 16) {
            spool.append(0, |out| out.write_all(row).map_err(Error::Write)).unwrap();
        }
        let on_disk = directory.path().join("0.rows").metadata().unwrap().len() as usize;
        assert!((BLOCK_BYTES..2 * BLOCK_BYTES).contains(&on_disk));
        let mut drained = Vec::new();
        spool.take(0).drain(|block| drained.write_all(block)).unwrap();
        assert!(drained == rows);
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}
