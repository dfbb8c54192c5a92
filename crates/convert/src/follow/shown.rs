//! Remembers which events of a trace have been shown, without keeping them.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use twox_hash::XxHash64;

use crate::formats::Options;
use crate::input::{Input, Source, TraceFile};
use crate::model::{Consumer, Error, Event, EventType, Interest};
use crate::outputs::JsonLines;
use crate::reader::Reader;

/// How many events have a mark, over the traces that changed last. Older ones keep only a few.
const MAX_MARKS: usize = 4 << 20;
const MAX_MARKED_TRACES: usize = 4096;
const FEW_MARKS: usize = 256;

/// The events of a trace that have been shown, or passed over by the selection.
#[derive(Clone, Debug, Default)]
pub(super) struct Shown {
    count: usize,
    /// Digests of the first event, and of all of them.
    first: Option<u64>,
    all: u64,
    /// For each of the first events, a short digest of the trace up to there.
    marks: Vec<u32>,
    /// Whether the trace has been without a file, and has not been seen whole since.
    is_interrupted: bool,
}

/// What an event is, to a reading of the trace from its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Old,
    New,
    /// The file has been rewritten somewhere among the events that have no marks.
    Unknown,
    /// The file is another trace with the same beginning, and must be read again as such.
    OtherTrace,
}

impl Shown {
    pub(super) fn first_event(&self) -> Option<u64> {
        self.first
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn interrupt(&mut self) {
        self.is_interrupted = true;
    }

    /// Judges the event at `index`, given the `digest` of it and all before it.
    pub(super) fn judge(&mut self, index: usize, digest: u64) -> Verdict {
        let differs = self.marks.get(index).is_some_and(|&mark| mark != digest as u32);
        let is_last = index + 1 == self.count;
        if index < self.count && !differs && (!is_last || digest == self.all) {
            self.is_interrupted &= !is_last;
            return Verdict::Old;
        }
        if index < self.count && self.is_interrupted {
            *self = Self::default();
            return Verdict::OtherTrace;
        }
        // Before the last event, this is where the file was cut back to.
        let verdict = if index < self.count && !differs { Verdict::Unknown } else { Verdict::New };
        self.marks.truncate(index);
        if self.marks.len() == index && index < MAX_MARKS {
            self.marks.push(digest as u32);
        }
        self.first = self.first.filter(|_| index > 0).or(Some(digest));
        (self.count, self.all, self.is_interrupted) = (index + 1, digest, false);
        verdict
    }
}

/// A decoder's thread and the follower take turns with it.
#[derive(Clone, Debug, Default)]
pub(super) struct SharedShown(Arc<Mutex<Shown>>);

impl SharedShown {
    pub(super) fn lock(&self) -> MutexGuard<'_, Shown> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The traces that changed last, each with the marks that it had then.
#[derive(Debug, Default)]
pub(super) struct Recent {
    traces: VecDeque<(SharedShown, usize)>,
}

impl Recent {
    /// Takes note of a change, and takes marks from the oldest traces to make room.
    pub(super) fn note(&mut self, shown: SharedShown) {
        self.traces.retain(|(other, _)| !Arc::ptr_eq(&other.0, &shown.0));
        let marks = shown.lock().marks.len();
        self.traces.push_back((shown, marks));
        let mut total: usize = self.traces.iter().map(|(_, marks)| marks).sum();
        while (total > MAX_MARKS || self.traces.len() > MAX_MARKED_TRACES)
            && let Some((oldest, marks)) = self.traces.pop_front()
        {
            total -= marks;
            let mut oldest = oldest.lock();
            oldest.marks.truncate(FEW_MARKS);
            oldest.marks.shrink_to_fit();
        }
    }
}

/// A running digest of events, by the JSON that stands for them.
pub(super) struct Digest(JsonLines<Hashing>);

impl Digest {
    pub(super) fn new() -> Self {
        Self(JsonLines::new(Hashing(XxHash64::with_seed(0))))
    }

    /// The digest of `event` and all before it.
    pub(super) fn add(&mut self, event: &Event<'_>) -> Result<u64, Error> {
        self.0.event(event)?;
        self.0.flush()?;
        Ok(self.0.get_ref().map_or(0, |hashing| hashing.0.finish()))
    }
}

pub(super) struct Hashing(pub(super) XxHash64);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What the start of a file says of it.
pub(super) struct Opening {
    /// The digest of its first event.
    pub(super) first_event: Option<u64>,
    /// Whether its format gives events before the input has ended.
    pub(super) is_stream: bool,
}

/// Faults are left to the reading that follows.
pub(super) fn opening(file: &TraceFile, options: &Options) -> Opening {
    struct First(Option<u64>);

    impl Consumer for First {
        fn interest(&mut self, _: &EventType) -> Interest {
            Interest::Always
        }

        fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
            self.0 = Some(Digest::new().add(event)?);
            Err(Error::Write(io::ErrorKind::BrokenPipe.into()))
        }
    }

    let mut first = First(None);
    let report = Reader::new(options.with_own_budget())
        .read(Source::new(file.file.clone()).with_path(file.path()), &mut first);
    let is_stream = report
        .format
        .is_some_and(|format| (format.is_stream)(&mut Input::new(file.source(), None)));
    Opening { first_event: first.0, is_stream }
}
