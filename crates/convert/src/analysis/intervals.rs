//! Pairs the starts and the ends of intervals. Edges must come in order of time.
//!
//! An interval is finished only if its own end is there, with no gap before it. Any other is
//! unfinished, and ends at whatever contradicts it or at the last time that is known before the
//! gap, whichever is earlier. So is one that overlaps another of the same stand-in, as their ends
//! cannot be told apart. A window plays no part here: it clips what has been paired.

use std::collections::BTreeMap;
use std::mem;
use std::ops::RangeInclusive;

use super::Origins;
use super::texts::TextId;
use crate::model::meaning::Edge;
use crate::model::{Budget, Charge, Error, Map};

/// Where an interval lies, within its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// A worker does one thing at a time, of some `kind`. A stand-in is any number of threads,
    /// unless the trace lists it as a worker.
    Worker { id: u64, kind: TextId, is_stand_in: bool },
    /// A task or an executor has one turn at a time, of this `kind`.
    Turn { id: u64, kind: TextId },
    /// Intervals that lie within one another, so that an end belongs to the latest start.
    Nested,
    /// Each visitor can be in a span any number of times.
    Span { id: u64, visitor: Option<u64> },
    /// The two ends of one event, which share this number.
    Whole(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub(crate) time_ns: u64,
    pub(crate) segment: usize,
    pub(crate) lane: Lane,
}

#[derive(Debug)]
pub(crate) struct Interval<T> {
    pub(crate) start: Point,
    pub(crate) end_ns: u64,
    pub(crate) is_finished: bool,
    /// What was given with its start.
    pub(crate) payload: T,
}

#[derive(Debug)]
struct Open<T> {
    start: Point,
    payload: T,
    size: usize,
    /// Whether the next end in its lane may be another thread's.
    is_ambiguous: bool,
}

/// The origin, the kind of lane, its id, the visitor, and a number that counts the visits.
type Visit = (usize, Sort, u64, Option<u64>, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Span,
    Whole,
    Turn(TextId),
    Nested,
}

#[derive(Debug)]
pub(crate) struct Pairing<'a, T> {
    origins: &'a Origins,
    /// By origin and worker.
    workers: Map<(usize, u64), Open<T>>,
    spans: BTreeMap<Visit, Open<T>>,
    visits: u64,
    /// How many threads are inside each kind of interval of each stand-in, by stretch.
    crowds: Map<(usize, u64, TextId), u64>,
    /// What the open intervals take.
    size: usize,
    charge: Charge,
}

impl<'a, T> Pairing<'a, T> {
    pub(crate) fn new(origins: &'a Origins, budget: &Budget) -> Self {
        let charge = budget.charge("the intervals that are open at once");
        Self {
            origins,
            workers: Map::default(),
            spans: BTreeMap::new(),
            visits: 0,
            crowds: Map::default(),
            size: 0,
            charge,
        }
    }

    /// Opens an interval, whose `payload` owns `heap_bytes`. Returns the one that this ends.
    pub(crate) fn start(
        &mut self,
        start: Point,
        payload: T,
        heap_bytes: usize,
    ) -> Result<Option<Interval<T>>, Error> {
        let size = Charge::size_of::<(Visit, Open<T>)>() + heap_bytes;
        self.size += size;
        let is_ambiguous = self.crowd_key(start).is_some_and(|key| {
            let crowd = self.crowds.entry(key).or_default();
            *crowd += 1;
            *crowd > 1
        });
        let crowds_size = self.crowds.len() * Charge::size_of::<((usize, u64, TextId), u64)>();
        self.charge.raise_to(self.size + crowds_size)?;
        let (open, origin) = (Open { start, payload, size, is_ambiguous }, self.origin(start));
        self.visits += 1;
        let displaced = match start.lane {
            Lane::Worker { id, .. } => self.workers.insert((origin, id), open),
            Lane::Span { id, visitor } => {
                self.spans.insert((origin, Sort::Span, id, visitor, self.visits), open)
            }
            Lane::Whole(id) => self.spans.insert((origin, Sort::Whole, id, None, 0), open),
            Lane::Turn { id, kind } => {
                self.spans.insert((origin, Sort::Turn(kind), id, None, 0), open)
            }
            Lane::Nested => self.spans.insert((origin, Sort::Nested, 0, None, self.visits), open),
        };
        Ok(displaced.map(|open| self.close(open, Some(start), false)))
    }

