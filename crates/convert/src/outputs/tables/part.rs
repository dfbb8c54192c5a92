//! Rows that another thread spools ahead, by columns and dictionaries of its own.

use super::dictionary::Room;
use super::table::Table;
use super::wanted::{Events, is_wanted};
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest};

pub(super) struct TablesPart {
    /// In the order of their first rows.
    pub(super) tables: Vec<PartTable>,
    /// By type index, one more than the index in `tables`, or 0.
    indexes: Vec<usize>,
    pub(super) room: Room,
    /// How many more bytes the rows may take, and how many one may.
    bytes_left: usize,
    max_row_len: usize,
    pub(super) is_empty: bool,
    wanted: Events,
}

/// The rows of one type, whose columns are its fields in order.
pub(super) struct PartTable {
    pub(super) type_index: usize,
    pub(super) table: Table,
    places: Vec<usize>,
    pub(super) rows: Vec<u8>,
}

impl TablesPart {
    pub(super) fn new(wanted: Events, room: usize, max_row_len: usize) -> Self {
        let (tables, indexes) = Default::default();
        let dictionaries = Room::of_size(room / 2, &Budget::new(room));
        Self {
            tables,
            indexes,
            room: dictionaries,
            bytes_left: room / 3,
            max_row_len,
            is_empty: true,
            wanted,
        }
    }
}

impl Consumer for TablesPart {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.wanted.interest(event_type)
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let no_room = || Error::Usage("the rows must be spooled in their turn".to_owned());
        if !is_wanted(event, &mut self.is_empty) {
            return Ok(());
        }
        let index = event.event_type.slot(&mut self.indexes);
        if *index == 0 {
            let mut table = Table::new(event.event_type);
            let places = table.join(&event.event_type.fields).ok_or_else(no_room)?;
            self.tables.push(PartTable {
                type_index: event.event_type.index,
                table,
                places,
                rows: Vec::new(),
            });
            *index = self.tables.len();
        }
        let PartTable { table, places, rows, .. } = &mut self.tables[*index - 1];
        let len = rows.len();
        table.put_row(
            rows,
            event,
            places,
            self.max_row_len.min(self.bytes_left),
            &mut self.room,
        )?;
        self.bytes_left = self.bytes_left.saturating_sub(rows.len() - len);
        Ok(())
    }
}
