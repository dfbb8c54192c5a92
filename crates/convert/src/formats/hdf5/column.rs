//! One dataset, read some rows at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, Float32Array, Float64Array, Int8Array, Int16Array,
    Int32Array, Int64Array, ListArray, StringArray, UInt8Array, UInt16Array, UInt32Array,
    UInt64Array, cast::AsArray, new_empty_array, new_null_array,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use hdf5_pure::DType;

use super::malformed;
use super::open::Opened;
use super::types::Dataset;
use crate::formats::Run;
use crate::model::{Error, Status};

/// No window or row is larger, which keeps Arrow's 32-bit offsets in range.
pub(super) const MAX_BYTES: u64 = 256 << 20;
/// What a string costs while it is read, apart from its text.
const PER_STRING: u64 = 32;

pub(super) struct Column<'a> {
    pub(super) dataset: &'a Dataset,
    /// The values in a row.
    width: usize,
    /// Without the text of strings whose length varies.
    pub(super) row_bytes: u64,
    /// The rows in a chunk, if reading only some of them would undo a filter for all.
    chunk_rows: Option<u64>,
    rows_per_read: u64,
    text_per_read: u64,
    /// For strings whose length varies, the text in each of the next rows.
    text_lens: Option<VecDeque<u64>>,
    next_row: u64,
    /// Read and not yet taken, in row-major order.
    held: ArrayRef,
    held_rows: usize,
    is_cut: bool,
    has_bad_text: bool,
}

impl<'a> Column<'a> {
    pub(super) fn new(dataset: &'a Dataset, run: &Run<'_>) -> Result<Self, Error> {
        let Dataset { handle, info, element } = dataset;
        let fault = |error| malformed(format_args!("{}: {error}", info.path));
        let product = |dimensions: &[u64]| {
            dimensions.iter().fold(1_u64, |product, &next| product.saturating_mul(next))
        };
        let width = product(dataset.shape().get(1..).unwrap_or_default());
        let size = handle.element_size().map_err(fault)?;
        let row_bytes =
            width.saturating_mul(size + if *element == DataType::Utf8 { PER_STRING } else { 0 });
        check_row(row_bytes, &info.path, run)?;
        let chunk = handle.chunk_shape().map_err(fault)?;
        let chunk_bytes = chunk.as_deref().map_or(0, product).saturating_mul(size);
        if chunk_bytes > run.options.limits().max_frame_len() as u64 {
            let message = format!(
                "{} has chunks of {chunk_bytes} bytes, which is more than the limit",
                info.path
            );
            return Err(Error::input(Status::Limit, "frame_too_large", message));
        }
        Ok(Self {
            dataset,
            width: width as usize,
            // Even a row with no values has an offset or a timestamp.
            row_bytes: row_bytes.max(if width == 0 { 8 } else { 1 }),
            chunk_rows: chunk.and_then(|chunk| chunk.first().copied()).filter(|&rows| rows > 0),
            rows_per_read: 1,
            text_per_read: 0,
            text_lens: matches!(handle.dtype(), Ok(DType::VariableLengthString))
                .then(VecDeque::new),
            next_row: 0,
            held: new_empty_array(element),
            held_rows: 0,
            is_cut: false,
            has_bad_text: false,
        })
    }

    pub(super) fn has_text_of_any_length(&self) -> bool {
        self.text_lens.is_some()
    }

    /// Reads at least `rows` at a time, or less where that would be more than `text` bytes. It reads
    /// on to the end of a chunk, so that each is decompressed once, if `spare` bytes allow.
    pub(super) fn set_window(&mut self, rows: u64, text: u64, spare: &mut u64) {
        (self.rows_per_read, self.text_per_read) = (rows, text);
        let Some(whole) =
            self.chunk_rows.and_then(|chunk_rows| rows.checked_next_multiple_of(chunk_rows))
        else {
            return;
        };
        let more_rows = whole.min(self.dataset.rows()).saturating_sub(rows);
        if let Some(left) = spare.checked_sub(more_rows.saturating_mul(self.row_bytes)) {
            (*spare, self.rows_per_read) = (left, whole);
        }
    }

    /// How many rows can be taken, which is at least one while any is left.
    pub(super) fn fill(&mut self, file: &Opened, run: &mut Run<'_>) -> Result<usize, Error> {
        let path = &self.dataset.info.path;
        while self.held_rows == 0 && self.next_row < self.dataset.rows() {
            let rows = self.rows_per_read.min(self.dataset.rows() - self.next_row);
            match self.read(rows, run)? {
                Ok((values, rows)) if values.len() == rows * self.width => {
                    (self.held, self.held_rows) = (values, rows);
                    self.next_row += rows as u64;
                }
                Ok(_) => {
                    return Err(malformed(format_args!(
                        "{path} does not have the values that its shape says"
                    )));
                }
                Err(error) if file.cut().is_none() => {
                    return Err(malformed(format_args!(
                        "{path}, from row {}: {error}",
                        self.next_row
                    )));
                }
                // Smaller and smaller reads find the last row before the cut.
                Err(_) if rows > 1 => self.rows_per_read = rows / 2,
                Err(_) => {
                    run.warn(format_args!(
                        "{path} is null from row {}: the file is cut short",
                        self.next_row
                    ));
                    (self.is_cut, self.rows_per_read) =
                        (true, (self.text_per_read / self.row_bytes).max(1));
                }
            }
        }
        Ok(self.held_rows)
    }

