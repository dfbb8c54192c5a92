//! A smaller dial9 trace that stands alone.

mod copier;
mod symbols;

use std::io::{BufRead, Write};

use tracewire::dial9::{self, Frame, FrameKind, HEADER};

use super::frames::{self, FrameConsumer};
use super::signs;
use super::types::TypeTable;
use crate::formats::{Format, Run};
use crate::input::Input;
use crate::model::meaning::Role;
use crate::model::{Budget, Error, EventType, Written};
use copier::{Copier, MARK};
use symbols::Symbols;

/// Writes the events that pass a reader's filter as a dial9 trace that stands alone.
///
/// Clock anchors and metadata always stay, and so do the symbols of the stacks that stay. Schemas
/// and pool entries stay only if they are used. Metadata of its own records each origin and each gap,
/// which paths and other events told. It does its own buffering.
#[derive(Debug)]
pub struct Slice<W: Write> {
    out: Copier<W>,
    symbols: Symbols,
    /// How many segments have been recorded.
    segments: usize,
    is_empty: bool,
}

impl Slice<Vec<u8>> {
    /// Whether a file's content, decompressed, is a slice with nothing joined behind it.
    pub fn is_ours(content: &mut dyn BufRead) -> bool {
        let mut opening = [0; HEADER.len() + MARK.len()];
        if content.read_exact(&mut opening).is_err() || opening != *[&HEADER, MARK].concat() {
            return false;
        }
        let mut ending = Vec::new();
        while let Ok(bytes @ [_, ..]) = content.fill_buf() {
            let len = bytes.len();
            ending.extend_from_slice(&bytes[len.saturating_sub(MARK.len())..]);
            ending.drain(..ending.len().saturating_sub(MARK.len()));
            content.consume(len);
        }
        ending == MARK
    }
}

impl<W: Write> Slice<W> {
    /// Writes to `out`.
    pub fn new(out: W, budget: &Budget) -> Self {
        Self { out: Copier::new(out), symbols: Symbols::new(budget), segments: 0, is_empty: true }
    }

    pub(crate) fn add_input(
        &mut self,
        format: &Format,
        input: &mut Input<'_>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        if *format != super::FORMAT {
            let name = format.name();
            return Err(Error::Usage(format!(
                "a slice is made from dial9 traces, and this is {name}"
            )));
        }
        let outcome =
            frames::for_each(input, run, &mut Pass { slice: self, types: TypeTable::default() });
        if run.report.batches > 0 && !matches!(outcome, Err(Error::Write(_))) {
            run.end_input(outcome.is_err())?;
            self.record_segments(run)?;
        }
        outcome
    }

    pub(crate) fn end(mut self) -> Result<Written, Error> {
        self.symbols.add_missing(&mut self.out)?;
        self.out.finish()?.flush().map_err(Error::Write)?;
        Ok(Written::new(self.is_empty, None))
    }

    /// Records each segment whose origin has been decided. Its anchors and metadata come before
    /// the record, and all else after it.
    fn record_segments(&mut self, run: &Run<'_>) -> Result<(), Error> {
        while let Some((segment, origin)) = run.tracker.segment(self.segments) {
            self.out.write_metadata(&signs::record(segment, origin))?;
            self.symbols.note_origin(segment.origin, origin)?;
            self.segments += 1;
        }
        Ok(())
    }
}

/// The slicing of one input.
struct Pass<'a, W: Write> {
    slice: &'a mut Slice<W>,
    types: TypeTable,
}

impl<W: Write> FrameConsumer for Pass<'_, W> {
    fn frame(&mut self, frame: &Frame<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let event = match frame.kind() {
            FrameKind::Event(event) => event,
            definition => {
                self.types.observe(&definition, run)?;
                self.slice.symbols.observe(&definition)?;
                return self.slice.out.observe(&definition);
            }
        };
        let head = self.types.head(&event, frame, run)?;
        run.admit(&head, &mut ())?;
        if run.position.segment + usize::from(run.position.origin.is_some()) > self.slice.segments {
            self.slice.record_segments(run)?;
        }
        if !self.slice.keeps(&event, head.event_type, run)? {
            return Ok(());
        }
        let (symbols, origin) = (&mut self.slice.symbols, run.position.origin.unwrap_or(0));
        self.slice.out.copy(&event, |stack| symbols.note_use(origin, stack))
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

impl<W: Write> Slice<W> {
    fn keeps(
        &mut self,
        event: &dial9::Event<'_>,
        event_type: &EventType,
        run: &Run<'_>,
    ) -> Result<bool, Error> {
        let integer = |position| event.value(position)?.as_u64();
        let (role, window, time) =
            (&event_type.meaning.role, run.position.window, event.timestamp_ns());
        let is_selected = match role {
            // The records of an earlier slice have just been made again.
            Role::Metadata if signs::is_record(event) => return Ok(false),
            _ if role.is_context() => run.passes_name() && !run.options.filter.events.is_empty(),
            Role::Span(span) if run.passes_name() => span
                .extent(time, integer)
                .map_or(window.passes(time), |extent| window.clip(extent).is_some()),
            _ => run.passes_name() && window.passes(time),
        };
        self.is_empty &= !is_selected;
        match (role, run.position.origin) {
            _ if is_selected => Ok(true),
            (Role::Symbol(symbol), Some(origin)) => integer(symbol.address)
                .map_or(Ok(true), |address| {
                    self.symbols.is_needed_now((origin, address), symbol.address, event)
                }),
            _ => Ok(role.is_context()),
        }
    }
}
