//! The parts of the caller's memory that can run out.

use core::fmt;

use super::class::ErrorClass;

/// The part of the caller's memory that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Resource {
    /// Slots for schemas, their fields and their annotations.
    SchemaSlots,
    /// Slots for pooled strings.
    StringSlots,
    /// Slots for pooled stacks.
    StackSlots,
    /// The arena for names and pooled strings.
    Text,
    /// The arena for pooled stacks, and for text that is not UTF-8.
    Bytes,
    /// The buffer in which a frame is put together.
    Buffer,
    /// Slots for the index of a format that is read in two passes.
    IndexSlots,
    /// Heap storage reached [`Limits::max_storage`](crate::Limits::max_storage), or the
    /// allocator refused.
    Heap,
}

impl Resource {
    pub(super) const fn class(self) -> ErrorClass {
        ErrorClass::Full
    }

    pub(super) const fn name(self) -> &'static str {
        "storage_full"
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SchemaSlots => "storage is full: out of schema slots",
            Self::StringSlots => "storage is full: out of string slots",
            Self::StackSlots => "storage is full: out of stack slots",
            Self::Text => "storage is full: out of room for text",
            Self::Bytes => "storage is full: out of room for bytes",
            Self::Buffer => "a frame is larger than the buffer",
            Self::IndexSlots => "storage is full: out of index slots",
            Self::Heap => "more memory is needed than the storage limit or the allocator allows",
        })
    }
}
