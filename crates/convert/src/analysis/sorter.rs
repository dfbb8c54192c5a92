//! Puts records in order of time, and spills to disk what does not fit its share of the budget.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::mem;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use crate::input::FileCursor;
use crate::model::packing::{Unpacker, changed, put_bytes, put_number};
use crate::model::{Budget, Charge, Error};

/// What each run is read back through, and what goes to the file or to another thread at once.
const RUN_BUFFER_LEN: usize = 8 << 10;
const BLOCK_LEN: usize = 64 << 10;

/// A stable merge sort. Sorted runs go, one after another, into one temporary file. There a record
/// is the step from the last key, and its bytes.
#[derive(Debug)]
pub(crate) struct Sorter {
    run_len: usize,
    held: Held,
    is_sorted: bool,
    disk: Option<Disk>,
    /// It has the disk meanwhile, and gives that back with a buffer.
    spilling: Option<JoinHandle<io::Result<(Disk, Held)>>>,
    spills: usize,
    has_threads: bool,
    charge: Charge,
}

#[derive(Debug, Default)]
struct Held {
    bytes: Vec<u8>,
    /// The key of each record in `bytes`, where it begins there, and its length.
    records: Vec<(u64, u32, u32)>,
}

#[derive(Debug)]
struct Disk {
    file: File,
    /// Where each run begins in the file, and how many records it has.
    runs: Vec<(u64, usize)>,
}

impl Held {
    fn sort(&mut self) {
        // The records of one thread are mostly in order already, which this sort makes use of.
        self.records.sort_by_key(|&(key, ..)| key);
    }

    #[inline]
    fn get(&self, index: usize) -> Option<(u64, &[u8])> {
        let &(key, start, len) = self.records.get(index)?;
        Some((key, &self.bytes[start as usize..][..len as usize]))
    }

    fn spill(mut self, mut disk: Disk) -> io::Result<(Disk, Self)> {
        self.sort();
        disk.runs.push((disk.file.stream_position()?, self.records.len()));
        let (mut block, mut last_key) = (Vec::new(), 0);
        for (key, record) in (0..).map_while(|index| self.get(index)) {
            put_number(&mut block, key - mem::replace(&mut last_key, key));
            put_bytes(&mut block, record);
            if block.len() >= BLOCK_LEN {
                disk.file.write_all(&block)?;
                block.clear();
            }
        }
        disk.file.write_all(&block)?;
        self.bytes.clear();
        self.records.clear();
        Ok((disk, self))
    }
}

