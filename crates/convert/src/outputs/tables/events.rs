//! Sends each event to its table.

use std::collections::{HashMap, HashSet};
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::{io, iter, thread};

use super::batch::Inputs;
use super::cells::Kind;
use super::columns::TableColumn;
use super::dictionary::Room;
use super::part::TablesPart;
use super::spool::Spool;
use super::staging::Staging;
use super::table::Table;
use super::wanted::{Events, is_wanted};
use crate::analysis::Origins;
use crate::model::columns::MAX_COLUMNS;
use crate::model::{Budget, Charge, Error, Event, EventType, Field, Status};

/// How many tables are written at a time, if any has over [`FREE_COLUMNS`] columns.
const WIDE_WRITERS: usize = 2;
/// And otherwise. Each holds a row group in memory.
const MAX_WRITERS: usize = 4;
/// The largest row, if the budget allows. A few bytes can name a long pool entry many times over.
const MAX_ROW_BYTES: usize = 256 << 20;
/// What a writer takes for each column, past the few that any table may have.
const WRITER_BYTES_PER_COLUMN: usize = 24 << 10;
const FREE_COLUMNS: usize = 64;

pub(super) fn max_row_len(budget: &Budget) -> usize {
    budget.share(4, MAX_ROW_BYTES)
}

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
    charge: Charge,
    writers_charge: Charge,
    jobs: usize,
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
            max_row_len: max_row_len(budget),
            inputs: Vec::new(),
            is_empty: true,
            charge: budget.charge("the tables"),
            jobs: budget.jobs(),
            writers_charge: budget.charge("the columns of a table"),
        }
    }

    /// Begins the rows that have this `trace_file`.
    pub(super) fn begin(&mut self, name: &str) -> Result<(), Error> {
        self.charge.add_item::<String>(name.len())?;
        self.inputs.push(name.to_owned());
        Ok(())
    }

    pub(super) fn has_table(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(super) fn table_mut(&mut self, index: usize) -> &mut Table {
        &mut self.tables[index]
    }

    /// The index of the table that an event belongs in, unless it is not wanted.
    #[inline(always)]
    pub(super) fn table_of(&mut self, event: &Event<'_>) -> Result<Option<usize>, Error> {
        is_wanted(event, &mut self.is_empty)
            .then(|| self.table_of_type(event.event_type))
            .transpose()
    }

    #[inline(always)]
    fn table_of_type(&mut self, event_type: &EventType) -> Result<usize, Error> {
        if let Some(Some(route)) = self.routes.get(event_type.index) {
            return Ok(route.table);
        }
        let route = self.route(event_type)?;
        Ok(event_type.slot(&mut self.routes).insert(route).table)
    }

    /// A type that can have no table fails at its first row, if it has any.
    pub(super) fn keep_if_empty(&mut self, event_type: &EventType) {
        if let Ok(table) = self.table_of_type(event_type) {
            self.tables[table].is_kept_if_empty = true;
        }
    }

    pub(super) fn fork(&self, wanted: Events, room: usize) -> TablesPart {
        TablesPart::new(wanted, room, self.max_row_len)
    }

    /// See [`Consumer::join`](crate::model::Consumer::join).
    pub(super) fn join(
        &mut self,
        part: &TablesPart,
        types: &[&EventType],
        segment: usize,
    ) -> Result<bool, Error> {
        let mut tables = HashSet::new();
        for rows in &part.tables {
            let event_type = types[rows.type_index];
            // The rows of two layouts of one table must stay in order, and an error needs its offset.
            let is_alone = self.table_of_type(event_type).is_ok_and(|table| tables.insert(table));
            let route =
                self.routes.get(event_type.index).and_then(Option::as_ref).filter(|_| is_alone);
            if !route
                .is_some_and(|route| self.tables[route.table].can_take(&rows.table, &route.places))
            {
                return Ok(false);
            }
        }
        if !self.room.takes_all_or_none(&part.room) {
            return Ok(false);
        }
        for rows in &part.tables {
            let Some(route) = &self.routes[types[rows.type_index].index] else { continue };
            let (table, setting) =
                (&mut self.tables[route.table], [self.inputs.len() - 1, segment]);
            self.spool.append(route.table, |out| {
                table.put_part(
                    out,
                    &rows.table,
                    &rows.rows,
                    &route.places,
                    setting,
                    &mut self.room,
                );
                Ok(())
            })?;
        }
        self.is_empty &= part.is_empty;
        Ok(true)
    }

    /// Adds an event to the table that [`table_of`](Self::table_of) has given it, if any.
    #[inline(always)]
    pub(super) fn put(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let Some(Some(route)) = self.routes.get(event.event_type.index) else { return Ok(()) };
        let (table, input) = (&mut self.tables[route.table], self.inputs.len() - 1);
        self.spool.append(route.table, |out| {
            table.put(out, event, &route.places, input, self.max_row_len, &mut self.room)
        })
    }

    #[cold]
    fn route(&mut self, event_type: &EventType) -> Result<Route, Error> {
        let EventType { name, fields, .. } = event_type;
        self.charge.add_item::<Table>(
            fields.iter().map(Field::size).sum::<usize>()
                + fields.len() * Charge::size_of::<TableColumn>(),
        )?;
        let known = self
            .by_name
            .get(name)
            .and_then(|&table| Some(Route { table, places: self.tables[table].join(fields)? }));
        let route = match known {
            Some(route) => route,
            None => {
                let mut table = Table::new(event_type);
                let places = table.join(fields).ok_or_else(|| {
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
        self.writers_charge
            .raise_to(WIDE_WRITERS * columns * WRITER_BYTES_PER_COLUMN)
            .map(|()| route)
    }

    pub(super) fn write(
        &mut self,
        staging: &mut Staging,
        origins: &Origins,
        progress: &mut dyn FnMut(u64, u64),
    ) -> io::Result<()> {
        // Symbols were read whatever the selection says, and are wanted only beside stacks.
        let mut columns = self.tables.iter().flat_map(|table| &table.columns.all);
        let has_stacks = columns.any(|column| column.kind == Kind::Stack);
        let is_kept = |table: &Table| {
            table.is_kept_if_empty || table.rows > 0 && (table.has_match || has_stacks)
        };
        let wanted = self.tables.iter().enumerate().filter(|(_, table)| is_kept(table));
        let jobs = wanted.map(|(place, table)| {
            (table, self.spool.take(place), staging.add(&table.name, true, &table.entries))
        });
        let mut jobs = Vec::from_iter(jobs);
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
        let count =
            self.jobs.min(if self.writers_charge.bytes() > 0 { WIDE_WRITERS } else { MAX_WRITERS });
        thread::scope(|scope| {
            let (sender, batches) = mpsc::channel();
            let spawn = |sender| thread::Builder::new().spawn_scoped(scope, || work(sender));
            let writers =
                iter::repeat_n(sender, count).map(spawn).collect::<io::Result<Vec<_>>>()?;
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
