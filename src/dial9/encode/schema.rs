//! Event types as a writer describes them.

use crate::dial9::vocabulary::{Declared, FieldType};

/// An event type to write, usually in a `static`.
///
/// ```
/// use tracewire::dial9::{FieldDef, FieldType, SchemaDef};
///
/// static READING: SchemaDef = SchemaDef::new("Reading", &[
///     FieldDef::new("sensor", FieldType::U8),
///     FieldDef::new("level", FieldType::Varint).optional().annotated(&[("unit", "bytes")]),
/// ]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SchemaDef<'a> {
    pub(crate) name: &'a str,
    pub(crate) has_timestamp: bool,
    pub(crate) fields: &'a [FieldDef<'a>],
}

impl<'a> SchemaDef<'a> {
    /// A type whose events have a timestamp and these fields.
    pub const fn new(name: &'a str, fields: &'a [FieldDef<'a>]) -> Self {
        Self { name, has_timestamp: true, fields }
    }

    /// The same type, for events that have no timestamp.
    #[must_use]
    pub const fn without_timestamp(self) -> Self {
        Self { has_timestamp: false, ..self }
    }
}

/// One field of a [`SchemaDef`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDef<'a> {
    pub(crate) name: &'a str,
    pub(crate) declared: Declared,
    pub(crate) annotations: &'a [(&'a str, &'a str)],
    /// Whether it has only 32 bits on a recorder's link. That makes no difference to dial9.
    pub(crate) is_narrow: bool,
}

impl<'a> FieldDef<'a> {
    /// A field that every event has.
    pub const fn new(name: &'a str, field_type: FieldType) -> Self {
        let declared = Declared { field_type, optional: false };
        Self { name, declared, annotations: &[], is_narrow: false }
    }

    /// The same field, which an event may leave out with [`Arg::Absent`](super::Arg::Absent).
    #[must_use]
    pub const fn optional(mut self) -> Self {
        self.declared.optional = true;
        self
    }

    /// The same field with these keys and values, such as `("unit", "ns")` or `("kind", "gauge")`.
    #[must_use]
    pub const fn annotated(self, annotations: &'a [(&'a str, &'a str)]) -> Self {
        Self { annotations, ..self }
    }
}
