//! Events and definitions, as callers get them. They have been checked whole, so nothing here fails.

use core::iter::from_fn;

use super::grammar::{self, Scalar};
use super::storage::Definitions;
use super::vocabulary::{Boot, FIRST_DEFINED_ID, Kind, ValueType};
use crate::Text;
use crate::invariant::{Assumed, Bounded};
use crate::wire::read::{Stop, take};
use crate::wire::{consume, offset_in};

/// A type of event, or a constant string.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    kind: Kind,
    name: &'a [u8],
    fields: &'a [u8],
}

impl<'a> Definition<'a> {
    fn find(definitions: &'a Definitions<'_>, build: u32, id: u16) -> Option<Self> {
        let (fields, (kind, name)) =
            grammar::definition_head(definitions.get(build, id)?).assumed()?;
        Some(Self { kind, name, fields })
    }

    /// What it defines.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its name, which for a log is the message.
    pub fn name(&self) -> Text<'a> {
        Text::new(self.name)
    }

    /// Its fields, in order.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let mut rest = self.fields;
        from_fn(move || {
            rest.first()?;
            let (value_type, name, annotations);
            (rest, (value_type, name, annotations)) = grammar::field(rest).assumed()?;
            Some(Field { value_type, name, annotations })
        })
    }
}

/// One field of a [`Definition`].
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    value_type: ValueType,
    name: &'a [u8],
    annotations: &'a [u8],
}

impl<'a> Field<'a> {
    /// Its name.
    pub fn name(&self) -> Text<'a> {
        Text::new(self.name)
    }

    /// Its type.
    pub fn value_type(&self) -> ValueType {
        self.value_type
    }

    /// Its keys and their values, such as `unit` and `mV`.
    pub fn annotations(&self) -> impl Iterator<Item = [Text<'a>; 2]> + use<'a> {
        let mut rest = self.annotations;
        from_fn(move || {
            let (after, annotation) = grammar::annotation(rest).assumed()?;
            let texts = annotation?.map(Text::new);
            rest = after;
            Some(texts)
        })
    }
}

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A flag.
    Bool(bool),
    /// An unsigned integer of any width.
    UInt(u64),
    /// A signed integer of any width.
    Int(i64),
    /// A float of 32 bits.
    F32(f32),
    /// A float of 64 bits.
    F64(f64),
    /// Text.
    Text {
        /// As much as the event had room for.
        text: Text<'a>,
        /// Whether there was more.
        is_cut: bool,
    },
    /// Bytes.
    Bytes {
        /// As many as the event had room for.
        bytes: &'a [u8],
        /// Whether there were more.
        is_cut: bool,
    },
    /// A constant string, and its id.
    Name(u16, Text<'a>),
}

/// Where an event's parts lie in its packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    id: u16,
    pub(super) ticks: u64,
    timestamp_ns: u64,
    start: usize,
    numbers_start: usize,
    bytes_start: usize,
    pub(super) end: usize,
}

/// Why an event cannot be read.
pub(super) enum Obstacle {
    Undefined,
    Malformed,
}

impl From<Stop> for Obstacle {
    fn from(_: Stop) -> Self {
        Self::Malformed
    }
}

impl Layout {
    /// Checks the event at `start`, whose time counts from `ticks`.
    pub(super) fn of(
        packet: &[u8],
        start: usize,
        boot: Boot,
        ticks: u64,
        definitions: &Definitions<'_>,
    ) -> Result<Self, Obstacle> {
        // No definition can come for an id that is kept for built-in events.
        let lack =
            |id| if id < FIRST_DEFINED_ID { Obstacle::Malformed } else { Obstacle::Undefined };
        let find = |id| Definition::find(definitions, boot.build, id).ok_or(lack(id));
        let (numbers, (id, delta)) = grammar::event_head(packet.get(start..).assumed_or(&[]))?;
        let ticks = ticks.checked_add(delta.into()).ok_or(Obstacle::Malformed)?;
        let (mut bytes, mut bytes_len) = (numbers, 0usize);
        for field in find(id)?.fields() {
            let scalar;
            (bytes, scalar) = grammar::scalar(field.value_type, bytes)?;
            match scalar {
                Scalar::Length { len, .. } => bytes_len = bytes_len.saturating_add(len),
                Scalar::Name(id) => _ = find(id)?,
                _ => {}
            }
        }
        Ok(Self {
            id,
            ticks,
            timestamp_ns: boot.to_ns(ticks).ok_or(Obstacle::Malformed)?,
            start,
            numbers_start: offset_in(packet, numbers),
            bytes_start: offset_in(packet, bytes),
            end: offset_in(packet, take(bytes, bytes_len)?.0),
        })
    }
}

/// One event.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    boot: Boot,
    layout: Layout,
    definition: Definition<'a>,
    packet: &'a [u8],
    definitions: &'a Definitions<'a>,
}

impl<'a> Event<'a> {
    pub(super) fn new(
        packet: &'a [u8],
        boot: Boot,
        layout: Layout,
        definitions: &'a Definitions<'a>,
    ) -> Option<Self> {
        let definition = Definition::find(definitions, boot.build, layout.id)?;
        Some(Self { boot, layout, definition, packet, definitions })
    }

    /// The id of its definition in its build.
    pub fn id(&self) -> u16 {
        self.layout.id
    }

    /// Its name and its fields.
    pub fn definition(&self) -> Definition<'a> {
        self.definition
    }

    /// Its time on the device's clock, which does not wrap here.
    pub fn ticks(&self) -> u64 {
        self.layout.ticks
    }

    /// The same in nanoseconds, rounded down.
    pub fn timestamp_ns(&self) -> u64 {
        self.layout.timestamp_ns
    }

    /// How many bytes of its packet it takes.
    pub fn size(&self) -> usize {
        self.layout.end.minus(self.layout.start)
    }

    /// A value for each field.
    pub fn values(&self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let Self { boot, layout, definition, packet, definitions } = *self;
        let mut numbers = packet.get(layout.numbers_start..).assumed_or(&[]);
        let mut bytes = packet.get(layout.bytes_start..).assumed_or(&[]);
        definition.fields().map_while(move |field| {
            let scalar;
            (numbers, scalar) = grammar::scalar(field.value_type, numbers).assumed()?;
            Some(match scalar {
                Scalar::Bool(flag) => Value::Bool(flag),
                Scalar::UInt(number) => Value::UInt(number),
                Scalar::Int(number) => Value::Int(number),
                Scalar::F32(number) => Value::F32(number),
                Scalar::F64(number) => Value::F64(number),
                Scalar::Length { len, is_cut } if field.value_type == ValueType::Text => {
                    Value::Text { text: Text::new(consume(&mut bytes, len)), is_cut }
                }
                Scalar::Length { len, is_cut } => {
                    Value::Bytes { bytes: consume(&mut bytes, len), is_cut }
                }
                Scalar::Name(id) => {
                    Value::Name(id, Definition::find(definitions, boot.build, id).assumed()?.name())
                }
            })
        })
    }
}
