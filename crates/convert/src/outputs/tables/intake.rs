//! Lets through to the tables those events of one input that a partition lacks.

use std::iter::Peekable;
use std::sync::Arc;
use std::vec;

use indexmap::IndexSet;

use super::dataset::{Entry, Filed, Found, Ledger, Rows, Times, Trace};
use super::events::EventTables;
use super::names::file_stem;
use crate::input::FileCursor;
use crate::model::meaning::Role;
use crate::model::{
    Charge, Condition, Consumer, Error, Event, EventType, Interest, Map, Matcher, Status, Window,
};

/// How many of an input's traces may be held against the same others. Each is compared with all.
const MAX_ALIKE: usize = 64;

pub(crate) struct Intake<'a> {
    file: FileCursor,
    ledger: &'a mut Ledger,
    tables: &'a mut EventTables,
    conditions: &'a [Condition],
    charge: &'a mut Charge,
    /// Those that are yet to begin, each with its offset.
    traces: Peekable<vec::IntoIter<(u64, Trace)>>,
    current: Option<Current>,
    /// The name that the next trace gets if it is new and has no anchor, and so may be growth.
    growing_name: Option<String>,
    /// The entries of traces with no anchor, which wait until the input ends. In one input, two of
    /// those are different events even if they are alike, as from a device that keeps restarting.
    waiting: Vec<(String, Entry)>,
    /// How many traces have been held against each other one, by its first event.
    beginnings: Map<(u64, u64), usize>,
    warnings: IndexSet<String>,
}

/// The trace that is being read.
struct Current {
    start: u64,
    trace: Arc<Trace>,
    found: Found,
    /// By the index of each table that it has come to.
    accounts: Map<usize, Account>,
}

/// What one table has of the current trace, and what it gains.
struct Account {
    known: Vec<(Filed, Matcher)>,
    /// When the events of the trace's relatives happened, and the name of one of those.
    doubt: Option<(Times, String)>,
    added: Vec<Rows>,
    /// That of the last rows in `added`.
    window: Window,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        file: FileCursor,
        traces: Vec<(u64, Trace)>,
        ledger: &'a mut Ledger,
        tables: &'a mut EventTables,
        conditions: &'a [Condition],
        charge: &'a mut Charge,
    ) -> Self {
        Self {
            file,
            ledger,
            tables,
            conditions,
            charge,
            traces: traces.into_iter().peekable(),
            current: None,
            growing_name: None,
            waiting: Vec::new(),
            beginnings: Map::default(),
            warnings: IndexSet::new(),
        }
    }

    /// Enters the rest in the ledger. Returns what had to be assumed of the input.
    pub(crate) fn finish(mut self) -> Vec<String> {
        self.end_trace();
        self.waiting.into_iter().for_each(|(table, entry)| self.ledger.add(table, entry));
        self.warnings.into_iter().collect()
    }

    fn begin_trace(&mut self, start: u64, mut trace: Trace) -> Result<(), Error> {
        self.end_trace();
        let found = self.ledger.find(&self.file, start, &trace.fingerprint, &trace.clues);
        let found = found.map_err(Error::Read)?;
        if trace.has_anchor() {
            self.count_alike(&found)?;
        }
        let copies = found.copies.iter().map(|filed| &*filed.1.trace);
        let fullest = copies.max_by_key(|copy| (copy.fingerprint.len(), copy.ends_input));
        let warning = match (fullest, found.alike.first()) {
            (Some(fullest), _) if fullest.fingerprint.len() > trace.fingerprint.len() => {
                Some(format!(
                    "this is taken for a shorter copy of {}, which was added before",
                    fullest.name
                ))
            }
            (None, Some(other)) if !trace.has_anchor() && found.relatives.is_empty() => {
                Some(format!(
                    "this, or a batch of it, begins like {}, but goes on otherwise; with no clock anchor \
                 to tell by, it is taken for another recording, and all of it is added",
                    other.1.trace.name
                ))
            }
            _ => None,
        };
        self.warnings.extend(warning);
        // Symbols and the stacks that they name are joined on `trace_file`, and may come in
        // different runs, so a trace keeps the name under which it was first added.
        if let Some(fullest) = fullest {
            trace.name.clone_from(&fullest.name);
            self.growing_name = fullest.ends_input.then(|| fullest.name.clone());
        } else {
            self.growing_name.take_if(|_| trace.has_anchor());
            trace.name = self.growing_name.clone().unwrap_or(trace.name);
        }
        self.tables.begin(&trace.name)?;
        let accounts = Map::default();
        self.current = Some(Current { start, trace: Arc::new(trace), found, accounts });
        Ok(())
    }

    /// Keeps the time linear, which it would not be if all of an input's traces were alike.
    fn count_alike(&mut self, found: &Found) -> Result<(), Error> {
        let Some(other) = found.alike.first().or(found.relatives.first()) else { return Ok(()) };
        let count = self.beginnings.entry(other.1.trace.fingerprint.first()).or_default();
        *count += 1;
        if *count > MAX_ALIKE {
            let message = format!(
                "more than {MAX_ALIKE} of the traces that are joined in this share a clock \
                 anchor; convert it without --partition"
            );
            return Err(Error::input(Status::Limit, "too_many_traces", message));
        }
        Ok(())
    }

    fn end_trace(&mut self) {
        let Some(Current { trace, accounts, .. }) = self.current.take() else { return };
        for (index, account) in accounts.into_iter().filter(|(_, it)| !it.added.is_empty()) {
            let (table, trace) = (self.tables.table_mut(index), Arc::clone(&trace));
            // A table of symbols has them all, whatever the filter says.
            let conditions =
                if matches!(table.role, Role::Symbol(_)) { &[] } else { self.conditions };
            let entry = Entry { trace, rows: account.added, conditions: conditions.to_vec() };
            table.entries.push(entry.clone());
            if entry.trace.has_anchor() {
                self.ledger.add(file_stem(&table.name), entry);
            } else {
                self.waiting.push((file_stem(&table.name), entry));
            }
        }
    }
}

