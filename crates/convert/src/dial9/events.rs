//! Fills the event model from dial9 frames.

use std::mem::{self, ManuallyDrop};
use std::rc::Rc;

use tracewire::dial9::{self, Annotations, FieldType, Frame, FrameKind, Schema, TypeId};

use super::by_type::ByType;
use super::frames::{self, FrameConsumer, examine, is_plain};
use crate::reader::Run;
use crate::{Consumer, DataType, Error, Event, EventType, Field, Input, Interest, Value};

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    frames::for_each(input, run, &mut Events { consumer, types: TypeTable::default() })
}

struct Events<'c> {
    consumer: &'c mut dyn Consumer,
    types: TypeTable,
}

impl FrameConsumer for Events<'_> {
    const EXAMINES_EVENTS: bool = true;

    #[inline]
    fn frame(&mut self, frame: &Frame<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let event = match frame.kind() {
            FrameKind::Event(event) => event,
            definition => return self.types.observe(&definition, run),
        };
        let (timestamp_ns, len) = (event.timestamp_ns(), frame.bytes().len());
        let event_type = self.types.get(&event.schema(), run)?;
        let bare = Event {
            event_type,
            timestamp_ns,
            values: &[],
            meta: &[],
            len,
            end: frame.offset() + len as u64,
        };
        let interest = run.admit(&bare, self.consumer);
        let wants_values = matches!(interest, Interest::Values | Interest::Always);
        // Plain values own nothing, which dropping would find out with a call for each.
        let mut room = ManuallyDrop::new([const { Value::Null }; 16]);
        if wants_values && let Some(values) = plain_values(&event, &mut *room) {
            return self.consumer.event(&Event { values, ..bare });
        }
        if !event.values().all(is_plain) {
            examine(frame, run);
        }
        match interest {
            Interest::Nothing => Ok(()),
            Interest::Counts => self.consumer.event(&bare),
            Interest::Values | Interest::Always => {
                let values = Vec::from_iter(event.values().map(value));
                self.consumer.event(&Event { values: &values, ..bare })
            }
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.consumer.flush()
    }
}

/// An event's values, if they are all plain and fit in `room`.
#[inline(always)]
fn plain_values<'r, 'a>(
    event: &dial9::Event<'a>,
    room: &'r mut [Value<'a>],
) -> Option<&'r [Value<'a>]> {
    let room = room.get_mut(..event.values().len())?;
    for (position, place) in room.iter_mut().enumerate() {
        let each = event.value(position)?;
        if !is_plain(each) {
            return None;
        }
        mem::forget(mem::replace(place, value(each)));
    }
    Some(room)
}

/// The types of the current batch. Each is made at its first event, when its annotations have come.
#[derive(Default)]
pub(crate) struct TypeTable(ByType<Rc<EventType>>);

impl TypeTable {
    #[inline]
    pub(crate) fn get(
        &mut self,
        schema: &Schema<'_>,
        run: &mut Run<'_>,
    ) -> Result<&EventType, Error> {
        Ok(self.0.get_or_make(schema.type_id(), || intern(schema, run))?)
    }

    /// Takes note of a frame. It must see all but the events.
    pub(crate) fn observe(
        &mut self,
        frame: &FrameKind<'_>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        match frame {
            FrameKind::Annotations(annotations) => return self.annotate(*annotations, run),
            FrameKind::Header => self.0.clear(),
            _ => {}
        }
        Ok(())
    }

    /// Annotations that come after a type's first event make a new type of it.
    fn annotate(&mut self, annotations: Annotations<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let known =
            u16::try_from(annotations.type_id()).ok().and_then(|id| self.0.get_mut(TypeId(id)));
        let Some(known) = known else { return Ok(()) };
        let mut changed = None;
        for entry in annotations.iter() {
            let (key, value, position) = (
                entry.key.to_string_lossy(),
                entry.value.to_string_lossy(),
                usize::from(entry.field),
            );
            let fields: &Vec<Field> = changed.as_ref().unwrap_or(&known.fields);
            if fields
                .get(position)
                .is_some_and(|field| field.annotations.get(&*key).is_none_or(|old| *old != value))
            {
                changed.get_or_insert_with(|| known.fields.clone())[position]
                    .annotations
                    .insert(key.into(), value.into());
            }
        }
        if let Some(fields) = changed {
            // A few bytes ask for a copy of the whole type, even when the result is a known one.
            run.types.charge(known)?;
            *known = run.types.intern(known.name.clone(), known.has_timestamp, fields)?;
        }
        Ok(())
    }
}

fn intern(schema: &Schema<'_>, run: &mut Run<'_>) -> Result<Rc<EventType>, Error> {
    let fields = schema.fields().map(|field| {
        let annotations =
            field.annotations().map(|(key, text)| (key.to_string(), text.to_string()));
        let (name, data_type) = (field.name().to_string(), data_type(field.field_type()));
        Field { name, data_type, annotations: annotations.collect() }
    });
    run.types.intern(schema.name().to_string(), schema.has_timestamp(), fields.collect())
}

fn data_type(field_type: FieldType) -> DataType {
    match field_type {
        FieldType::Bool => DataType::Bool,
        FieldType::U8 => DataType::U8,
        FieldType::U16 => DataType::U16,
        FieldType::U32 => DataType::U32,
        FieldType::Varint => DataType::U64,
        FieldType::I64 => DataType::I64,
        FieldType::F64 => DataType::F64,
        FieldType::String => DataType::Text,
        FieldType::PooledString => DataType::PooledText,
        FieldType::Bytes => DataType::Bytes,
        FieldType::Stack | FieldType::PooledStack => DataType::Stack,
        FieldType::StringMap => DataType::StringMap,
        _ => DataType::Dynamic,
    }
}

#[inline(always)]
pub(crate) fn value(value: dial9::Value<'_>) -> Value<'_> {
    use dial9::Value::*;
    match value {
        Bool(flag) => Value::Bool(flag),
        U8(number) => Value::UInt(number.into()),
        U16(number) => Value::UInt(number.into()),
        U32(number) => Value::UInt(number.into()),
        Varint(number) => Value::UInt(number),
        I64(number) => Value::Int(number),
        F64(number) => Value::Float(number),
        String(text) | PooledString(_, Some(text)) => Value::Text(text.to_string_lossy()),
        PooledString(id, None) => Value::Text(format!("<unresolved pool#{}>", id.0).into()),
        Stack(stack) | PooledStack(_, Some(stack)) => {
            Value::Stack(crate::Stack::from_le_bytes(stack.as_bytes()))
        }
        PooledStack(id, None) => Value::Text(format!("<unresolved stack#{}>", id.0).into()),
        Bytes(bytes) => Value::Bytes(bytes),
        StringMap(_) | List(_) | Map(_) => Value::Nested(value),
        _ => Value::Null,
    }
}
