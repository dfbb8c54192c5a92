//! From stored bytes to Arrow arrays.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, BooleanArray, FixedSizeListArray, ListArray};
use arrow_array::{StringArray, StructArray, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use half::f16;
use rust_hdf5::format::global_heap::decode_vlen_reference;
use rust_hdf5::format::nbit_scaleoffset::apply_datatype_conversion;

use super::file::malformed;
use super::job::{Job, MAX_ROW_LEN};
use super::types::{Element, Form};
use crate::model::Error;

/// The values of the dataset or the attribute at `path`.
pub(super) fn decode(
    element: &Element,
    bytes: &[u8],
    path: &str,
    job: &mut Job<'_>,
) -> Result<ArrayRef, Error> {
    Decoder { job, path, heap_len: 0 }.decode(element, bytes, element.size)
}

/// Their items, where those of each begin, and which lie past a cut.
type Sequences = (Vec<u8>, OffsetBuffer<i32>, Option<NullBuffer>);

struct Decoder<'a, 'j> {
    job: &'a mut Job<'j>,
    path: &'a str,
    /// What has been read from the heap.
    heap_len: u64,
}

impl Decoder<'_, '_> {
    /// A whole value begins at every `stride` of `bytes`.
    fn decode(&mut self, of: &Element, bytes: &[u8], stride: usize) -> Result<ArrayRef, Error> {
        let cells = bytes.chunks(stride).map(|cell| &cell[..of.size]);
        Ok(match &of.form {
            Form::Number(is_big) => numbers(of, bytes, stride, *is_big)?,
            Form::Padded(is_big, stored) => {
                let mut bytes = Vec::from_iter(cells).concat();
                apply_datatype_conversion(&mut bytes, stored).map_err(malformed)?;
                numbers(of, &bytes, of.size, *is_big)?
            }
            Form::Bool => {
                let flags = cells.map(|cell| cell.iter().any(|&byte| byte != 0));
                Arc::new(BooleanArray::new(flags.collect(), None))
            }
            Form::Bytes => Arc::new(BinaryArray::from_iter_values(cells)),
            Form::Text(padding) => self.texts(cells.map(Some), *padding),
            Form::HeapText => {
                let (text, offsets, nulls) = self.read_heap(bytes.chunks(stride), 1)?;
                self.texts(BinaryArray::new(offsets, text.into(), nulls).iter(), 0)
            }
            Form::HeapList(item) => {
                let (items, offsets, nulls) = self.read_heap(bytes.chunks(stride), item.size)?;
                let items = self.decode(item, &items, item.size)?;
                Arc::new(ListArray::new(item_of(&items), offsets, items, nulls))
            }
            Form::Array(len, item) => {
                let (count, items) = (cells.len(), Vec::from_iter(cells).concat());
                fixed_size_lists(self.decode(item, &items, item.size)?, *len, count)?
            }
            Form::Struct(fields, members) => {
                let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
                let members = members.iter().map(|(at, it)| self.decode(it, from(*at), stride));
                Arc::new(StructArray::new(fields.clone(), members.collect::<Result<_, _>>()?, None))
            }
        })
    }

    /// Text ends at its first NUL, or is padded with NULs (1) or with spaces (2).
    fn texts<'t>(&mut self, all: impl Iterator<Item = Option<&'t [u8]>>, padding: u8) -> ArrayRef {
        let is_text = |byte: &u8| *byte != 0 && (padding != 2 || *byte != b' ');
        let len = |text: &[u8]| match padding {
            0 => text.iter().position(|&byte| byte == 0).unwrap_or(text.len()),
            _ => text.iter().rposition(is_text).map_or(0, |last| last + 1),
        };
        let mut is_lossy = false;
        let all = all.map(|text| text.map(|text| String::from_utf8_lossy(&text[..len(text)])));
        let texts: StringArray =
            all.inspect(|it| is_lossy |= matches!(it, Some(Cow::Owned(_)))).collect();
        if is_lossy {
            self.job.notes.add(self.path, "U+FFFD stands for text that is not UTF-8");
        }
        Arc::new(texts)
    }

    /// What the `cells` point to.
    fn read_heap(
        &mut self,
        cells: std::slice::Chunks<'_, u8>,
        item_size: usize,
    ) -> Result<Sequences, Error> {
        let (mut items, mut lens, job) = (Vec::new(), Vec::new(), &mut *self.job);
        for cell in cells {
            let found = decode_vlen_reference(cell, &job.file.context);
            let (count, address, index) = found.map_err(malformed)?;
            let len = if address == 0 { 0 } else { u64::from(count) * item_size as u64 };
            // Lists within lists are longer than their dataset tells.
            self.heap_len += len;
            if self.heap_len > MAX_ROW_LEN.min(job.request.options.window_bytes as u64) {
                job.check_len(self.heap_len, "row", self.path)?;
            }
            job.spend(len, self.path)?;
            let is_cut = job.file.is_cut;
            let read =
                if len == 0 { Ok(&[][..]) } else { job.file.heap(address, index, len as usize) };
            lens.push(match read.inspect(|&read| items.extend(read)) {
                Err(error) if !is_cut => return Err(malformed(format!("{}: {error}", self.path))),
                read => read.ok().map(|read| read.len() / item_size),
            });
        }
        let nulls = lens.contains(&None).then(|| lens.iter().map(Option::is_some).collect());
        Ok((items, OffsetBuffer::from_lengths(lens.iter().map(|len| len.unwrap_or(0))), nulls))
    }
}

fn numbers(of: &Element, bytes: &[u8], stride: usize, is_big: bool) -> Result<ArrayRef, Error> {
    fn each<T: ArrowNativeType, const N: usize>(
        (bytes, stride, is_big): (&[u8], usize, bool),
        little: impl Fn([u8; N]) -> T,
    ) -> Buffer {
        let cells = bytes.chunks(stride).map(|cell| cell.first_chunk().copied().unwrap_or([0; N]));
        let in_order =
            |cell: [u8; N]| if is_big { std::array::from_fn(|at| cell[N - 1 - at]) } else { cell };
        Buffer::from_vec(Vec::from_iter(cells.map(in_order).map(little)))
    }
    let (data_type, cells) = (of.field.data_type().clone(), (bytes, stride, is_big));
    let buffer = match of.size {
        1 => each(cells, u8::from_le_bytes),
        2 if data_type == DataType::Float32 => each(cells, |it| f16::from_le_bytes(it).to_f32()),
        2 => each(cells, u16::from_le_bytes),
        4 => each(cells, u32::from_le_bytes),
        _ => each(cells, u64::from_le_bytes),
    };
    let data = ArrayData::builder(data_type).len(bytes.len().div_ceil(stride)).add_buffer(buffer);
    data.build().map(make_array).map_err(malformed)
}

fn item_of(values: &ArrayRef) -> Arc<Field> {
    Arc::new(Field::new_list_field(values.data_type().clone(), true))
}

/// The row count is given apart, as lists of no values do not tell it.
pub(super) fn fixed_size_lists(all: ArrayRef, len: usize, rows: usize) -> Result<ArrayRef, Error> {
    let lists = FixedSizeListArray::try_new_with_length(item_of(&all), len as i32, all, None, rows);
    Ok(Arc::new(lists.map_err(malformed)?))
}

pub(super) fn lists(all: ArrayRef, len: usize, rows: usize) -> ArrayRef {
    let offsets = OffsetBuffer::from_repeated_length(len, rows);
    Arc::new(ListArray::new(item_of(&all), offsets, all, None))
}
