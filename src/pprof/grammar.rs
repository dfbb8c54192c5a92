//! Stateless parsers for the messages of `profile.proto`. They check wire types, not references.
//!
//! A single field that repeats takes its last value, and unknown fields are skipped.

use super::{
    Function, FunctionId, Header, Label, Line, Location, Mapping, MappingId, StringId, ValueType,
};
use crate::protobuf::Field;
use crate::{Error, ErrorKind, PprofErrorKind};

// The repeated fields of `Profile`.
pub(super) const SAMPLE_TYPE: u32 = 1;
pub(super) const SAMPLE: u32 = 2;
pub(super) const MAPPING: u32 = 3;
pub(super) const LOCATION: u32 = 4;
pub(super) const FUNCTION: u32 = 5;
pub(super) const STRING: u32 = 6;
pub(super) const COMMENT: u32 = 13;

// The repeated fields of `Sample`.
pub(super) const LOCATION_ID: u32 = 1;
pub(super) const VALUE: u32 = 2;
pub(super) const LABEL: u32 = 3;

// The repeated field of `Location`.
pub(super) const LINE: u32 = 4;

/// The field's number, or zero, which no message knows, for one past protobuf's range.
#[inline]
pub(super) fn number(field: &Field<'_>) -> u32 {
    u32::try_from(field.number()).unwrap_or(0)
}

#[inline]
fn string_id(field: &Field<'_>) -> Result<StringId, Error> {
    field.uint64().map(StringId)
}

/// Takes a field of `Profile` into `header`, if it belongs there.
pub(super) fn header_field(header: &mut Header, field: &Field<'_>) -> Result<(), Error> {
    match number(field) {
        7 => header.drop_frames = string_id(field)?,
        8 => header.keep_frames = string_id(field)?,
        9 if header.time_nanos != 0 => {
            return Err(field.error(ErrorKind::Pprof(PprofErrorKind::JoinedProfiles)));
        }
        9 => header.time_nanos = field.int64()?,
        10 => header.duration_nanos = field.int64()?,
        11 => header.period_type = Some(value_type(field)?),
        12 => header.period = field.int64()?,
        14 => header.default_sample_type = string_id(field)?,
        15 => header.doc_url = string_id(field)?,
        _ => {}
    }
    Ok(())
}

pub(super) fn value_type(message: &Field<'_>) -> Result<ValueType, Error> {
    let (mut fields, mut value_type) = (message.message()?, ValueType::default());
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => value_type.name = string_id(&field)?,
            2 => value_type.unit = string_id(&field)?,
            _ => {}
        }
    }
    Ok(value_type)
}

/// A string wins over a number.
pub(super) fn label(message: &Field<'_>) -> Result<Label, Error> {
    let mut fields = message.message()?;
    let ([mut key, mut text, mut unit], mut number) = ([StringId::EMPTY; 3], 0);
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => key = string_id(&field)?,
            2 => text = string_id(&field)?,
            3 => number = field.int64()?,
            4 => unit = string_id(&field)?,
            _ => {}
        }
    }
    Ok(match text {
        StringId::EMPTY => Label::number(key, number, unit),
        _ => Label::text(key, text),
    })
}

pub(super) fn mapping(message: &Field<'_>) -> Result<(u64, Mapping), Error> {
    let (mut fields, mut id, mut mapping) = (message.message()?, 0, Mapping::default());
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => id = field.uint64()?,
            2 => mapping.memory_start = field.uint64()?,
            3 => mapping.memory_limit = field.uint64()?,
            4 => mapping.file_offset = field.uint64()?,
            5 => mapping.filename = string_id(&field)?,
            6 => mapping.build_id = string_id(&field)?,
            7 => mapping.has_functions = field.bool()?,
            8 => mapping.has_filenames = field.bool()?,
            9 => mapping.has_line_numbers = field.bool()?,
            10 => mapping.has_inline_frames = field.bool()?,
            _ => {}
        }
    }
    Ok((id, mapping))
}

/// Hands the lines over unparsed, and keeps the mapping's id whether or not it names one.
#[inline]
pub(super) fn location(
    message: &Field<'_>,
    mut on_line: impl FnMut(&Field<'_>) -> Result<(), Error>,
) -> Result<(u64, Location), Error> {
    let (mut fields, mut id, mut location) = (message.message()?, 0, Location::default());
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => id = field.uint64()?,
            2 => location.mapping = Some(MappingId(field.uint64()?)),
            3 => location.address = field.uint64()?,
            4 => on_line(&field)?,
            5 => location.is_folded = field.bool()?,
            _ => {}
        }
    }
    Ok((id, location))
}

#[inline(always)]
pub(super) fn line(message: &Field<'_>) -> Result<Line, Error> {
    let (mut fields, mut line) = (message.message()?, Line::new(FunctionId(0), 0));
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => line.function = FunctionId(field.uint64()?),
            2 => line.line = field.int64()?,
            3 => line.column = field.int64()?,
            _ => {}
        }
    }
    Ok(line)
}

#[inline]
pub(super) fn function(message: &Field<'_>) -> Result<(u64, Function), Error> {
    let (mut fields, mut id, mut function) = (message.message()?, 0, Function::default());
    while let Some(field) = fields.next_field()? {
        match field.number() {
            1 => id = field.uint64()?,
            2 => function.name = string_id(&field)?,
            3 => function.system_name = string_id(&field)?,
            4 => function.filename = string_id(&field)?,
            5 => function.start_line = field.int64()?,
            _ => {}
        }
    }
    Ok((id, function))
}