impl Sorter {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self {
            run_len: budget.share(32, 8 << 20),
            held: Held::default(),
            is_sorted: true,
            disk: None,
            spilling: None,
            spills: 0,
            has_threads: budget.jobs() > 1,
            charge: budget.charge("the events that are being put in order"),
        }
    }

    /// One for records that are few beside those of another sorter.
    pub(crate) fn small(budget: &Budget) -> Self {
        Self { run_len: budget.share(128, 2 << 20), ..Self::new(budget) }
    }

    /// Adds a record that is made of `parts`, and is no longer than a few MiB.
    #[inline]
    pub(crate) fn push(&mut self, key: u64, parts: &[&[u8]]) -> Result<(), Error> {
        self.push_with(key, |bytes| parts.iter().for_each(|part| bytes.extend_from_slice(part)))
    }

    /// The same, of what `write` appends.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        key: u64,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Error> {
        let Held { bytes, records } = &mut self.held;
        let start = bytes.len();
        write(bytes);
        records.push((key, start as u32, (bytes.len() - start) as u32));
        self.is_sorted = false;
        // Buffers grow by doubling. After a spill there may be a second one, however many threads there are.
        let len = bytes.len() + size_of_val(&**records);
        let held = if self.spills == 0 { 2 * len } else { 4 * len };
        self.charge.raise_to(held + self.spills * (RUN_BUFFER_LEN + Charge::size_of::<Run>()))?;
        if len >= self.run_len { self.spill().map_err(Error::temporary) } else { Ok(()) }
    }

    /// Call it after the last record.
    pub(crate) fn sort(&mut self) -> Result<(), Error> {
        if !mem::replace(&mut self.is_sorted, true) {
            self.held.sort();
        }
        self.await_spill().map(drop).map_err(Error::temporary)
    }

    /// Hands out the [sorted](Self::sort) records by key, and those with equal keys in the order in
    /// which they came.
    pub(crate) fn for_each(
        &self,
        mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !self.has_threads || self.disk.is_none() {
            return self.merge(take);
        }
        thread::scope(|scope| {
            let (sender, blocks) = mpsc::sync_channel(4);
            let merge = move || {
                // If no one takes a block, the error is that of the taker.
                let send = |block| {
                    sender
                        .send(block)
                        .map_err(|_| Error::temporary(io::ErrorKind::BrokenPipe.into()))
                };
                let mut block = Vec::new();
                self.merge(|key, record| {
                    block.extend_from_slice(&key.to_ne_bytes());
                    put_bytes(&mut block, record);
                    if block.len() < BLOCK_LEN {
                        Ok(())
                    } else {
                        send(mem::replace(&mut block, Vec::with_capacity(2 * BLOCK_LEN)))
                    }
                })?;
                send(block)
            };
            let merging =
                thread::Builder::new().spawn_scoped(scope, merge).map_err(Error::temporary)?;
            for block in blocks {
                let mut block = Unpacker(&block);
                while let Some((&key, rest)) = block.0.split_first_chunk() {
                    block.0 = rest;
                    take(u64::from_ne_bytes(key), block.bytes().unwrap_or_default())?;
                }
            }
            merging.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    #[inline(always)]
    fn merge(&self, mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>) -> Result<(), Error> {
        let mut cursor = self.cursor()?;
        while let Some((key, record)) = self.next_until(&mut cursor, u64::MAX)? {
            take(key, record)?;
        }
        Ok(())
    }

    /// A place before the first of the sorted records.
    pub(crate) fn cursor(&self) -> Result<Cursor, Error> {
        let mut cursor = Cursor::default();
        if let Some(Disk { file, runs }) = &self.disk {
            let file = file.try_clone().and_then(FileCursor::new).map_err(Error::temporary)?;
            for (index, &(offset, left)) in runs.iter().enumerate() {
                let mut run = Run {
                    source: file.at(offset),
                    left,
                    buffer: Vec::new(),
                    start: 0,
                    key: 0,
                    len: 0,
                };
                cursor.heads.extend(
                    run.next_key().map_err(Error::temporary)?.map(|key| Reverse((key, index))),
                );
                cursor.runs.push(run);
            }
        }
        Ok(cursor)
    }

    /// The next record, unless its key is past `last`.
    #[inline(always)]
    pub(crate) fn next_until<'a>(
        &'a self,
        cursor: &'a mut Cursor,
        last: u64,
    ) -> Result<Option<(u64, &'a [u8])>, Error> {
        if mem::take(&mut cursor.has_lent)
            && let Some(mut head) = cursor.heads.peek_mut()
        {
            match cursor.runs[head.0.1].next_key().map_err(Error::temporary)? {
                Some(key) => head.0.0 = key,
                None => _ = PeekMut::pop(head),
            }
        }
        let spilled = cursor.heads.peek().map(|head| head.0).filter(|&(key, _)| key <= last);
        // The records that are still in memory came last.
        if let Some((key, record)) = self.held.get(cursor.held)
            && spilled.map_or(key <= last, |(other, _)| key < other)
        {
            cursor.held += 1;
            return Ok(Some((key, record)));
        }
        let Some((key, index)) = spilled else { return Ok(None) };
        cursor.has_lent = true;
        let run = &mut cursor.runs[index];
        let record = run.record().map_err(Error::temporary)?;
        Ok(Some((key, &run.buffer[record])))
    }

    #[cold]
    fn spill(&mut self) -> io::Result<()> {
        let spare = self.await_spill()?;
        let full = mem::replace(&mut self.held, spare);
        let disk = self
            .disk
            .take()
            .map_or_else(|| tempfile::tempfile().map(|file| Disk { file, runs: Vec::new() }), Ok)?;
        self.spills += 1;
        if self.has_threads {
            self.spilling = Some(thread::Builder::new().spawn(|| full.spill(disk))?);
        } else {
            let (disk, held) = full.spill(disk)?;
            (self.disk, self.held) = (Some(disk), held);
        }
        Ok(())
    }

    /// Returns an empty buffer.
    fn await_spill(&mut self) -> io::Result<Held> {
        let Some(thread) = self.spilling.take() else { return Ok(Held::default()) };
        let (disk, held) = thread.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        self.disk = Some(disk);
        Ok(held)
    }
}

/// How far the sorted records have been read.
#[derive(Debug, Default)]
pub(crate) struct Cursor {
    runs: Vec<Run>,
    /// The next key of each run. While `has_lent`, the least is still that of the record last returned.
    heads: BinaryHeap<Reverse<(u64, usize)>>,
    has_lent: bool,
    /// The next of the records that were not spilled.
    held: usize,
}

#[derive(Debug)]
struct Run {
    source: FileCursor,
    /// How many keys are yet to be read.
    left: usize,
    /// What is not yet taken of it begins at `start`.
    buffer: Vec<u8>,
    start: usize,
    /// The key that was read last, and the length of its record.
    key: u64,
    len: usize,
}

impl Run {
    #[inline(always)]
    fn next_key(&mut self) -> io::Result<Option<u64>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.fill(2 * Unpacker::NUMBER_LEN)?;
        let mut head = Unpacker(&self.buffer[self.start..]);
        let (step, len) = head.number().zip(head.narrow()).ok_or_else(changed)?;
        (self.left, self.start, self.key, self.len) =
            (left, self.buffer.len() - head.0.len(), self.key.wrapping_add(step), len);
        Ok(Some(self.key))
    }

    /// Takes the record whose key was read last, and says where in the buffer it is.
    #[inline(always)]
    fn record(&mut self) -> io::Result<Range<usize>> {
        self.fill(self.len)?;
        let record = self.start..self.start + self.len;
        self.start =
            Some(record.end).filter(|&end| end <= self.buffer.len()).ok_or_else(changed)?;
        Ok(record)
    }

    /// Has the buffer hold at least `len` more bytes, if the file does.
    #[inline(always)]
    fn fill(&mut self, len: usize) -> io::Result<()> {
        if self.buffer.len() - self.start < len { self.refill(len) } else { Ok(()) }
    }

    #[cold]
    fn refill(&mut self, len: usize) -> io::Result<()> {
        self.buffer.drain(..mem::take(&mut self.start));
        let (kept, wanted) = (self.buffer.len(), len.max(RUN_BUFFER_LEN));
        // A long record does not keep its room, as every run could have one.
        self.buffer.shrink_to(wanted);
        self.buffer.reserve_exact(wanted - kept);
        self.buffer.resize(wanted, 0);
        let mut end = kept;
        while end < len
            && let more @ 1.. = self.source.read(&mut self.buffer[end..])?
        {
            end += more;
        }
        self.buffer.truncate(end);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_length_gives_a_stable_order() {
        let records = Vec::from_iter((0..500u64).map(|n| {
            (
                n * 7919 % 41,
                n.to_string().repeat(if n % 50 == 7 { 5000 } else { n as usize % 4 }).into_bytes(),
            )
        }));
        let mut expected = records.clone();
        expected.sort_by_key(|(key, _)| *key);
        for (run_len, has_threads) in [1, 100, 1000, 50_000, usize::MAX]
            .into_iter()
            .flat_map(|len| [(len, false), (len, true)])
        {
            let mut sorter =
                Sorter { run_len, has_threads, ..Sorter::new(&Budget::new(usize::MAX)) };
            records.iter().for_each(|(key, bytes)| sorter.push(*key, &[bytes]).unwrap());
            sorter.sort().unwrap();
            let mut sorted = Vec::new();
            let take = |key, bytes: &[u8]| {
                sorted.push((key, bytes.to_vec()));
                Ok(())
            };
            sorter.for_each(take).unwrap();
            assert!(sorted == expected, "runs of {run_len} bytes");
        }
    }
}
