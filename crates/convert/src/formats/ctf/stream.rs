//! The files of one stream in turn, and what is missing from them.

use std::collections::VecDeque;
use std::mem;

use tracewire::ctf::{Counters, Frame, Packet};

use super::file::{Bytes, OpenFile, Upcoming, Waiting};
use super::values::PacketContext;
use crate::formats::Run;
use crate::input::Input;
use crate::model::{Consumer, Error, Missing};

/// Events that are missing, up to the time at which this is told.
pub(super) struct Gap {
    pub(super) count: Option<u64>,
    pub(super) cause: String,
    pub(super) warning: String,
}

/// What a stream has to tell between two of its packets, or after the last.
#[derive(Default)]
pub(super) struct Notice {
    pub(super) gaps: Vec<Gap>,
    /// The warning, if the tracer has started again.
    pub(super) restart: Option<String>,
    /// Whether the packet that begins counts discarded events, which may be from before it.
    pub(super) is_lossy: bool,
    pub(super) is_end: bool,
    pub(super) fault: Option<Error>,
}

impl Notice {
    /// Whether the stream lacks events from its last one up to the notice.
    pub(super) fn follows_loss(&self) -> bool {
        !self.gaps.is_empty() || self.is_lossy || self.restart.is_some() || self.fault.is_some()
    }
}

pub(super) struct Stream<'t, 'i, 'a> {
    files: VecDeque<Waiting<'t>>,
    pub(super) file: Option<OpenFile<'t, 'i, 'a>>,
    /// See [`Trace::digest`](super::trace::Trace::digest).
    pub(super) digest: u64,
    /// Of what comes next, or else of what came last.
    pub(super) time_ns: Option<u64>,
    /// Whether it may have had events by now that are not there.
    pub(super) is_absent: bool,
    /// How much of the input it takes to know the last frame.
    pub(super) end: u64,
    pub(super) packets: Packets,
}

/// What is known from the packets so far.
#[derive(Default)]
pub(super) struct Packets {
    pub(super) context: PacketContext,
    counters: Option<Counters>,
    begin_ns: Option<u64>,
    pub(super) end_ns: Option<u64>,
    /// What the current one says was discarded, which is told when it ends.
    discarded: Option<Gap>,
    /// Whether the file so far only repeats an earlier one, as LTTng's snapshots that overlap do.
    may_repeat: bool,
}

impl<'t, 'i, 'a> Stream<'t, 'i, 'a> {
    /// `lacks_start` says whether it had packets before the first of its `files`.
    pub(super) fn new(
        files: VecDeque<Waiting<'t>>,
        digest: u64,
        begin_ns: u64,
        lacks_start: bool,
    ) -> Self {
        let time_ns = Some(begin_ns).filter(|&begin_ns| begin_ns > 0);
        Self {
            files,
            file: None,
            digest,
            time_ns,
            is_absent: lacks_start,
            end: 0,
            packets: Packets::default(),
        }
    }

    pub(super) fn of(file: OpenFile<'t, 'i, 'a>) -> Self {
        Self { file: Some(file), ..Self::new(VecDeque::new(), 0, 0, false) }
    }

