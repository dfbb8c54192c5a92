//! Frames of every kind.

use super::{Annotation, Event, Schema, Stack};
use crate::Text;
use crate::dial9::definition::checked_entries;
use crate::dial9::grammar::{self, AnnotationEntry};
use crate::dial9::vocabulary::{StackId, StringId};

/// A header or a frame, which has taken effect by the time that it is seen.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub(crate) kind: FrameKind<'a>,
    pub(crate) bytes: &'a [u8],
    pub(crate) offset: u64,
}

impl<'a> Frame<'a> {
    /// What the frame holds.
    #[inline]
    pub fn kind(&self) -> FrameKind<'a> {
        self.kind
    }

    /// The frame as the wire has it, from its tag on.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Where it begins in the stream.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.offset
    }
}

impl<'a> From<Event<'a>> for Frame<'a> {
    #[inline]
    fn from(event: Event<'a>) -> Self {
        Self { kind: FrameKind::Event(event), bytes: event.bytes, offset: event.offset }
    }
}

/// What a [`Frame`] holds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum FrameKind<'a> {
    /// A new batch: schemas, pools and the time base are gone, and ids may be used again.
    Header,
    /// An event type, perhaps repeated.
    Schema(Schema<'a>),
    /// An event.
    Event(Event<'a>),
    /// Strings for later events to refer to.
    StringPool(StringPool<'a>),
    /// Stacks for later events to refer to.
    StackPool(StackPool<'a>),
    /// A new time base, in nanoseconds.
    TimestampReset(u64),
    /// Keys and values for the fields of a schema.
    Annotations(Annotations<'a>),
}

/// The entries of a string pool frame.
#[derive(Clone, Copy, Debug)]
pub struct StringPool<'a>(pub(crate) &'a [u8]);

impl<'a> StringPool<'a> {
    /// The entries, in wire order.
    pub fn iter(&self) -> impl Iterator<Item = (StringId, Text<'a>)> + Clone + use<'a> {
        checked_entries(self.0, grammar::string_pool_entry)
            .map(|entry| (StringId(entry.id), Text::new(entry.content)))
    }
}

/// The entries of a stack pool frame.
#[derive(Clone, Copy, Debug)]
pub struct StackPool<'a>(pub(crate) &'a [u8]);

impl<'a> StackPool<'a> {
    /// The entries, in wire order.
    pub fn iter(&self) -> impl Iterator<Item = (StackId, Stack<'a>)> + Clone + use<'a> {
        checked_entries(self.0, grammar::stack_pool_entry)
            .map(|entry| (StackId(entry.id), Stack::new(entry.content)))
    }
}

/// The entries of an annotations frame, including those that attach to nothing.
#[derive(Clone, Copy, Debug)]
pub struct Annotations<'a> {
    pub(crate) type_id: u64,
    pub(crate) entries: &'a [u8],
}

impl<'a> Annotations<'a> {
    /// The id of the schema that they are for. Here the wire allows more than 16 bits.
    pub fn type_id(&self) -> u64 {
        self.type_id
    }

    /// The entries, in wire order.
    pub fn iter(&self) -> impl Iterator<Item = Annotation<'a>> + Clone + use<'a> {
        checked_entries(self.entries, grammar::annotation_entry).map(
            |AnnotationEntry { field, key, value }| {
                Annotation::new(field, Text::new(key), Text::new(value))
            },
        )
    }
}
