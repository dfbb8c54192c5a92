//! Where a tracepoint's fields lie in a sample.

use crate::eventheader::{ByteOrder, Format};

/// The machine whose kernel laid the fields out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) order: ByteOrder,
    pub(super) has_64_bit_long: bool,
    pub(super) dialect: Dialect,
}

/// Whose reading of a tracepoint's format text to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// What the kernel means by it.
    #[default]
    Kernel,
    /// That of Microsoft's decoders, for output that must equal theirs. Every `char` is Latin-1 up
    /// to a NUL, typedefs are unsigned and of unknown width, a `long` has the size of perf's own,
    /// and a name in `user_events_multi` ends at its first dot.
    Microsoft,
}

/// How a field's bytes are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// At its offset.
    Inline,
    /// From its offset to the end.
    Rest,
    /// `__data_loc`: its offset holds their position.
    Absolute,
    /// `__rel_loc`: its offset holds their distance from its own end.
    Relative,
}

/// All that is needed to read one field.
#[derive(Clone, Copy, Debug)]
pub(super) struct FieldLayout {
    pub(super) offset: u16,
    pub(super) size: u16,
    pub(super) place: Place,
    pub(super) format: Format,
    /// The bytes in an element, if it is an array of numbers.
    pub(super) element: Option<u16>,
}