    /// Reads on to its next event, unless it has something to tell before that. The files are in `tree`.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        tree: Option<&Input<'_>>,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<Option<Box<Notice>>, Error> {
        loop {
            let notice = match self.file.as_mut().map_or(Ok(None), |file| file.peek(consumer)) {
                Ok(Some(Upcoming::Event(time_ns))) if !self.packets.may_repeat => {
                    self.time_ns = time_ns;
                    return Ok(None);
                }
                Ok(Some(_)) => self.pass_frame(run)?,
                end => self.next_file(end.err(), tree, run)?,
            };
            if notice.is_some() {
                return Ok(notice);
            }
        }
    }

    /// Goes past the start of a packet, or past an event that is a repeat.
    #[inline(never)]
    fn pass_frame(&mut self, run: &mut Run<'_>) -> Result<Option<Box<Notice>>, Error> {
        let Some(file) = &mut self.file else { return Ok(None) };
        let (packets, suffix) = (&mut self.packets, file.locate(""));
        let notice = file.take(|frame| match frame {
            Frame::Packet(packet) => packets.begin(&packet, &suffix, run),
            Frame::Event(_) => Ok(Notice::default()),
        })?;
        self.end = file.start + file.offset() + 1;
        if !notice.follows_loss() {
            return Ok(None);
        }
        self.time_ns = if notice.restart.is_some() {
            packets.begin_ns
        } else {
            packets.begin_ns.max(self.time_ns)
        };
        Ok(Some(Box::new(notice)))
    }

    /// Closes the file, which has ended with this `fault`, and opens the next.
    #[inline(never)]
    fn next_file(
        &mut self,
        fault: Option<Error>,
        tree: Option<&Input<'_>>,
        run: &mut Run<'_>,
    ) -> Result<Option<Box<Notice>>, Error> {
        if let Some(mut file) = self.file.take() {
            run.report.offset += if fault.is_some() { file.offset() } else { file.len() };
        }
        let is_end = self.files.is_empty();
        if let Some((waiting, tree)) = self.files.pop_front().zip(tree) {
            let (bytes, trace) =
                (Bytes::Opened(Box::new(tree.open_stream(waiting.file))), waiting.trace);
            self.file = Some(OpenFile::new(bytes, trace, Some(waiting), run.options)?);
            self.packets.may_repeat = trace.is_lttng() && self.packets.counters.is_some();
        }
        if fault.is_none() && !is_end {
            return Ok(None);
        }
        self.time_ns = self.time_ns.max(self.packets.end_ns.filter(|_| fault.is_none()));
        let gaps = self.packets.discarded.take().into_iter().collect();
        Ok(Some(Box::new(Notice { gaps, is_end, fault, ..Notice::default() })))
    }
}

impl Packets {
    /// `suffix` names the file in a message.
    fn begin(
        &mut self,
        packet: &Packet<'_>,
        suffix: &str,
        run: &mut Run<'_>,
    ) -> Result<Notice, Error> {
        let (counters, begin_ns) = (packet.counters(), packet.begin_ns());
        let last_number = self.counters.and_then(|counters| counters.sequence_number());
        let is_known = begin_ns.or(counters.sequence_number().map(|_| 0)).is_some()
            && (begin_ns, counters.sequence_number()) <= (self.begin_ns, last_number);
        self.may_repeat &= is_known;
        if self.may_repeat {
            return Ok(Notice::default());
        }
        // A stream with no packets begins with one that has nothing in it.
        run.report.batches += u64::from(packet.items().next().is_some());
        let loss = counters.loss_since(self.counters.replace(counters).as_ref());
        (self.begin_ns, self.end_ns) =
            (begin_ns, packet.end_ns().filter(|&end_ns| Some(end_ns) >= begin_ns));
        self.context = PacketContext::of(packet, run.options)?;

        let offset = packet.offset();
        let gap = |count, cause: String| {
            let warning = format!("at byte {offset}: {}{suffix}", Missing { count, cause: &cause });
            Gap { count, cause, warning }
        };
        let discarded = (loss.events > 0)
            .then(|| gap(Some(loss.events), "the tracer discarded them".to_owned()));
        let skipped = packet.skipped().map(|skipped| Gap {
            count: None,
            cause: "the stream is damaged".to_owned(),
            warning: format!("{skipped}, up to the packet at byte {offset}{suffix}"),
        });
        let lost = match loss.packets {
            0 => None,
            1 => Some(gap(None, "a packet was lost".to_owned())),
            count => Some(gap(None, format!("{count} packets were lost"))),
        };
        Ok(Notice {
            is_lossy: discarded.is_some(),
            gaps: mem::replace(&mut self.discarded, discarded).into_iter().chain(skipped).chain(lost).collect(),
            restart: loss.is_restart.then(|| format!("at byte {offset}: the stream's clock or counters go back, as after a restart{suffix}")),
            ..Notice::default()
        })
    }
}
