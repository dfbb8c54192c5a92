//! Spooled cells into Arrow arrays.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::{
    BinaryBuilder, BooleanBuilder, MapBuilder, MapFieldNames, StringBuilder,
};
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, ListArray, StringArray, StructArray};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, Field};

use super::cells::Kind;
use super::dictionary::Dictionary;
use super::names::ENCODING_KEY;
use super::numbers::Numbers;
use crate::model::columns::{ColumnNames, metadata};
use crate::model::packing::Unpacker;

/// Gathers one column of a batch.
pub(super) enum Builder {
    Bool(BooleanBuilder),
    Unsigned(Numbers<UInt64Type>),
    Signed(Numbers<Int64Type>),
    Time(Numbers<Int64Type>),
    F32(Numbers<Float32Type>),
    F64(Numbers<Float64Type>),
    Text(StringBuilder),
    Json(StringBuilder),
    /// Dynamic values of several kinds, as JSON, and room to write one.
    Mixed(StringBuilder, Vec<u8>),
    /// Dynamic values that are all of one kind.
    Uniform(Box<Builder>),
    Pooled(Numbers<Int32Type>, Arc<StringArray>),
    /// Pooled strings that were too many for a dictionary, and those that it did take.
    Unpooled(StringBuilder, Arc<StringArray>),
    Bytes(BinaryBuilder),
    Stack(Lists, Vec<u64>),
    StringMap(Box<MapBuilder<StringBuilder, StringBuilder>>),
    List(Lists, Box<Builder>),
    Struct(NullBufferBuilder, Vec<(String, Builder)>),
}

/// The lengths of a column's lists, without their items.
pub(super) struct Lists {
    lens: Vec<usize>,
    nulls: NullBufferBuilder,
}

impl Lists {
    fn new() -> Self {
        Self { lens: Vec::new(), nulls: NullBufferBuilder::new(0) }
    }

    fn push(&mut self, len: Option<usize>) {
        self.lens.push(len.unwrap_or(0));
        self.nulls.append(len.is_some());
    }

    fn finish(&mut self, items: ArrayRef) -> Result<ArrayRef, ArrowError> {
        let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
        let offsets = OffsetBuffer::from_lengths(self.lens.drain(..));
        Ok(Arc::new(ListArray::try_new(field, offsets, items, self.nulls.finish())?))
    }
}

impl Builder {
    pub(super) fn new(kind: &Kind, dictionary: &Dictionary) -> Self {
        let strings = || Arc::new(dictionary.to_array());
        let text = || StringBuilder::with_capacity(0, 0);
        match kind {
            Kind::Bool => Self::Bool(BooleanBuilder::with_capacity(0)),
            Kind::Unsigned => Self::Unsigned(Numbers::new()),
            Kind::Signed => Self::Signed(Numbers::new()),
            Kind::Time => Self::Time(Numbers::new()),
            Kind::Float(32) => Self::F32(Numbers::new()),
            Kind::Float(_) => Self::F64(Numbers::new()),
            Kind::Text => Self::Text(text()),
            Kind::Json => Self::Json(text()),
            Kind::Dynamic(Some(common)) if !common.is_json() => {
                Self::Uniform(Box::new(Self::new(common, dictionary)))
            }
            Kind::Dynamic(_) => Self::Mixed(text(), Vec::new()),
            Kind::Pooled if dictionary.overflowed => Self::Unpooled(text(), strings()),
            Kind::Pooled => Self::Pooled(Numbers::new(), strings()),
            Kind::Bytes => Self::Bytes(BinaryBuilder::with_capacity(0, 0)),
            Kind::Stack => Self::Stack(Lists::new(), Vec::new()),
            Kind::StringMap => {
                let [entry, key, value] = ["entries", "key", "value"].map(String::from);
                let names = Some(MapFieldNames { entry, key, value });
                Self::StringMap(Box::new(MapBuilder::new(names, text(), text())))
            }
            Kind::List(item) => Self::List(Lists::new(), Box::new(Self::new(item, dictionary))),
            Kind::Struct(members) => {
                let members =
                    members.iter().map(|(name, kind)| (name.clone(), Self::new(kind, dictionary)));
                Self::Struct(NullBufferBuilder::new(0), members.collect())
            }
        }
    }

    /// Takes one cell, and adds to `extra` the bytes that it needs beyond those of a number. That does
    /// not depend on how it was spooled.
    #[inline(always)]
    pub(super) fn push(&mut self, cells: &mut Unpacker<'_>, extra: &mut usize) -> Option<()> {
        match self {
            Self::Unsigned(numbers) => numbers.push(cells.number()?),
            Self::Time(numbers) => numbers.push(cells.narrow()?),
            Self::Pooled(keys, strings) => {
                let key = cells.narrow::<usize>()?.checked_sub(1)?;
                *extra += string(strings, key)?.len();
                keys.push(key.try_into().ok()?);
            }
            Self::Unpooled(texts, strings) => {
                let key = cells.narrow::<usize>()?.checked_sub(1);
                let text = key.map_or_else(|| cells.text(), |key| string(strings, key))?;
                *extra += text.len();
                texts.append_value(text);
            }
            _ => {
                let len = cells.0.len();
                self.push_other(cells, extra)?;
                *extra += len - cells.0.len();
            }
        }
        Some(())
    }

