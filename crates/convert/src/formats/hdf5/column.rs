//! One dataset, read some rows at a time.

use std::io::{Seek, SeekFrom, Write};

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
    /// The rows of one read, which are none past a cut, and the first that has not been read.
    step: u64,
    next_row: u64,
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
        job.check_len(handle.chunk_dims().as_deref().map_or(0, len_of), "chunk", &info.path)?;
        let (row_len, held) = (row_len as usize, Vec::new());
        Ok(Some(Self {
            dataset,
            element,
            row_len,
            step: 1,
            next_row: 0,
            spool: None,
            held,
            taken: 0,
        }))
    }

    /// Even a row with no values has an offset or a timestamp.
    pub(super) fn row_cost(&self) -> u64 {
        if self.row_len == 0 { 8 } else { self.row_len as u64 }
    }

    /// Reads at least `rows` at a time, and on to the end of a chunk, so that each is decompressed
    /// once. What that needs is taken from the `spare` memory, or else added to what is `spooled`.
    pub(super) fn set_window(&mut self, rows: u64, spare: &mut u64, spooled: &mut u64) {
        let (shape, row_len) = (self.dataset.shape(), self.row_len as u64);
        let chunk = self.dataset.handle.chunk_dims().filter(|chunk| chunk.len() == shape.len());
        let mut chunk = chunk.unwrap_or(vec![1]);
        self.step = rows.next_multiple_of(chunk[0].max(1)).min(shape[0]);
        if self.dataset.is_oversized {
            self.step = shape[0];
            return;
        }
        if let Some(left) = spare.checked_sub(self.step.saturating_sub(rows) * row_len) {
            *spare = left;
        } else {
            chunk[0] = self.step;
            self.spool = Some(Spool::new(*spooled, shape, chunk, self.element.size as u64));
            *spooled += self.step * row_len;
        }
    }

    /// How many of the next `rows` can be taken with `room` bytes from the heap. It is at least one.
    pub(super) fn fill(
        &mut self,
        rows: usize,
        room: u64,
        job: &mut Job<'_>,
    ) -> Result<usize, Error> {
        while self.held.len() - self.taken < rows * self.row_len && self.step > 0 {
            let more = match self.read(rows as u64, job) {
                Err(Error::Input(_)) if job.file.is_cut => self.read_less(rows as u64, job),
                read => read,
            }?;
            let rest = &self.held[std::mem::take(&mut self.taken)..];
            self.held = if rest.is_empty() { more } else { [rest, &more].concat() };
        }
        let (held, element) = (&self.held[self.taken..], self.element);
        if held.is_empty() || !element.uses_heap {
            return Ok(if held.is_empty() { rows } else { rows.min(held.len() / self.row_len) });
        }
        let mut len = 0;
        let fitting = held.chunks(self.row_len).take(rows).take_while(|row| {
            len += row.chunks(element.size).map(|value| element.heap_len(value)).sum::<u128>();
            len <= room.into()
        });
        Ok(fitting.count().max(1))
    }

    /// Smaller and smaller reads find the last row before a cut.
    fn read_less(&mut self, wanted: u64, job: &mut Job<'_>) -> Result<Vec<u8>, Error> {
        let less = if self.dataset.is_oversized { 0 } else { wanted.min(self.step / 2) };
        (self.step, self.spool) = (less, None);
        if self.step == 0 {
            let (path, row) = (&self.dataset.info.path, self.next_row);
            job.warn(format!("{path} is null from row {row}: the file is cut short"))?;
        }
        Ok(Vec::new())
    }

    /// Some more rows. The spool gives no more than are `wanted`.
    fn read(&mut self, wanted: u64, job: &mut Job<'_>) -> Result<Vec<u8>, Error> {
        let (dataset, size, row) = (self.dataset, self.element.size as u64, self.next_row);
        let rows = self.step.min(dataset.rows() - row);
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
            return read(vec![0; shape.len()], &shape, job).inspect(|_| self.next_row += rows);
        };
        if spool.taken == spool.rows {
            job.file.spool.seek(SeekFrom::Start(spool.offset)).map_err(Error::temporary)?;
            for (start, shape) in spool.tiles(rows) {
                let tile = read(start, &shape, job)?;
                job.file.spool.write_all(&tile).map_err(Error::temporary)?;
            }
            (spool.rows, spool.taken, self.next_row) = (rows, 0, row + rows);
        }
        spool.take(wanted, &job.file.spool).map_err(Error::temporary)
    }

    /// The next rows: a value, a list of fixed size or a list each, by the dataset's rank.
    pub(super) fn take(&mut self, rows: usize, job: &mut Job<'_>) -> Result<ArrayRef, Error> {
        let (element, len) = (self.element, self.row_len / self.element.size);
        let values = match self.held[self.taken..].get(..rows * self.row_len) {
            Some(bytes) => {
                self.taken += bytes.len();
                decode(element, bytes, &self.dataset.info.path, job)?
            }
            None => new_null_array(element.field.data_type(), rows * len),
        };
        match self.dataset.shape().len() {
            0 | 1 => Ok(values),
            2 => fixed_size_lists(values, len, rows),
            _ => Ok(lists(values, len, rows)),
        }
    }
}
