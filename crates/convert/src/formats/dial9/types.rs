//! The event types of the current batch.

use std::rc::Rc;

use tracewire::dial9::{Annotations, Event, FieldType, FrameKind, Schema, TypeId};

use super::by_type::ByType;
use super::frames::Extent;
use super::{meaning, signs};
use crate::formats::Run;
use crate::formats::run::Head;
use crate::model::meaning::Role;
use crate::model::{DataType, Error, EventType, Field};

/// Each is made at its first event, when its annotations have come.
#[derive(Default)]
pub(super) struct TypeTable {
    types: ByType<Known>,
    /// Whether the batch has had an event.
    has_events: bool,
}

struct Known {
    event_type: Rc<EventType>,
    /// The positions of its fields that can have a soft fault.
    doubtful: Vec<usize>,
    has_signs: bool,
}

impl TypeTable {
    /// The head of an event, once its signs have been given, and the positions of its fields that can
    /// have a soft fault.
    #[inline(always)]
    pub(super) fn head(
        &mut self,
        event: &Event<'_>,
        Extent { offset, len, end }: Extent,
        run: &mut Run<'_>,
    ) -> Result<(Head<'_>, &[usize]), Error> {
        let schema = event.schema();
        let Known { event_type, doubtful, has_signs } =
            &*self.types.get_or_make(schema.type_id(), || intern(schema, run))?;
        if *has_signs {
            signs::give((*event).into(), offset, &event_type.meaning.role, !self.has_events, run)?;
        }
        self.has_events = true;
        Ok((Head { event_type, timestamp_ns: event.timestamp_ns(), len, end }, doubtful))
    }

    /// Takes note of a frame. It must see all but the events.
    pub(super) fn observe(
        &mut self,
        frame: &FrameKind<'_>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        match frame {
            FrameKind::Annotations(annotations) => return self.annotate(*annotations, run),
            FrameKind::Header => {
                self.types.clear();
                self.has_events = false;
            }
            _ => {}
        }
        Ok(())
    }

    /// Annotations that come after a type's first event make a new type of it.
    fn annotate(&mut self, annotations: Annotations<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let known =
            u16::try_from(annotations.type_id()).ok().and_then(|id| self.types.get_mut(TypeId(id)));
        let Some(Known { event_type: known, .. }) = known else { return Ok(()) };
        let mut changed = None;
        for entry in annotations.iter() {
            let (key, value) = (entry.key.to_string_lossy(), entry.value.to_string_lossy());
            let (position, fields): (_, &Vec<Field>) =
                (usize::from(entry.field), changed.as_ref().unwrap_or(&known.fields));
            if fields.get(position).is_some_and(|field| field.annotation(&key) != Some(&value)) {
                let field = &mut changed.get_or_insert_with(|| known.fields.clone())[position];
                field.annotations.insert(key.into(), value.into());
            }
        }
        if let Some(fields) = changed {
            // A few bytes ask for a copy of the whole type, even when the result is a known one.
            run.types.charge_for(&known.name, &known.fields)?;
            run.is_ordinary = false;
            *known =
                run.event_type(known.name.clone(), known.has_timestamp, fields, meaning::of)?;
        }
        Ok(())
    }
}

#[cold]
fn intern(schema: Schema<'_>, run: &mut Run<'_>) -> Result<Known, Error> {
    // A field takes three bytes of a frame, and some hundred here.
    let mut charge = run.options.budget().charge("the distinct event types");
    let fields = schema.fields().map(|field| {
        let annotations =
            field.annotations().map(|(key, text)| (key.to_string(), text.to_string()));
        let (name, data_type) = (field.name().to_string(), data_type(field.field_type()));
        let field = Field { name, data_type, annotations: annotations.collect() };
        charge.add(field.size()).map(|()| field)
    });
    let fields: Vec<_> = fields.collect::<Result<_, _>>()?;
    let doubtful =
        (0..fields.len()).filter(|&position| !fields[position].data_type.is_number()).collect();
    drop(charge);
    let event_type =
        run.event_type(schema.name().to_string(), schema.has_timestamp(), fields, meaning::of)?;
    let has_signs =
        matches!(event_type.meaning.role, Role::Anchor { .. } | Role::Metadata | Role::Gap { .. });
    Ok(Known { event_type, doubtful, has_signs })
}

fn data_type(field_type: FieldType) -> DataType {
    match field_type {
        FieldType::Bool => DataType::Bool,
        FieldType::U8 => DataType::UInt(8),
        FieldType::U16 => DataType::UInt(16),
        FieldType::U32 => DataType::UInt(32),
        FieldType::Varint => DataType::UInt(64),
        FieldType::I64 => DataType::Int(64),
        FieldType::F64 => DataType::F64,
        FieldType::String => DataType::Text,
        FieldType::PooledString => DataType::PooledText,
        FieldType::Bytes => DataType::Bytes,
        FieldType::Stack | FieldType::PooledStack => DataType::Stack,
        FieldType::StringMap => DataType::StringMap,
        _ => DataType::Dynamic,
    }
}