    /// Returns an interval that `end` ends. After [`Edge::EndOfAll`] there can be more: ask again.
    pub(crate) fn end(&mut self, end: Point, edge: Edge) -> Option<Interval<T>> {
        let origin = self.origin(end);
        if let Some(crowd) = self.crowd_key(end).and_then(|key| self.crowds.get_mut(&key)) {
            *crowd = crowd.saturating_sub(1);
        }
        let (open, is_its_end) = match end.lane {
            Lane::Worker { id, .. } => {
                let is_its_end = self.workers.get(&(origin, id))?.start.lane == end.lane;
                (is_its_end || edge == Edge::EndOfAll).then_some(())?;
                (self.workers.remove(&(origin, id))?, is_its_end)
            }
            Lane::Span { id, visitor } => {
                let latest = |from, to| self.latest(origin, Sort::Span, id, from..=to);
                // A visitor that is not named may be any.
                let visit = match visitor.filter(|_| edge == Edge::End) {
                    Some(_) => latest(visitor, visitor).or_else(|| latest(None, None)),
                    None => latest(None, None).or_else(|| latest(None, Some(u64::MAX))),
                };
                (self.spans.remove(&visit?)?, edge == Edge::End)
            }
            Lane::Whole(id) => (self.spans.remove(&(origin, Sort::Whole, id, None, 0))?, true),
            Lane::Turn { id, kind } => {
                (self.spans.remove(&(origin, Sort::Turn(kind), id, None, 0))?, true)
            }
            Lane::Nested => {
                (self.spans.remove(&self.latest(origin, Sort::Nested, 0, None..=None)?)?, true)
            }
        };
        Some(self.close(open, Some(end), is_its_end))
    }

    /// The intervals that nothing has ended.
    pub(crate) fn finish(mut self) -> impl Iterator<Item = Interval<T>> {
        let workers = BTreeMap::from_iter(mem::take(&mut self.workers)).into_values();
        workers
            .chain(mem::take(&mut self.spans).into_values())
            .map(move |open| self.close(open, None, false))
    }

    /// The visit that began last, of the last of these `visitors` that has one.
    fn latest(
        &self,
        origin: usize,
        sort: Sort,
        id: u64,
        visitors: RangeInclusive<Option<u64>>,
    ) -> Option<Visit> {
        let visits = (origin, sort, id, *visitors.start(), 0)
            ..=(origin, sort, id, *visitors.end(), u64::MAX);
        self.spans.range(visits).next_back().map(|(&visit, _)| visit)
    }

    fn origin(&self, point: Point) -> usize {
        self.origins.segments[point.segment].segment.origin
    }

    fn crowd_key(&self, point: Point) -> Option<(usize, u64, TextId)> {
        let Lane::Worker { id, kind, is_stand_in: true } = point.lane else { return None };
        let is_listed = self.origins.group_of(self.origin(point), id).is_some();
        (!is_listed).then_some((self.origins.segments[point.segment].stretch, id, kind))
    }

    fn close(
        &mut self,
        Open { start, payload, size, is_ambiguous }: Open<T>,
        by: Option<Point>,
        is_its_end: bool,
    ) -> Interval<T> {
        self.size -= size;
        let stretch = |point: Point| self.origins.segments[point.segment].stretch;
        let last_known_ns = self.origins.stretch_end_ns(stretch(start)).max(start.time_ns);
        let (end_ns, is_finished) = match by {
            Some(by) if stretch(by) == stretch(start) => (by.time_ns, is_its_end && !is_ambiguous),
            Some(by) => (by.time_ns.min(last_known_ns), false),
            None => (last_known_ns, false),
        };
        Interval { start, end_ns, is_finished, payload }
    }
}
