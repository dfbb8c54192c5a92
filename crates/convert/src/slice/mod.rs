//! A smaller dial9 trace that stands alone.

mod copier;
mod symbols;

use std::io::Write;

use tracewire::dial9::{self, Frame, FrameKind};

use crate::dial9::TypeTable;
use crate::dial9::frames::{self, FrameConsumer};
use crate::dial9::spans::Timing;
use crate::dial9::vocabulary::{Context, SYMBOL_ADDRESS};
use crate::export::require_dial9;
use crate::reader::Run;
use crate::{Error, EventType, Export, Filter, Reader, Report, Source, Written};
use copier::Copier;
use symbols::Symbols;

/// Writes the events that pass a reader's [`Filter`] as a dial9 trace that stands alone.
///
/// Clock anchors and metadata always stay, and so do the symbols of the stacks that stay. Schemas
/// and pool entries stay only if they are used. It does its own buffering.
///
/// ```
/// use tracewire_convert::{Export, Source, Options, Reader, Slice};
///
/// let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\0\0\x02\x07\0\x64\0\0";
/// let mut options = Options::default();
/// options.filter.since_ns = Some(101);
/// let mut out = Vec::new();
/// let mut slice = Slice::new(&mut out);
/// assert!(slice.add(&mut Reader::new(options), Source::new(trace)).error.is_none());
/// slice.finish()?;
/// assert_eq!(out, Slice::OPENING);
/// # Ok::<(), tracewire_convert::Error>(())
/// ```
#[derive(Debug)]
pub struct Slice<W: Write> {
    out: Copier<W>,
    symbols: Symbols,
}

impl Slice<Vec<u8>> {
    /// How every slice begins. Its first frame sets a time base that spells `tracewir`, which no
    /// event uses, and which tells a slice from a recording.
    pub const OPENING: &[u8] = b"TRC\0\x01\x05tracewir";
}

impl<W: Write> Slice<W> {
    /// Writes to `out`.
    pub fn new(out: W) -> Self {
        Self { out: Copier::new(out), symbols: Symbols::new() }
    }
}

impl<W: Write> Export for Slice<W> {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| {
            require_dial9(format, "a slice")?;
            let mut pass = Pass { slice: self, types: TypeTable::default(), rules: Vec::new() };
            frames::for_each(input, run, &mut pass)
        })
    }

    fn finish(mut self) -> Result<Written, Error> {
        self.symbols.add_missing(&mut self.out)?;
        self.out.finish()?.flush().map_err(Error::Write)?;
        Ok(Written::default())
    }
}

/// Which of a type's events stay.
#[derive(Clone, Copy, Debug)]
enum Rule {
    None,
    All,
    /// Those that touch the window.
    InWindow(Option<Timing>),
    /// Symbols that are needed. The address is in this field.
    Needed(usize),
    /// All, though the user did not select them.
    Context,
}

impl Rule {
    fn of(event_type: &EventType, filter: &Filter) -> Self {
        let passes = filter.passes_name(&event_type.name);
        match Context::of(&event_type.name) {
            Some(_) if passes && !filter.events.is_empty() => Self::All,
            Some(Context::Symbol) => SYMBOL_ADDRESS
                .iter()
                .find_map(|name| event_type.position(name))
                .map_or(Self::Context, Self::Needed),
            Some(_) => Self::Context,
            None if passes => Self::InWindow(Timing::of(event_type)),
            None => Self::None,
        }
    }
}

/// The slicing of one input.
struct Pass<'a, W: Write> {
    slice: &'a mut Slice<W>,
    types: TypeTable,
    /// By type index.
    rules: Vec<Option<Rule>>,
}

impl<W: Write> FrameConsumer for Pass<'_, W> {
    fn frame(&mut self, frame: &Frame<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        match frame.kind() {
            FrameKind::Event(event) => self.event(&event, run),
            definition => {
                self.types.observe(&definition, run)?;
                self.slice.symbols.observe(&definition)?;
                self.slice.out.observe(&definition)
            }
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

impl<W: Write> Pass<'_, W> {
    fn event(&mut self, event: &dial9::Event<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        run.report.events += 1;
        let event_type = self.types.get(&event.schema(), run)?;
        let filter = &run.options.filter;
        let rule =
            *event_type.slot(&mut self.rules).get_or_insert_with(|| Rule::of(event_type, filter));
        let integer = |position| event.value(position)?.as_u64();
        let Slice { out, symbols } = &mut *self.slice;
        let stays = match rule {
            Rule::None => false,
            Rule::All | Rule::Context => true,
            Rule::InWindow(timing) => event.timestamp_ns().is_none_or(|end| {
                filter.overlaps(
                    timing.and_then(|span| span.extent(end, integer)).unwrap_or(end..=end),
                )
            }),
            Rule::Needed(position) => match integer(position) {
                Some(address) => symbols.is_needed_now(address, event)?,
                None => true,
            },
        };
        if !stays {
            return Ok(());
        }
        run.report.selected += u64::from(matches!(rule, Rule::All | Rule::InWindow(_)));
        out.copy(event, |stack| symbols.note_use(stack))
    }
}
