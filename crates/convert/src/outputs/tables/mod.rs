//! Arrow and Parquet tables, one for each event type.
//!
//! A table's schema is known only when the last event has been read: a layout can change, and a
//! clock anchor can come after the events that it dates. So rows first go to a compact spool on
//! disk, and each table is then written a batch at a time.
//!
//! ```
//! use tracewire_convert::outputs::tables::{FileFormat, TableOptions, Tables};
//! use tracewire_convert::{Export, Reader, formats::Options, input::Source};
//!
//! let (staging, options) = (tempfile::tempdir()?, Options::default());
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut tables = Tables::create(staging.path(), TableOptions::new(FileFormat::Parquet), options.budget())?;
//! let mut reader = Reader::with_origins(options);
//! assert!(tables.add(&mut reader, Source::new(trace).with_name("upload")).error.is_none());
//! assert_eq!(tables.finish(reader)?.tables[0].path.to_str(), Some("Tick.parquet"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod batch;
mod cells;
mod columns;
mod dataset;
mod derived;
mod dictionary;
mod events;
mod file;
mod intake;
mod names;
mod numbers;
mod part;
mod sink;
mod spool;
mod staging;
mod stored;
mod table;
mod wanted;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use dataset::{Dataset, Partition};
pub use file::FileFormat;
pub use stored::Stored;

use twox_hash::XxHash64;

use crate::analysis::history::{History, Selector};
use crate::analysis::{Origins, SymbolFiles};
use crate::input::{Input, Source};
use crate::model::columns::TableSink;
use crate::model::{Budget, Charge, Condition, Consumer, Error, Written};
use dataset::{Clue, Entry, Fingerprint, Ledger, Outline, Trace};
use derived::Derived;
use events::EventTables;
use intake::Intake;
use names::file_stem;
use sink::Sink;
use staging::{Staging, WholeTables};
pub use wanted::Events;

/// What [`Tables`] writes.
#[derive(Clone, Debug)]
pub struct TableOptions {
    /// The format of each table.
    pub format: FileFormat,
    /// The partition that the tables are to join. They then get only the rows that it lacks.
    pub dataset: Option<Dataset>,
    /// Adds the tables `intervals` and `samples`, whose stacks may be named from these files. In a
    /// dataset, the reader must select every event.
    pub derived: Option<SymbolFiles>,
    /// Which tables of events to write. A dataset has them all.
    pub events: Events,
}

impl TableOptions {
    /// The defaults for a format.
    pub fn new(format: FileFormat) -> Self {
        Self { format, dataset: None, derived: None, events: Events::All }
    }
}

/// Tables in the making.
///
/// Rows have their input's [name](crate::input::Source::with_name) as their `trace_file`. A file of
/// datasets with a fault adds no tables, unless it is only cut short.
pub struct Tables {
    staging: Staging,
    sink: Sink,
    budget: Budget,
    /// Which rows the partition has, with those of this run, if the output is a dataset.
    ledger: Option<Ledger>,
    ledger_charge: Charge,
    on_progress: Box<dyn FnMut(u64, u64) + Send>,
}

impl Tables {
    /// Prepares to write in `directory`, which is the caller's to make and to remove. The caller
    /// also moves the [finished tables](Written::tables) out of it.
    pub fn create(directory: &Path, options: TableOptions, budget: &Budget) -> Result<Self, Error> {
        // An interval is new to a dataset if its end is, as its start may have come with an earlier run.
        let selector = if options.dataset.is_some() { Selector::End } else { Selector::Start };
        let derived = options.derived.as_ref().map(|files| Derived {
            history: History::new(selector, files, budget),
            entries: Default::default(),
        });
        let wanted = if options.dataset.is_some() { Events::All } else { options.events.clone() };
        Ok(Self {
            ledger: options.dataset.as_ref().map(Dataset::ledger).transpose()?,
            ledger_charge: budget.charge("the traces that are added to the partition"),
            staging: Staging::new(directory, options, budget),
            sink: Sink { events: EventTables::new(directory, budget), wanted, derived },
            budget: budget.clone(),
            on_progress: Box::new(|_, _| {}),
        })
    }

    /// The same tables, calling `on_progress` with the rows written and the rows in all while they
    /// are finished.
    #[must_use]
    pub fn on_progress(self, on_progress: impl FnMut(u64, u64) + Send + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }

