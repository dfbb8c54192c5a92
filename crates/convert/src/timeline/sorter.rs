//! Puts records in time order within a fixed amount of memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::Error;

/// A stable merge sort. Sorted runs go, one after another, into one temporary file.
#[derive(Debug)]
pub(super) struct Sorter {
    run_len: usize,
    bytes: Vec<u8>,
    /// The key of each record in `bytes`, and its place there.
    records: Vec<(u64, Range<usize>)>,
    file: Option<File>,
    /// Where each run begins in the file, and how many records it has.
    runs: Vec<(u64, usize)>,
}

impl Sorter {
    /// Holds about `run_len` bytes in memory.
    pub(super) fn new(run_len: usize) -> Self {
        Self { run_len, bytes: Vec::new(), records: Vec::new(), file: None, runs: Vec::new() }
    }

    /// Adds a record that is made of `parts`.
    pub(super) fn push(&mut self, key: u64, parts: &[&[u8]]) -> Result<(), Error> {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.records.push((key, start..self.bytes.len()));
        if self.bytes.len() + size_of_val(&*self.records) >= self.run_len {
            self.spill().map_err(Error::temporary)?;
        }
        Ok(())
    }

    /// Hands out the records by key, and those with equal keys in the order in which they came.
    pub(super) fn drain(
        mut self,
        mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.file.is_some() {
            self.spill().map_err(Error::temporary)?;
        }
        let Some(file) = &self.file else {
            self.records.sort_by_key(|(key, _)| *key);
            return self.records.into_iter().try_for_each(|(key, at)| take(key, &self.bytes[at]));
        };
        let mut runs = Vec::from_iter(self.runs.iter().map(|&(offset, left)| Run {
            source: BufReader::new(Cursor { file, offset }),
            left,
            record: Vec::new(),
        }));
        let mut heads = BinaryHeap::new();
        let advance = |runs: &mut [Run<'_>], index: usize, heads: &mut BinaryHeap<_>| {
            let key = runs[index].advance().map_err(Error::temporary)?;
            heads.extend(key.map(|key| Reverse((key, index))));
            Ok::<_, Error>(())
        };
        (0..runs.len()).try_for_each(|index| advance(&mut runs, index, &mut heads))?;
        while let Some(Reverse((key, index))) = heads.pop() {
            take(key, &runs[index].record)?;
            advance(&mut runs, index, &mut heads)?;
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        self.runs.push((file.stream_position()?, self.records.len()));
        self.records.sort_by_key(|(key, _)| *key);
        let mut out = BufWriter::with_capacity(64 << 10, file);
        for (key, at) in self.records.drain(..) {
            out.write_all([key, at.len() as u64].map(u64::to_le_bytes).as_flattened())?;
            out.write_all(&self.bytes[at])?;
        }
        self.bytes.clear();
        out.flush()
    }
}

struct Run<'a> {
    source: BufReader<Cursor<'a>>,
    left: usize,
    record: Vec<u8>,
}

impl Run<'_> {
    /// Reads the next record, and returns its key.
    fn advance(&mut self) -> io::Result<Option<u64>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let mut head = [[0; 8]; 2];
        self.source.read_exact(head.as_flattened_mut())?;
        let [key, len] = head.map(u64::from_le_bytes);
        self.record.resize(len as usize, 0);
        self.source.read_exact(&mut self.record)?;
        Ok(Some(key))
    }
}

/// One of many places at which a file is being read.
struct Cursor<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.offset))?;
        self.file.read(buffer).inspect(|&len| self.offset += len as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_length_gives_a_stable_order() {
        let records =
            Vec::from_iter((0..500u64).map(|n| (n * 7919 % 41, n.to_string().into_bytes())));
        let mut expected = records.clone();
        expected.sort_by_key(|(key, _)| *key);
        for run_len in [1, 100, 1000, usize::MAX] {
            let mut sorter = Sorter::new(run_len);
            records.iter().for_each(|(key, bytes)| sorter.push(*key, &[bytes]).unwrap());
            let mut sorted = Vec::new();
            let take = |key, bytes: &[u8]| {
                sorted.push((key, bytes.to_vec()));
                Ok(())
            };
            sorter.drain(take).unwrap();
            assert_eq!(sorted, expected, "runs of {run_len} bytes");
        }
    }
}
