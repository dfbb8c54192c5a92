//! Writes a profile entry by entry, with no memory but a few counts.

use super::grammar::{
    COMMENT, FUNCTION, LABEL, LINE, LOCATION, LOCATION_ID, MAPPING, SAMPLE, SAMPLE_TYPE, STRING,
    VALUE,
};
use super::{
    Function, FunctionId, Header, Label, LabelValue, Line, Location, LocationId, Mapping,
    MappingId, StringId, ValueType,
};
use crate::protobuf::{self, Fields};
use crate::wire::output::encoder_methods;
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Sink};

/// Writes a profile, not compressed. Gzip it for a file.
///
/// The encoder gives out the ids, and an entry may name only those written before it. So after any
/// successful call the output is a valid profile. Each call writes a whole entry or nothing. An id
/// that was not given out is a [`ValueMismatch`](ErrorKind::ValueMismatch), with the id as detail.
#[derive(Debug)]
pub struct Encoder<S> {
    message: protobuf::Encoder<S>,
    last_string: u64,
    last_mapping: u64,
    last_location: u64,
    last_function: u64,
    sample_types: u64,
    /// A second empty string, for labels that would otherwise be blank. `EMPTY` until needed.
    spare_empty: StringId,
    has_begun: bool,
    has_header: bool,
    has_samples: bool,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self {
            message: protobuf::Encoder::new(sink),
            last_string: 0,
            last_mapping: 0,
            last_location: 0,
            last_function: 0,
            sample_types: 0,
            spare_empty: StringId::EMPTY,
            has_begun: false,
            has_header: false,
            has_samples: false,
        }
    }

    encoder_methods!(message.out);

    /// Appends a string to the table, whether or not it is there already.
    pub fn write_string(&mut self, text: impl AsRef<[u8]>) -> Result<StringId, Error> {
        self.write(|profile| profile.bytes(STRING, &text))?;
        Ok(StringId(advance(&mut self.last_string)))
    }

    /// Writes the fields that a profile has once. A second header is refused.
    pub fn write_header(&mut self, header: &Header) -> Result<(), Error> {
        self.require(!self.has_header)?;
        self.check_strings(header.strings())?;
        self.write(|profile| {
            let Header { drop_frames, keep_frames, time_nanos, duration_nanos, .. } = *header;
            let [time, duration] = [time_nanos, duration_nanos].map(i64::cast_unsigned);
            scalars(profile, 7, &[drop_frames.0, keep_frames.0, time, duration]);
            if let Some(ValueType { name, unit }) = header.period_type {
                profile.message(11, |fields| scalars(fields, 1, &[name.0, unit.0]));
            }
            scalars(profile, 12, &[header.period.cast_unsigned()]);
            scalars(profile, 14, &[header.default_sample_type.0, header.doc_url.0]);
        })?;
        self.has_header = true;
        Ok(())
    }

    /// Adds a comment.
    pub fn write_comment(&mut self, comment: StringId) -> Result<(), Error> {
        self.check_strings([comment])?;
        self.write(|profile| profile.uint64(COMMENT, comment.0))
    }

    /// Gives samples one more value. It is refused after the first sample.
    pub fn write_sample_type(&mut self, value_type: ValueType) -> Result<(), Error> {
        self.require(!self.has_samples)?;
        self.check_strings(value_type.strings())?;
        self.write_scalars(SAMPLE_TYPE, &[value_type.name.0, value_type.unit.0])?;
        advance(&mut self.sample_types);
        Ok(())
    }

    /// Adds a mapping. Write the main program's first.
    pub fn write_mapping(&mut self, mapping: &Mapping) -> Result<MappingId, Error> {
        self.check_strings(mapping.strings())?;
        let values = [
            self.last_mapping.saturating_add(1),
            mapping.memory_start,
            mapping.memory_limit,
            mapping.file_offset,
            mapping.filename.0,
            mapping.build_id.0,
            mapping.has_functions.into(),
            mapping.has_filenames.into(),
            mapping.has_line_numbers.into(),
            mapping.has_inline_frames.into(),
        ];
        self.write_scalars(MAPPING, &values)?;
        Ok(MappingId(advance(&mut self.last_mapping)))
    }

    /// Adds a function.
    pub fn write_function(&mut self, function: &Function) -> Result<FunctionId, Error> {
        self.check_strings(function.strings())?;
        let Function { name, system_name, filename, start_line } = *function;
        let id = self.last_function.saturating_add(1);
        let values = [id, name.0, system_name.0, filename.0, start_line.cast_unsigned()];
        self.write_scalars(FUNCTION, &values)?;
        Ok(FunctionId(advance(&mut self.last_function)))
    }

    /// Adds a location. `lines` has the innermost inlined call first, and may be empty.
    pub fn write_location(
        &mut self,
        location: &Location,
        lines: &[Line],
    ) -> Result<LocationId, Error> {
        let mapping = location.mapping.map(|id| id.0);
        self.check_ids(mapping, 1, self.last_mapping)?;
        self.check_ids(lines.iter().map(|line| line.function.0), 1, self.last_function)?;
        let id = self.last_location.saturating_add(1);
        self.write(|profile| {
            profile.message(LOCATION, |fields| {
                scalars(fields, 1, &[id, mapping.unwrap_or(0), location.address]);
                for Line { function, line, column } in lines {
                    let values = [function.0, line.cast_unsigned(), column.cast_unsigned()];
                    fields.message(LINE, |fields| scalars(fields, 1, &values));
                }
                scalars(fields, 5, &[location.is_folded.into()]);
            });
        })?;
        Ok(LocationId(advance(&mut self.last_location)))
    }

    /// Adds a sample: its stack, leaf first, one value for each sample type, and its labels.
    ///
    /// Readers drop a label whose value is string 0, or zero with no unit. To keep such a label,
    /// the encoder points it at a second empty string, which it adds to the table.
    pub fn write_sample(
        &mut self,
        stack: &[LocationId],
        values: &[i64],
        labels: &[Label],
    ) -> Result<(), Error> {
        self.require(!values.is_empty() && to_offset(values.len()) == self.sample_types)?;
        self.check_ids(stack.iter().map(|id| id.0), 1, self.last_location)?;
        self.check_strings(labels.iter().flat_map(Label::strings))?;
        let adds_spare = self.spare_empty == StringId::EMPTY && labels.iter().any(Label::is_blank);
        let spare =
            if adds_spare { self.last_string.saturating_add(1) } else { self.spare_empty.0 };
        self.write(|profile| {
            if adds_spare {
                profile.bytes(STRING, "");
            }
            profile.message(SAMPLE, |fields| {
                fields.uint64s(LOCATION_ID, stack.iter().map(|id| id.0));
                fields.int64s(VALUE, values.iter().copied());
                for label in labels {
                    let string = |id: StringId| if label.is_blank() { spare } else { id.0 };
                    let values = match label.value {
                        LabelValue::Text(text) => [label.key.0, string(text), 0, 0],
                        LabelValue::Number(number, unit) => {
                            [label.key.0, 0, number.cast_unsigned(), string(unit)]
                        }
                    };
                    fields.message(LABEL, |fields| scalars(fields, 1, &values));
                }
            });
        })?;
        if adds_spare {
            self.spare_empty = StringId(advance(&mut self.last_string));
        }
        self.has_samples = true;
        Ok(())
    }

    /// Writes one frame. The first brings the empty string that begins the table.
    fn write(&mut self, describe: impl Fn(&mut Fields<'_>)) -> Result<(), Error> {
        self.message.write_fields(|profile| {
            if !self.has_begun {
                profile.bytes(STRING, "");
            }
            describe(profile);
        })?;
        self.has_begun = true;
        Ok(())
    }

    fn write_scalars(&mut self, number: u32, values: &[u64]) -> Result<(), Error> {
        self.write(|profile| profile.message(number, |fields| scalars(fields, 1, values)))
    }

    fn require(&self, holds: bool) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.message.out.error(ErrorKind::ValueMismatch)) }
    }

    fn check_strings(&self, ids: impl IntoIterator<Item = StringId>) -> Result<(), Error> {
        self.check_ids(ids.into_iter().map(|id| id.0), 0, self.last_string)
    }

    fn check_ids(
        &self,
        ids: impl IntoIterator<Item = u64>,
        first: u64,
        last: u64,
    ) -> Result<(), Error> {
        ids.into_iter().try_for_each(|id| {
            self.require((first..=last).contains(&id)).map_err(|error| error.with_detail(id))
        })
    }
}

/// Writes `values` as the fields numbered from `first`. As in proto3, zeros are left out.
fn scalars(fields: &mut Fields<'_>, first: u32, values: &[u64]) {
    for (&value, number) in values.iter().zip(first..u32::MAX) {
        if value != 0 {
            fields.uint64(number, value);
        }
    }
}

/// Moves a count on by one, and returns it.
const fn advance(last: &mut u64) -> u64 {
    *last = last.saturating_add(1);
    *last
}
