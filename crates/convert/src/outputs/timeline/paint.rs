//! The second pass: takes strokes in order of time, and draws them as slices, arrows and instants.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::packets::{Packets, Slice};
use super::stroke::{Stroke, Style};
use super::tracks::{Content, ContentId};
use crate::analysis::Origins;
use crate::analysis::intervals::{Action, Form, Paired, Pairing};
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error, Map};

/// A task can be woken any number of times before it runs. Only so many of those get an arrow.
const MAX_FLOWS_TO_A_SLICE: usize = 16;

/// A slice that has begun.
struct Begun {
    stroke: Stroke,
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
        mut time_ns: u64,
        mut stroke: Stroke,
        arguments: &[u8],
    ) -> Result<(), Error> {
        let mark = stroke.mark;
        // The budget can run out between a segment's metadata and the choice of its origin.
        let Some(facts) = self.canvas.origins.segments.get(mark.segment as usize) else {
            return Ok(());
        };
        let (origin, task) = (facts.segment.origin, mark.task().map(|task| (facts.stretch, task)));
        let (mut flow, names) = (None, &mut self.canvas.packets.names);
        names.symbols.advance(time_ns, &names.texts)?;
        if matches!(mark.action, Action::Start | Action::Wake)
            && let Content::Runner { kind, id, .. } = names.contents[stroke.content as usize]
        {
            if mark.form == Form::Naming {
                names.runners.rename(origin, &mark);
            }
            let name = names.runners.get(origin, &mark);
            stroke.content = names.content(Content::Runner { kind, id, name })?;
        }
        match mark.action {
            Action::Start => {
                stroke.mark.name = names.runners.of_start(origin, &mark, &mut names.texts)?;
                return self.start(time_ns, stroke, arguments, task);
            }
            Action::End | Action::EndOfAll => {
                while let Some(ended) = self.open.end(time_ns, &mark) {
                    self.canvas.slice(ended, arguments)?;
                    if mark.action == Action::End {
                        break;
                    }
                }
                return Ok(());
            }
            Action::Name => {
                names.runners.rename(origin, &mark);
                return Ok(());
            }
            Action::Wake => flow = task.map_or(Ok(None), |task| self.wake(task))?,
            Action::TaskEnd => _ = task.and_then(|task| self.wakes.remove(&task)),
            Action::Nothing => {}
        }
        match stroke.style {
            Style::Metadata if std::mem::replace(&mut self.has_metadata[origin], true) => {
                return Ok(());
            }
            Style::Metadata | Style::Early => time_ns = self.canvas.packets.axis.start_ns(origin),
            Style::Count if time_ns == 0 => time_ns = self.canvas.packets.axis.start_ns(origin),
            Style::Instant | Style::Count => {}
        }
        self.canvas.is_empty &= stroke.style == Style::Metadata;
        self.canvas.packets.moment(origin, time_ns, &stroke, flow, arguments)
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
        time_ns: u64,
        stroke: Stroke,
        arguments: &[u8],
        task: Option<(usize, u64)>,
    ) -> Result<(), Error> {
        if let Some(displaced) = self.open.displace(time_ns, &stroke.mark) {
            self.canvas.slice(displaced, &[])?;
        }
        let (row, flows) = match has_rows(stroke.mark.kind) {
            true => (self.canvas.take_row(&stroke)?, Vec::new()),
            false => (0, task.and_then(|task| self.wakes.remove(&task)).unwrap_or_default()),
        };
        let heap_bytes = arguments.len() + size_of_val(&*flows);
        let begun = Begun { stroke, arguments: arguments.into(), row, flows };
        self.open.start(time_ns, stroke.mark, begun, heap_bytes)
    }
}

/// Whether several of one track can be open at once.
fn has_rows(kind: IntervalKind) -> bool {
    matches!(kind, IntervalKind::Span | IntervalKind::Interrupt)
}

impl Canvas<'_> {
    fn take_row(&mut self, stroke: &Stroke) -> Result<u32, Error> {
        let origin = self.origins.segments[stroke.mark.segment as usize].segment.origin;
        let rows = self.rows.entry((origin, stroke.content)).or_default();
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
    fn slice(&mut self, paired: Paired<Begun>, at_end: &[u8]) -> Result<(), Error> {
        let Paired {
            start,
            extent: whole,
            is_finished,
            payload: Begun { stroke, arguments, row, flows },
        } = paired;
        let facts = &self.origins.segments[start.segment as usize];
        let origin = facts.segment.origin;
        if has_rows(start.kind) {
            self.rows.entry((origin, stroke.content)).or_default().free.push(Reverse(row));
        }
        let Some(extent) = facts.window.clip(whole.clone()).filter(|_| start.is_match) else {
            return Ok(());
        };
        self.is_empty = false;
        let (is_clipped, at_end) = (extent != whole, Some(at_end).filter(|_| is_finished));
        self.packets.slice(&Slice {
            origin,
            stroke,
            row,
            extent,
            is_clipped,
            flows: &flows,
            at_start: &arguments,
            at_end,
        })
    }
}
