//! The state of a stream, and the steps through the scopes of a frame.
//!
//! A **frame** is an event, or a packet's header with its context.

use super::packet::PacketFields;
use super::scan::{Findings, Progress, Scanner, Stop};
#[cfg(target_pointer_width = "64")]
use super::shortcut::{Shortcut, UsualHeader};
use super::table::{EventRecord, StreamRecord, Table};
use super::walk::{Registers, Window};
use crate::{CtfErrorKind, ErrorKind, Limits};

/// The scope that is being scanned, or the frame that is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    PacketHeader,
    PacketContext,
    Packet,
    EventHeader,
    StreamContext,
    EventContext,
    Payload,
    Event,
}

#[derive(Debug)]
pub(super) struct Machine<'t> {
    pub(super) table: Table<'t>,
    pub(super) limits: Limits,
    pub(super) stage: Stage,
    pub(super) progress: Progress,
    pub(super) findings: Findings,
    /// The positions of the frame, of its contexts and of its payload.
    pub(super) start: u64,
    pub(super) context_start: u64,
    pub(super) payload_start: u64,
    /// Of the packet. With no sizes, it lasts as long as the stream.
    pub(super) content_end: Option<u64>,
    pub(super) packet_len: Option<u64>,
    pub(super) stream: StreamRecord,
    #[cfg(target_pointer_width = "64")]
    usual_header: Option<UsualHeader>,
    /// With its index.
    pub(super) event: (usize, EventRecord),
    pub(super) timestamp_ns: Option<u64>,
    /// The class and the instance of the packets so far.
    identity: Option<(u64, Option<u64>)>,
    /// Those of the last packet, if it was refused for them.
    refused: Option<(u64, Option<u64>)>,
    /// The clock as of the last frame that was whole.
    clock: u64,
}

impl<'t> Machine<'t> {
    pub(super) fn new(table: Table<'t>) -> Self {
        let findings = Findings {
            registers: Registers::EMPTY,
            packet: PacketFields::default(),
            event_id: None,
            clock: 0,
        };
        Self {
            table,
            limits: Limits::new(),
            stage: Stage::PacketHeader,
            progress: Progress::new(table.header.packet_header, 0),
            findings,
            start: 0,
            context_start: 0,
            payload_start: 0,
            content_end: None,
            packet_len: None,
            stream: StreamRecord::default(),
            #[cfg(target_pointer_width = "64")]
            usual_header: None,
            event: Default::default(),
            timestamp_ns: None,
            identity: None,
            refused: None,
            clock: 0,
        }
    }

    pub(super) fn begin_packet(&mut self) {
        (self.findings.packet, self.findings.clock) = (PacketFields::default(), self.clock);
        (self.stage, self.start, self.content_end) = (Stage::PacketHeader, 0, None);
        self.progress = Progress::new(self.table.header.packet_header, 0);
    }