    #[inline(never)]
    fn push_other(&mut self, cells: &mut Unpacker<'_>, extra: &mut usize) -> Option<()> {
        match self {
            Self::Bool(flags) => flags.append_value(cells.number()? != 0),
            Self::Unsigned(_) | Self::Time(_) | Self::Pooled(..) | Self::Unpooled(..) => {
                self.push(cells, extra)?
            }
            Self::Signed(numbers) => numbers.push(i64::from_ne_bytes(cells.words(1)?[0])),
            Self::F32(numbers) => numbers.push(cells.f32()?),
            Self::F64(numbers) => numbers.push(f64::from_ne_bytes(cells.words(1)?[0])),
            Self::Text(texts) => texts.append_value(cells.text()?),
            Self::Json(texts) => texts.append_value(cells.json()?),
            Self::Mixed(texts, room) => texts.append_value(cells.dynamic(room)?),
            Self::Uniform(values) => cells.number().and_then(|_kind| values.push(cells, extra))?,
            Self::Bytes(bytes) => bytes.append_value(cells.bytes()?),
            Self::Stack(lists, addresses) => {
                let len = cells.narrow::<usize>()?;
                addresses.extend(cells.words(len)?.iter().copied().map(u64::from_le_bytes));
                lists.push(Some(len));
            }
            Self::StringMap(maps) => {
                for _ in 0..cells.narrow::<usize>()? {
                    maps.keys().append_value(cells.text()?);
                    maps.values().append_value(cells.text()?);
                    *extra += 8;
                }
                maps.append(true).ok()?;
            }
            Self::List(lists, items) => {
                let len = cells.narrow::<usize>()?;
                (0..len).try_for_each(|_| items.push_inner(cells, extra))?;
                lists.push(Some(len));
            }
            Self::Struct(nulls, members) => {
                members.iter_mut().try_for_each(|(_, member)| member.push_inner(cells, extra))?;
                nulls.append_non_null();
            }
        }
        Some(())
    }

    fn push_inner(&mut self, cells: &mut Unpacker<'_>, extra: &mut usize) -> Option<()> {
        *extra += 8;
        if cells.number()? == 0 { self.push_null() } else { self.push(cells, extra) }
    }

    pub(super) fn push_null(&mut self) -> Option<()> {
        match self {
            Self::Bool(flags) => flags.append_null(),
            Self::Unsigned(numbers) => numbers.push_null(),
            Self::Signed(numbers) | Self::Time(numbers) => numbers.push_null(),
            Self::F32(numbers) => numbers.push_null(),
            Self::F64(numbers) => numbers.push_null(),
            Self::Text(texts)
            | Self::Json(texts)
            | Self::Mixed(texts, _)
            | Self::Unpooled(texts, _) => texts.append_null(),
            Self::Uniform(values) => values.push_null()?,
            Self::Pooled(keys, _) => keys.push_null(),
            Self::Bytes(bytes) => bytes.append_null(),
            Self::Stack(lists, _) | Self::List(lists, _) => lists.push(None),
            Self::StringMap(maps) => maps.append(false).ok()?,
            Self::Struct(nulls, members) => {
                members.iter_mut().try_for_each(|(_, member)| member.push_null())?;
                nulls.append_null();
            }
        }
        Some(())
    }

    /// Ends the batch, and begins the next.
    pub(super) fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Bool(flags) => Arc::new(flags.finish()),
            Self::Unsigned(numbers) => Arc::new(numbers.finish()),
            Self::Signed(numbers) | Self::Time(numbers) => Arc::new(numbers.finish()),
            Self::F32(numbers) => Arc::new(numbers.finish()),
            Self::F64(numbers) => Arc::new(numbers.finish()),
            Self::Text(texts)
            | Self::Json(texts)
            | Self::Mixed(texts, _)
            | Self::Unpooled(texts, _) => Arc::new(texts.finish()),
            Self::Pooled(keys, strings) => {
                Arc::new(DictionaryArray::try_new(keys.finish(), strings.clone())?)
            }
            Self::Uniform(values) => values.finish()?,
            Self::Bytes(bytes) => Arc::new(bytes.finish()),
            Self::Stack(lists, addresses) => {
                lists.finish(Arc::new(arrow_array::UInt64Array::from(mem::take(addresses))))?
            }
            Self::StringMap(maps) => Arc::new(maps.finish()),
            Self::List(lists, items) => lists.finish(items.finish()?)?,
            Self::Struct(nulls, members) => {
                let arrays = members
                    .iter_mut()
                    .map(|(_, member)| member.finish())
                    .collect::<Result<Vec<_>, _>>()?;
                let fields = members.iter().zip(&arrays).map(|((name, member), array)| {
                    let field = Field::new(name, array.data_type().clone(), true);
                    match member {
                        Self::Json(_) => field.with_metadata(metadata([(ENCODING_KEY, "json")])),
                        _ => field,
                    }
                });
                let mut fields = Vec::from_iter(fields);
                ColumnNames::default().make_unique(&mut fields);
                Arc::new(StructArray::try_new(fields.into(), arrays, nulls.finish())?)
            }
        })
    }
}

#[inline(always)]
fn string(strings: &StringArray, key: usize) -> Option<&str> {
    (key < strings.len()).then(|| strings.value(key))
}
