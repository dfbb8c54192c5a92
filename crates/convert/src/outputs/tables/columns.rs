//! The columns of a table, which grow to hold every layout of its event type.

use std::collections::{BTreeMap, HashMap};

use super::cells::Kind;
use super::dictionary::Dictionary;
use crate::model::columns::MAX_COLUMNS;
use crate::model::{DataType, Field};

/// The most columns that a layout's rows may have to fill with nulls, for other layouts' fields.
const MAX_FOREIGN_COLUMNS: usize = 256;

/// Where a column's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Field,
    /// A field's values that are not of its type, such as `<unresolved stack#7>`.
    Misfit,
    Meta,
}

#[derive(Debug)]
pub(super) struct TableColumn {
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) kind: Kind,
    pub(super) annotations: BTreeMap<String, String>,
    /// The names that an enumeration gives its numbers.
    pub(super) labels: Vec<(i64, String)>,
    pub(super) dictionary: Dictionary,
}

impl TableColumn {
    fn new(name: &str, source: Source, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            source,
            kind,
            annotations: BTreeMap::new(),
            labels: Vec::new(),
            dictionary: Dictionary::default(),
        }
    }

    /// Milliseconds do not join a column of nanoseconds.
    fn can_hold(&self, field: &Field) -> bool {
        self.kind.takes(&Kind::of_field(field))
            && self.labels == labels(field)
            && field
                .annotations
                .iter()
                .all(|(key, value)| self.annotations.get(key).is_none_or(|own| own == value))
    }
}

fn labels(field: &Field) -> &[(i64, String)] {
    if let DataType::Enum(_, labels) = &field.data_type { labels } else { &[] }
}

#[derive(Debug, Default)]
pub(super) struct Columns {
    pub(super) all: Vec<TableColumn>,
    /// How many columns they take in a file.
    pub(super) leaves: usize,
    /// The fewest fields in any layout.
    narrowest: Option<usize>,
    /// The place of the column for each field's column and kind of misfit.
    misfits: HashMap<(usize, bool), usize>,
    meta: Vec<usize>,
}

impl Columns {
    /// Finds or adds a column for each field, unless that would make the table too wide.
    pub(super) fn join(&mut self, fields: &[Field]) -> Option<Vec<usize>> {
        let narrowest = fields.len().min(self.narrowest.unwrap_or(usize::MAX));
        let widest = MAX_COLUMNS.min(narrowest + MAX_FOREIGN_COLUMNS);
        let mut free = HashMap::<_, Vec<_>>::new();
        let mut width = 0;
        for (place, column) in
            self.all.iter().enumerate().filter(|(_, column)| column.source == Source::Field)
        {
            free.entry(&column.name).or_default().push(place);
            width += 1;
        }
        let found = fields.iter().map(|field| {
            let places = free.get_mut(&field.name)?;
            Some(places.remove(places.iter().position(|&place| self.all[place].can_hold(field))?))
        });
        let found: Vec<_> = found.collect();
        if width + found.iter().filter(|place| place.is_none()).count() > widest {
            return None;
        }
        self.narrowest = Some(narrowest);
        let places = fields.iter().zip(found).map(|(field, place)| {
            let place = place.unwrap_or_else(|| {
                self.add(TableColumn {
                    labels: labels(field).to_vec(),
                    ..TableColumn::new(&field.name, Source::Field, Kind::of_field(field))
                })
            });
            self.all[place].annotations.extend(field.annotations.clone());
            place
        });
        Some(places.collect())
    }

    /// The column for what the one at `place` cannot hold: text as it is, and the rest as JSON.
    pub(super) fn misfit(&mut self, place: usize, is_text: bool) -> usize {
        if let Some(&known) = self.misfits.get(&(place, is_text)) {
            return known;
        }
        let kind = if is_text { Kind::Text } else { Kind::Json };
        let added = self.add(TableColumn::new(&self.all[place].name, Source::Misfit, kind));
        self.misfits.insert((place, is_text), added);
        added
    }

    /// The column for a member of `meta`, whose names are the readers' own and so are few.
    /// `is_free` tells a column that this row has not filled.
    pub(super) fn meta(
        &mut self,
        name: &str,
        kind: Kind,
        is_free: impl Fn(usize) -> bool,
    ) -> usize {
        let fits = |&place: &usize| {
            self.all[place].name == name && self.all[place].kind == kind && is_free(place)
        };
        self.meta.iter().copied().find(fits).unwrap_or_else(|| {
            let added = self.add(TableColumn::new(name, Source::Meta, kind));
            self.meta.push(added);
            added
        })
    }

    fn add(&mut self, column: TableColumn) -> usize {
        self.leaves += column.kind.leaves();
        self.all.push(column);
        self.all.len() - 1
    }
}