    /// Adds the events that `read` gives of an input. `warnings` gets what had to be assumed of it.
    ///
    /// A dataset needs a first pass. `survey` makes that, and says whether the input is a slice.
    pub(crate) fn add_events(
        &mut self,
        input: &mut Input<'_>,
        conditions: &[Condition],
        survey: impl FnOnce(Source<'_>, &mut dyn Consumer) -> Result<bool, Error>,
        read: impl FnOnce(&mut Input<'_>, &mut dyn Consumer) -> Result<(), Error>,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let Some(ledger) = &mut self.ledger else {
            self.sink.events.begin(&input.name)?;
            return read(input, &mut self.sink);
        };
        let file = input.seekable()?.file;
        let mut outline = Outline::new(&file, &input.name, ledger, &mut self.ledger_charge);
        let is_slice = survey(input.source_in(file.clone()), &mut outline)?;
        let traces = outline.finish(is_slice)?;
        let mut intake =
            Intake::new(file, traces, ledger, &mut self.sink, conditions, &mut self.ledger_charge);
        let outcome = read(input, &mut intake);
        *warnings = intake.finish();
        outcome
    }

    /// Adds the tables that `write` makes of an input under these `flags`.
    pub(crate) fn add_whole_tables(
        &mut self,
        input: &mut Input<'_>,
        flags: String,
        write: impl FnOnce(&mut Input<'_>, &mut dyn TableSink) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let found = self.ledger.as_ref().map(|ledger| look_up(ledger, input, flags));
        let (entry, known) = found.transpose()?.unzip();
        let (start, known, mut added) = (self.staging.len(), known.unwrap_or_default(), Vec::new());
        let (staging, entries) = (&mut self.staging, entry.as_slice());
        let mut tables = WholeTables { staging, entries, open: None };
        let outcome = write(input, &mut tables);
        let outcome = tables.close().map_err(Error::Write).and(outcome);
        let is_sound = outcome.as_ref().err().is_none_or(Error::is_truncation);
        self.staging.retain_from(start, |table| {
            let is_new = is_sound && !known.contains(&file_stem(table));
            added.extend(is_new.then(|| file_stem(table)));
            is_new
        });
        self.sink.events.is_empty &= added.is_empty();
        if let Some((ledger, entry)) = self.ledger.as_mut().zip(entry) {
            added.into_iter().for_each(|table| ledger.add(table, entry.clone()));
        }
        outcome
    }

    /// Writes the derived tables, and then those of events side by side.
    pub(crate) fn write(mut self, origins: &Origins) -> Result<Written, Error> {
        let (Sink { mut events, derived, wanted }, is_dataset) = (self.sink, self.ledger.is_some());
        let mut warnings = Vec::new();
        if let Some(derived) = derived {
            if let Some(name) =
                derived::NAMES.iter().find(|name| is_dataset && events.has_table(name))
            {
                return Err(Error::Usage(format!(
                    "an event type is called {name}, and would share its directory with the derived table"
                )));
            }
            let is_empty;
            (warnings, is_empty) = derived.write(&mut self.staging, origins, &self.budget)?;
            events.is_empty &= is_empty;
        }
        events.write(&mut self.staging, origins, &mut self.on_progress).map_err(Error::Write)?;
        let tables = self.staging.finish();
        warnings.extend(
            (tables.is_empty() && !is_dataset && wanted == Events::All)
                .then(|| "there are no rows, and so no tables".to_owned()),
        );
        Ok(Written { tables, ..Written::new(events.is_empty, warnings) })
    }
}

/// The entry for the tables of a file of datasets, and the directories of those that are there already.
fn look_up(
    ledger: &Ledger,
    input: &mut Input<'_>,
    flags: String,
) -> Result<(Entry, HashSet<String>), Error> {
    let (file, place) = (input.seekable()?.file, input.place());
    let path = place.directory.map(|it| it.join(place.stem.file_name().unwrap_or_default()));
    let clue =
        path.map(|path| Clue::Name(XxHash64::oneshot(0, path.as_os_str().as_encoded_bytes())));
    let fingerprint = Fingerprint::of(&file, 0, [file.len()]).map_err(Error::Read)?;
    let found = ledger.find(&file, 0, &fingerprint, clue.as_slice()).map_err(Error::Read)?;
    let mut known_flags = found.copies.iter().filter_map(|filed| filed.1.trace.flags.as_ref());
    if let Some(other) = known_flags.find(|other| **other != flags) {
        return Err(Error::Usage(format!(
            "the partition has this file already, converted with {other}; pass the same flags, or \
             add it under another value"
        )));
    }
    if found.copies.is_empty() && !found.relatives.is_empty() {
        let message = "the partition has this file as it was before it changed, and there is no \
            telling which of its rows are new; add it under another value or, if it is another \
            recording, under another name";
        return Err(Error::Usage(message.to_owned()));
    }
    let (name, clues) = (input.name.clone(), Vec::from_iter(clue));
    let trace = Arc::new(Trace { name, fingerprint, clues, ends_input: true, flags: Some(flags) });
    let known = found.copies.iter().map(|filed| filed.0.clone());
    Ok((
        Entry { trace, rows: Vec::new(), conditions: Vec::new(), completes: Vec::new() },
        known.collect(),
    ))
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("staging", &self.staging).finish_non_exhaustive()
    }
}
