//! From addresses to places in the source.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use crate::dial9::vocabulary::Symbol;
use crate::export::Names;

/// Both are indexes of [`Code::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub(super) name: usize,
    pub(super) file: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Line {
    /// An index of [`Code::functions`].
    pub(super) function: usize,
    pub(super) number: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub(super) address: u64,
    /// The function that holds the code comes first. Empty if the address has no symbol.
    pub(super) lines: Vec<Line>,
}

/// The symbols of the current process, and the locations of all.
#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) names: Names,
    pub(super) functions: IndexSet<Function>,
    pub(super) locations: Vec<Location>,
    /// Those that have lines. Files of one process repeat their symbols.
    distinct: HashMap<Location, usize>,
    definitions: HashMap<u64, Definition>,
    /// The current process's locations that have no lines, by address.
    unnamed: HashMap<u64, usize>,
    /// Counts the runs of symbols. A later run replaces what an earlier one says of an address.
    table: u64,
}

#[derive(Debug, Default)]
struct Definition {
    table: u64,
    by_inline_depth: BTreeMap<u64, Line>,
    location: Option<usize>,
}

impl Definition {
    fn lines(&self) -> Vec<Line> {
        self.by_inline_depth.values().copied().collect()
    }
}

impl Code {
    pub(super) fn define(&mut self, symbol: &Symbol<'_>) {
        let function =
            Function { name: self.names.id(symbol.name), file: self.names.id(symbol.file) };
        let line = Line { function: self.functions.insert_full(function).0, number: symbol.line };
        let definition = self.definitions.entry(symbol.address).or_default();
        if definition.table != self.table {
            *definition = Definition { table: self.table, ..Definition::default() };
        }
        definition.by_inline_depth.insert(symbol.inline_depth, line);
    }

    pub(super) fn lacks_any(&self, addresses: &[u64]) -> bool {
        addresses.iter().any(|address| !self.definitions.contains_key(address))
    }

    /// The index of the location that `address` stands for now.
    pub(super) fn locate(&mut self, address: u64) -> usize {
        let mut add = |location| {
            self.locations.push(location);
            self.locations.len() - 1
        };
        let Some(definition) = self.definitions.get_mut(&address) else {
            let unnamed = || add(Location { address, lines: Vec::new() });
            return *self.unnamed.entry(address).or_insert_with(unnamed);
        };
        let index = definition.location.unwrap_or_else(|| {
            let location = Location { address, lines: definition.lines() };
            *self.distinct.entry(location).or_insert_with_key(|location| add(location.clone()))
        });
        definition.location = Some(index);
        index
    }

    pub(super) fn end_table(&mut self) {
        self.table += 1;
    }

    /// Names what only a later file of the process could, and forgets the process's symbols.
    pub(super) fn end_process(&mut self) {
        let definitions = std::mem::take(&mut self.definitions);
        for (address, index) in std::mem::take(&mut self.unnamed) {
            if let Some(definition) = definitions.get(&address) {
                self.locations[index].lines = definition.lines();
            }
        }
    }
}
