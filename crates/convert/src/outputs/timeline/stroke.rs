//! What is kept of an event while the events are sorted.

use bytemuck::checked::try_cast;
use bytemuck::{CheckedBitPattern, NoUninit, cast};

use super::tracks::ContentId;
use crate::analysis::intervals::Mark;
use crate::analysis::symbols::Space;
use crate::analysis::texts::TextId;
use crate::model::packing::{Unpacker, put_pair};

/// How an event is drawn if it is no end of an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(super) enum Style {
    #[default]
    Instant,
    /// An instant that is drawn once for each origin, at its start.
    Metadata,
    /// An instant at its origin's start, as no event before it had a time.
    Early,
    /// It has a counter's value in place of arguments.
    Count,
}

/// The head of a record, which its [arguments](super::arguments) follow.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stroke {
    pub(super) mark: Mark,
    pub(super) content: ContentId,
    pub(super) category: TextId,
    /// What names its stacks.
    pub(super) space: Space,
    pub(super) style: Style,
}

impl Stroke {
    #[inline(always)]
    pub(super) fn pack(&self, out: &mut Vec<u8>) {
        self.mark.pack(out);
        put_pair(out, self.content.into(), self.category.into());
        put_pair(out, cast::<_, u32>(self.space).into(), self.style as u64);
    }

    #[inline(always)]
    pub(super) fn unpack(record: &mut Unpacker<'_>) -> Option<Self> {
        Some(Self {
            mark: Mark::unpack(record)?,
            content: record.narrow()?,
            category: record.narrow()?,
            space: cast(record.narrow::<u32>()?),
            style: try_cast(record.narrow::<u8>()?).ok()?,
        })
    }
}
