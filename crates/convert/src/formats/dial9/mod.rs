//! dial9 traces.

mod by_type;
mod dump;
mod events;
mod frames;
mod meaning;
mod pieces;
mod recovery;
mod signs;
mod sizes;
mod slice;
mod types;
mod values;

pub(super) use frames::{Extent, FrameConsumer, FrameSource, deliver};
pub(super) use recovery::has_header;
pub(super) use sizes::on_heap;
pub use slice::Slice;

use super::Format;
use crate::input::Input;

pub(super) static FORMAT: Format = Format {
    has_magic,
    size_keys: &["storage"],
    explain_sizes: sizes::explain,
    ..format_of::<frames::Plain>("dial9")
};

/// A format that does all that dial9 does, by way of the frames that `S` gives.
pub(super) const fn format_of<S: FrameSource>(name: &'static str) -> Format {
    Format {
        dump: Some(dump::dump::<S>),
        frames: Some(|input, run, consumer| S::for_each(input, run, consumer)),
        has_samples: true,
        ..Format::new(name, events::read::<S>)
    }
}

/// Whether the first bytes are a header or, if the input is that short, the start of one.
fn has_magic(input: &mut Input<'_>) -> bool {
    let start = input.peek(8);
    start.starts_with(b"TRC\0") || b"TRC\0".starts_with(start) || start.starts_with(b"TOKIOTRC")
}
