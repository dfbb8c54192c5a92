//! One record that has been checked whole, whichever container it came from.

use std::fmt;

use bumpalo::Bump;
use tracewire::eventheader::{Arity, Event, Field, Item, Str};

use super::notation;
use crate::formats::Run;
use crate::model::meaning::Role;
use crate::model::stacks::OnThread;
use crate::model::{Error, Value};

/// Named values, in an arena.
pub(in crate::formats) type Members<'a> = bumpalo::collections::Vec<'a, (&'a str, Value<'a>)>;

/// What a container has around an event, or in place of one.
pub(in crate::formats) trait Envelope<'a> {
    /// What it calls a record that holds no event.
    fn name(&self) -> Name<'a>;

    fn timestamp_ns(&self) -> Option<u64>;

    fn role(&self) -> Role;

    /// Only for a record that has nothing but [parts](Self::add_parts).
    fn layout(&self) -> Option<Layout> {
        None
    }

    fn on_thread(&self) -> OnThread<'_>;

    /// The fields that it describes itself, in a record that holds no event.
    fn for_each_item(
        &self,
        _visit: &mut dyn FnMut(Item<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Adds the parts of a record whose fields nothing describes.
    fn add_parts<'b>(&'b self, fields: &mut Members<'b>);

    /// Adds what Microsoft's decoder calls `meta`, less a time that is not on the wall clock.
    fn add_meta<'b>(&'b self, meta: &mut Members<'b>);

    /// Adds what Microsoft's JSON has no place for.
    fn add_more_meta<'b>(&'b self, _meta: &mut Members<'b>) {}
}

/// Records with the same layout are of the same type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::formats) struct Layout {
    /// It differs whenever the container may have described anything anew.
    pub(in crate::formats) revision: u64,
    pub(in crate::formats) index: u32,
}

/// The name of a record's type.
#[derive(Clone, Copy)]
pub(in crate::formats) enum Name<'a> {
    Whole(Str<'a>),
    /// Two parts with a colon between them.
    Joined(Str<'a>, Str<'a>),
    Numbered(Str<'a>, u64),
    /// A kind of source and its configuration.
    Unknown(u32, u64),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(name) => f.write_str(&name.to_string_lossy()),
            Self::Joined(first, second) => {
                write!(f, "{}:{}", first.to_string_lossy(), second.to_string_lossy())
            }
            Self::Numbered(first, number) => write!(f, "{}:{number}", first.to_string_lossy()),
            Self::Unknown(kind, config) => write!(f, "type{kind}:{config:#x}"),
        }
    }
}

pub(in crate::formats) struct Entry<'a> {
    pub(in crate::formats) event: Option<Event<'a>>,
    pub(in crate::formats) envelope: Option<&'a dyn Envelope<'a>>,
    /// Where it begins, its length, and how much of the input it takes to know it.
    pub(in crate::formats) offset: u64,
    pub(in crate::formats) len: usize,
    pub(in crate::formats) end: u64,
}

pub(super) fn is_array(field: &Field<'_>) -> bool {
    field.arity() != Arity::Scalar
}

