//! The second pass: pairs marks, in time order, into slices and flows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::io::Write;

use super::mark::{Action, Mark};
use super::packets::{Flow, Packets};
use super::proto::event::{BEGIN, COUNTER, END, INSTANT};
use super::tracks::{Role, TrackId};
use crate::Error;

/// A task can be woken any number of times before it is polled. Only so many get an arrow.
const MAX_FLOWS_TO_A_POLL: usize = 16;

/// A track holds at most one open slice, so slices cannot fail to nest.
pub(super) struct Painter<W: Write> {
    packets: Packets<W>,
    /// What began the open slice on each worker's track.
    workers: BTreeMap<TrackId, Action>,
    /// The flows that wait for a poll, by process and task.
    wakes: HashMap<(TrackId, u64), Vec<u64>>,
    flows: u64,
    /// Each time that a span is entered and not yet left: the first lane for its name, and its own.
    spans: BTreeMap<Span, Vec<(TrackId, usize)>>,
    /// By the first lane for a name.
    lanes: HashMap<TrackId, Lanes>,
    /// By process.
    latest_ns: HashMap<TrackId, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    process: TrackId,
    is_one_event: bool,
    id: u64,
}

#[derive(Default)]
struct Lanes {
    count: usize,
    free: BinaryHeap<Reverse<usize>>,
}

impl Lanes {
    fn take_lowest(&mut self) -> usize {
        self.free.pop().map(|Reverse(lane)| lane).unwrap_or_else(|| {
            self.count += 1;
            self.count - 1
        })
    }
}

impl<W: Write> Painter<W> {
    pub(super) fn new(packets: Packets<W>) -> Self {
        Self {
            packets,
            workers: BTreeMap::new(),
            wakes: HashMap::new(),
            flows: 0,
            spans: BTreeMap::new(),
            lanes: HashMap::new(),
            latest_ns: HashMap::new(),
        }
    }

    pub(super) fn paint(&mut self, time: u64, mark: Mark, body: &[u8]) -> Result<(), Error> {
        let Mark { action, track, id } = mark;
        let process = self.packets.tracks().get(track).process;
        let span =
            Span { process, is_one_event: matches!(action, Action::Begin | Action::End), id };
        self.latest_ns.insert(process, time);
        match action {
            Action::Count => self.packets.event(time, COUNTER, track, Flow::None, body),
            Action::Instant => self.packets.event(time, INSTANT, track, Flow::None, body),
            Action::Terminate => {
                self.wakes.remove(&(process, id));
                self.packets.event(time, INSTANT, track, Flow::None, body)
            }
            Action::Wake => {
                let (waiting, mut flow) =
                    (self.wakes.entry((process, id)).or_default(), Flow::None);
                if waiting.len() < MAX_FLOWS_TO_A_POLL {
                    self.flows += 1;
                    waiting.push(self.flows);
                    flow = Flow::Starts(self.flows);
                }
                self.packets.event(time, INSTANT, track, flow, body)
            }
            Action::Poll | Action::Park => {
                // After `block_in_place`, another thread goes on as this worker.
                if self.workers.insert(track, action).is_some() {
                    self.packets.unfinished(time, track)?;
                }
                let wakes = (action == Action::Poll).then(|| self.wakes.remove(&(process, id)));
                let wakes = wakes.flatten().unwrap_or_default();
                self.packets.event(time, BEGIN, track, Flow::Ends(&wakes), body)
            }
            Action::EndPoll | Action::Unpark => {
                let opener = if action == Action::EndPoll { Action::Poll } else { Action::Park };
                if self.workers.get(&track) != Some(&opener) {
                    return Ok(());
                }
                self.workers.remove(&track);
                self.packets.event(time, END, track, Flow::None, body)
            }
            Action::Enter | Action::Begin => {
                let lane = self.lanes.entry(track).or_default().take_lowest();
                self.spans.entry(span).or_default().push((track, lane));
                let track = self.lane(track, lane);
                self.packets.event(time, BEGIN, track, Flow::None, body)
            }
            Action::Exit | Action::End => match self.leave(span) {
                Some(track) => self.packets.event(time, END, track, Flow::None, body),
                None => Ok(()),
            },
            Action::Close => self.abandon(span, time),
        }
    }

    /// Ends each slice that is still open at the last moment known of its process.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        for track in std::mem::take(&mut self.workers).into_keys() {
            let process = self.packets.tracks().get(track).process;
            self.packets.unfinished(self.latest_ns[&process], track)?;
        }
        while let Some((&span, _)) = self.spans.first_key_value() {
            self.abandon(span, self.latest_ns[&span.process])?;
        }
        self.packets.finish()
    }

    fn abandon(&mut self, span: Span, time: u64) -> Result<(), Error> {
        while let Some(track) = self.leave(span) {
            self.packets.unfinished(time, track)?;
        }
        Ok(())
    }

    /// Frees the lane that a span took last, and returns its track.
    fn leave(&mut self, span: Span) -> Option<TrackId> {
        let entered = self.spans.get_mut(&span)?;
        let (first, lane) = entered.pop()?;
        if entered.is_empty() {
            self.spans.remove(&span);
        }
        self.lanes.entry(first).or_default().free.push(Reverse(lane));
        Some(self.lane(first, lane))
    }

    fn lane(&mut self, first: TrackId, lane: usize) -> TrackId {
        let tracks = self.packets.tracks();
        let track = tracks.get(first);
        match track.role {
            Role::Spans { name, .. } if lane > 0 => {
                tracks.id(track.process, Role::Spans { name, lane })
            }
            _ => first,
        }
    }
}
