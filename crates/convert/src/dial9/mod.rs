//! dial9 traces.

mod by_type;
mod dump;
mod events;
mod frames;

pub(crate) use dump::dump;
pub(crate) use events::{read, value};

/// Whether the first bytes are a header or, if the input is that short, the start of one.
pub(crate) fn has_magic(start: &[u8]) -> bool {
    start.starts_with(b"TRC\0") || b"TRC\0".starts_with(start) || start.starts_with(b"TOKIOTRC")
}

/// Whether a type's timestamps are on the trace's clock. Symbols are stamped 0, and old traces
/// stamp their metadata with Unix time.
pub(crate) fn tells_time(name: &str) -> bool {
    !matches!(name, "SymbolTableEntry" | "CallframeDefEvent" | "SegmentMetadataEvent")
}
