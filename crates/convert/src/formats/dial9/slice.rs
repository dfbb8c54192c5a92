//! A smaller dial9 trace that stands alone.

use std::io::{self, BufRead, BufWriter, Seek, Write};

use bumpalo::Bump;
use tempfile::SpooledTempFile;
use tracewire::dial9::{
    self, Arg, Edit, FieldDef, FieldType, Frame, FrameKind, HEADER, REDACTED, Rewriter, SchemaDef,
};
use tracewire::sink::IoSink;
use tracewire::{ErrorClass, Limits};
use wildmatch::WildMatch;

use super::by_type::ByType;
use super::frames::{Extent, FrameConsumer};
use super::meaning::METADATA;
use super::signs;
use super::types::TypeTable;
use super::values::Pools;
use crate::formats::{Format, Run};
use crate::input::{Input, Source};
use crate::model::meaning::Role;
use crate::model::{
    Budget, Charge, Error, EventType, Interest, Map, Origin, Segment, Written, write_error,
};

/// The frame after a slice's header, and its last, which tell it from a recording. It sets a time base that
/// spells `tracewir`, which no event uses.
const MARK: &[u8] = b"\x05tracewir";
const MARK_NS: u64 = u64::from_le_bytes(*b"tracewir");

/// The one field of metadata.
const ENTRIES: &str = "entries";

/// How much of the symbols that are set aside is held in memory.
const IN_MEMORY: usize = 256 << 10;

type Output<W> = Rewriter<IoSink<BufWriter<W>>>;

/// Writes the events that pass a reader's selection as a dial9 trace that stands alone.
///
/// Clock anchors and metadata always stay, and so do the symbols of the stacks that stay. Schemas
/// and pool entries stay only if they are used. Metadata of its own records each origin and each gap,
/// which paths and other events told. It does its own buffering.
#[derive(Debug)]
pub struct Slice<W: Write> {
    out: Output<W>,
    /// The patterns for the fields to redact, and whether each has matched one.
    redacted: Vec<(WildMatch, bool)>,
    /// The symbols that no stack has needed yet.
    aside: BufWriter<SpooledTempFile>,
    /// Each origin, as it is recorded.
    origins: Map<usize, Origin>,
    /// How many segments have been recorded.
    segments: usize,
    is_empty: bool,
    charge: Charge,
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
    /// Writes to `out`, with the values of the fields whose names match any of `redacted` taken out.
    pub fn new(out: W, redacted: &[String], budget: &Budget) -> Self {
        let charge = budget.charge("the addresses in stacks and symbols");
        // The decoder has held each frame to the user's limits already.
        let limits = Limits::new()
            .with_max_frame_len(Limits::FRAME_LEN_CEILING)
            .with_max_depth(Limits::DEPTH_CEILING)
            .with_max_storage(charge.ceiling());
        let mut out = Rewriter::new(IoSink::new(BufWriter::new(out))).with_limits(limits);
        // The sink would keep its error for the next write.
        _ = out.encoder_mut().write_timestamp_reset(MARK_NS);
        Self {
            out,
            redacted: redacted.iter().map(|pattern| (WildMatch::new(pattern), false)).collect(),
            aside: BufWriter::new(SpooledTempFile::new(IN_MEMORY)),
            origins: Map::default(),
            segments: 0,
            is_empty: true,
            charge,
        }
    }

    pub(crate) fn add_input(
        &mut self,
        format: &Format,
        input: &mut Input<'_>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let Some(for_each_frame) = format.frames else {
            let name = format.name();
            return Err(Error::Usage(format!(
                "a slice is made from dial9 traces and captures, and this is {name}"
            )));
        };
        let (types, pools, arena, masks) = Default::default();
        let mut pass = Pass { slice: self, types, pools, arena, masks };
        let outcome = for_each_frame(input, run, &mut pass);
        if run.report.batches > 0 && !matches!(outcome, Err(Error::Write(_))) {
            run.end_input(outcome.is_err())?;
            self.record_segments(run)?;
        }
        outcome
    }

    pub(crate) fn end(mut self) -> Result<Written, Error> {
        let mut aside = self.aside.into_inner().map_err(|error| Error::temporary(error.into()))?;
        aside.rewind().map_err(Error::temporary)?;
        Input::new(Source::new(aside), None).for_each_chunk(|chunk, _| {
            let restored = self.out.restore(chunk, |out, origin| {
                let segment = Segment { origin, file: None, follows_gap: false };
                write_record(out, segment, &self.origins[&origin])
            });
            restored.map_err(|error| explain(&mut self.out, error))
        })?;
        let marked = self.out.encoder_mut().write_timestamp_reset(MARK_NS);
        marked.map_err(|error| explain(&mut self.out, error))?;
        let sink = self.out.finish().map_err(|error| Error::temporary(io::Error::other(error)))?;
        sink.into_inner().flush().map_err(Error::Write)?;

        let unmatched = self.redacted.iter().filter(|(_, has_matched)| !has_matched);
        let unmatched =
            Vec::from_iter(unmatched.map(|(pattern, _)| format!("{:?}", pattern.pattern())));
        let warning = (!unmatched.is_empty())
            .then(|| format!("no field of the slice matches --redact {}", unmatched.join(" or ")));
        Ok(Written::new(self.is_empty, warning))
    }

    /// Records each segment whose origin has been decided. Its anchors and metadata come before
    /// the record, and all else after it.
    fn record_segments(&mut self, run: &Run<'_>) -> Result<(), Error> {
        while let Some((segment, origin)) = run.tracker.segment(self.segments) {
            let mut origin = origin.clone();
            // An origin's name and host come from the metadata.
            if self.redacts(ENTRIES) {
                (origin.name, origin.host) = (REDACTED.to_owned(), None);
            }
            write_record(&mut self.out, segment, &origin)
                .map_err(|error| explain(&mut self.out, error))?;
            self.origins.insert(segment.origin, origin);
            self.segments += 1;
        }
        Ok(())
    }

    fn redacts(&mut self, field: &str) -> bool {
        let matching = self.redacted.iter_mut().filter(|(pattern, _)| pattern.matches(field));
        matching.map(|(_, has_matched)| *has_matched = true).count() > 0
    }

    /// Moves the symbols that are set aside out of memory, and charges for what stays there.
    fn spill(&mut self) -> Result<(), Error> {
        self.out.spill(|symbols| self.aside.write_all(symbols)).map_err(Error::temporary)?;
        // An origin's own charge covers its texts.
        let origins = self.origins.len() * Charge::size_of::<(usize, Origin)>();
        self.charge.raise_to(self.out.memory() + origins)
    }
}

