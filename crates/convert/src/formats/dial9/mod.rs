//! dial9 traces.

mod by_type;
mod dump;
mod events;
mod frames;
mod meaning;
mod recovery;
mod signs;
mod sizes;
mod slice;
mod types;
mod values;

pub(super) use recovery::{has_header, header_comes_within};
pub use slice::Slice;

use super::Format;
use crate::input::Input;

pub(super) static FORMAT: Format = Format {
    has_magic,
    dump: Some(dump::dump),
    has_samples: true,
    size_keys: &["storage"],
    explain_sizes: sizes::explain,
    ..Format::new("dial9", events::read)
};

/// Whether the first bytes are a header or, if the input is that short, the start of one.
fn has_magic(input: &mut Input<'_>) -> bool {
    let start = input.peek(8);
    start.starts_with(b"TRC\0") || b"TRC\0".starts_with(start) || start.starts_with(b"TOKIOTRC")
}
