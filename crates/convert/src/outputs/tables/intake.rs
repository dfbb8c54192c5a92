//! Lets through to the tables those events of one input that a partition lacks.

use std::collections::HashSet;
use std::collections::hash_map::Entry as Slot;
use std::iter::Peekable;
use std::sync::Arc;
use std::vec;

use indexmap::IndexSet;

use super::dataset::{Entry, Filed, Found, Ledger, RowRange, Times, Trace};
use super::derived::{self, Derived};
use super::names::file_stem;
use super::sink::Sink;
use crate::input::FileCursor;
use crate::model::meaning::Role;
use crate::model::stacks::Context;
use crate::model::{
    Charge, Condition, Consumer, Error, Event, EventType, Interest, Map, Matcher, Status, Window,
};

/// How many of an input's traces may be held against the same others. Each is compared with all.
const MAX_ALIKE: usize = 64;

pub(crate) struct Intake<'a> {
    file: FileCursor,
    ledger: &'a mut Ledger,
    sink: &'a mut Sink,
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
    /// For each table that it has come to.
    accounts: Map<TableId, Account>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TableId {
    Events(usize),
    Derived(usize),
}

/// What one table has of the current trace, and what it gains.
struct Account {
    known: Vec<Known>,
    /// When the events of the trace's relatives happened, and the name of one of those.
    doubt: Option<(Times, String)>,
    directory: String,
    is_of_symbols: bool,
    added: Vec<RowRange>,
    /// That of the last rows in `added`.
    window: Window,
}

/// What one of the partition's files has of the current trace.
struct Known {
    filed: Filed,
    matcher: Matcher,
    /// Whether an event has been left out because this has it.
    has_hit: bool,
}

impl Known {
    #[inline]
    fn has(&mut self, event: &Event<'_>, end: u64) -> bool {
        let has = self.filed.1.covers(end, event.timestamp_ns) && self.matcher.matches(event);
        self.has_hit |= has;
        has
    }
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        file: FileCursor,
        traces: Vec<(u64, Trace)>,
        ledger: &'a mut Ledger,
        sink: &'a mut Sink,
        conditions: &'a [Condition],
        charge: &'a mut Charge,
    ) -> Self {
        Self {
            file,
            ledger,
            sink,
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
        self.sink.events.begin(&trace.name)?;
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
        for (id, account) in accounts.into_iter().filter(|(_, it)| !it.added.is_empty()) {
            // A table of symbols has them all, whatever the selection says.
            let conditions =
                if account.is_of_symbols { Vec::new() } else { self.conditions.to_vec() };
            let hit =
                account.known.iter().filter(|known| known.has_hit).map(|known| &known.filed.1);
            let completes =
                hit.filter(|it| it.overlaps(&account.added)).map(Entry::digest).collect();
            let entry =
                Entry { trace: Arc::clone(&trace), rows: account.added, conditions, completes };
            match (id, &mut self.sink.derived) {
                (TableId::Events(index), _) => {
                    self.sink.events.table_mut(index).entries.push(entry.clone())
                }
                (TableId::Derived(index), derived) => {
                    derived.iter_mut().for_each(|it| it.entries[index].push(entry.clone()))
                }
            }
            if entry.trace.has_anchor() {
                self.ledger.add(account.directory, entry);
            } else {
                self.waiting.push((account.directory, entry));
            }
        }
    }
}

impl Current {
    /// Says whether a table lacks an event, and if so enters it as added.
    #[inline]
    fn admits(
        &mut self,
        table: TableId,
        event: &Event<'_>,
        charge: &mut Charge,
    ) -> Result<bool, Error> {
        let (end, time) = (event.end - self.start, event.timestamp_ns);
        let name = match table {
            TableId::Events(_) => &event.event_type.name,
            TableId::Derived(index) => derived::NAMES[index],
        };
        let account = match self.accounts.entry(table) {
            Slot::Occupied(account) => account.into_mut(),
            Slot::Vacant(slot) => {
                slot.insert(Account::new(name, &event.event_type.meaning.role, &self.found)?)
            }
        };
        if account.known.iter_mut().any(|known| known.has(event, end)) {
            return Ok(false);
        }
        if let Some((_, other)) = account.doubt.as_ref().filter(|(times, _)| times.contain(time)) {
            return Err(Error::Usage(format!(
                "the partition has events of the same recording and the same time from {other}, \
                 which is no copy of this, as when one of the two is a slice or was damaged; to \
                 double no row, leave this out, or add it under another value"
            )));
        }
        match account.added.last_mut().filter(|_| account.window == event.position.window) {
            Some(RowRange { ends: [first, last], times }) => {
                (*first, *last) = (end.min(*first), end.max(*last));
                *times = times.join(Times::of(time));
            }
            None => {
                // The ledger has its own copy, with the table's name and an index for each clue.
                const COPIES: usize = 4;
                let indexes = self.trace.clues.len() * Charge::size_of::<usize>();
                charge.add_item::<[RowRange; COPIES]>(name.len() + indexes)?;
                account.added.push(RowRange { ends: [end; 2], times: Times::of(time) });
                account.window = event.position.window;
            }
        }
        Ok(true)
    }
}

impl Account {
    #[cold]
    fn new(table: &str, role: &Role, found: &Found) -> Result<Self, Error> {
        let directory = file_stem(table);
        let is_its_own = |filed: &&Filed| filed.0 == directory;
        // Each trace has symbols and anchors of its own, whatever events it shares with another.
        let relatives = found.relatives.iter().filter(is_its_own).filter(|_| !role.is_context());
        let rows = relatives.clone().flat_map(|filed| &filed.1.rows);
        let times = rows.map(|rows| rows.times).reduce(Times::join);
        let copies = found.copies.iter().filter(is_its_own);
        let digests = HashSet::<u64>::from_iter(copies.clone().map(|filed| filed.1.digest()));
        if copies.clone().flat_map(|filed| &filed.1.completes).any(|it| !digests.contains(it)) {
            return Err(Error::Usage(format!(
                "a file of {directory} has been removed, and a later one has only the rows of this \
                 trace that it lacked; remove the later ones too, and run again"
            )));
        }
        let known = copies.map(|filed| Known {
            filed: Arc::clone(filed),
            matcher: Matcher::new(&filed.1.conditions),
            has_hit: false,
        });
        Ok(Self {
            known: known.collect(),
            doubt: times.zip(relatives.map(|filed| filed.1.trace.name.clone()).next()),
            added: Vec::new(),
            window: Window::ALL,
            is_of_symbols: matches!(role, Role::Symbol(_)),
            directory,
        })
    }
}

impl Consumer for Intake<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.sink.interest(event_type)
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.sink.context(context)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        while let Some((start, trace)) = self.traces.next_if(|(start, _)| *start < event.end) {
            self.begin_trace(start, trace)?;
        }
        // What has been written since the first pass is left to the next run.
        let is_surveyed = |it: &&mut Current| event.end - it.start <= it.trace.fingerprint.len();
        let Some(current) = self.current.as_mut().filter(is_surveyed) else { return Ok(()) };
        if let Some(derived) = &mut self.sink.derived {
            // The history needs the events that the partition has, too, but makes no rows of them.
            let table = Derived::table_of(&event.event_type.meaning.role);
            let is_match = table.map_or(Ok(true), |table| {
                current.admits(TableId::Derived(table), event, self.charge)
            })?;
            derived.history.event(&Event { is_match, ..*event })?;
        }
        match self.sink.events.table_of(event)? {
            Some(table) if current.admits(TableId::Events(table), event, self.charge)? => {
                self.sink.events.put(event)
            }
            _ => Ok(()),
        }
    }
}
