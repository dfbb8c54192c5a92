//! The frames that define something, seen as one shape: a head, and then entries.
//!
//! They share the code that finds their end and the code that stores them, which keeps the decoder
//! small.

use nom::Parser;

use super::grammar::{self, AnnotationEntry, AnnotationsHead, PoolEntry, SchemaField, SchemaHead};
use super::vocabulary::{TypeId, tag};
use crate::invariant::Assumed;
use crate::wire::read::Parsed;

/// The kinds of frame that define something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Definition {
    Schema,
    StringPool,
    StackPool,
    Annotations,
}

/// What a frame's entries belong to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Head<'a> {
    Schema(SchemaHead<'a>),
    StringPool,
    StackPool,
    /// `None` for an id that is too wide to be a schema's.
    Annotations(Option<TypeId>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry<'a> {
    Field(SchemaField<'a>),
    Pooled(PoolEntry<'a>),
    Annotation(AnnotationEntry<'a>),
}

impl Definition {
    #[inline]
    pub(super) const fn from_tag(tag: u8) -> Option<Self> {
        Some(match tag {
            tag::SCHEMA => Self::Schema,
            tag::STRING_POOL => Self::StringPool,
            tag::STACK_POOL => Self::StackPool,
            tag::ANNOTATIONS => Self::Annotations,
            _ => return None,
        })
    }

    /// The head, and the number of entries.
    #[inline]
    pub(super) fn head(self, input: &[u8]) -> Parsed<'_, (Head<'_>, u32)> {
        match self {
            Self::Schema => grammar::schema_head
                .map(|head| (Head::Schema(head), head.field_count.into()))
                .parse(input),
            Self::StringPool | Self::StackPool => {
                let head =
                    if self == Self::StringPool { Head::StringPool } else { Head::StackPool };
                grammar::pool_head.map(|count| (head, count)).parse(input)
            }
            Self::Annotations => grammar::annotations_head
                .map(|AnnotationsHead { type_id, count }| {
                    (Head::Annotations(type_id.try_into().ok().map(TypeId)), count.into())
                })
                .parse(input),
        }
    }

    pub(super) fn entry(self, input: &[u8]) -> Parsed<'_, Entry<'_>> {
        match self {
            Self::Schema => grammar::schema_field.map(Entry::Field).parse(input),
            Self::StringPool => grammar::string_pool_entry.map(Entry::Pooled).parse(input),
            Self::StackPool => grammar::stack_pool_entry.map(Entry::Pooled).parse(input),
            Self::Annotations => grammar::annotation_entry.map(Entry::Annotation).parse(input),
        }
    }
}

/// The entries in `bytes`, which have been checked whole and hold nothing else.
#[inline]
pub(super) fn checked_entries<'a, T>(
    mut bytes: &'a [u8],
    entry: impl Fn(&'a [u8]) -> Parsed<'a, T> + Clone,
) -> impl Iterator<Item = T> + Clone {
    core::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let next;
        (bytes, next) = entry(bytes).assumed()?;
        Some(next)
    })
}
