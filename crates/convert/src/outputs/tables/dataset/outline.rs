//! A first pass over an input, which finds the traces that are joined in it.
//!
//! Each of dial9's files begins with a batch whose first event is a clock anchor. Where there are no
//! anchors, any batch may be the first of a file, and so is taken for a trace of its own. A trace
//! also begins wherever one does that the partition has.

use std::mem;

use super::fingerprint::{Fingerprint, Lengths};
use super::ledger::{Clue, Ledger, Trace};
use crate::input::FileCursor;
use crate::model::meaning::Role;
use crate::model::{Charge, Consumer, Error, Event, EventType, Interest};

/// Each trace takes room in the tables' metadata. So of the batches with no anchor, only so many are
/// told apart, and then one for each so many bytes.
const FREE_TRACES: u64 = 256;
const BYTES_PER_TRACE: u64 = 64 << 10;

pub(crate) struct Outline<'a> {
    file: &'a FileCursor,
    name: &'a str,
    ledger: &'a Ledger,
    charge: &'a mut Charge,
    /// Those that have ended, each with its offset.
    traces: Vec<(u64, Trace)>,
    /// Of the current trace.
    start: u64,
    lengths: Lengths,
    clues: Vec<Clue>,
    /// The offset of the current batch, until its first event has come.
    batch: Option<u64>,
    /// No known trace is looked for before this offset, so that no byte is compared twice.
    compared_until: u64,
    /// Whether the bytes up to there are a known trace, which must stay in one piece.
    is_known: bool,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(
        file: &'a FileCursor,
        name: &'a str,
        ledger: &'a Ledger,
        charge: &'a mut Charge,
    ) -> Self {
        Self {
            file,
            name,
            ledger,
            charge,
            traces: Vec::new(),
            start: 0,
            lengths: Lengths::default(),
            clues: Vec::new(),
            batch: None,
            compared_until: 0,
            is_known: false,
        }
    }

    /// The traces that have events, in order, each with its offset.
    pub(crate) fn finish(mut self, is_slice: bool) -> Result<Vec<(u64, Trace)>, Error> {
        self.end_trace()?;
        for (_, trace) in self.traces.iter_mut().filter(|(_, trace)| trace.clues.is_empty()) {
            trace.clues.push(if is_slice { Clue::Slice } else { Clue::Unanchored });
        }
        self.traces.last_mut().into_iter().for_each(|(_, trace)| trace.ends_input = true);
        Ok(self.traces)
    }

    fn end_trace(&mut self) -> Result<(), Error> {
        let lengths = mem::take(&mut self.lengths).chosen();
        let fingerprint = Fingerprint::of(self.file, self.start, lengths).map_err(Error::Read)?;
        let mut clues = mem::take(&mut self.clues);
        clues.dedup();
        let name = self.name.to_owned();
        let trace = Trace { name, fingerprint, clues, ends_input: false, flags: None };
        if trace.fingerprint.len() > 0 {
            self.charge.add(trace.size())?;
            self.traces.push((self.start, trace));
        }
        Ok(())
    }

    /// Takes the first event of the batch at `offset`.
    fn open_batch(&mut self, offset: u64, first: &Event<'_>) -> Result<(), Error> {
        let role = &first.event_type.meaning.role;
        let mut begins_trace = self.lengths.is_empty() || matches!(role, Role::Anchor { .. });
        if offset >= self.compared_until {
            let probed = self.ledger.probe(self.file, offset, first.end - offset);
            let (is_known, len) = probed.map_err(Error::Read)?;
            (self.is_known, self.compared_until) = (is_known, offset.saturating_add(len));
            begins_trace |= is_known;
        }
        // Symbols, and events with no time, can be the same in traces that have nothing else in common.
        let is_distinct = first.timestamp_ns.is_some() && !matches!(role, Role::Symbol(_));
        let has_room = (self.traces.len() as u64) < FREE_TRACES + offset / BYTES_PER_TRACE;
        begins_trace |= self.clues.is_empty() && is_distinct && has_room && !self.is_known;
        if begins_trace {
            self.end_trace()?;
            self.start = offset;
        }
        Ok(())
    }
}

impl Consumer for Outline<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        match event_type.meaning.role {
            Role::Anchor { .. } => Interest::Values,
            _ => Interest::Counts,
        }
    }

    fn recording(&mut self, digest: u64) {
        self.clues.push(Clue::Name(digest));
    }

    fn batch(&mut self, offset: u64) {
        self.batch = Some(offset);
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        if let Some(offset) = self.batch.take() {
            self.open_batch(offset, event)?;
        }
        self.lengths.add(event.end - self.start);
        if let Role::Anchor { unix_ns } = event.event_type.meaning.role
            && let Some((timestamp_ns, unix_ns)) = event.timestamp_ns.zip(event.integer(unix_ns))
        {
            self.charge.add_item::<Clue>(0)?;
            self.clues.push(Clue::Anchor(timestamp_ns, unix_ns));
        }
        Ok(())
    }
}
