//! Sends each event to its table.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, iter, thread};

use arrow_array::StringArray;

use super::cells::Kind;
use super::dictionary::DICTIONARY_BYTES;
use super::directory::Directory;
use super::file::MAX_COLUMNS;
use super::spool::Spool;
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
        }
    }

    /// Begins an input.
    pub(super) fn begin(&mut self, name: &str, filter: &Filter) {
        self.setting = Setting { input: self.inputs.len(), anchor: None };
        self.inputs.push((name.to_owned(), None));
        self.filter.clone_from(filter);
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
        directory: &mut Directory,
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
        let mut jobs: Vec<_> = wanted
            .map(|(place, table)| (table, self.spool.take(place), directory.add(&table.name)))
            .collect();
        // The longest are taken first, so that the threads end together.
        jobs.sort_by_key(|(table, ..)| table.rows);
        let total = jobs.iter().map(|(table, ..)| table.rows).sum();
        let (jobs, inputs, directory) = (Mutex::new(jobs), self.inputs(), &*directory);
        let jobs = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |batches: Sender<usize>| loop {
            let Some((table, rows, number)) = jobs().pop() else { return Ok(()) };
            let outcome =
                table.write(rows, &inputs, directory, number, |rows| _ = batches.send(rows));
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

    fn inputs(&self) -> Inputs {
        let (mut names, mut keys) = (Vec::new(), HashMap::new());
        let each = self.inputs.iter().map(|(name, anchor)| {
            let key = keys.entry(name).or_insert_with(|| {
                names.push(name.as_str());
                names.len() as i32 - 1
            });
            (*key, *anchor)
        });
        Inputs {
            each: each.collect(),
            names: Arc::new(StringArray::from(names)),
            have_anchor: self.inputs.iter().any(|(_, anchor)| anchor.is_some()),
        }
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
        self.spool.append(route.table, |out| {
            table.put(out, event, &route.places, &self.setting, &mut self.dictionary_bytes)
        })
    }
}
