//! Where events come from.
//!
//! An **origin** is one process, or one boot of a device. Addresses, ids, threads and timestamps
//! mean nothing outside theirs. A **segment** is a run of events of one origin in one input, with
//! no gap in it. Formats give the [`Sign`]s of both, and a [`Tracker`] draws the lines.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::meaning::SampleKind;
use super::{Error, Window};

/// One moment on both an origin's clock and the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    /// On the origin's clock.
    pub timestamp_ns: u64,
    /// Since 1970.
    pub unix_ns: u64,
}

impl Anchor {
    /// What to add to a timestamp to get the time on the wall clock.
    #[inline]
    pub(crate) fn offset_ns(self) -> i128 {
        i128::from(self.unix_ns) - i128::from(self.timestamp_ns)
    }
}

/// What holds for all the events that are being read now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Counts up from 0 over all the inputs of a reader.
    pub segment: usize,
    /// Counts up likewise. It is `None` only for the anchors and the metadata that open a segment.
    pub origin: Option<usize>,
    /// What the selection's bounds come to here.
    pub window: Window,
    /// How the profilers were set.
    pub rates: Rates,
}

/// How often samples were taken, as far as the trace says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rates {
    /// By [`SampleKind`]: samples a second, or the switches or the bytes between two samples.
    pub by_kind: [Option<u64>; 3],
    /// What drove the timer in place of CPU time, as an index of the run's timer events.
    pub timer_event: Option<usize>,
}

impl Rates {
    /// These, with `earlier` ones for those that they lack.
    pub(crate) fn or(self, earlier: Self) -> Self {
        let has_timer = self.by_kind[SampleKind::Timer as usize].is_some();
        Self {
            by_kind: std::array::from_fn(|kind| self.by_kind[kind].or(earlier.by_kind[kind])),
            timer_event: self.timer_event.or(earlier.timer_event.filter(|_| !has_timer)),
        }
    }
}

/// What an input's path says of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// What the inputs of one origin have in common. A stream has none.
    pub(crate) directory: Option<PathBuf>,
    /// The path without its ending, or the stream's name.
    pub(crate) stem: PathBuf,
    pub(crate) host: Option<String>,
    pub(crate) boot_id: Option<String>,
    pub(crate) file: Option<FileNumber>,
    /// Whether its writer may have had more to write.
    pub(crate) is_unsealed: bool,
}

/// A file's place among those of one writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileNumber {
    /// A digest of the name that the files share.
    pub(crate) series: u64,
    pub(crate) number: u64,
}

/// One process, or one boot of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The same in every run that reads it from the same place.
    pub(crate) id: u64,
    /// For people. Two origins may have the same.
    pub(crate) name: String,
    pub(crate) host: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) origin: usize,
    pub(crate) file: Option<FileNumber>,
    pub(crate) follows_gap: bool,
}

/// Something in an input that bears on where its events come from.
#[derive(Debug)]
pub(crate) enum Sign<'a> {
    /// An input begins.
    Input(&'a Place),
    /// What follows may be another trace, joined to this one.
    Opening,
    Anchor(Anchor),
    /// The id that the process gave itself.
    BootId(&'a str),
    /// A device has started. The number counts the boots in this input. The id that it gives a boot may well come
    /// again, so nothing that has been read so far is of the same origin.
    Boot(u64),
    /// A recording begins that shares its origin with no other.
    Recording {
        name: &'a str,
        host: Option<&'a str>,
    },
    Setting(Setting<'a>),
    /// An earlier run has worked out what the segment is.
    Known {
        origin: Origin,
        file: Option<FileNumber>,
        follows_gap: bool,
    },
    /// An event needs its origin, or the input ends, so no more signs can be waited for.
    Due,
    /// Events are missing here.
    Gap,
    /// The segment that has just been decided lacks all the events of some CPU.
    Partial,
}

/// One fact about how a process was set up.
#[derive(Debug)]
pub(crate) enum Setting<'a> {
    Host(&'a str),
    /// See [`Rates::by_kind`].
    Rate(SampleKind, u64),
    /// The event that drove the timer, if that was not CPU time.
    TimerEvent(&'a str),
    /// A worker's id, and the name of its group.
    Worker(u64, &'a str),
    /// Why the trace has less than it should: of one kind of sample, or of anything.
    Caveat(Option<SampleKind>, &'a str),
}

/// Draws the lines between segments and origins.
pub(crate) trait Tracker {
    /// Takes a sign, and the times of the events since the last. Says where the next events are.
    fn observe(
        &mut self,
        sign: Sign<'_>,
        since_last: Option<RangeInclusive<u64>>,
    ) -> Result<Position, Error>;

    /// A segment and its origin, once that is decided.
    fn segment(&self, index: usize) -> Option<(Segment, &Origin)>;
}

/// The names of the events that stand for a gap and for a restart, where a format counts what is lost.
pub(crate) const GAP: &str = "TraceGap";
pub(crate) const RESTART: &str = "TraceRestart";

/// The words in which a gap is warned of.
#[derive(Clone, Copy, Debug)]
pub struct Missing<'a> {
    /// How many events, if that is known.
    pub count: Option<u64>,
    /// Why, as a clause.
    pub cause: &'a str,
}

impl fmt::Display for Missing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            None => write!(f, "events may be missing, as {}", self.cause),
            Some(1) => write!(f, "1 event is missing, as {}", self.cause),
            Some(count) => write!(f, "{count} events are missing, as {}", self.cause),
        }
    }
}
