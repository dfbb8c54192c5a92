//! Writes planned frames.
//!
//! Tags and codes are literals here on purpose: this is the format written down a second time.

use alloc::vec::Vec;

use super::batch::Batch;
use super::plan::{Annotations, Event, Frame, Schema, Time, Value};
use super::write_value::Output;

const MAX_DELTA: u64 = 0xff_ffff;

pub(super) struct Writer {
    out: Output,
    pub(super) batch: Batch,
}

impl Writer {
    /// Writes a header and these frames.
    pub(super) fn new(frames: &[Frame]) -> Self {
        let mut writer = Self { out: Output(Vec::new()), batch: Batch::default() };
        writer.header();
        writer.frames(frames);
        writer
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.out.0
    }

    pub(super) fn frames(&mut self, frames: &[Frame]) {
        for frame in frames {
            match frame {
                Frame::Header => self.header(),
                Frame::Schema(schema) => self.schema(schema),
                Frame::Annotations(annotations) => self.annotations(annotations),
                Frame::StringPool(entries) => self.string_pool(entries),
                Frame::StackPool(entries) => self.stack_pool(entries),
                Frame::TimestampReset(time) => {
                    self.out.timestamp_reset(*time);
                    self.batch.time = *time;
                }
                Frame::Event(event) => {
                    let start = self.out.0.len();
                    if self.event(event).is_none() {
                        self.out.0.truncate(start);
                    }
                }
            }
        }
    }

    fn header(&mut self) {
        self.out.put(b"TRC\0\x01");
        self.batch = Batch::default();
    }

    fn schema(&mut self, schema: &Schema) {
        if self.batch.types.contains_key(&schema.type_id) && !schema.may_repeat {
            return;
        }
        let known = self.batch.types.entry(schema.type_id).or_insert_with(|| schema.clone());
        known.fields.truncate(u16::MAX.into());
        self.out.put(&[1]);
        self.out.put(&schema.type_id.to_le_bytes());
        self.out.short_bytes(&known.name);
        self.out.put(&[if known.has_timestamp() { schema.timestamp_flag.max(1) } else { 0 }]);
        self.out.put(&(known.fields.len() as u16).to_le_bytes());
        for (name, of) in &known.fields {
            self.out.short_bytes(name);
            self.out.type_code(*of);
        }
    }

    fn annotations(&mut self, annotations: &Annotations) {
        let (type_id, positions) = match self.batch.nearest_type(annotations.type_id as u16) {
            _ if annotations.may_be_undefined => (annotations.type_id, usize::MAX),
            Some(known) => (known.type_id.into(), known.fields.len()),
            None => return,
        };
        let count = if positions == 0 { 0 } else { annotations.entries.len().min(u16::MAX.into()) };
        self.out.put(&[6]);
        self.out.varint(type_id, annotations.padding);
        self.out.put(&(count as u16).to_le_bytes());
        for (position, key, value) in annotations.entries.iter().take(count) {
            self.out.put(&((usize::from(*position) % positions) as u16).to_le_bytes());
            self.out.short_bytes(key);
            self.out.long_bytes(value);
        }
    }

    fn string_pool(&mut self, entries: &[(Option<u32>, Vec<u8>)]) {
        self.out.put(&[3]);
        self.out.length(entries.len());
        for (id, text) in entries {
            let id = id.unwrap_or(self.batch.strings.len() as u32);
            self.batch.strings.insert(id);
            self.out.put(&id.to_le_bytes());
            self.out.long_bytes(text);
        }
    }

    fn stack_pool(&mut self, entries: &[(Option<u32>, Vec<u64>)]) {
        self.out.put(&[4]);
        self.out.length(entries.len());
        for (id, stack) in entries {
            let id = id.unwrap_or(self.batch.stacks.len() as u32);
            self.batch.stacks.insert(id);
            self.out.put(&id.to_le_bytes());
            self.out.stack(stack);
        }
    }

    /// Gives up if the event or one of its values has nothing to refer to.
    fn event(&mut self, event: &Event) -> Option<()> {
        let (schema, mut base) = (self.batch.nearest_type(event.type_id)?, self.batch.time);
        let time = match event.time {
            _ if !schema.has_timestamp() => base,
            Time::After(delta) => base.saturating_add(u64::from(delta) & MAX_DELTA),
            Time::At(time) => time,
        };
        if time < base || time - base > MAX_DELTA {
            self.out.timestamp_reset(time);
            base = time;
        }
        self.out.put(&[2]);
        self.out.put(&schema.type_id.to_le_bytes());
        if schema.has_timestamp() {
            let [a, b, c, ..] = (time - base).to_le_bytes();
            self.out.put(&[a, b, c]);
        }
        let (mut values, zero) = (event.values.iter().cycle(), Value::default());
        for (_, of) in &schema.fields {
            self.out.value(*of, values.next().unwrap_or(&zero), &self.batch)?;
        }
        self.batch.time = time;
        Some(())
    }
}

impl Output {
    fn timestamp_reset(&mut self, time: u64) {
        self.put(&[5]);
        self.put(&time.to_le_bytes());
    }
}