    /// Goes on after a frame that is whole, and says whether the packet has more.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn begin_event(&mut self) -> bool {
        (self.clock, self.findings.event_id) = (self.findings.clock, None);
        (self.stage, self.start) = (Stage::EventHeader, self.progress.position);
        self.progress = Progress::new(self.stream.event_header, self.start);
        self.content_end != Some(self.start)
    }

    pub(super) fn is_in_event(&self) -> bool {
        !matches!(self.stage, Stage::PacketHeader | Stage::PacketContext | Stage::Packet)
    }

    /// `bytes` begin with the one that has the frame's first bit.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn window<'a>(&self, bytes: &'a [u8]) -> Window<'a> {
        Window { bytes, start: self.start & !7 }
    }

    /// Scans the event that has just begun, if that is an ordinary one. Otherwise it changes only registers,
    /// which are written before they are read.
    #[cfg(target_pointer_width = "64")]
    #[inline(always)]
    pub(super) fn take_shortcut(&mut self, bytes: &[u8]) -> Option<()> {
        let mut shortcut = Shortcut {
            table: &self.table,
            window: self.window(bytes),
            registers: &mut self.findings.registers,
            position: self.start,
            steps: 0,
        };
        let (id, clock) = shortcut.header(self.usual_header.as_ref()?, self.clock)?;
        let (event, context_start) = (self.table.event(&self.stream, id)?, shortcut.position);
        let timestamp_ns = self.stream.time_ns(clock).ok()?;
        shortcut.scope(self.stream.event_context)?;
        let (payload_start, end) =
            (shortcut.scope(event.1.context)?, shortcut.scope(event.1.payload)?);
        let most = shortcut.window.end().min(self.content_end.unwrap_or(u64::MAX));
        if end <= self.start || end > most || shortcut.steps > self.limits.max_expansion() {
            return None;
        }
        (self.findings.clock, self.event, self.timestamp_ns) = (clock, event, timestamp_ns);
        (self.context_start, self.payload_start) = (context_start, payload_start);
        (self.stage, self.progress.position) = (Stage::Event, end);
        Some(())
    }

    /// Goes on until the frame is whole.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn scan(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let (window, mut progress) = (self.window(bytes), self.progress);
        // A frame of no bits would otherwise be found at the end of the stream.
        if window.end() <= self.start {
            return Err(Stop::Need(self.start.saturating_add(1)));
        }
        let end = window.end().min(self.content_end.unwrap_or(u64::MAX));
        let outcome = loop {
            let scanner = Scanner { table: &self.table, limits: &self.limits, window, end };
            match scanner
                .scope(&mut progress, &mut self.findings)
                .and_then(|()| self.end_scope(progress.position))
            {
                Ok(Some(index)) => progress.index = index,
                outcome => break outcome.map(drop),
            }
        };
        self.progress = progress;
        outcome
    }

    /// Gives the first op of the next scope, if the frame has one.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn end_scope(&mut self, position: u64) -> Result<Option<u32>, Stop> {
        let unknown = |kind, id| Stop::Fault(ErrorKind::Ctf(kind), id);
        let next;
        (self.stage, next) = match self.stage {
            Stage::PacketHeader => {
                let id = self.findings.packet.stream_id;
                self.stream =
                    self.table.stream(id).ok_or(unknown(CtfErrorKind::UnknownStreamId, id))?;
                self.context_start = position;
                (Stage::PacketContext, Some(self.stream.packet_context))
            }
            Stage::PacketContext => {
                self.end_packet_context(position).map(|()| (Stage::Packet, None))?
            }
            Stage::EventHeader => {
                let id = self.findings.event_id;
                self.event = self
                    .table
                    .event(&self.stream, id)
                    .ok_or(unknown(CtfErrorKind::UnknownEventId, id))?;
                (self.timestamp_ns, self.context_start) =
                    (self.stream.time_ns(self.findings.clock)?, position);
                (Stage::StreamContext, Some(self.stream.event_context))
            }
            Stage::StreamContext => (Stage::EventContext, Some(self.event.1.context)),
            Stage::EventContext => {
                self.payload_start = position;
                (Stage::Payload, Some(self.event.1.payload))
            }
            Stage::Payload if position == self.start => return Err(CtfErrorKind::EmptyEvent.into()),
            Stage::Payload => (Stage::Event, None),
            whole @ (Stage::Packet | Stage::Event) => (whole, None),
        };
        Ok(next)
    }

    fn end_packet_context(&mut self, position: u64) -> Result<(), Stop> {
        let PacketFields { instance_id, packet_size, content_size, counters, .. } =
            self.findings.packet;
        let (content_end, packet_end) =
            (content_size.or(packet_size), packet_size.or(content_size));
        if packet_size.is_some_and(|size| size % 8 != 0)
            || packet_end == Some(0)
            || content_end > packet_end
            || content_end.is_some_and(|end| end < position)
        {
            return Err(CtfErrorKind::BadPacketSize.into());
        }
        let identity = (self.stream.id, instance_id);
        // If two in a row agree, it is the first packet that was damaged, or streams were joined.
        if self.identity.is_some_and(|known| known != identity)
            && self.refused.replace(identity) != Some(identity)
        {
            return Err(CtfErrorKind::OtherStream.into());
        }
        self.findings.clock = counters.begin_time.map_or(self.clock, |time| time.after(self.clock));
        self.timestamp_ns =
            counters.begin_time.map_or(Ok(None), |_| self.stream.time_ns(self.findings.clock))?;
        (self.content_end, self.packet_len) = (content_end, packet_end.map(|end| end.div_ceil(8)));
        #[cfg(target_pointer_width = "64")]
        if self.identity != Some(identity) {
            self.usual_header = UsualHeader::of(&self.table, self.stream.event_header);
        }
        (self.identity, self.refused) = (Some(identity), None);
        Ok(())
    }
}
