//! Puts records in order of time, and spills to disk what does not fit its share of the budget.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use crate::input::FileCursor;
use crate::model::{Budget, Charge, Error};

/// What each run is read back through.
const RUN_BUFFER_LEN: usize = 8 << 10;

/// A stable merge sort. Sorted runs go, one after another, into one temporary file.
#[derive(Debug)]
pub(crate) struct Sorter {
    run_len: usize,
    bytes: Vec<u8>,
    /// The key of each record in `bytes`, where it begins there, and its length.
    records: Vec<(u64, u32, u32)>,
    is_sorted: bool,
    file: Option<File>,
    /// Where each run begins in the file, and how many records it has.
    runs: Vec<(u64, usize)>,
    charge: Charge,
}

impl Sorter {
    /// One for records that are few beside those of another sorter.
    pub(crate) fn small(budget: &Budget) -> Self {
        Self { run_len: budget.share(64, 4 << 20), ..Self::new(budget) }
    }

    pub(crate) fn new(budget: &Budget) -> Self {
        Self {
            run_len: budget.share(16, 16 << 20),
            bytes: Vec::new(),
            records: Vec::new(),
            is_sorted: true,
            file: None,
            runs: Vec::new(),
            charge: budget.charge("the events that are being put in order"),
        }
    }

    /// Adds a record that is made of `parts`, and is no longer than a few MiB.
    #[inline]
    pub(crate) fn push(&mut self, key: u64, parts: &[&[u8]]) -> Result<(), Error> {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.records.push((key, start as u32, (self.bytes.len() - start) as u32));
        self.is_sorted = false;
        let held =
            self.bytes.capacity() + self.records.capacity() * 2 * size_of::<(u64, u32, u32)>();
        self.charge
            .raise_to(held + self.runs.len() * (RUN_BUFFER_LEN + Charge::size_of::<Run>()))?;
        if self.bytes.len() + size_of_val(&*self.records) >= self.run_len {
            self.spill().map_err(Error::temporary)?;
        }
        Ok(())
    }

    /// Call it after the last record.
    pub(crate) fn sort(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            // The records of one thread are mostly in order already, which this sort makes use of.
            self.records.sort_by_key(|&(key, ..)| key);
        }
    }

    /// Hands out the [sorted](Self::sort) records by key, and those with equal keys in the order in
    /// which they came.
    pub(crate) fn for_each(
        &self,
        mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut cursor = self.cursor()?;
        while let Some((key, record)) = self.next_until(&mut cursor, u64::MAX)? {
            take(key, record)?;
        }
        Ok(())
    }

    /// A place before the first of the sorted records.
    pub(crate) fn cursor(&self) -> Result<Cursor, Error> {
        let mut cursor = Cursor::default();
        if let Some(file) = &self.file {
            let file = file.try_clone().and_then(FileCursor::new).map_err(Error::temporary)?;
            for (index, &(offset, left)) in self.runs.iter().enumerate() {
                let mut run =
                    Run { source: BufReader::with_capacity(RUN_BUFFER_LEN, file.at(offset)), left };
                cursor.heads.extend(
                    run.next_key().map_err(Error::temporary)?.map(|key| Reverse((key, index))),
                );
                cursor.runs.push(run);
            }
        }
        Ok(cursor)
    }

    /// The next record, unless its key is past `last`.
    #[inline]
    pub(crate) fn next_until<'a>(
        &'a self,
        cursor: &'a mut Cursor,
        last: u64,
    ) -> Result<Option<(u64, &'a [u8])>, Error> {
        let spilled = cursor.heads.peek().map(|head| head.0).filter(|&(key, _)| key <= last);
        // The records that are still in memory came last.
        if let Some(&(key, start, len)) = self.records.get(cursor.held)
            && spilled.map_or(key <= last, |(other, _)| key < other)
        {
            cursor.held += 1;
            return Ok(Some((key, &self.bytes[start as usize..][..len as usize])));
        }
        let Some((key, index)) = spilled else { return Ok(None) };
        let run = &mut cursor.runs[index];
        let next =
            run.read(&mut cursor.record).and_then(|()| run.next_key()).map_err(Error::temporary)?;
        cursor.heads.pop();
        cursor.heads.extend(next.map(|key| Reverse((key, index))));
        Ok(Some((key, &cursor.record)))
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sort();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        self.runs.push((file.stream_position()?, self.records.len()));
        let mut out = BufWriter::with_capacity(64 << 10, file);
        for (key, start, len) in self.records.drain(..) {
            out.write_all(&key.to_ne_bytes())?;
            out.write_all(&len.to_ne_bytes())?;
            out.write_all(&self.bytes[start as usize..][..len as usize])?;
        }
        self.bytes.clear();
        out.flush()
    }
}

/// How far the sorted records have been read.
#[derive(Debug, Default)]
pub(crate) struct Cursor {
    runs: Vec<Run>,
    /// The next key of each run.
    heads: BinaryHeap<Reverse<(u64, usize)>>,
    /// The next of the records that were not spilled.
    held: usize,
    record: Vec<u8>,
}

#[derive(Debug)]
struct Run {
    source: BufReader<FileCursor>,
    left: usize,
}

impl Run {
    fn next_key(&mut self) -> io::Result<Option<u64>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let mut key = [0; 8];
        self.source.read_exact(&mut key).map(|()| Some(u64::from_ne_bytes(key)))
    }

    /// Reads the record whose key was read last.
    fn read(&mut self, record: &mut Vec<u8>) -> io::Result<()> {
        let mut len = [0; 4];
        self.source.read_exact(&mut len)?;
        record.resize(u32::from_ne_bytes(len) as usize, 0);
        self.source.read_exact(record)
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
            let mut sorter = Sorter { run_len, ..Sorter::new(&Budget::new(usize::MAX)) };
            records.iter().for_each(|(key, bytes)| sorter.push(*key, &[bytes]).unwrap());
            sorter.sort();
            let mut sorted = Vec::new();
            let take = |key, bytes: &[u8]| {
                sorted.push((key, bytes.to_vec()));
                Ok(())
            };
            sorter.for_each(take).unwrap();
            assert_eq!(sorted, expected, "runs of {run_len} bytes");
        }
    }
}
