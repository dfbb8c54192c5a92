//! Writes a trace again as it is decoded, with some events dropped or changed.

mod addresses;
mod buffer;
mod copier;
mod edit;

use alloc::vec::Vec;

use addresses::{Addresses, symbol_address};
use buffer::Buffer;
use copier::{Copier, Editor};
pub use edit::{Edit, REDACTED};

use super::{Arg, FrameEncoder, SchemaDef};
use crate::dial9::decode::StreamDecoder;
use crate::dial9::storage::Storage;
use crate::dial9::view::{Event, Field, Frame, FrameKind, Value};
use crate::dial9::vocabulary::TypeId;
use crate::invariant::Bounded;
use crate::{Error, ErrorKind, Limits, Resource, Sink};

/// Writes the events that it is given, and of all else only what they use.
///
/// Show it every frame with [`observe`](Self::observe), and then [`keep`](Self::keep) or
/// [`change`](Self::change) each event, or do neither to drop it. A schema or a pool entry is
/// written before the first event that needs it, so nothing is left of a value that was dropped or
/// replaced. Kept values pass byte for byte, whether their text is UTF-8 or not.
///
/// A symbol is written only if a stack in the output holds its address. Until then it is set aside,
/// and [`finish`](Self::finish) adds those that later stacks turned out to need.
///
/// ```
/// use tracewire::dial9::{Decoder, Edit, Rewriter, Storage};
///
/// let trace = include_bytes!("../../../../tests/data/dial9/plain.bin");
/// let (mut decoder, mut rewriter) = (Decoder::new(trace, Storage::heap()), Rewriter::new(Vec::new()));
/// while let Some(frame) = decoder.next_frame()? {
///     let Some(event) = rewriter.observe(&frame)? else { continue };
///     if event.name() != "WakeEventEvent" {
///         rewriter.change(&event, |field, _| {
///             if field.name() == "spawn_loc" { Edit::Redact } else { Edit::Keep }
///         })?;
///     }
/// }
/// let has_path = |bytes: &[u8]| bytes.windows(4).any(|text| text == b".rs:");
/// assert!(has_path(trace) && !has_path(&rewriter.finish()?));
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Rewriter<S> {
    out: Copier<S>,
    /// The symbols that no stack has needed yet, as a trace of their own.
    aside: Copier<Buffer>,
    /// From this batch of `aside` on, the process that the symbols belong to.
    aside_processes: Vec<(u64, usize)>,
    addresses: Addresses,
    keeps_all_symbols: bool,
    scratch: Buffer,
    replay: Option<Replay>,
}

/// How far the reading back of the set-aside symbols has come.
#[derive(Debug)]
struct Replay {
    decoder: StreamDecoder<'static>,
    /// How many headers it has met.
    headers: u64,
    /// The process whose symbol was last written.
    process: Option<usize>,
}

impl<S: Sink> Rewriter<S> {
    /// A rewriter into `sink`, with the default [`Limits`].
    pub fn new(sink: S) -> Self {
        let rewriter = Self {
            out: Copier::new(sink),
            aside: Copier::new(Buffer::default()),
            aside_processes: Vec::new(),
            addresses: Addresses::default(),
            keeps_all_symbols: false,
            scratch: Buffer::default(),
            replay: None,
        };
        rewriter.with_limits(Limits::new())
    }