impl<'a> Entry<'a> {
    /// Reads every item, so that no output holds part of an event. Returns about how much memory
    /// its values take.
    pub(super) fn check(&self, run: &mut Run<'_>) -> Result<usize, Error> {
        if self.event.is_some_and(|event| event.name().is_none()) {
            run.warn(format_args!(
                "at byte {}: the event has no metadata; its payload is shown",
                self.offset
            ));
        }
        let mut size = 0;
        self.for_each_item(|item| {
            if let Item::Value(field, _) | Item::ArrayStart(field, _) | Item::StructStart(field) =
                item
            {
                // Each element of an array shares the array's name.
                let is_element = !matches!(item, Item::ArrayStart(..)) && is_array(&field);
                let name = if is_element { 0 } else { field.name().full().as_bytes().len() };
                let text = if let Item::Value(_, datum) = item { datum.bytes().len() } else { 0 };
                size += size_of::<(&str, Value<'_>)>() + 3 * (name + text);
            }
            Ok(())
        })?;
        Ok(size)
    }

    /// The fields that the event's metadata, or else its envelope, describes.
    #[inline]
    pub(super) fn for_each_item(
        &self,
        mut visit: impl FnMut(Item<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match (&self.event, self.envelope) {
            (Some(event), _) if event.name().is_some() => {
                let mut items = event.items();
                while let Some(item) = items.next_item()? {
                    visit(item)?;
                }
                Ok(())
            }
            (None, Some(envelope)) => envelope.for_each_item(&mut visit),
            _ => Ok(()),
        }
    }

    /// What stands in for the fields where nothing describes any: a payload, or a sample's parts.
    pub(super) fn undescribed_fields<'b>(&'b self, arena: &'b Bump) -> Members<'b> {
        let mut fields = Members::new_in(arena);
        match (self.event, self.envelope) {
            (Some(event), _) if event.name().is_none() => {
                fields.push(("payload", Value::Bytes(event.payload())))
            }
            (None, Some(envelope)) => envelope.add_parts(&mut fields),
            _ => {}
        }
        fields
    }

    pub(super) fn name(&self) -> Name<'a> {
        let Some(event) = self.event else {
            return self.envelope.map_or(Name::Whole("".into()), Envelope::name);
        };
        let provider = event.tracepoint().provider();
        event.name().map_or(Name::Numbered(provider, event.header().id.into()), |name| {
            Name::Joined(provider, name.base())
        })
    }

    pub(super) fn timestamp_ns(&self) -> Option<u64> {
        self.envelope?.timestamp_ns()
    }

    /// What Microsoft's decoder calls `meta`, less a time that is not on the wall clock.
    pub(super) fn meta<'b>(&'b self, arena: &'b Bump) -> Members<'b> {
        let mut meta = Members::with_capacity_in(8, arena);
        self.envelope.iter().for_each(|envelope| envelope.add_meta(&mut meta));
        let Some(event) = &self.event else { return meta };
        let (header, tracepoint) = (event.header(), event.tracepoint());
        let decimal = |number: u64| (number != 0).then_some(Value::UInt(number));
        let hex = |number: u64| {
            (number != 0).then(|| notation::text_in(arena, format_args!("{number:#X}")))
        };
        let uuid = |id: Option<_>| id.map(|id| notation::text_in(arena, notation::Uuid(id)));
        let members = [
            ("id", decimal(header.id.into())),
            ("version", decimal(header.version.into())),
            ("level", decimal(tracepoint.level().into())),
            ("keyword", hex(tracepoint.keyword())),
            ("opcode", decimal(header.opcode.into())),
            ("tag", hex(header.tag.into())),
            ("activity", uuid(event.activity_id())),
            ("relatedActivity", uuid(event.related_activity_id())),
        ];
        meta.extend(members.into_iter().filter_map(|(key, value)| Some((key, value?))));
        meta
    }

    /// Adds what the file also says of the event, and Microsoft's JSON has no place for.
    pub(super) fn add_more_meta<'b>(&'b self, meta: &mut Members<'b>) {
        let arena = meta.bump();
        let group = self.event.and_then(|event| event.tracepoint().group());
        meta.extend(group.map(|group| ("group", notation::str_in(arena, group).into())));
        let attributes = self
            .event
            .and_then(|event| event.name())
            .into_iter()
            .flat_map(|name| name.attributes());
        let attributes = attributes.map(|attribute| {
            let text = bumpalo::collections::String::from_iter_in(attribute.value(), arena);
            (notation::str_in(arena, attribute.key()), text.into_bump_str().into())
        });
        let attributes = Members::from_iter_in(attributes, arena).into_bump_slice();
        meta.extend(
            (!attributes.is_empty())
                .then(|| ("attributes", Value::Object(arena.alloc(attributes)))),
        );
        self.envelope.iter().for_each(|envelope| envelope.add_more_meta(meta));
    }
}
