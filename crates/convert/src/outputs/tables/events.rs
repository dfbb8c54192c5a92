//! Sends each event to its table.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::{io, iter, thread};

use super::cells::Kind;
use super::columns::TableColumn;
use super::dataset::{Entries, Entry, Fingerprint, Ledger, Taken};
use super::dictionary::Room;
use super::names::file_stem;
use super::spool::Spool;
use super::staging::Staging;
use super::table::{Inputs, Table};
use crate::analysis::Origins;
use crate::model::columns::MAX_COLUMNS;
use crate::model::meaning::Role;
use crate::model::{Budget, Charge, Consumer, Error, Event, EventType, Interest, Status, Window};

/// How many tables are written at a time. Each holds a row group in memory.
const WRITERS: usize = 2;
/// The largest row, if the budget allows. A few bytes can name a long pool entry many times over.
const MAX_ROW_BYTES: usize = 256 << 20;
/// What a writer takes for each column, past the few that any table may have.
const WRITER_BYTES_PER_COLUMN: usize = 24 << 10;
const FREE_COLUMNS: usize = 64;

#[derive(Debug)]
pub(super) struct EventTables {
    tables: Vec<Table>,
    /// The latest table of each name.
    by_name: HashMap<String, usize>,
    /// By type index.
    routes: Vec<Option<Route>>,
    spool: Spool,
    room: Room,
    max_row_len: usize,
    /// Each input's name.
    inputs: Vec<String>,
    /// Whether no table has a row but those that describe other events.
    pub(super) is_empty: bool,
    /// The window in each part of the current input, if it has one, and the segment of the last part.
    windows: Vec<Taken>,
    windowed_segment: usize,
    charge: Charge,
    writers_charge: Charge,
    /// What the dataset has of the current input.
    known: Entries,
    /// The tables that the current input has come to, whether or not it gave them a row.
    reached: Vec<usize>,
}

/// Where a type's events go.
#[derive(Debug)]
struct Route {
    table: usize,
    /// The column of each field.
    places: Vec<usize>,
}

impl EventTables {
    pub(super) fn new(staging: &Path, budget: &Budget) -> Self {
        Self {
            tables: Vec::new(),
            by_name: HashMap::new(),
            routes: Vec::new(),
            spool: Spool::new(staging, budget),
            room: Room::new(budget),
            max_row_len: budget.share(4, MAX_ROW_BYTES),
            inputs: Vec::new(),
            is_empty: true,
            windows: Vec::new(),
            windowed_segment: 0,
            charge: budget.charge("the tables"),
            writers_charge: budget.charge("the columns of a table"),
            known: Entries::new(),
            reached: Vec::new(),
        }
    }

    /// Begins an input, of which the rows that are `known` are left out.
    pub(super) fn begin(&mut self, name: &str, known: Entries) {
        self.inputs.push(name.to_owned());
        self.windows.clear();
        self.known = known;
        self.reached.drain(..).for_each(|table| self.tables[table].known = None);
    }

    /// Enters the current input in the ledger, for each table that it gave a row.
    pub(super) fn account(&mut self, fingerprint: &Fingerprint, ledger: &mut Ledger) {
        let input = self.inputs.len() - 1;
        for &table in &self.reached {
            let table = &mut self.tables[table];
            if table.inputs.last() == Some(&input) {
                let is_windowed = !table.role.is_context()
                    && self.windows.iter().any(|taken| taken.window() != Window::ALL);
                let entry = Entry {
                    name: self.inputs[input].clone(),
                    fingerprint: fingerprint.clone(),
                    windows: is_windowed.then(|| self.windows.clone()),
                    flags: None,
                };
                ledger.add(&file_stem(&table.name), entry.clone());
                table.entries.push(entry);
            }
        }
    }

    #[inline]
    fn note_window(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let (segment, window) = (event.position.segment, event.position.window);
        match self.windows.last_mut() {
            Some(last)
                if last.window() == window
                    && (segment == self.windowed_segment || window == Window::ALL) =>
            {
                last.last_end = event.end;
            }
            _ => {
                self.charge.add_item::<Taken>(0)?;
                self.windows.push(Taken::new(event.end, window));
                self.windowed_segment = segment;
            }
        }
        Ok(())
    }

