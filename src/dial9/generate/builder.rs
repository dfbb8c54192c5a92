//! Writes planned frames, and keeps its own account of what they mean.
//!
//! Tags and codes are literals here on purpose: this is the format written down a second time.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::plan::{Annotations, Event, Forms, Frame, Schema, Type, Value};
use super::{ModelEvent, ModelField, ModelValue, Trace};

pub(super) struct Builder {
    pub(super) odd_forms: bool,
    pub(super) trace: Trace,
    pub(super) batch: Batch,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Each type as an event with no values, whose timestamp says whether it has them.
    pub(super) types: BTreeMap<u16, ModelEvent>,
    pub(super) strings: BTreeMap<u32, Vec<u8>>,
    pub(super) stacks: BTreeMap<u32, Vec<u64>>,
    time: u64,
}

/// The entry with this id, or else the next one, or else the first.
pub(super) fn nearest<K: Copy + Ord, V: Clone>(map: &BTreeMap<K, V>, id: K) -> Option<(K, V)> {
    map.range(id..).chain(map).next().map(|(&id, entry)| (id, entry.clone()))
}

impl Builder {
    /// Starts a trace with its header.
    pub(super) fn new(forms: Forms) -> Self {
        let odd_forms = forms == Forms::Any;
        let mut builder = Self { odd_forms, trace: Trace::default(), batch: Batch::default() };
        builder.header();
        builder
    }

    pub(super) fn frame(&mut self, frame: &Frame) {
        match frame {
            Frame::Header => self.header(),
            Frame::Schema(schema) => self.schema(schema),
            Frame::Annotations(annotations) => self.annotations(annotations),
            Frame::StringPool(entries) => self.string_pool(entries),
            Frame::StackPool(entries) => self.stack_pool(entries),
            Frame::TimestampReset(time) => self.timestamp_reset(*time),
            Frame::Event(event) => self.event(event),
        }
    }

    fn end_frame(&mut self) {
        self.trace.boundaries.push(self.trace.bytes.len());
    }

    fn header(&mut self) {
        self.put(b"TRC\0\x01");
        self.batch = Batch::default();
        self.end_frame();
    }

    fn schema(&mut self, schema: &Schema) {
        let known = match self.batch.types.get(&schema.type_id) {
            Some(known) if self.odd_forms => known.clone(),
            Some(_) => return,
            None => self.new_type(schema),
        };
        self.put(&[1]);
        self.put(&schema.type_id.to_le_bytes());
        self.short_bytes(&known.name);
        self.flag(if known.timestamp_ns.is_some() { schema.timestamp_flag.max(1) } else { 0 });
        self.put(&(known.fields.len() as u16).to_le_bytes());
        for field in &known.fields {
            self.short_bytes(&field.name);
            self.type_code(field.planned_type());
        }
        self.batch.types.insert(schema.type_id, known);
        self.end_frame();
    }

    fn new_type(&self, schema: &Schema) -> ModelEvent {
        let fields = schema.fields.iter().map(|(name, Type { field_type, optional })| ModelField {
            name: self.text(name),
            field_type: *field_type,
            optional: *optional,
            annotations: BTreeMap::new(),
            values: Vec::new(),
        });
        ModelEvent {
            offset: 0,
            name: self.text(&schema.name),
            timestamp_ns: (schema.timestamp_flag != 0 || !self.odd_forms).then_some(0),
            fields: fields.collect(),
        }
    }

    fn annotations(&mut self, annotations: &Annotations) {
        let Some((id, mut known)) = nearest(&self.batch.types, annotations.type_id) else { return };
        let is_stray = annotations.is_stray && self.odd_forms;
        let indexes = known.fields.len() + usize::from(self.odd_forms);
        let entries = if indexes == 0 { &[][..] } else { &annotations.entries };
        self.put(&[6]);
        self.varint(u64::from(id) | u64::from(is_stray) << 16, annotations.padding);
        self.put(&(entries.len() as u16).to_le_bytes());
        for (index, key, value) in entries {
            let index = usize::from(*index) % indexes;
            let (key, value) = (self.text(key), self.text(value));
            self.put(&(index as u16).to_le_bytes());
            self.short_bytes(&key);
            self.long_bytes(&value);
            if let Some(field) = known.fields.get_mut(index).filter(|_| !is_stray) {
                field.annotations.insert(key, value);
            }
        }
        self.batch.types.insert(id, known);
        self.end_frame();
    }

    fn string_pool(&mut self, entries: &[(Option<u32>, Vec<u8>)]) {
        self.put(&[3]);
        self.length(entries.len());
        for (id, text) in entries {
            let id = id.unwrap_or(self.batch.strings.len() as u32);
            self.put(&id.to_le_bytes());
            let text = self.string(text);
            self.batch.strings.insert(id, text);
        }
        self.end_frame();
    }

    fn stack_pool(&mut self, entries: &[(Option<u32>, Vec<u64>)]) {
        self.put(&[4]);
        self.length(entries.len());
        for (id, stack) in entries {
            let id = id.unwrap_or(self.batch.stacks.len() as u32);
            self.put(&id.to_le_bytes());
            let stack = self.stack(stack);
            self.batch.stacks.insert(id, stack);
        }
        self.end_frame();
    }

    fn timestamp_reset(&mut self, time: u64) {
        self.batch.time = time;
        self.put(&[5]);
        self.put(&time.to_le_bytes());
        self.end_frame();
    }

    fn event(&mut self, plan: &Event) {
        let Some((id, mut event)) = nearest(&self.batch.types, plan.type_id) else { return };
        let start = self.trace.bytes.len();
        event.offset = start as u64;
        self.put(&[2]);
        self.put(&id.to_le_bytes());
        if let Some(timestamp) = &mut event.timestamp_ns {
            let delta = u64::from(plan.delta & 0xff_ffff).min(u64::MAX - self.batch.time);
            let [a, b, c, ..] = delta.to_le_bytes();
            self.put(&[a, b, c]);
            *timestamp = self.batch.time + delta;
        }
        let (mut values, zero) = (plan.values.iter().cycle(), Value::default());
        for field in &mut event.fields {
            self.value(field.planned_type(), values.next().unwrap_or(&zero), &mut field.values);
        }

        // A value had to refer to an empty pool, which plain forms do not allow.
        if !self.odd_forms && event.fields.iter().flat_map(|field| &field.values).any(is_undefined)
        {
            self.trace.bytes.truncate(start);
            self.trace.lengths.retain(|&offset| offset < start);
            return;
        }
        self.batch.time = event.timestamp_ns.unwrap_or(self.batch.time);
        self.trace.events.push(event);
        self.end_frame();
    }
}

fn is_undefined(value: &ModelValue) -> bool {
    matches!(value, ModelValue::PooledString(None) | ModelValue::PooledStack(None))
}

impl ModelField {
    pub(super) fn planned_type(&self) -> Type {
        Type { field_type: self.field_type, optional: self.optional }
    }
}
