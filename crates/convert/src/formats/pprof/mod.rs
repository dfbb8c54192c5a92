//! pprof profiles.

mod detect;
mod events;
mod names;
mod stacks;

pub(super) use detect::{is_protobuf_throughout, may_begin};

use super::{Format, Sizes};

pub(super) static FORMAT: Format = Format {
    has_late_marks: |input| detect::begins_surely(input.peek(0)),
    has_samples: true,
    size_keys: &["buffer", "index_slots"],
    explain_sizes,
    is_stream: |_| false,
    ..Format::new("pprof", events::read)
};

fn explain_sizes(sizes: &mut Sizes) -> Option<String> {
    let (len, slots) = sizes.get("buffer").zip(sizes.get("index_slots"))?;
    Some(format!(
        "A decoder with no heap needs:
    let mut buffer = [0; {len}];
    let mut slots = [pprof::Slot::EMPTY; {slots}];"
    ))
}