    /// The same rewriter with other limits. They bound the frames that it writes, and each of the
    /// things that it remembers: addresses, symbols that are set aside, and new pooled values. A
    /// schema and all its annotations count as one frame.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        (self.out.frames.state.limits, self.aside.frames.state.limits) = (limits, limits);
        (self.addresses.most, self.aside.frames.sink.most) =
            (limits.max_storage(), limits.max_storage());
        self
    }

    /// Takes note of a frame of the input, and gives it back if it is an event.
    pub fn observe<'e>(&mut self, frame: &Frame<'e>) -> Result<Option<Event<'e>>, Error> {
        if let FrameKind::Event(event) = frame.kind() {
            return Ok(Some(event));
        }
        self.out.observe(frame)?;
        self.aside
            .observe(frame)
            .map_err(aside_error)
            .map_err(|kind| Error::new(kind, frame.offset()))?;
        Ok(None)
    }

    /// Writes an event as it is. An error has the event's offset in the input.
    pub fn keep(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.write(event, None)
    }

    /// Writes an event with each value as `edit` says. An error has the event's offset in the input.
    pub fn change<'e, 'v>(
        &mut self,
        event: &Event<'e>,
        mut edit: impl FnMut(Field<'e>, Value<'e>) -> Edit<'v>,
    ) -> Result<(), Error> {
        self.write(event, Some(&mut edit))
    }

    /// Adds an event of your own, in a batch of its own.
    #[doc(hidden)]
    pub fn add_event(
        &mut self,
        schema: &SchemaDef<'_>,
        timestamp_ns: Option<u64>,
        values: &[Arg<'_>],
    ) -> Result<(), Error> {
        self.out.end_batch();
        self.out.define_type(TypeId(0), |frames| frames.write_schema(TypeId(0), schema))?;
        let written = self.out.frames.write_event(TypeId(0), schema, timestamp_ns, values);
        self.out.end_batch();
        written
    }

    /// Says which process the next events come from, as an address means nothing outside its own.
    /// At first it is 0.
    pub fn set_process(&mut self, process: usize) {
        self.addresses.process = process;
    }

    /// Says whether to write the next symbols even if no stack holds their address.
    #[doc(hidden)]
    pub fn set_keeps_all_symbols(&mut self, keeps_all: bool) {
        self.keeps_all_symbols = keeps_all;
    }

    /// The encoder, to reach its sink.
    pub fn encoder_mut(&mut self) -> &mut FrameEncoder<S> {
        &mut self.out.frames
    }

    /// About how many bytes it holds that the next header will not free.
    #[doc(hidden)]
    pub fn memory(&self) -> usize {
        let parts =
            [self.aside.frames.sink.bytes.capacity(), size_of_val(self.aside_processes.as_slice())];
        parts.into_iter().fold(self.addresses.memory(), usize::saturating_add)
    }

    /// Has `store` take the symbols that are set aside, to keep them on disk for example. Give them
    /// all back to [`restore`](Self::restore) after the last event.
    #[doc(hidden)]
    pub fn spill<T>(&mut self, store: impl FnOnce(&[u8]) -> T) -> T {
        let stored = store(&self.aside.frames.sink.bytes);
        self.aside.frames.sink.bytes.clear();
        stored
    }

    /// Takes back the next of the bytes that were spilled, and writes the symbols in them that are
    /// needed. `begin_process` is called before those of each process.
    #[doc(hidden)]
    pub fn restore(
        &mut self,
        mut spilled: &[u8],
        mut begin_process: impl FnMut(&mut Self, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut replay = self.replay.take().unwrap_or_else(|| Replay {
            decoder: StreamDecoder::heap(Storage::heap()).with_limits(self.out.frames.state.limits),
            headers: 0,
            process: None,
        });
        while let Some(frame) = replay.decoder.next_frame(&mut spilled)? {
            let FrameKind::Event(symbol) = frame.kind() else {
                replay.headers =
                    replay.headers.plus(matches!(frame.kind(), FrameKind::Header).into());
                self.out.observe(&frame)?;
                continue;
            };
            let batch = replay.headers.minus(1);
            let begun = self.aside_processes.partition_point(|&(first, _)| first <= batch);
            let &(_, process) =
                self.aside_processes.get(begun.saturating_sub(1)).unwrap_or(&(0, 0));
            if address_of(&symbol)
                .is_some_and(|address| self.addresses.is_missing(process, address, batch))
            {
                if replay.process.replace(process) != Some(process) {
                    begin_process(self, process)?;
                }
                self.out.copy(&symbol, None, &mut self.scratch, None)?;
            }
        }
        self.replay = Some(replay);
        Ok(())
    }

    /// Writes the symbols that are still missing, and gives the sink back. The output is a trace
    /// even if it has no event.
    pub fn finish(mut self) -> Result<S, Error> {
        let aside = core::mem::take(&mut self.aside.frames.sink.bytes);
        self.restore(&aside, |_, _| Ok(()))?;
        let restored = self.replay.map_or(0, |replay| replay.decoder.offset());
        if restored != self.aside.frames.offset() {
            return Err(Error::new(ErrorKind::Truncated, restored));
        }
        if self.out.frames.offset() == 0 {
            self.out.frames.write_header()?;
        }
        Ok(self.out.frames.into_sink())
    }

    fn write<'e>(
        &mut self,
        event: &Event<'e>,
        editor: Option<Editor<'_, 'e, '_>>,
    ) -> Result<(), Error> {
        let limits = self.out.frames.state.limits;
        let outcome = match address_of(event).filter(|_| !self.keeps_all_symbols) {
            Some(address) => self.write_symbol(address, event, editor),
            None => self.write_now(event, editor),
        };
        outcome.map_err(|kind| match kind {
            ErrorKind::StorageFull(_) => {
                Error::new(kind, event.offset()).with_excess(0, limits.max_storage())
            }
            _ => Error::new(kind, event.offset()).under(&limits, 0),
        })
    }

    fn write_now<'e>(
        &mut self,
        event: &Event<'e>,
        editor: Option<Editor<'_, 'e, '_>>,
    ) -> Result<(), ErrorKind> {
        let copied = self.out.copy(event, editor, &mut self.scratch, Some(&mut self.addresses));
        copied.map_err(|error| error.kind())
    }

    fn write_symbol<'e>(
        &mut self,
        address: u64,
        symbol: &Event<'e>,
        editor: Option<Editor<'_, 'e, '_>>,
    ) -> Result<(), ErrorKind> {
        let known = self.addresses.entry(address)?;
        // The symbols that one batch gives an address are its inlined frames, and stay together.
        if known.is_used && known.aside_in != Some(self.aside.batches) {
            known.aside_in = None;
            return self.write_now(symbol, editor);
        }
        let process = self.addresses.process;
        if self.aside_processes.last().is_none_or(|&(_, last)| last != process) {
            self.aside.end_batch();
            self.aside_processes.push((self.aside.batches, process));
        }
        // `restore` sees the address as it was written.
        let (position, mut positions, mut written) =
            (symbol_address(&symbol.schema), 0..usize::MAX, address);
        let (positions, noted) = (&mut positions, &mut written);
        let mut noting = editor.map(|editor| {
            move |field: Field<'e>, value: Value<'e>| {
                let edit = editor(field, value);
                if positions.next() == position
                    && let Edit::Set(Arg::Varint(new)) = edit
                {
                    *noted = new;
                }
                edit
            }
        });
        let editor = noting.as_mut().map(|noting| -> Editor<'_, 'e, '_> { noting });
        self.aside.copy(symbol, editor, &mut self.scratch, None).map_err(aside_error)?;
        self.addresses.entry(written)?.aside_in = Some(self.aside.batches);
        Ok(())
    }
}

/// The address that an event gives a name to, if it is a symbol.
fn address_of(event: &Event<'_>) -> Option<u64> {
    event.value(symbol_address(&event.schema)?)?.as_u64()
}

/// The caller knows nothing of the sink that symbols are set aside in.
fn aside_error(error: Error) -> ErrorKind {
    match error.kind() {
        ErrorKind::SinkFull => ErrorKind::StorageFull(Resource::Heap),
        other => other,
    }
}
