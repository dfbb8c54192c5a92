//! Writes what a capture tells as dial9's frames.

use std::collections::HashSet;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use tracewire::Text;
use tracewire::dial9::{
    Arg, FieldDef, FieldType, Frame, FrameEncoder, SchemaDef, Storage, StreamDecoder, StringId,
    TypeId,
};
use tracewire::link::{Boot, Event, Gap, Kind, Value, ValueType};

use crate::formats::Run;
use crate::formats::dial9::on_heap;
use crate::model::{Charge, Error, GAP, RESTART};

/// A definition's id is its type's, and its name's in the pool. These two are no definition's.
const GAP_TYPE: TypeId = TypeId(14);
const RESTART_TYPE: TypeId = TypeId(15);

pub(super) struct Unwrapper {
    frames: Frames,
    decoder: StreamDecoder<'static>,
    build: Option<u32>,
    /// Holds the schema and the values of one event.
    arena: Bump,
    max_storage: usize,
    charge: Charge,
}

/// The frames that have not been handed on, and what the batch has defined.
struct Frames {
    encoder: FrameEncoder<Vec<u8>>,
    types: HashSet<TypeId>,
    strings: HashSet<StringId>,
}

impl Unwrapper {
    pub(super) fn new(run: &Run<'_>) -> Self {
        let limits = run.options.limits();
        Self {
            frames: Frames {
                encoder: FrameEncoder::new(Vec::new()),
                types: HashSet::new(),
                strings: HashSet::new(),
            },
            decoder: StreamDecoder::heap(Storage::heap()).with_limits(limits),
            build: None,
            arena: Bump::new(),
            max_storage: limits.max_storage(),
            charge: run.options.budget().charge("the schemas and pools of one batch"),
        }
    }

    /// Ids mean nothing outside their build, so another build gets a batch of its own.
    pub(super) fn set_build(&mut self, build: u32) -> Result<(), Error> {
        if self.build.replace(build) != Some(build) {
            (self.frames.types, self.frames.strings) = Default::default();
            self.frames.encoder.write_header()?;
        }
        Ok(())
    }

    pub(super) fn restart(&mut self, boot: Boot, timestamp_ns: u64) -> Result<(), Error> {
        const SCHEMA: SchemaDef<'_> =
            SchemaDef::new(RESTART, &[FieldDef::new("boot", FieldType::U16)]);
        self.frames.event(RESTART_TYPE, &SCHEMA, timestamp_ns, &[Arg::U16(boot.id)])
    }

    pub(super) fn gap(&mut self, Gap { count, cause, timestamp_ns }: Gap) -> Result<(), Error> {
        const SCHEMA: SchemaDef<'_> = SchemaDef::new(
            GAP,
            &[
                FieldDef::new("count", FieldType::Varint).optional(),
                FieldDef::new("cause", FieldType::String),
            ],
        );
        let values = [count.map_or(Arg::Absent, Arg::Varint), Arg::String(cause.message())];
        self.frames.event(GAP_TYPE, &SCHEMA, timestamp_ns, &values)
    }

    /// Says whether any of its values was cut.
    pub(super) fn event(&mut self, event: &Event<'_>) -> Result<bool, Error> {
        self.arena.reset();
        let (arena, definition) = (&self.arena, event.definition());
        let text = |text: Text<'_>| &*arena.alloc_str(&text.to_string_lossy());
        let (mut fields, mut values) = (ArenaVec::new_in(arena), ArenaVec::new_in(arena));
        let mut names = ArenaVec::new_in(arena);

        // Spans, handlers and logs have one type name each, and their own name as a field.
        let (type_name, name_field) = match definition.kind() {
            Kind::Span => ("SpanEnter", Some("span_name")),
            Kind::Interrupt => ("InterruptEnter", Some("name")),
            Kind::Log(level) => {
                names.push("severity");
                fields.push(FieldDef::new("severity", FieldType::String));
                values.push(Arg::String(level.name()));
                ("Log", Some("message"))
            }
            _ => (text(definition.name()), None),
        };
        if let Some(name_field) = name_field {
            names.push(name_field);
            fields.push(ValueType::Name.field(name_field));
            values.push(self.frames.pooled(event.id(), definition.name())?);
        }

        let mut has_cut_value = false;
        for (field, value) in definition.fields().zip(event.values()) {
            let annotations = field.annotations().map(|[key, value]| (text(key), text(value)));
            let annotations = ArenaVec::from_iter_in(annotations, arena).into_bump_slice();
            // Readers of JSON keep only one of two fields with the same name.
            let (given, mut number) = (text(field.name()), 1);
            let mut name = given;
            while names.contains(&name) {
                number += 1;
                name = arena.alloc_str(&format!("{given}_{number}"));
            }
            names.push(name);
            fields.push(field.value_type().field(name).annotated(annotations));
            has_cut_value |= matches!(
                value,
                Value::Text { is_cut: true, .. } | Value::Bytes { is_cut: true, .. }
            );
            // The link's decoder has checked that each number fits its type.
            values.push(match (value, field.value_type()) {
                (Value::Bool(flag), _) => Arg::Bool(flag),
                (Value::UInt(number), ValueType::U8) => Arg::U8(number as u8),
                (Value::UInt(number), ValueType::U16) => Arg::U16(number as u16),
                (Value::UInt(number), ValueType::U32) => Arg::U32(number as u32),
                (Value::UInt(number), _) => Arg::Varint(number),
                (Value::Int(number), _) => Arg::I64(number),
                (Value::F32(number), _) => Arg::F64(number.into()),
                (Value::F64(number), _) => Arg::F64(number),
                (Value::Text { text: whole, is_cut: false }, _) => Arg::String(text(whole)),
                (Value::Text { text: start, .. }, _) => {
                    Arg::String(arena.alloc_str(&format!("{start}…")))
                }
                (Value::Bytes { bytes, .. }, _) => Arg::Bytes(bytes),
                (Value::Name(id, name), _) => self.frames.pooled(id, name)?,
                _ => Arg::Absent,
            });
        }
        let schema = SchemaDef::new(type_name, &fields);
        self.frames.event(TypeId(event.id()), &schema, event.timestamp_ns(), &values)?;
        Ok(has_cut_value)
    }

    /// Hands on the frames that have been written.
    pub(super) fn for_each_frame(
        &mut self,
        mut take: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut bytes = &self.frames.encoder.sink()[..];
        while let Some(frame) = self.decoder.next_frame(&mut bytes)? {
            take(&frame)?;
        }
        self.frames.encoder.sink_mut().clear();
        self.charge.raise_to(on_heap(self.decoder.usage(), self.max_storage))
    }
}

impl Frames {
    fn event(
        &mut self,
        id: TypeId,
        schema: &SchemaDef<'_>,
        timestamp_ns: u64,
        values: &[Arg<'_>],
    ) -> Result<(), Error> {
        if self.types.insert(id) {
            self.encoder.write_schema(id, schema)?;
        }
        Ok(self.encoder.write_event(id, schema, Some(timestamp_ns), values)?)
    }

    fn pooled(&mut self, id: u16, text: Text<'_>) -> Result<Arg<'static>, Error> {
        let id = StringId(id.into());
        if self.strings.insert(id) {
            self.encoder.write_string_pool(&[(id, text)])?;
        }
        Ok(Arg::PooledString(id))
    }
}
