//! The second pass: takes marks in order of time, and draws them as slices, arrows and instants.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::mark::{Action, Mark};
use super::packets::{Packets, Slice};
use super::runners;
use super::tracks::ContentId;
use crate::analysis::Origins;
use crate::analysis::intervals::{Interval, Lane, Pairing, Point};
use crate::model::meaning::Edge;
use crate::model::{Budget, Charge, Error, Map};

/// A task can be woken any number of times before it runs. Only so many of those get an arrow.
const MAX_FLOWS_TO_A_SLICE: usize = 16;

/// A slice that has begun.
struct Begun {
    mark: Mark,
    arguments: Box<[u8]>,
    row: u32,
    /// The arrows that end at it.
    flows: Vec<u64>,
}

/// The rows for the spans of one name. A row holds one span at a time, so slices cannot fail to nest.
#[derive(Default)]
struct Rows {
    count: u32,
    free: BinaryHeap<Reverse<u32>>,
}

pub(super) struct Painter<'a> {
    open: Pairing<'a, Begun>,
    canvas: Canvas<'a>,
    /// The arrows that wait for their task to run, by stretch and task. None leads across a gap.
    wakes: Map<(usize, u64), Vec<u64>>,
    flows: u64,
    /// By origin.
    has_metadata: Vec<bool>,
    wakes_charge: Charge,
}

struct Canvas<'a> {
    packets: Packets<'a>,
    origins: &'a Origins,
    rows: Map<(usize, ContentId), Rows>,
    is_empty: bool,
    charge: Charge,
}

impl<'a> Painter<'a> {
    pub(super) fn new(packets: Packets<'a>, origins: &'a Origins, budget: &Budget) -> Self {
        Self {
            open: Pairing::new(origins, budget),
            canvas: Canvas {
                packets,
                origins,
                rows: Map::default(),
                is_empty: true,
                charge: budget.charge("the tracks"),
            },
            wakes: Map::default(),
            flows: 0,
            has_metadata: vec![false; origins.origins.len()],
            wakes_charge: budget.charge("the tasks that have been woken and have not run"),
        }
    }

    pub(super) fn paint(
        &mut self,
        time_ns: u64,
        mark: Mark,
        arguments: &[u8],
    ) -> Result<(), Error> {
        // The budget can run out between a segment's metadata and the choice of its origin.
        let Some(facts) = self.canvas.origins.segments.get(mark.segment as usize) else {
            return Ok(());
        };
        let (origin, task) = (facts.segment.origin, mark.task().map(|task| (facts.stretch, task)));
        let point = Point { time_ns, segment: mark.segment as usize, lane: mark.lane() };
        let (mut time_ns, mut flow, names) = (time_ns, None, &mut self.canvas.packets.names);
        names.symbols.advance(time_ns, &names.texts)?;
        let mark = match mark.action {
            Action::Start | Action::Wake => runners::resolve(mark, origin, names)?,
            _ => mark,
        };
        match mark.action {
            Action::Start => return self.start(point, mark, arguments, task),
            Action::End => {
                return self
                    .open
                    .end(point, Edge::End)
                    .map_or(Ok(()), |ended| self.canvas.slice(ended, arguments));
            }
            Action::EndOfAll => {
                while let Some(ended) = self.open.end(point, Edge::EndOfAll) {
                    self.canvas.slice(ended, arguments)?;
                }
                return Ok(());
            }
            Action::Metadata if std::mem::replace(&mut self.has_metadata[origin], true) => {
                return Ok(());
            }
            Action::Metadata | Action::Early => time_ns = self.canvas.packets.axis.start_ns(origin),
            Action::Name => {
                names.runners.rename(origin, &mark);
                return Ok(());
            }
            Action::Wake => flow = task.map_or(Ok(None), |task| self.wake(task))?,
            Action::TaskEnd => _ = task.and_then(|task| self.wakes.remove(&task)),
            Action::Instant | Action::Count => {}
        }
        self.canvas.is_empty &= mark.action == Action::Metadata;
        self.canvas.packets.moment(origin, time_ns, &mark, flow, arguments)
    }

    /// Ends what is still open, and says whether nothing but metadata was drawn.
    pub(super) fn finish(mut self) -> Result<(bool, Packets<'a>), Error> {
        self.open.finish().try_for_each(|interval| self.canvas.slice(interval, &[]))?;
        Ok((self.canvas.is_empty, self.canvas.packets))
    }

    fn wake(&mut self, task: (usize, u64)) -> Result<Option<u64>, Error> {
        let per_task = Charge::size_of::<((usize, u64), Vec<u64>)>()
            + size_of::<[u64; MAX_FLOWS_TO_A_SLICE]>();
        self.wakes_charge.raise_to((self.wakes.len() + 1) * per_task)?;
        let waiting = self.wakes.entry(task).or_default();
        self.flows += 1;
        Ok((waiting.len() < MAX_FLOWS_TO_A_SLICE)
            .then_some(self.flows)
            .inspect(|&flow| waiting.push(flow)))
    }

    fn start(
        &mut self,
        point: Point,
        mark: Mark,
        arguments: &[u8],
        task: Option<(usize, u64)>,
    ) -> Result<(), Error> {
        let (row, flows) = match point.lane {
            Lane::Worker { .. } | Lane::Turn { .. } => {
                (0, task.and_then(|task| self.wakes.remove(&task)).unwrap_or_default())
            }
            _ => (self.canvas.take_row(&mark)?, Vec::new()),
        };
        let heap_bytes = arguments.len() + size_of_val(&*flows);
        let displaced = self.open.start(
            point,
            Begun { mark, arguments: arguments.into(), row, flows },
            heap_bytes,
        )?;
        displaced.map_or(Ok(()), |displaced| self.canvas.slice(displaced, &[]))
    }
}

impl Canvas<'_> {
    fn take_row(&mut self, mark: &Mark) -> Result<u32, Error> {
        let origin = self.origins.segments[mark.segment as usize].segment.origin;
        let rows = self.rows.entry((origin, mark.content)).or_default();
        if let Some(Reverse(row)) = rows.free.pop() {
            return Ok(row);
        }
        match rows.count {
            0 => self.charge.add_item::<((usize, ContentId), Rows)>(0)?,
            _ => self.charge.add_item::<u32>(0)?,
        }
        rows.count += 1;
        Ok(rows.count - 1)
    }

    /// Draws the part of an interval that lies in the window. `at_end` are the arguments of what ended it.
    fn slice(&mut self, interval: Interval<Begun>, at_end: &[u8]) -> Result<(), Error> {
        let Interval { start, end_ns, is_finished, payload: Begun { mark, arguments, row, flows } } =
            interval;
        let facts = &self.origins.segments[start.segment];
        let (origin, whole) = (facts.segment.origin, start.time_ns..=end_ns);
        if !matches!(start.lane, Lane::Worker { .. } | Lane::Turn { .. }) {
            self.rows.entry((origin, mark.content)).or_default().free.push(Reverse(row));
        }
        let Some(extent) = facts.window.clip(whole.clone()).filter(|_| mark.is_drawn) else {
            return Ok(());
        };
        self.is_empty = false;
        let (is_clipped, at_end) = (extent != whole, Some(at_end).filter(|_| is_finished));
        self.packets.slice(&Slice {
            origin,
            mark,
            row,
            extent,
            is_clipped,
            flows: &flows,
            at_start: &arguments,
            at_end,
        })
    }
}
