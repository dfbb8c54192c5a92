//! The tree of tracks.

use crate::analysis::Origins;
use crate::analysis::intervals::{id_text, unnamed};
use crate::analysis::symbols::{ProcessId, Symbols};
use crate::analysis::texts::{TextId, Texts};
use crate::model::Error;
use crate::model::meaning::IntervalKind;

/// The number of a [`Content`].
pub(super) type ContentId = u32;

/// What a track shows, in whichever origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    /// Holds all of an origin's tracks, if there are several origins.
    Origin,
    /// Holds other tracks.
    Group {
        name: TextId,
    },
    /// It goes by the name of the `stand_in` unless the trace lists it as a worker.
    Worker {
        id: u64,
        stand_in: Option<&'static str>,
    },
    /// The turns of a task or a thread, or the idle times of an executor. Strokes have no `name`, which is filled in
    /// when they are in order of time.
    Runner {
        kind: IntervalKind,
        id: u64,
        name: Option<TextId>,
    },
    /// The turns of all handlers, or of those on one CPU, with a row for each level of nesting.
    Interrupts(Option<u32>),
    /// The times from which events are missing.
    Gaps,
    /// Holds its threads.
    Process(ProcessId),
    /// The samples of a thread, and the times that it ran.
    Thread {
        process: ProcessId,
        tid: u32,
    },
    Spans {
        name: TextId,
    },
    Instants {
        name: TextId,
    },
    Counter {
        event: TextId,
        field: TextId,
        series: TextId,
        unit: Option<TextId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Track {
    pub(super) origin: usize,
    pub(super) content: ContentId,
    /// Spans of one name that overlap get a row each.
    pub(super) row: u32,
    /// See [`Placed::era`](super::axis::Placed::era).
    pub(super) era: u32,
}

impl Content {
    /// What holds it. An origin that is alone needs no group.
    pub(super) fn parent(
        self,
        origin: usize,
        origins: &Origins,
        texts: &mut Texts,
    ) -> Result<Option<Self>, Error> {
        let group = match self {
            Self::Origin => return Ok(None),
            Self::Group { .. } | Self::Gaps | Self::Process(_) => {
                return Ok((origins.origins.len() > 1).then_some(Self::Origin));
            }
            Self::Thread { process, .. } => return Ok(Some(Self::Process(process))),
            Self::Worker { id, .. } => origins.group_of(origin, id).unwrap_or("workers"),
            Self::Runner { kind: IntervalKind::Running, .. } => "threads",
            Self::Runner { .. } | Self::Interrupts(_) => "CPU",
            Self::Spans { .. } => "spans",
            Self::Instants { .. } => "events",
            Self::Counter { .. } => "counters",
        };
        Ok(Some(Self::Group { name: texts.id(group)? }))
    }

    /// `labels` are those of the origins.
    pub(super) fn name(
        self,
        origin: usize,
        origins: &Origins,
        labels: &[String],
        texts: &Texts,
        symbols: &Symbols,
    ) -> String {
        let thread = |process, id, default| {
            format!(
                "{} ({id})",
                symbols.last_thread_name(process, id).map_or(default, |name| texts.get(name))
            )
        };
        match self {
            Self::Process(process) => thread(process, symbols.pid(process).unwrap_or(0), "process"),
            Self::Thread { process, tid } => thread(process, tid, "thread"),
            Self::Origin => labels[origin].clone(),
            Self::Worker { id, stand_in: Some(name) } if origins.group_of(origin, id).is_none() => {
                name.to_owned()
            }
            Self::Worker { id, .. } => format!("worker {id}"),
            Self::Runner { kind, id, name: None } => unnamed(kind, id),
            Self::Runner { kind: IntervalKind::Running, id, name: Some(name) } => {
                format!("{} ({id})", texts.get(name))
            }
            Self::Runner { id, name: Some(name), .. } => {
                format!("{} ({})", texts.get(name), id_text(id))
            }
            Self::Interrupts(None) => "interrupts".to_owned(),
            Self::Interrupts(Some(cpu)) => format!("interrupts on CPU {cpu}"),
            Self::Gaps => "gaps".to_owned(),
            Self::Group { name } | Self::Spans { name } | Self::Instants { name } => {
                texts.get(name).to_owned()
            }
            Self::Counter { event, field, series, .. } => {
                format!("{}.{}{}", texts.get(event), texts.get(field), texts.get(series))
            }
        }
    }
}
