//! The tree of tracks.

use indexmap::IndexSet;

use crate::export::Names;

/// An index into [`Tracks`]. Its uuid is one more.
pub(super) type TrackId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Track {
    /// The track of its process. For that track itself, a number that tells it from the others.
    pub(super) process: TrackId,
    pub(super) role: Role,
}

/// What a track shows. All names are indexes of [`Tracks::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Process,
    /// Holds other tracks.
    Group(&'static str),
    /// Holds workers.
    Runtime {
        name: usize,
    },
    Worker(u64),
    /// Spans of one name. Those that overlap get a lane each.
    Spans {
        name: usize,
        lane: usize,
    },
    Instants {
        name: usize,
    },
    Counter {
        name: usize,
        unit: Option<usize>,
    },
}

#[derive(Debug, Default)]
pub(super) struct Tracks {
    pub(super) names: Names,
    all: IndexSet<Track>,
}

impl Tracks {
    pub(super) fn id(&mut self, process: TrackId, role: Role) -> TrackId {
        self.all.insert_full(Track { process, role }).0
    }

    pub(super) fn add_process(&mut self) -> TrackId {
        self.id(self.all.len(), Role::Process)
    }

    pub(super) fn get(&self, id: TrackId) -> Track {
        self.all[id]
    }
}
