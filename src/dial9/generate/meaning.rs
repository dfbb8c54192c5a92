//! Works out the events that frames stand for.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::model::{ModelEvent, ModelField, ModelValue};
use super::plan::{Event, Frame, Schema, Time, Type, Value};
use crate::dial9::FieldType;

/// The definitions of a batch so far.
#[derive(Default)]
pub(super) struct Definitions {
    /// Each type as an event with no values.
    types: BTreeMap<u64, ModelEvent>,
    strings: BTreeMap<Option<u32>, Vec<u8>>,
    stacks: BTreeMap<Option<u32>, Vec<u64>>,
}

impl Definitions {
    /// Takes in a frame as it was read at `offset`, and gives its event if it is one.
    pub(super) fn apply(&mut self, offset: usize, frame: Frame) -> Option<ModelEvent> {
        match frame {
            Frame::Header => *self = Self::default(),
            Frame::Schema(schema) => {
                self.types.entry(schema.type_id.into()).or_insert_with(|| blank_event(schema));
            }
            Frame::Annotations(annotations) => {
                let fields = &mut self.types.get_mut(&annotations.type_id)?.fields;
                for (position, key, value) in annotations.entries {
                    if let Some(field) = fields.get_mut(usize::from(position)) {
                        field.annotations.insert(key, value);
                    }
                }
            }
            Frame::StringPool(entries) => self.strings.extend(entries),
            Frame::StackPool(entries) => self.stacks.extend(entries),
            Frame::TimestampReset(_) => {}
            Frame::Event(event) => return self.event(offset, event),
        }
        None
    }

    fn event(&self, offset: usize, Event { type_id, time, values }: Event) -> Option<ModelEvent> {
        let mut event = self.types.get(&type_id.into())?.clone();
        event.offset = offset as u64;
        if let Time::At(time) = time {
            event.timestamp_ns = Some(time);
        }
        for (field, value) in event.fields.iter_mut().zip(values) {
            let of = Type { field_type: field.field_type, optional: field.optional };
            let mut pending = alloc::vec![(of, value)];
            while let Some((of, mut value)) = pending.pop() {
                let elements = core::mem::take(&mut value.elements);
                field.values.push(self.value(of.field_type, value, elements.len()));
                pending.extend(elements.into_iter().rev());
            }
        }
        Some(event)
    }

    fn value(&self, of: FieldType, value: Value, elements: usize) -> ModelValue {
        let (number, id) = (value.number, Some(value.pool_id));
        match of {
            _ if value.presence == 0 => ModelValue::Absent,
            FieldType::I64 => ModelValue::I64(number.cast_signed()),
            FieldType::F64 => ModelValue::F64(number),
            FieldType::Bool => ModelValue::Bool(number != 0),
            FieldType::String => ModelValue::String(value.bytes),
            FieldType::Bytes => ModelValue::Bytes(value.bytes),
            FieldType::PooledStack => ModelValue::PooledStack(self.stacks.get(&id).cloned()),
            FieldType::PooledString => ModelValue::PooledString(self.strings.get(&id).cloned()),
            FieldType::Stack => ModelValue::Stack(value.stack),
            FieldType::Varint => ModelValue::Varint(number),
            FieldType::StringMap => ModelValue::StringMap(value.pairs),
            FieldType::U8 => ModelValue::U8(number as u8),
            FieldType::U16 => ModelValue::U16(number as u16),
            FieldType::U32 => ModelValue::U32(number as u32),
            FieldType::List => ModelValue::List(elements),
            FieldType::Map => ModelValue::Map(elements / 2),
        }
    }
}

fn blank_event(schema: Schema) -> ModelEvent {
    let fields = schema.fields.into_iter().map(|(name, Type { field_type, optional })| {
        ModelField { name, field_type, optional, annotations: BTreeMap::new(), values: Vec::new() }
    });
    ModelEvent { offset: 0, name: schema.name, timestamp_ns: None, fields: fields.collect() }
}