impl Account {
    #[cold]
    fn new(event_type: &EventType, found: &Found) -> Self {
        let directory = file_stem(&event_type.name);
        let is_its_own = |filed: &&Filed| filed.0 == directory;
        // Each trace has symbols and anchors of its own, whatever events it shares with another.
        let is_context = event_type.meaning.role.is_context();
        let relatives = found.relatives.iter().filter(is_its_own).filter(|_| !is_context);
        let rows = relatives.clone().flat_map(|filed| &filed.1.rows);
        let times = rows.map(|rows| rows.times).reduce(Times::join);
        Self {
            known: found
                .copies
                .iter()
                .filter(is_its_own)
                .map(|filed| (Arc::clone(filed), Matcher::new(&filed.1.conditions)))
                .collect(),
            doubt: times.zip(relatives.map(|filed| filed.1.trace.name.clone()).next()),
            added: Vec::new(),
            window: Window::ALL,
        }
    }
}

impl Consumer for Intake<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.tables.interest(event_type)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        while let Some((start, trace)) = self.traces.next_if(|(start, _)| *start < event.end) {
            self.begin_trace(start, trace)?;
        }
        let Some(Current { start, trace, found, accounts }) = &mut self.current else {
            return Ok(());
        };
        let (end, time) = (event.end - *start, event.timestamp_ns);
        // What has been written since the first pass is left to the next run.
        if end > trace.fingerprint.len() {
            return Ok(());
        }
        let Some(table) = self.tables.table_of(event)? else { return Ok(()) };
        let account =
            accounts.entry(table).or_insert_with(|| Account::new(event.event_type, found));
        if account
            .known
            .iter_mut()
            .any(|(filed, matcher)| filed.1.covers(end, time) && matcher.matches(event))
        {
            return Ok(());
        }
        if let Some((_, other)) = account.doubt.as_ref().filter(|(times, _)| times.contain(time)) {
            return Err(Error::Usage(format!(
                "the partition has events of the same recording and the same time from {other}, \
                 which is no copy of this, as when one of the two is a slice or was damaged; to \
                 double no row, leave this out, or add it under another value"
            )));
        }
        self.tables.put(event)?;
        match account.added.last_mut().filter(|_| account.window == event.position.window) {
            Some(Rows { ends: [first, last], times }) => {
                (*first, *last) = (end.min(*first), end.max(*last));
                *times = times.join(Times::of(time));
            }
            None => {
                // The ledger has its own copy, with the table's name and an index for each clue.
                const COPIES: usize = 4;
                let indexes = trace.clues.len() * Charge::size_of::<usize>();
                self.charge.add_item::<[Rows; COPIES]>(event.event_type.name.len() + indexes)?;
                account.added.push(Rows { ends: [end; 2], times: Times::of(time) });
                account.window = event.position.window;
            }
        }
        Ok(())
    }
}