fn write_record<W: Write>(
    out: &mut Output<W>,
    segment: Segment,
    origin: &Origin,
) -> Result<(), tracewire::Error> {
    const SCHEMA: SchemaDef<'_> =
        SchemaDef::new(METADATA, &[FieldDef::new(ENTRIES, FieldType::StringMap)]);
    let entries = signs::record(segment, origin);
    let entries = Vec::from_iter(entries.iter().map(|[key, text]| [key.as_str(), text.as_str()]));
    out.add_event(&SCHEMA, Some(0), &[Arg::StringMap(&entries)])
}

fn explain<W: Write>(out: &mut Output<W>, error: tracewire::Error) -> Error {
    match error.kind().class() {
        ErrorClass::Io => write_error(out.encoder_mut().sink_mut(), error),
        _ => error.into(),
    }
}

/// The slicing of one input.
struct Pass<'a, W: Write> {
    slice: &'a mut Slice<W>,
    types: TypeTable,
    /// For the values that the selection's conditions test.
    pools: Pools,
    arena: Bump,
    /// Whether to redact each field.
    masks: ByType<Vec<bool>>,
}

impl<W: Write> FrameConsumer for Pass<'_, W> {
    fn frame(&mut self, frame: &Frame<'_>, extent: Extent, run: &mut Run<'_>) -> Result<(), Error> {
        let slice = &mut *self.slice;
        let observed = slice.out.observe(frame).map_err(|error| explain(&mut slice.out, error))?;
        let Some(event) = observed else {
            if let FrameKind::Header = frame.kind() {
                self.masks.clear();
            }
            self.pools.observe(&frame.kind(), run);
            self.types.observe(&frame.kind(), run)?;
            return slice.spill();
        };
        let (head, _) = self.types.head(&event, extent, run)?;
        if run.admit(&head, &mut ())? != Interest::Nothing {
            self.arena.reset();
            run.deliver(&head, self.pools.all(*frame, &self.arena).into(), &mut ())?;
        }
        if run.position.segment + usize::from(run.position.origin.is_some()) > slice.segments {
            slice.record_segments(run)?;
        }
        let is_selected = is_selected(&event, head.event_type, run);
        let role = &head.event_type.meaning.role;
        // The records of an earlier slice have just been made again.
        if !(is_selected || role.is_context())
            || matches!(role, Role::Metadata) && signs::is_record(&event)
        {
            return Ok(());
        }
        slice.is_empty &= !is_selected;
        slice.out.set_process(run.position.origin.unwrap_or(0));
        slice.out.set_keeps_all_symbols(is_selected || run.position.origin.is_none());

        let make = || {
            Ok::<_, Error>(
                head.event_type.fields.iter().map(|field| slice.redacts(&field.name)).collect(),
            )
        };
        let mask = self.masks.get_or_make(event.schema().type_id(), make)?;
        let written = if mask.contains(&true) {
            let mut mask = mask.iter();
            slice.out.change(&event, |_, _| {
                if mask.next() == Some(&false) { Edit::Keep } else { Edit::Redact }
            })
        } else {
            slice.out.keep(&event)
        };
        written.map_err(|error| explain(&mut slice.out, error))?;
        slice.spill()
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// Whether the user has asked for an event. Context stays even if not.
fn is_selected(event: &dial9::Event<'_>, event_type: &EventType, run: &Run<'_>) -> bool {
    let (window, time) = (run.position.window, event.timestamp_ns());
    run.is_match()
        && match &event_type.meaning.role {
            role if role.is_context() => run.options.selection.looks_at_content(),
            Role::Span(span) => span
                .extent(time, |position| event.value(position)?.as_u64())
                .map_or(window.passes(time), |extent| window.clip(extent).is_some()),
            _ => window.passes(time),
        }
}