    /// Up to `rows` rows, and how many they are. The outer error is a limit.
    fn read(
        &mut self,
        mut rows: u64,
        run: &mut Run<'_>,
    ) -> Result<Result<(ArrayRef, usize), hdf5_pure::Error>, Error> {
        let Dataset { handle, info, element } = self.dataset;
        if self.is_cut || self.width == 0 {
            return Ok(Ok((new_null_array(element, rows as usize * self.width), rows as usize)));
        }
        if let Some(lens) = &mut self.text_lens {
            if lens.is_empty() {
                match text_lens(handle, self.next_row, rows) {
                    Ok(read) => *lens = read,
                    Err(error) => return Ok(Err(error)),
                }
            }
            let first = lens.front().copied().unwrap_or(0);
            check_row(first, &info.path, run)?;
            let mut left = self.text_per_read.max(first);
            let fitting = lens
                .iter()
                .take(rows as usize)
                .map_while(|&len| left.checked_sub(len).map(|less| left = less));
            rows = fitting.count().max(1) as u64;
        }
        let values = values(handle, element, self.next_row, rows);
        if let Ok(values) = &values {
            self.text_lens
                .iter_mut()
                .for_each(|lens| _ = lens.drain(..lens.len().min(rows as usize)));
            let mut texts = values.as_string_opt::<i32>().into_iter().flatten().flatten();
            if !self.has_bad_text && texts.any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
                self.has_bad_text = true;
                run.warn(format_args!(
                    "{} has U+FFFD, which stands for text that is not UTF-8",
                    info.path
                ));
            }
        }
        Ok(values.map(|values| (values, rows as usize)))
    }

    /// The next rows: a value, a list of fixed size or a list each, by the dataset's rank.
    pub(super) fn take(&mut self, rows: usize) -> Result<ArrayRef, ArrowError> {
        let len = rows * self.width;
        let values = self.held.slice(0, len);
        self.held = self.held.slice(len, self.held.len() - len);
        self.held_rows -= rows;
        match self.dataset.shape().len() {
            0 | 1 => Ok(values),
            2 => fixed_size_lists(values, self.width, rows),
            _ => lists(values, self.width, rows),
        }
    }
}

fn check_row(bytes: u64, path: &str, run: &Run<'_>) -> Result<(), Error> {
    let (name, limit) = match run.options.limits().max_frame_len() as u64 {
        _ if bytes > MAX_BYTES => ("row_too_large", MAX_BYTES),
        limit if bytes > limit => ("frame_too_large", limit),
        _ => return Ok(()),
    };
    Err(Error::input(
        Status::Limit,
        name,
        format!("a row of {path} takes {bytes} bytes, and the limit is {limit}"),
    ))
}

/// In a dataset, such a string is its length and then the place of its text.
fn text_lens(
    dataset: &hdf5_pure::Dataset,
    start: u64,
    rows: u64,
) -> Result<VecDeque<u64>, hdf5_pure::Error> {
    let (raw, size) =
        (dataset.read_raw_rows(start, rows)?, dataset.element_size()?.max(1) as usize);
    let len =
        |string: &[u8]| string.first_chunk().map_or(0, |len| u64::from(u32::from_le_bytes(*len)));
    Ok(raw
        .chunks((raw.len() / rows as usize).max(1))
        .map(|row| row.chunks(size).map(len).sum())
        .collect())
}

fn values(
    dataset: &hdf5_pure::Dataset,
    element: &DataType,
    start: u64,
    rows: u64,
) -> Result<ArrayRef, hdf5_pure::Error> {
    Ok(match element {
        DataType::Int8 => Arc::new(Int8Array::from(dataset.read_i8_rows(start, rows)?)),
        DataType::Int16 => Arc::new(Int16Array::from(dataset.read_i16_rows(start, rows)?)),
        DataType::Int32 => Arc::new(Int32Array::from(dataset.read_i32_rows(start, rows)?)),
        DataType::Int64 => Arc::new(Int64Array::from(dataset.read_i64_rows(start, rows)?)),
        DataType::UInt8 => Arc::new(UInt8Array::from(dataset.read_u8_rows(start, rows)?)),
        DataType::UInt16 => Arc::new(UInt16Array::from(dataset.read_u16_rows(start, rows)?)),
        DataType::UInt32 => Arc::new(UInt32Array::from(dataset.read_u32_rows(start, rows)?)),
        DataType::UInt64 => Arc::new(UInt64Array::from(dataset.read_u64_rows(start, rows)?)),
        DataType::Float32 => Arc::new(Float32Array::from(dataset.read_f32_rows(start, rows)?)),
        DataType::Float64 => Arc::new(Float64Array::from(dataset.read_f64_rows(start, rows)?)),
        _ => Arc::new(StringArray::from(dataset.read_string_rows(start, rows)?)),
    })
}

fn item(values: &dyn Array) -> Arc<Field> {
    Arc::new(Field::new_list_field(values.data_type().clone(), true))
}

/// The row count is given apart, as lists of no values do not tell it.
pub(super) fn fixed_size_lists(
    values: ArrayRef,
    width: usize,
    rows: usize,
) -> Result<ArrayRef, ArrowError> {
    let width = i32::try_from(width).map_err(|_| ArrowError::OffsetOverflowError(width))?;
    Ok(Arc::new(FixedSizeListArray::try_new_with_length(item(&values), width, values, None, rows)?))
}

pub(super) fn lists(values: ArrayRef, width: usize, rows: usize) -> Result<ArrayRef, ArrowError> {
    Ok(Arc::new(ListArray::try_new(
        item(&values),
        OffsetBuffer::from_repeated_length(width, rows),
        values,
        None,
    )?))
}
