//! The symbols that a trace has itself.
//!
//! A file's symbols come together, mostly after its stacks, and its process's other files repeat
//! them. Such a **table** names the stacks since the one before. An address that it lacks is looked
//! up in the origin's other tables.

use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::rc::Rc;

use super::site::Line;
use crate::analysis::texts::{TextId, Texts};
use crate::model::{Budget, Charge, Error, Event, Map, meaning};

/// What one table says of an address. The function that holds the code comes first.
#[derive(Debug)]
struct Definition {
    table: u32,
    lines: Rc<[Line]>,
}

#[derive(Debug)]
pub(super) struct Tables {
    /// By origin and address, in the order of their tables. One that repeats the last is not kept.
    definitions: Map<(usize, u64), Vec<Definition>>,
    /// The tables that gave an address another name than it had.
    revisions: Vec<u32>,
    table: u32,
    /// The current table's symbols so far, by address and depth, with their segment and origin.
    pending: BTreeMap<(u64, u64), Line>,
    source: Option<(usize, usize)>,
    has_stacks: bool,
    /// The file and the line that each `file:line` holds.
    locations: Map<TextId, (TextId, u64)>,
    /// The origins that have any.
    origins: HashSet<usize>,
    charge: Charge,
    pending_charge: Charge,
}

impl Tables {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            definitions: Map::default(),
            revisions: Vec::new(),
            table: 0,
            pending: BTreeMap::new(),
            source: None,
            has_stacks: false,
            locations: Map::default(),
            origins: HashSet::new(),
            charge: budget.charge("the symbols"),
            pending_charge: budget.charge("the symbols"),
        }
    }

    /// The table for a stack of `event`, which may be yet to come.
    #[inline]
    pub(super) fn table_for(&mut self, event: &Event<'_>) -> Result<u32, Error> {
        // Symbols that came before any stack are for those that follow them in their segment.
        if self
            .source
            .is_some_and(|(segment, _)| self.has_stacks || segment != event.position.segment)
        {
            self.end_table()?;
        }
        self.has_stacks |= self.source.is_none();
        Ok(self.table)
    }

    pub(super) fn define(
        &mut self,
        event: &Event<'_>,
        fields: &meaning::Symbol,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        let (Some(address), Some(name), Some(origin)) =
            (event.integer(fields.address), event.text(fields.name), event.position.origin)
        else {
            return Ok(());
        };
        let source = (event.position.segment, origin);
        if self.source.is_some_and(|current| current != source) {
            self.end_table()?;
        }
        self.source = Some(source);
        let (file, number) = match event.text(fields.location) {
            Some(location) => self.split_location(texts.id(location)?, texts)?,
            None => (
                texts.id(event.text(fields.file).unwrap_or("".into()))?,
                event.integer(fields.line).unwrap_or(0),
            ),
        };
        let name = texts.id(name)?;
        let is_stand_in = (fields.is_stand_in)(texts.get(name));
        let is_profiler = (fields.is_profiler)(texts.get(name), texts.get(file));
        self.pending_charge
            .raise_to((self.pending.len() + 1) * Charge::size_of::<([u64; 2], Line)>())?;
        let depth = event.integer(fields.inline_depth).unwrap_or(0);
        self.pending.insert(
            (address, depth),
            Line { is_stand_in, is_profiler, ..Line::new(name, file, number) },
        );
        Ok(())
    }

    fn split_location(
        &mut self,
        location: TextId,
        texts: &mut Texts,
    ) -> Result<(TextId, u64), Error> {
        if let Some(&known) = self.locations.get(&location) {
            return Ok(known);
        }
        let halves = texts.get(location).rsplit_once(':');
        let halves = halves.and_then(|(file, line)| Some((file.to_owned(), line.parse().ok()?)));
        let split = halves
            .map_or(Ok((location, 0)), |(file, line)| Ok::<_, Error>((texts.id(&*file)?, line)))?;
        self.charge.add_item::<(TextId, (TextId, u64))>(0)?;
        Ok(*self.locations.entry(location).or_insert(split))
    }

    /// Call it once more when the input has ended.
    pub(super) fn end_table(&mut self) -> Result<(), Error> {
        let Some((_, origin)) = self.source.take() else { return Ok(()) };
        self.origins.insert(origin);
        let mut pending = mem::take(&mut self.pending).into_iter().peekable();
        while let Some(((address, _), first)) = pending.next() {
            let inlined = std::iter::from_fn(|| pending.next_if(|((next, _), _)| *next == address));
            self.add(
                origin,
                address,
                [first].into_iter().chain(inlined.map(|(_, line)| line)).collect(),
            )?;
        }
        (self.table, self.has_stacks) = (self.table.saturating_add(1), false);
        Ok(())
    }

    fn add(&mut self, origin: usize, address: u64, lines: Rc<[Line]>) -> Result<(), Error> {
        let last = self.definitions.get(&(origin, address)).and_then(|all| all.last());
        if last.is_some_and(|last| last.lines == lines || lines[0].is_stand_in) {
            return Ok(());
        }
        self.charge.add_item::<((usize, u64), Vec<Definition>)>(
            2 * size_of::<Definition>() + size_of_val(&*lines),
        )?;
        let all =
            self.definitions.entry((origin, address)).or_insert_with(|| Vec::with_capacity(1));
        all.pop_if(|last| last.lines[0].is_stand_in);
        if !all.is_empty() && self.revisions.last() != Some(&self.table) {
            self.revisions.push(self.table);
        }
        all.push(Definition { table: self.table, lines });
        Ok(())
    }

    /// The first table that names every address as `table` does.
    pub(super) fn first_alike(&self, table: u32) -> u32 {
        self.revisions[..self.revisions.partition_point(|&revision| revision <= table)]
            .last()
            .copied()
            .unwrap_or(0)
    }

    /// The functions at an address, outermost first, and which revision of its symbol has them.
    pub(super) fn lines(
        &self,
        origin: usize,
        table: u32,
        address: u64,
    ) -> Option<(usize, &Rc<[Line]>)> {
        let all = self.definitions.get(&(origin, address))?;
        let index = all.partition_point(|definition| definition.table <= table).saturating_sub(1);
        Some((index, &all.get(index)?.lines))
    }

    pub(super) fn has_any(&self, origin: usize) -> bool {
        self.origins.contains(&origin)
    }
}
