//! What is kept of an event while the events are sorted.

use super::tracks::TrackId;

/// What an event does to its track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Instant,
    Count,
    /// For these three, the id is a task's.
    Poll,
    Wake,
    Terminate,
    EndPoll,
    Park,
    Unpark,
    /// For these three, the id is a span's.
    Enter,
    Exit,
    Close,
    /// The two ends of a span that is one event. The id pairs them.
    Begin,
    End,
}

impl Action {
    /// In the order of declaration.
    const ALL: [Self; 13] = {
        use Action::*;
        [
            Instant, Count, Poll, Wake, Terminate, EndPoll, Park, Unpark, Enter, Exit, Close,
            Begin, End,
        ]
    };
}

/// The head of a record. Its body is the encoded name and arguments of a `TrackEvent`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub(super) action: Action,
    pub(super) track: TrackId,
    pub(super) id: u64,
}

impl Mark {
    pub(super) fn to_bytes(self) -> [[u8; 8]; 2] {
        [(self.track as u64) << 8 | self.action as u64, self.id].map(u64::to_le_bytes)
    }

    pub(super) fn split(record: &[u8]) -> Option<(Self, &[u8])> {
        let (place, rest) = record.split_first_chunk()?;
        let (id, body) = rest.split_first_chunk()?;
        let action = *Action::ALL.get(usize::from(place[0]))?;
        let track = (u64::from_le_bytes(*place) >> 8) as usize;
        Some((Self { action, track, id: u64::from_le_bytes(*id) }, body))
    }
}