    #[cold]
    fn route(&mut self, event: &Event<'_>) -> Result<Route, Error> {
        let EventType { name, fields, .. } = event.event_type;
        self.charge.add_item::<Table>(fields.len() * Charge::size_of::<TableColumn>())?;
        let known = self.by_name.get(name).and_then(|&table| {
            Some(Route { table, places: self.tables[table].columns.join(fields)? })
        });
        let route = match known {
            Some(route) => route,
            None => {
                let mut table = Table::new(event.event_type, event.passes_name);
                let places = table.columns.join(fields).ok_or_else(|| {
                    let message = format!(
                        "{name:?} has {} fields, and a table holds at most {MAX_COLUMNS}",
                        fields.len()
                    );
                    Error::input(Status::Limit, "too_many_columns", message)
                })?;
                self.by_name.insert(name.clone(), self.tables.len());
                self.tables.push(table);
                Route { table: self.tables.len() - 1, places }
            }
        };
        let columns = self.tables[route.table].columns.leaves.saturating_sub(FREE_COLUMNS);
        self.writers_charge.raise_to(WRITERS * columns * WRITER_BYTES_PER_COLUMN).map(|()| route)
    }

    pub(super) fn write(
        &mut self,
        staging: &mut Staging,
        origins: &Origins,
        progress: &mut dyn FnMut(u64, u64),
    ) -> io::Result<()> {
        // Symbols were read whatever the filter says, and are wanted only beside stacks.
        let mut columns = self.tables.iter().flat_map(|table| &table.columns.all);
        let has_stacks = columns.any(|column| column.kind == Kind::Stack);
        let is_wanted = |table: &Table| table.rows > 0 && (table.passes_name || has_stacks);
        let wanted = self.tables.iter().enumerate().filter(|(_, table)| is_wanted(table));
        let jobs = wanted.map(|(place, table)| {
            Ok((table, self.spool.take(place), staging.add(&table.name, true, &table.entries)?))
        });
        let mut jobs = jobs.collect::<io::Result<Vec<_>>>()?;
        // The longest are taken first, so that the threads end together.
        jobs.sort_by_key(|(table, ..)| table.rows);
        let total = jobs.iter().map(|(table, ..)| table.rows).sum();
        let (jobs, inputs, staging) = (Mutex::new(jobs), &self.inputs, &*staging);
        let have_clock = origins.origins.iter().any(|origin| origin.has_clock());
        let jobs = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |batches: Sender<usize>| loop {
            let Some((table, rows, number)) = jobs().pop() else { return Ok(()) };
            let inputs =
                Inputs::new(table.inputs.iter().map(|&input| &inputs[input]), origins, have_clock);
            let outcome =
                table.write(rows, &inputs, staging, number, |rows| _ = batches.send(rows));
            outcome.inspect_err(|_| jobs().clear())?;
        };
        thread::scope(|scope| {
            let (sender, batches) = mpsc::channel();
            let spawn = |sender| thread::Builder::new().spawn_scoped(scope, || work(sender));
            let writers =
                iter::repeat_n(sender, WRITERS).map(spawn).collect::<io::Result<Vec<_>>>()?;
            let mut done = 0;
            for rows in batches {
                done += rows as u64;
                progress(done, total);
            }
            writers
                .into_iter()
                .try_for_each(|writer| writer.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }
}

impl Consumer for EventTables {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        if event_type.meaning.role.is_context() { Interest::Always } else { Interest::Values }
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let role = &event.event_type.meaning.role;
        if !event.passes_name && !matches!(role, Role::Symbol(_)) {
            return Ok(());
        }
        self.note_window(event)?;
        self.is_empty &= !event.is_selected();
        let route = match event.event_type.slot(&mut self.routes) {
            Some(route) => route,
            None => {
                let route = self.route(event)?;
                event.event_type.slot(&mut self.routes).insert(route)
            }
        };
        let table = &mut self.tables[route.table];
        let known = table.known.get_or_insert_with(|| {
            self.reached.push(route.table);
            self.known.get(&file_stem(&table.name)).cloned().unwrap_or_default()
        });
        if known.iter().any(|entry| entry.covers(event.end, event.timestamp_ns)) {
            return Ok(());
        }
        self.spool.append(route.table, |out| {
            table.put(
                out,
                event,
                &route.places,
                self.inputs.len() - 1,
                self.max_row_len,
                &mut self.room,
            )
        })
    }
}
