//! What is kept of an event while the events are sorted.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::tracks::ContentId;
use crate::analysis::intervals::Lane;
use crate::analysis::symbols::Space;
use crate::analysis::texts::TextId;
use crate::model::meaning::Edge;

/// What an event does to its track.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(super) enum Action {
    #[default]
    Instant,
    /// An instant that is drawn once for each origin, at its start.
    Metadata,
    /// An instant at its origin's start, as no event before it had a time.
    Early,
    /// Its one argument is a counter's value.
    Count,
    /// Instants that are about the mark's task.
    Wake,
    TaskEnd,
    /// From here on, the runner that is its content has its name.
    Name,
    /// The ends of an interval. See [`Edge`].
    Start,
    End,
    EndOfAll,
}

impl From<Edge> for Action {
    fn from(edge: Edge) -> Self {
        match edge {
            Edge::Start => Self::Start,
            Edge::End => Self::End,
            Edge::EndOfAll => Self::EndOfAll,
        }
    }
}

/// The variants of [`Lane`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(super) enum LaneKind {
    #[default]
    Worker,
    StandIn,
    Turn,
    Nested,
    Span,
    Whole,
}

/// The head of a record, which its [arguments](super::arguments) follow.
#[derive(Clone, Copy, Debug, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Mark {
    /// The worker, the runner or the span whose interval it begins or ends.
    pub(super) id: u64,
    /// The task that it is about, or the visitor of its span.
    pub(super) task: u64,
    pub(super) segment: u32,
    pub(super) content: ContentId,
    pub(super) category: TextId,
    pub(super) name: TextId,
    /// What names its stacks.
    pub(super) space: Space,
    pub(super) action: Action,
    pub(super) lane: LaneKind,
    pub(super) has_task: bool,
    /// A start that is not drawn is still paired.
    pub(super) is_drawn: bool,
}

impl Mark {
    pub(super) fn with_task(self, task: Option<u64>) -> Self {
        Self { task: task.unwrap_or(0), has_task: task.is_some(), ..self }
    }

    pub(super) fn task(&self) -> Option<u64> {
        self.has_task.then_some(self.task)
    }

    pub(super) fn lane(&self) -> Lane {
        match self.lane {
            LaneKind::Worker | LaneKind::StandIn => {
                let is_stand_in = self.lane == LaneKind::StandIn;
                Lane::Worker { id: self.id, kind: self.category, is_stand_in }
            }
            LaneKind::Turn => Lane::Turn { id: self.id, kind: self.category },
            LaneKind::Nested => Lane::Nested,
            LaneKind::Span => Lane::Span { id: self.id, visitor: self.task() },
            LaneKind::Whole => Lane::Whole(self.id),
        }
    }

    pub(super) fn split(record: &[u8]) -> (Self, &[u8]) {
        let (head, arguments) = record.split_at(size_of::<Self>());
        (bytemuck::checked::pod_read_unaligned(head), arguments)
    }
}
