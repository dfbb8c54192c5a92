//! dial9 traces.

mod by_type;
mod dump;
mod events;
pub(crate) mod frames;
mod recovery;
pub(crate) mod spans;
pub(crate) mod vocabulary;

pub(crate) use dump::dump;
pub(crate) use events::{TypeTable, read, value};
pub(crate) use recovery::{has_header, header_comes_within};
pub(crate) use vocabulary::tells_time;

/// Whether the first bytes are a header or, if the input is that short, the start of one.
pub(crate) fn has_magic(start: &[u8]) -> bool {
    start.starts_with(b"TRC\0") || b"TRC\0".starts_with(start) || start.starts_with(b"TOKIOTRC")
}
