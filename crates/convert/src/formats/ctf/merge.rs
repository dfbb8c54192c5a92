//! Takes the streams of one recording in order of time, and draws the lines where events are missing.
//!
//! While one CPU's stream is absent, the others go on. That time is a segment of its own, in which
//! it is not known how long any thread waited.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, HashSet};
use std::mem;

use tracewire::ctf::Frame;

use super::events::{self, Events};
use super::faults::Faults;
use super::stream::{Notice, Stream};
use super::trace::Trace;
use crate::formats::Run;
use crate::formats::run::REST_LOST;
use crate::input::{Cap, Input};
use crate::model::meaning::Role;
use crate::model::{Consumer, Error, Map, Sign};

/// What a stream has at its time.
enum Next {
    Start,
    Event,
    Notice(Box<Notice>),
}

/// `first` is the recording's first trace, and `tree` has the files of its streams.
pub(super) fn read(
    first: &Trace,
    mut streams: Vec<Stream<'_, '_, '_>>,
    tree: Option<&Input<'_>>,
    cap: &Cap,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
    faults: &mut Faults,
) -> Result<(), Error> {
    first.begin_recording(run)?;
    let (mut events, mut coverage, is_alone) =
        (Events::new(run), Coverage::default(), streams.len() == 1);
    streams
        .iter()
        .filter(|stream| stream.is_absent)
        .for_each(|stream| *coverage.absent.entry(stream.digest).or_default() += 1);
    let mut nexts = Vec::from_iter(streams.iter().map(|_| Next::Start));
    let mut queue = BinaryHeap::from_iter(
        streams.iter().enumerate().map(|(index, stream)| Reverse((stream.time_ns, index))),
    );
    let mut len = run.report.offset;
    while let Some(mut first_in_queue) = queue.peek_mut() {
        let Reverse((_, index)) = *first_in_queue;
        let stream = &mut streams[index];
        match mem::replace(&mut nexts[index], Next::Event) {
            Next::Start => coverage.set_absent(stream, false),
            Next::Event => {
                let Stream { file: Some(file), packets, digest, end, .. } = stream else {
                    unreachable!("an event is in a file")
                };
                let (trace, start) = (file.trace, file.start);
                file.take(|frame| {
                    let Frame::Event(event) = frame else { unreachable!("it has been peeked at") };
                    // Events that are not aligned share a byte, so `len` is a lower bound.
                    (*end, len) = (
                        start + event.offset() + event.size() as u64,
                        len + event.size() as u64 - 1,
                    );
                    cap.check(len)?;
                    let mut plans = trace.plans.borrow_mut();
                    let plan = plans.get(&event, &packets.context, run)?;
                    coverage.before_event(*digest, &plan.event_type.meaning.role, run)?;
                    events.event(&event, plan, &packets.context, *end, run, consumer)
                })?;
            }
            Next::Notice(notice) => {
                let Notice { gaps, restart, is_lossy, is_end, fault } = *notice;
                let time_ns = stream.time_ns;
                for gap in &gaps {
                    coverage.gap(run)?;
                    run.warn(&gap.warning);
                    events::gap(
                        gap,
                        time_ns.filter(|_| restart.is_none()),
                        stream.end,
                        run,
                        consumer,
                    )?;
                }
                if let Some(warning) = &restart {
                    run.warn(warning);
                    if is_alone { first.begin_recording(run) } else { coverage.gap(run) }?;
                    events::restart(time_ns, stream.end, run, consumer)?;
                }
                coverage.has_gap |= is_lossy && gaps.is_empty() || fault.is_some();
                // Without the time of its end, there is no telling how long a stream that is whole lasts.
                let has_ended = is_end && (fault.is_some() || stream.packets.end_ns.is_some());
                coverage.set_absent(stream, has_ended);
                let outcome = fault.map_or(Ok(()), |fault| run.forgive(Err(fault), REST_LOST));
                outcome.or_else(|fault| faults.add(fault, run))?;
                if is_end {
                    PeekMut::pop(first_in_queue);
                    continue;
                }
            }
        }
        if let Some(notice) = stream.advance(tree, run, consumer)? {
            coverage.set_absent(stream, notice.follows_loss());
            nexts[index] = Next::Notice(notice);
        }
        *first_in_queue = Reverse((stream.time_ns, index));
    }
    cap.check(run.report.offset)
}

/// Whether the events so far tell all that happened.
#[derive(Default)]
struct Coverage {
    /// By the digest of a trace, how many of its streams are absent now.
    absent: Map<u64, usize>,
    /// The traces that have had events with a role, and the latest of them to begin.
    traces: HashSet<u64>,
    current: Option<u64>,
    /// What the next such event must be told of.
    has_gap: bool,
    has_changed: bool,
    /// Of the current segment.
    is_partial: bool,
}

impl Coverage {
    fn set_absent(&mut self, stream: &mut Stream<'_, '_, '_>, is_absent: bool) {
        if mem::replace(&mut stream.is_absent, is_absent) != is_absent {
            let count = self.absent.entry(stream.digest).or_default();
            *count = if is_absent { *count + 1 } else { *count - 1 };
            self.has_changed = true;
        }
    }

    fn gap(&mut self, run: &mut Run<'_>) -> Result<(), Error> {
        (self.has_gap, self.has_changed, self.is_partial) = (false, true, false);
        run.sign(Sign::Gap)
    }

    /// Only events that have a role are paired, and only they need the lines.
    #[inline(always)]
    fn before_event(&mut self, trace: u64, role: &Role, run: &mut Run<'_>) -> Result<(), Error> {
        let is_as_before = !self.has_gap && !self.has_changed && self.current == Some(trace);
        if is_as_before || matches!(role, Role::Instant) {
            Ok(())
        } else {
            self.draw_line(trace, run)
        }
    }

    #[cold]
    fn draw_line(&mut self, trace: u64, run: &mut Run<'_>) -> Result<(), Error> {
        let is_first = self.current.is_none();
        if self.traces.insert(trace) {
            // Nothing is known of the time between two sessions.
            self.has_gap |= self.current.replace(trace).is_some();
        }
        let is_partial = self
            .current
            .and_then(|current| self.absent.get(&current))
            .is_some_and(|&count| count > 0);
        if self.has_gap || is_partial != self.is_partial && !is_first {
            self.gap(run)?;
        }
        (self.has_changed, self.is_partial) = (false, is_partial);
        if is_partial { run.sign(Sign::Partial) } else { Ok(()) }
    }
}
