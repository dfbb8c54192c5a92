//! The one kind of record that all tables hold.

use crate::dial9::vocabulary::{Declared, FieldType};

/// Room for one definition: a schema, a field, half an annotation, or a pool entry.
///
/// It takes 32 bytes on every target.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Of a schema, its number of fields. Of a field, its value in the event last read: a scalar
    /// in the low bytes,
    /// or else a count in the low half and a place in the frame in the high half.
    pub(crate) bits: u64,
    /// What an [`Index`](super::index::Index) finds it by. Of a field, how the decoder's
    /// shortcut reads it.
    pub(crate) key: u32,
    /// Other slots, 0 for none: the children in an index; a field's first and last annotation;
    /// or the next annotation.
    pub(crate) links: [u32; 2],
    /// With `len` and `place`, where its name or its content is.
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) place: Place,
    /// A field's type.
    pub(crate) declared: Option<FieldType>,
    /// A field's type in the event last read, `None` if it was absent.
    pub(crate) found: Option<FieldType>,
    /// Whether a field is optional, or a schema has timestamps.
    pub(crate) flag: bool,
}

impl Slot {
    /// An unused slot, to fill arrays with.
    pub const EMPTY: Self = Self {
        bits: 0,
        key: 0,
        links: [0; 2],
        start: 0,
        len: 0,
        place: Place::Text,
        declared: None,
        found: None,
        flag: false,
    };

    #[inline]
    pub(crate) const fn hold(&mut self, Span { place, start, len }: Span) {
        (self.place, self.start, self.len) = (place, start, len);
    }

    /// A field's type, and whether it is optional.
    #[inline]
    pub(crate) fn declaration(&self) -> Option<Declared> {
        self.declared.map(|field_type| Declared { field_type, optional: self.flag })
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Where a name or a pool entry is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(super) place: Place,
    pub(super) start: u32,
    pub(super) len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Text,
    Bytes,
    /// The slice that is being decoded.
    Input,
}
