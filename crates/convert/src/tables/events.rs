//! Sends each event to its table.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::{io, iter, thread};

use super::cells::Kind;
use super::dataset::{Entries, Entry, Fingerprint, Ledger};
use super::dictionary::DICTIONARY_BYTES;
use super::file::MAX_COLUMNS;
use super::names::file_stem;
use super::spool::Spool;
use super::staging::Staging;
use super::table::{Inputs, Setting, Table};
use crate::dial9::vocabulary::{Anchor, Context};
use crate::{Consumer, Error, Event, EventType, Filter, Interest, Status};

/// How many tables are written at a time. Each holds a row group in memory.
const WRITERS: usize = 2;

#[derive(Debug)]
pub(super) struct EventTables {
    tables: Vec<Table>,
    /// The latest table of each name.
    by_name: HashMap<String, usize>,
    /// By type index.
    routes: Vec<Option<Route>>,
    spool: Spool,
    dictionary_bytes: usize,
    filter: Filter,
    /// Each input's name and first anchor.
    inputs: Vec<(String, Option<Anchor>)>,
    setting: Setting,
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
    is_anchor: bool,
}

impl EventTables {
    pub(super) fn new(staging: &Path) -> Self {
        Self {
            tables: Vec::new(),
            by_name: HashMap::new(),
            routes: Vec::new(),
            spool: Spool::new(staging),
            dictionary_bytes: DICTIONARY_BYTES,
            filter: Filter::default(),
            inputs: Vec::new(),
            setting: Setting::default(),
            known: Entries::new(),
            reached: Vec::new(),
        }
    }

    /// Begins an input, of which the rows that are `known` are left out.
    pub(super) fn begin(&mut self, name: &str, filter: &Filter, known: Entries) {
        self.setting = Setting { input: self.inputs.len(), anchor: None };
        self.inputs.push((name.to_owned(), None));
        self.filter.clone_from(filter);
        self.known = known;
        self.reached.drain(..).for_each(|table| self.tables[table].known = None);
    }

    /// Enters the current input in the ledger, for each table that it gave a row.
    pub(super) fn account(&mut self, fingerprint: &Fingerprint, ledger: &mut Ledger) {
        for &table in &self.reached {
            let table = &mut self.tables[table];
            if table.inputs.last() == Some(&self.setting.input) {
                let is_windowed = Context::of(&table.name).is_none();
                let entry = Entry {
                    name: self.inputs[self.setting.input].0.clone(),
                    fingerprint: fingerprint.clone(),
                    since_ns: self.filter.since_ns.filter(|_| is_windowed),
                    until_ns: self.filter.until_ns.filter(|_| is_windowed),
                    flags: None,
                };
                ledger.add(&file_stem(&table.name), entry.clone());
                table.entries.push(entry);
            }
        }
    }

    #[cold]
    fn route(&mut self, event_type: &EventType) -> Result<Route, Error> {
        let EventType { name, fields, .. } = event_type;
        let is_anchor = Context::of(name) == Some(Context::Anchor);
        if let Some(&table) = self.by_name.get(name)
            && let Some(places) = self.tables[table].columns.join(fields)
        {
            return Ok(Route { table, places, is_anchor });
        }
        let mut table = Table::new(name);
        let places = table.columns.join(fields).ok_or_else(|| {
            let message = format!(
                "{name:?} has {} fields, and a table holds at most {MAX_COLUMNS}",
                fields.len()
            );
            Error::input(Status::Limit, "too_many_columns", message)
        })?;
        self.by_name.insert(name.clone(), self.tables.len());
        self.tables.push(table);
        Ok(Route { table: self.tables.len() - 1, places, is_anchor })
    }

    pub(super) fn write(
        &mut self,
        staging: &mut Staging,
        progress: &mut dyn FnMut(u64, u64),
    ) -> io::Result<()> {
        // Anchors and symbols were read whatever the filter says, and may not be wanted as tables.
        let mut columns = self.tables.iter().flat_map(|table| &table.columns.all);
        let has_stacks = columns.any(|column| column.kind == Kind::Stack);
        let is_wanted = |table: &Table| {
            table.rows > 0
                && (self.filter.passes_name(&table.name)
                    || has_stacks && Context::of(&table.name) == Some(Context::Symbol))
        };
        let wanted = self.tables.iter().enumerate().filter(|(_, table)| is_wanted(table));
        let jobs = wanted.map(|(place, table)| {
            Ok((table, self.spool.take(place), staging.add(&table.name, true, &table.entries)?))
        });
        let mut jobs = jobs.collect::<io::Result<Vec<_>>>()?;
        // The longest are taken first, so that the threads end together.
        jobs.sort_by_key(|(table, ..)| table.rows);
        let total = jobs.iter().map(|(table, ..)| table.rows).sum();
        let (jobs, inputs, staging) = (Mutex::new(jobs), &self.inputs, &*staging);
        let have_anchor = inputs.iter().any(|(_, anchor)| anchor.is_some());
        let jobs = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |batches: Sender<usize>| loop {
            let Some((table, rows, number)) = jobs().pop() else { return Ok(()) };
            let inputs = Inputs::new(table.inputs.iter().map(|&input| &inputs[input]), have_anchor);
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
        match Context::of(&event_type.name) {
            Some(Context::Metadata) if !self.filter.passes_name(&event_type.name) => {
                Interest::Nothing
            }
            Some(_) => Interest::Always,
            None => Interest::Values,
        }
    }

    fn clock(&mut self, timestamp_ns: u64, unix_ns: u64) {
        let known = self.setting.anchor.and_then(|anchor| anchor.to_unix_ns(timestamp_ns));
        if known.is_none() || known != unix_ns.try_into().ok() {
            let anchor = Anchor { timestamp_ns, unix_ns };
            self.setting.anchor = Some(anchor);
            self.inputs[self.setting.input].1.get_or_insert(anchor);
        }
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let route = match event.event_type.slot(&mut self.routes) {
            Some(route) => route,
            None => {
                let route = self.route(event.event_type)?;
                event.event_type.slot(&mut self.routes).insert(route)
            }
        };
        if route.is_anchor
            && let Some(anchor) = Anchor::of(event)
        {
            self.setting.anchor = Some(anchor);
            self.inputs[self.setting.input].1.get_or_insert(anchor);
        }
        let table = &mut self.tables[route.table];
        let known = table.known.get_or_insert_with(|| {
            self.reached.push(route.table);
            self.known.get(&file_stem(&table.name)).cloned().unwrap_or_default()
        });
        if known.iter().any(|entry| entry.covers(event.end, event.timestamp_ns)) {
            return Ok(());
        }
        self.spool.append(route.table, |out| {
            table.put(out, event, &route.places, &self.setting, &mut self.dictionary_bytes)
        })
    }
}
