//! Attributes and scalar datasets, as the columns of one row.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray, types::*,
};
use arrow_schema::Field;
use hdf5_pure::{AttrValue, Datatype};

use super::column::fixed_size_lists;
use crate::formats::Run;
use crate::model::columns::metadata;

pub(super) type Property = (Field, ArrayRef);

/// The attributes of the object at `path`, by name. What cannot be read is named in a warning.
pub(super) fn attributes(
    path: &str,
    types: Result<HashMap<String, Datatype>, hdf5_pure::Error>,
    values: Result<HashMap<String, AttrValue>, hdf5_pure::Error>,
    run: &mut Run<'_>,
) -> Vec<Property> {
    let (types, mut values) = match types.and_then(|types| Ok((types, values?))) {
        Ok(both) => both,
        Err(error) => {
            run.warn(format_args!("the attributes of {path} are skipped: {error}"));
            return Vec::new();
        }
    };
    let attributes = BTreeMap::from_iter(types).into_iter().filter_map(|(name, datatype)| {
        let Some(value) = values.remove(&name).and_then(|value| one_row(value, &datatype)) else {
            run.warn(format_args!(
                "the attribute {name} of {path} is skipped: it cannot be read as numbers or strings"
            ));
            return None;
        };
        let field = Field::new(name, value.data_type().clone(), true);
        Some((field.with_metadata(metadata([("tracewire.attribute_of", path)])), value))
    });
    attributes.collect()
}

fn one_row(value: AttrValue, datatype: &Datatype) -> Option<ArrayRef> {
    fn numbers<T: ArrowPrimitiveType>(values: Vec<T::Native>) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(values.into(), None))
    }
    let flags = |values: &[i8]| {
        Arc::new(values.iter().map(|&value| value != 0).collect::<BooleanArray>()) as ArrayRef
    };
    let is_bool = matches!(datatype, Datatype::Enumeration { members, .. } if members.iter().map(|member| &member.name).eq(["FALSE", "TRUE"]));
    let (values, is_list) = match value {
        _ if matches!(datatype, Datatype::FloatingPoint { size, .. } if !matches!(size, 4 | 8)) => {
            return None;
        }
        AttrValue::I8(value) if is_bool => (flags(&[value]), false),
        AttrValue::I8Array(values) if is_bool => (flags(&values), true),
        AttrValue::I8(value) => (numbers::<Int8Type>(vec![value]), false),
        AttrValue::I16(value) => (numbers::<Int16Type>(vec![value]), false),
        AttrValue::I32(value) => (numbers::<Int32Type>(vec![value]), false),
        AttrValue::I64(value) => (numbers::<Int64Type>(vec![value]), false),
        AttrValue::U8(value) => (numbers::<UInt8Type>(vec![value]), false),
        AttrValue::U16(value) => (numbers::<UInt16Type>(vec![value]), false),
        AttrValue::U32(value) => (numbers::<UInt32Type>(vec![value]), false),
        AttrValue::U64(value) => (numbers::<UInt64Type>(vec![value]), false),
        AttrValue::F32(value) => (numbers::<Float32Type>(vec![value]), false),
        AttrValue::F64(value) => (numbers::<Float64Type>(vec![value]), false),
        AttrValue::I8Array(values) => (numbers::<Int8Type>(values), true),
        AttrValue::I16Array(values) => (numbers::<Int16Type>(values), true),
        AttrValue::I32Array(values) => (numbers::<Int32Type>(values), true),
        AttrValue::I64Array(values) => (numbers::<Int64Type>(values), true),
        AttrValue::U8Array(values) => (numbers::<UInt8Type>(values), true),
        AttrValue::U16Array(values) => (numbers::<UInt16Type>(values), true),
        AttrValue::U32Array(values) => (numbers::<UInt32Type>(values), true),
        AttrValue::U64Array(values) => (numbers::<UInt64Type>(values), true),
        AttrValue::F32Array(values) => (numbers::<Float32Type>(values), true),
        AttrValue::F64Array(values) => (numbers::<Float64Type>(values), true),
        text => (
            Arc::new(StringArray::from_iter_values(text.as_strings()?)) as ArrayRef,
            text.type_name().contains("[]"),
        ),
    };
    let len = values.len();
    if is_list { fixed_size_lists(values, len, 1).ok() } else { Some(values) }
}
