//! Pairs the starts and the ends of intervals. Marks must come in order of time.
//!
//! An interval is finished only if its own end is there, with no gap before it. Any other is
//! unfinished, and ends at whatever contradicts it or at the last time that is known before the
//! gap, whichever is earlier. So is one that overlaps another of the same stand-in, as their ends
//! cannot be told apart. A window plays no part here: it clips what has been paired.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::mem;
use std::ops::RangeInclusive;

use super::mark::{Action, Form, Mark};
use crate::analysis::Origins;
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error, Map};

#[derive(Debug)]
pub(crate) struct Paired<T> {
    pub(crate) start: Mark,
    pub(crate) extent: RangeInclusive<u64>,
    pub(crate) is_finished: bool,
    /// What was given with its start.
    pub(crate) payload: T,
}

#[derive(Debug)]
struct Open<T> {
    start: Mark,
    start_ns: u64,
    payload: T,
    size: usize,
    /// Whether the next end in its lane may be another thread's.
    is_ambiguous: bool,
}

/// What has one interval at a time, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Lane {
    /// Its polls and its parks.
    Worker(u64),
    Turns(IntervalKind, u64),
    /// A kernel's handlers of one level on one CPU.
    Handlers(u64, u32),
    /// The two ends of one event.
    Whole(u64),
}

impl Lane {
    /// Spans and a firmware's interrupts have none, as an end belongs to the latest of several starts.
    #[inline]
    fn of(mark: &Mark) -> Option<Self> {
        Some(match mark.kind {
            IntervalKind::Poll | IntervalKind::Park => Self::Worker(mark.id),
            IntervalKind::Span if mark.form == Form::Whole => Self::Whole(mark.id),
            IntervalKind::Span => return None,
            IntervalKind::Interrupt => Self::Handlers(mark.id, mark.cpu()?),
            // A thread gets its CPU back in the same way, however it lost it.
            IntervalKind::Preempted => Self::Turns(IntervalKind::Blocked, mark.id),
            kind => Self::Turns(kind, mark.id),
        })
    }
}

/// The origin, the span's id unless it is an interrupt, the visitor, and a number that counts the visits.
type Visit = (usize, Option<u64>, Option<u64>, u64);

/// A stretch, a stand-in, and a kind of interval.
type Crowd = (usize, u64, IntervalKind);

#[derive(Debug)]
pub(crate) struct Pairing<'a, T> {
    origins: &'a Origins,
    /// By origin and lane.
    lanes: Map<(usize, Lane), Open<T>>,
    nested: BTreeMap<Visit, Open<T>>,
    visits: u64,
    /// How many threads are inside.
    crowds: Map<Crowd, u64>,
    /// What the open intervals take.
    size: usize,
    charge: Charge,
}

impl<'a, T> Pairing<'a, T> {
    pub(crate) fn new(origins: &'a Origins, budget: &Budget) -> Self {
        let charge = budget.charge("the intervals that are open at once");
        Self {
            origins,
            lanes: Map::default(),
            nested: BTreeMap::new(),
            visits: 0,
            crowds: Map::default(),
            size: 0,
            charge,
        }
    }

    /// Ends the interval that `start` contradicts, if any. Call it before [`start`](Self::start).
    #[inline]
    pub(crate) fn displace(&mut self, time_ns: u64, start: &Mark) -> Option<Paired<T>> {
        let open = self.lanes.remove(&(self.origin(start), Lane::of(start)?))?;
        Some(self.close(open, Some((time_ns, start)), false))
    }

    /// Opens an interval, whose `payload` owns `heap_bytes`.
    #[inline]
    pub(crate) fn start(
        &mut self,
        start_ns: u64,
        start: Mark,
        payload: T,
        heap_bytes: usize,
    ) -> Result<(), Error> {
        let size = Charge::size_of::<(Visit, Open<T>)>() + heap_bytes;
        self.size += size;
        let is_ambiguous = self.crowd(&start).is_some_and(|key| {
            let crowd = self.crowds.entry(key).or_default();
            *crowd += 1;
            *crowd > 1
        });
        self.charge.raise_to(self.size + self.crowds.len() * Charge::size_of::<(Crowd, u64)>())?;
        let (open, origin) =
            (Open { start, start_ns, payload, size, is_ambiguous }, self.origin(&start));
        self.visits += 1;
        match Lane::of(&start) {
            Some(lane) => self.lanes.insert((origin, lane), open),
            None => {
                self.nested.insert((origin, span_id(&start), start.visitor(), self.visits), open)
            }
        };
        Ok(())
    }

