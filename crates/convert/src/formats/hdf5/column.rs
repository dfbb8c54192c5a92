//! One dataset, read some rows at a time.

use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;

use arrow_array::{ArrayRef, new_null_array};

use super::dataset::{Dataset, product};
use super::file::malformed;
use super::job::Job;
use super::spool::Spool;
use super::types::Element;
use super::values::{decode, fixed_size_lists, lists};
use crate::formats::batches::Item;
use crate::model::Error;

pub(super) struct Column<'a> {
    pub(super) dataset: &'a Dataset,
    pub(super) element: &'a Element,
    /// Without what it has in the heap.
    pub(super) row_len: usize,
    /// The shape of what is best read at once, which has at least one dimension.
    pub(super) chunk: Vec<u64>,
    /// The rows that have not been read, but for those past a cut.
    unread: Range<u64>,
    is_cut: bool,
    spool: Option<Spool>,
    /// What has been read, and how many of those bytes have been taken.
    held: Vec<u8>,
    taken: usize,
}

impl<'a> Column<'a> {
    /// There is none of a dataset that does not convert.
    pub(super) fn of(dataset: &'a Dataset, job: &Job<'_>) -> Result<Option<Self>, Error> {
        let Dataset { element: Some(element), info, handle, .. } = dataset else { return Ok(None) };
        let len_of = |shape: &[u64]| product(shape).saturating_mul(element.size as u64);
        let row_len = len_of(dataset.shape().get(1..).unwrap_or_default());
        job.check_len(row_len, "row", &info.path)?;
        let chunk = handle.chunk_dims().or(dataset.is_oversized.then(|| dataset.shape().to_vec()));
        job.check_len(chunk.as_deref().map_or(0, len_of), "chunk", &info.path)?;
        let chunk =
            chunk.iter().flatten().zip(dataset.shape()).map(|(len, all)| *len.min(all).max(&1));
        let chunk = chunk.chain(std::iter::repeat(1)).take(dataset.shape().len().max(1)).collect();
        let (row_len, held, spool) = (row_len as usize, Vec::new(), None);
        Ok(Some(Self {
            dataset,
            element,
            row_len,
            chunk,
            unread: 0..if job.file.is_cut { dataset.rows_before_cut() } else { dataset.rows() },
            is_cut: false,
            spool,
            held,
            taken: 0,
        }))
    }

    /// Even a row with no values has an offset or a timestamp.
    pub(super) fn row_cost(&self) -> u64 {
        if self.row_len == 0 { 8 } else { self.row_len as u64 }
    }

    /// How many bytes it must hold beyond a window of `rows`, so that each chunk is read only once.
    pub(super) fn excess(&self, rows: u64) -> u64 {
        let is_even = rows >= self.dataset.rows() || rows.is_multiple_of(self.chunk[0]);
        if is_even { 0 } else { self.chunk[0] * self.row_len as u64 }
    }

    /// Its excess is taken from the `spare` memory, or else added to what is `spooled`.
    pub(super) fn set_window(&mut self, rows: u64, spare: &mut u64, spooled: &mut u64) {
        let most_rows = rows.next_multiple_of(self.chunk[0]).min(self.dataset.rows());
        if let Some(left) = spare.checked_sub(self.excess(rows)) {
            *spare = left;
        } else {
            let (tile, size) =
                ([&[most_rows], &self.chunk[1..]].concat(), self.element.size as u64);
            self.spool = Some(Spool::new(*spooled, self.dataset.shape(), tile, size));
            *spooled += most_rows * self.row_len as u64;
        }
    }

    /// How many of the next `rows` can be taken with `room` bytes from the heap. It is at least one.
    pub(super) fn fill(
        &mut self,
        rows: usize,
        room: u64,
        job: &mut Job<'_>,
    ) -> Result<usize, Error> {
        self.hold(rows, job)?;
        let (held, element) = (&self.held[self.taken..], self.element);
        if held.is_empty() || !element.uses_heap {
            return Ok(if held.is_empty() { rows } else { rows.min(held.len() / self.row_len) });
        }
        let mut len = 0;
        let fitting = held.chunks(self.row_len).take(rows).take_while(|row| {
            len += row.chunks(element.size).map(|value| element.heap_len(value)).sum::<u128>();
            len <= room.into()
        });
        Ok(fitting.count().max(1).min(rows))
    }

