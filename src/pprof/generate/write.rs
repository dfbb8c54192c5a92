//! Puts a profile on the wire, in any of the many ways that there are.
//!
//! Field numbers are literals here on purpose: this is the format written down a second time.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::model::{ModelProfile, ModelSample};
use crate::noise::{number, varint};
use crate::pprof::{Function, Label, LabelValue, Line, Location, Mapping, ValueType};

pub(super) fn profile(
    profile: &ModelProfile,
    noise: &mut Unstructured<'_>,
    odd_forms: bool,
) -> Result<Vec<u8>> {
    let (mut writer, header) = (Writer { noise, odd_forms }, &profile.header);
    let mut message = writer.numbers(&[
        (7, header.drop_frames.0),
        (8, header.keep_frames.0),
        (9, header.time_nanos.cast_unsigned()),
        (10, header.duration_nanos.cast_unsigned()),
        (12, header.period.cast_unsigned()),
        (14, header.default_sample_type.0),
        (15, header.doc_url.0),
    ])?;
    writer.each(&mut message, 1, &profile.sample_types, Writer::value_type)?;
    writer.each(&mut message, 2, &profile.samples, Writer::sample)?;
    writer.each(&mut message, 3, &profile.mappings, |writer, (id, mapping)| {
        writer.mapping(id.0, mapping)
    })?;
    writer.each(&mut message, 4, &profile.locations, |writer, (id, location, lines)| {
        let stray = if writer.odd()? { number(writer.noise)? } else { 0 };
        let is_stray = profile.mappings.iter().all(|(id, _)| id.0 != stray);
        writer.location(id.0, location, lines, if is_stray { stray } else { 0 })
    })?;
    writer.each(&mut message, 5, &profile.functions, |writer, (id, function)| {
        writer.function(id.0, function)
    })?;
    for text in &profile.strings {
        writer.bytes(&mut message, 6, text)?;
    }
    writer.each(&mut message, 11, header.period_type.as_slice(), Writer::value_type)?;
    writer.runs(&mut message, 13, profile.comments.iter().map(|comment| comment.0).collect())?;
    writer.finish(message)
}

/// The encoded fields of each number, which must keep their order among themselves.
type Message = BTreeMap<u64, VecDeque<Vec<u8>>>;

struct Writer<'n, 'a> {
    noise: &'n mut Unstructured<'a>,
    odd_forms: bool,
}

impl Writer<'_, '_> {
    fn value_type(&mut self, value_type: &ValueType) -> Result<Message> {
        self.numbers(&[(1, value_type.name.0), (2, value_type.unit.0)])
    }

    fn sample(&mut self, sample: &ModelSample) -> Result<Message> {
        let mut message = Message::new();
        self.runs(&mut message, 1, sample.locations.iter().map(|id| id.0).collect())?;
        self.runs(
            &mut message,
            2,
            sample.values.iter().map(|value| value.cast_unsigned()).collect(),
        )?;
        self.each(&mut message, 3, &sample.labels, Self::label)?;
        if self.odd()? {
            // A label with only a key, which readers leave out.
            self.bytes(&mut message, 3, &[])?;
        }
        Ok(message)
    }

    fn label(&mut self, label: &Label) -> Result<Message> {
        let (text, number, unit) = match label.value {
            // Of a string and a number, readers take the string.
            LabelValue::Text(text) => (text.0, self.odd()?.into(), 0),
            LabelValue::Number(number, unit) => (0, number.cast_unsigned(), unit.0),
        };
        self.numbers(&[(1, label.key.0), (2, text), (3, number), (4, unit)])
    }

    fn mapping(&mut self, id: u64, mapping: &Mapping) -> Result<Message> {
        self.numbers(&[
            (1, id),
            (2, mapping.memory_start),
            (3, mapping.memory_limit),
            (4, mapping.file_offset),
            (5, mapping.filename.0),
            (6, mapping.build_id.0),
            (7, mapping.has_functions.into()),
            (8, mapping.has_filenames.into()),
            (9, mapping.has_line_numbers.into()),
            (10, mapping.has_inline_frames.into()),
        ])
    }

