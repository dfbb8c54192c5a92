//! What is kept of an event while the events are sorted.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::tracks::ContentId;
use crate::analysis::intervals::Mark;
use crate::analysis::symbols::Space;
use crate::analysis::texts::TextId;

/// How an event is drawn if it is no end of an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub(super) enum Style {
    #[default]
    Instant,
    /// An instant that is drawn once for each origin, at its start.
    Metadata,
    /// An instant at its origin's start, as no event before it had a time.
    Early,
    /// Its one argument is a counter's value.
    Count,
}

/// The head of a record, which its [arguments](super::arguments) follow.
#[derive(Clone, Copy, Debug, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Stroke {
    pub(super) mark: Mark,
    pub(super) content: ContentId,
    pub(super) category: TextId,
    /// What names its stacks.
    pub(super) space: Space,
    pub(super) style: Style,
}

impl Stroke {
    pub(super) fn split(record: &[u8]) -> (Self, &[u8]) {
        let (head, arguments) = record.split_at(size_of::<Self>());
        (bytemuck::checked::pod_read_unaligned(head), arguments)
    }
}