    /// Reads until it has so many rows, or has met a cut.
    fn hold(&mut self, rows: usize, job: &mut Job<'_>) -> Result<(), Error> {
        while self.held.len() - self.taken < rows * self.row_len && !self.is_cut {
            let wanted = (rows - (self.held.len() - self.taken) / self.row_len) as u64;
            let more = match self.read(wanted, job) {
                Err(Error::Input(_)) if job.file.is_cut => Vec::new(),
                read => read?,
            };
            if more.is_empty() {
                let (path, row) = (&self.dataset.info.path, self.unread.start);
                job.warn(format!("{path} is null from row {row}: the file is cut short"))?;
                self.is_cut = true;
            }
            let rest = &self.held[std::mem::take(&mut self.taken)..];
            self.held = if rest.is_empty() { more } else { [rest, &more].concat() };
        }
        Ok(())
    }

    /// Some more rows, unless they lie past a cut. The spool gives no more than are `wanted`.
    fn read(&mut self, wanted: u64, job: &mut Job<'_>) -> Result<Vec<u8>, Error> {
        let (dataset, size, row) = (self.dataset, self.element.size as u64, self.unread.start);
        let rows = wanted.next_multiple_of(self.chunk[0]).min(self.unread.end - row);
        let read = |mut start: Vec<u64>, shape: &[u64], job: &mut Job<'_>| {
            start.iter_mut().take(1).for_each(|first| *first = row);
            let read = match shape {
                [] => dataset.handle.read_raw_bytes(),
                _ => job.file.values.read_slice_raw(&dataset.place, &start, shape),
            };
            let cause = match read {
                Ok(mut bytes) if bytes.len() as u64 >= product(shape) * size => {
                    bytes.truncate((product(shape) * size) as usize);
                    return (job.emit)(Item::Progress).map(|()| bytes);
                }
                Ok(_) => "it does not have the values that its shape says".to_owned(),
                Err(error) => error.to_string(),
            };
            Err(malformed(format!("{}, from row {row}: {cause}", dataset.info.path)))
        };
        let Some(spool) = &mut self.spool else {
            let mut shape = dataset.shape().to_vec();
            shape.iter_mut().take(1).for_each(|all| *all = rows);
            return read(vec![0; shape.len()], &shape, job).inspect(|_| self.unread.start += rows);
        };
        if spool.taken == spool.rows {
            job.file.spool()?.seek(SeekFrom::Start(spool.offset)).map_err(Error::temporary)?;
            for (start, shape) in spool.tiles(rows) {
                let tile = read(start, &shape, job)?;
                job.file.spool()?.write_all(&tile).map_err(Error::temporary)?;
            }
            (spool.rows, spool.taken, self.unread.start) = (rows, 0, row + rows);
        }
        spool.take(wanted, job.file.spool()?).map_err(Error::temporary)
    }

    /// The next rows: a value, a list of fixed size or a list each, by the dataset's rank.
    pub(super) fn take(&mut self, rows: usize, job: &mut Job<'_>) -> Result<ArrayRef, Error> {
        self.hold(rows, job)?;
        let (element, len) = (self.element, self.row_len / self.element.size);
        let values = match self.held[self.taken..].get(..rows * self.row_len) {
            Some(bytes) => {
                self.taken += bytes.len();
                decode(element, bytes, &self.dataset.info.path, job)?
            }
            None => new_null_array(element.field.data_type(), rows * len),
        };
        if 2 * self.taken >= self.held.len() {
            self.held = self.held[std::mem::take(&mut self.taken)..].to_vec();
        }
        match self.dataset.shape().len() {
            0 | 1 => Ok(values),
            2 => fixed_size_lists(values, len, rows),
            _ => Ok(lists(values, len, rows)),
        }
    }
}