    /// `no_mapping` is an id that names none.
    fn location(
        &mut self,
        id: u64,
        location: &Location,
        lines: &[Line],
        no_mapping: u64,
    ) -> Result<Message> {
        let mapping = location.mapping.map_or(no_mapping, |id| id.0);
        let mut message = self.numbers(&[
            (1, id),
            (2, mapping),
            (3, location.address),
            (5, location.is_folded.into()),
        ])?;
        self.each(&mut message, 4, lines, |this, Line { function, line, column }| {
            this.numbers(&[(1, function.0), (2, line.cast_unsigned()), (3, column.cast_unsigned())])
        })?;
        Ok(message)
    }

    fn function(&mut self, id: u64, function: &Function) -> Result<Message> {
        self.numbers(&[
            (1, id),
            (2, function.name.0),
            (3, function.system_name.0),
            (4, function.filename.0),
            (5, function.start_line.cast_unsigned()),
        ])
    }

    /// A message of these varint fields. A zero is left out.
    fn numbers(&mut self, fields: &[(u64, u64)]) -> Result<Message> {
        let mut message = Message::new();
        for &(field, number) in fields.iter().filter(|(_, number)| *number != 0) {
            let body = self.varint(number)?;
            self.field(&mut message, field, 0, &body)?;
        }
        Ok(message)
    }

    /// A repeated field of messages.
    fn each<T>(
        &mut self,
        message: &mut Message,
        field: u64,
        items: &[T],
        write: impl Fn(&mut Self, &T) -> Result<Message>,
    ) -> Result<()> {
        for item in items {
            let inner = write(self, item)?;
            let inner = self.finish(inner)?;
            self.bytes(message, field, &inner)?;
        }
        Ok(())
    }

    /// A repeated field of numbers: one packed run, or as odd forms several and single ones.
    fn runs(
        &mut self,
        message: &mut Message,
        field: u64,
        mut numbers: VecDeque<u64>,
    ) -> Result<()> {
        while !numbers.is_empty() {
            let is_single = self.odd()?;
            let len = match self.odd()? {
                _ if is_single => 1,
                true => self.noise.int_in_range(0..=numbers.len())?,
                false => numbers.len(),
            };
            let run = numbers.drain(..len).map(|number| self.varint(number));
            let body = run.collect::<Result<Vec<_>>>()?.concat();
            if is_single {
                self.field(message, field, 0, &body)?
            } else {
                self.bytes(message, field, &body)?
            }
        }
        Ok(())
    }

    fn bytes(&mut self, message: &mut Message, field: u64, bytes: &[u8]) -> Result<()> {
        let body = [&self.varint(bytes.len() as u64)?, bytes].concat();
        self.field(message, field, 2, &body)
    }

    fn field(
        &mut self,
        message: &mut Message,
        field: u64,
        wire_type: u64,
        body: &[u8],
    ) -> Result<()> {
        let key = self.varint(field << 3 | wire_type)?;
        message.entry(field).or_default().push_back([&key, body].concat());
        Ok(())
    }

    /// The fields by their numbers, or as odd forms interleaved and with an unknown one among them.
    fn finish(&mut self, mut message: Message) -> Result<Vec<u8>> {
        if self.odd()? {
            let unknown: [(u64, &[u8]); 4] =
                [(0, &[7]), (1, &[7; 8]), (2, &[1, 0xff]), (5, &[7; 4])];
            let (field, &(wire_type, body)) =
                (self.noise.int_in_range(16..=5000)?, self.noise.choose(&unknown)?);
            self.field(&mut message, field, wire_type, body)?;
        }
        let (mut queues, mut bytes) = (VecDeque::from_iter(message.into_values()), Vec::new());
        while !queues.is_empty() {
            let position = if self.odd_forms { self.noise.choose_index(queues.len())? } else { 0 };
            match queues.get_mut(position).and_then(VecDeque::pop_front) {
                Some(field) => bytes.extend(field),
                None => drop(queues.remove(position)),
            }
        }
        Ok(bytes)
    }

    fn varint(&mut self, number: u64) -> Result<Vec<u8>> {
        let padding = if self.odd()? { self.noise.int_in_range(0..=9)? } else { 0 };
        Ok(varint(number, padding).collect())
    }

    /// Whether to take an odd form here. Noise that has run out says no.
    fn odd(&mut self) -> Result<bool> {
        Ok(self.odd_forms && self.noise.int_in_range(0..=3)? == 3)
    }
}