    /// Returns an interval that `end` ends. After [`Action::EndOfAll`] there can be more: ask again.
    #[inline]
    pub(crate) fn end(&mut self, time_ns: u64, end: &Mark) -> Option<Paired<T>> {
        let (origin, ends_all) = (self.origin(end), end.action == Action::EndOfAll);
        if let Some(crowd) = self.crowd(end).and_then(|key| self.crowds.get_mut(&key)) {
            *crowd = crowd.saturating_sub(1);
        }
        let (open, is_its_end) = match Lane::of(end) {
            Some(lane) => {
                let Entry::Occupied(open) = self.lanes.entry((origin, lane)) else { return None };
                let is_its_end =
                    !matches!(lane, Lane::Worker(_)) || open.get().start.kind == end.kind;
                ((is_its_end || ends_all).then(|| open.remove())?, is_its_end)
            }
            None => {
                let id = span_id(end);
                let latest = |from, to| {
                    let visits =
                        self.nested.range((origin, id, from, 0)..=(origin, id, to, u64::MAX));
                    visits.map(|(&visit, _)| visit).next_back()
                };
                // A visitor that is not named may be any.
                let visit = match end.visitor().filter(|_| !ends_all) {
                    visitor @ Some(_) => latest(visitor, visitor).or_else(|| latest(None, None)),
                    None => latest(None, None).or_else(|| latest(None, Some(u64::MAX))),
                };
                (self.nested.remove(&visit?)?, !ends_all)
            }
        };
        Some(self.close(open, Some((time_ns, end)), is_its_end))
    }

    /// Whether a worker has begun a poll that nothing has ended.
    pub(crate) fn is_polling(&self, origin: usize, worker: u64) -> bool {
        let open = self.lanes.get(&(origin, Lane::Worker(worker)));
        open.is_some_and(|open| open.start.kind == IntervalKind::Poll)
    }

    /// The intervals that nothing has ended.
    pub(crate) fn finish(mut self) -> impl Iterator<Item = Paired<T>> {
        let lanes = BTreeMap::from_iter(mem::take(&mut self.lanes)).into_values();
        lanes
            .chain(mem::take(&mut self.nested).into_values())
            .map(move |open| self.close(open, None, false))
    }

    #[inline]
    fn origin(&self, mark: &Mark) -> usize {
        self.origins.segments[mark.segment as usize].segment.origin
    }

    #[inline]
    fn stretch(&self, mark: &Mark) -> usize {
        self.origins.segments[mark.segment as usize].stretch
    }

    #[inline]
    fn crowd(&self, mark: &Mark) -> Option<Crowd> {
        let is_crowd = mark.form == Form::StandIn
            && self.origins.group_of(self.origin(mark), mark.id).is_none();
        is_crowd.then(|| (self.stretch(mark), mark.id, mark.kind))
    }

    #[inline]
    fn close(
        &mut self,
        Open { start, start_ns, payload, size, is_ambiguous }: Open<T>,
        by: Option<(u64, &Mark)>,
        is_its_end: bool,
    ) -> Paired<T> {
        self.size -= size;
        let stretch = self.stretch(&start);
        let last_known_ns = self.origins.stretch_end_ns(stretch).max(start_ns);
        let (end_ns, is_finished) = match by {
            Some((time_ns, by)) if self.stretch(by) == stretch => {
                (time_ns, is_its_end && !is_ambiguous)
            }
            Some((time_ns, _)) => (time_ns.min(last_known_ns), false),
            None => (last_known_ns, false),
        };
        Paired { start, extent: start_ns..=end_ns, is_finished, payload }
    }
}

fn span_id(mark: &Mark) -> Option<u64> {
    (mark.kind == IntervalKind::Span).then_some(mark.id)
}
