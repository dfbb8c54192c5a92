//! One event type's table: its rows into the spool, and out of it into a file.
//!
//! In the spool, a row is its timestamp, then each value that is not null after its column's tag,
//! then [`END`]. Where the [`Setting`] changes, the new one comes between two rows. Before the rows of
//! a [part](super::part), it also has the place of each of their columns, and the cell of each key.

use std::io;
use std::ops::ControlFlow;

use arrow_schema::Schema;

use super::batch::{Batch, Inputs};
use super::cells::{self, END, Kind, MAX_TIME, SETTING, TIMED_ROW, UNTIMED_ROW};
use super::columns::{Columns, TableColumn};
use super::dataset::Entry;
use super::dictionary::Room;
use super::names::EVENT_KEY;
use super::spool::Spooled;
use super::staging::Staging;
use crate::model::columns::{from_arrow, metadata};
use crate::model::meaning::Role;
use crate::model::packing::{Unpacker, changed, put_bytes, put_number, put_pair};
use crate::model::{DataType, Error, Event, EventType, Field, Status, Value};

/// A batch stays in the processor's cache, unless its table is so wide that it would have few rows.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_BYTES_PER_COLUMN: usize = 4 << 10;

/// What rows share: the numbers of their input and their segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Setting {
    input: usize,
    segment: usize,
}

#[derive(Debug)]
pub(super) struct Table {
    pub(super) name: String,
    pub(super) role: Role,
    /// Whether the selection's patterns and conditions pass any of its rows.
    pub(super) has_match: bool,
    pub(super) is_kept_if_empty: bool,
    pub(super) columns: Columns,
    pub(super) rows: u64,
    /// The numbers of the inputs that gave it rows.
    pub(super) inputs: Vec<usize>,
    /// What it adds to a dataset.
    pub(super) entries: Vec<Entry>,
    is_timed: bool,
    /// Whether any timestamp is too great to be signed.
    has_late_times: bool,
    /// Whether any layout has a [record](DataType::Record).
    has_records: bool,
    /// As of the last row.
    setting: Option<Setting>,
    /// The last one, from which the next is spooled as a step.
    timestamp_ns: u64,
}

impl Table {
    pub(super) fn new(event_type: &EventType) -> Self {
        Self {
            name: event_type.name.clone(),
            role: event_type.meaning.role,
            has_match: false,
            is_kept_if_empty: false,
            columns: Columns::default(),
            rows: 0,
            inputs: Vec::new(),
            entries: Vec::new(),
            is_timed: event_type.has_timestamp,
            has_late_times: false,
            has_records: false,
            setting: None,
            timestamp_ns: 0,
        }
    }

    /// Finds or adds a column for each field of a layout, or for each member if that is a record.
    pub(super) fn join(&mut self, fields: &[Field]) -> Option<Vec<usize>> {
        let flat = fields.iter().flat_map(|field| match &field.data_type {
            DataType::Record(members) => members,
            _ => std::slice::from_ref(field),
        });
        self.has_records |=
            fields.iter().any(|field| matches!(field.data_type, DataType::Record(_)));
        self.columns.join(&Vec::from_iter(flat.cloned()))
    }

    /// Spools an event, whose fields go to the columns at `places`, as a row of at most `max_len` bytes.
    #[inline(always)]
    pub(super) fn put(
        &mut self,
        out: &mut Vec<u8>,
        event: &Event<'_>,
        places: &[usize],
        input: usize,
        max_len: usize,
        room: &mut Room,
    ) -> Result<(), Error> {
        let setting = Setting { input, segment: event.position.segment };
        if self.setting == Some(setting) {
            return self.put_row(out, event, places, max_len, room);
        }
        // If the row fails, it is taken back with the setting.
        self.put_setting(out, setting);
        put_number(out, 0);
        self.put_row(out, event, places, max_len, room).map(|()| self.setting = Some(setting))
    }

    fn put_setting(&mut self, out: &mut Vec<u8>, Setting { input, segment }: Setting) {
        if self.inputs.last() != Some(&input) {
            self.inputs.push(input);
        }
        (self.setting, self.timestamp_ns) = (None, 0);
        [SETTING, self.inputs.len() as u64 - 1, segment as u64]
            .into_iter()
            .for_each(|number| put_number(out, number));
    }

    /// Whether the cells of a part are right for the columns at `places`.
    pub(super) fn can_take(&self, part: &Table, places: &[usize]) -> bool {
        let fits = |(column, &place): (&TableColumn, &usize)| match (
            &column.kind,
            &self.columns.all[place].kind,
        ) {
            (Kind::Dynamic(_), _) => false,
            (kind, own) => kind == own && !column.dictionary.overflowed,
        };
        part.columns.all.len() == places.len() && part.columns.all.iter().zip(places).all(fits)
    }

    /// Spools the rows of a part, which it [can take](Self::can_take).
    pub(super) fn put_part(
        &mut self,
        out: &mut Vec<u8>,
        part: &Self,
        rows: &[u8],
        places: &[usize],
        [input, segment]: [usize; 2],
        room: &mut Room,
    ) {
        self.put_setting(out, Setting { input, segment });
        put_number(out, places.len() as u64);
        let mut cell = Vec::new();
        for (column, &place) in part.columns.all.iter().zip(places) {
            put_pair(out, place as u64, column.dictionary.texts().len() as u64);
            for text in column.dictionary.texts() {
                let key = self.columns.all[place].dictionary.find_or_add(text, room);
                cell.clear();
                put_number(&mut cell, key.map_or(0, |key| u64::from(key) + 1));
                if key.is_none() {
                    put_bytes(&mut cell, text.as_bytes());
                }
                put_bytes(out, &cell);
            }
        }
        out.extend_from_slice(rows);
        self.has_match |= part.has_match;
        self.is_timed |= part.is_timed;
        self.has_late_times |= part.has_late_times;
        self.rows += part.rows;
    }

    #[inline(always)]
    pub(super) fn put_row(
        &mut self,
        out: &mut Vec<u8>,
        event: &Event<'_>,
        places: &[usize],
        max_len: usize,
        room: &mut Room,
    ) -> Result<(), Error> {
        let limit = out.len() + max_len;
        match event.timestamp_ns {
            Some(time) => put_pair(out, TIMED_ROW, time.wrapping_sub(self.timestamp_ns)),
            None => put_number(out, UNTIMED_ROW),
        }
        let values = if self.has_records { &[] } else { event.values };
        if self.has_records {
            self.put_flattened(out, event, places, limit);
        }
        for (&place, value) in places.iter().zip(values) {
            let (tag, column) = (place as u64 + 1, &mut self.columns.all[place]);
            match (value, &column.kind) {
                (&Value::UInt(number), Kind::Unsigned)
                | (&Value::UInt(number @ ..=MAX_TIME), Kind::Time) => put_pair(out, tag, number),
                (Value::Text(text), Kind::Pooled) if out.len() <= limit => {
                    let key = column.dictionary.key(text, room);
                    cells::put_pooled(out, tag, key, text);
                }
                (Value::Null, _) => {}
                _ => self.put_field(out, place, value, limit),
            }
        }
        if !event.meta.is_empty() {
            self.put_meta(out, event.meta, limit);
        }
        if out.len() > limit {
            let message = format!(
                "an event of {:?} takes more than the {max_len} bytes that a row may",
                self.name
            );
            return Err(Error::input(Status::Limit, "row_too_large", message));
        }
        put_number(out, END);
        self.timestamp_ns = event.timestamp_ns.unwrap_or(self.timestamp_ns);
        self.has_match |= event.is_match;
        self.is_timed |= event.timestamp_ns.is_some();
        self.has_late_times |= self.timestamp_ns > MAX_TIME;
        self.rows += 1;
        Ok(())
    }

    #[inline(never)]
    fn put_flattened(
        &mut self,
        out: &mut Vec<u8>,
        event: &Event<'_>,
        mut places: &[usize],
        limit: usize,
    ) {
        for (field, value) in event.event_type.fields.iter().zip(event.values) {
            let (DataType::Record(members), Value::Object(present)) = (&field.data_type, value)
            else {
                let place = places.split_off_first().filter(|_| !matches!(value, Value::Null));
                place.into_iter().for_each(|&place| self.put_field(out, place, value, limit));
                continue;
            };
            let mut columns =
                members.iter().zip(places.split_off(..members.len()).unwrap_or_default());
            _ = present.walk(&mut |key, value| {
                let name = key.as_text().map(|name| name.to_str());
                if let Some((member, &place)) =
                    columns.find(|(member, _)| name.as_deref() == Some(&member.name))
                {
                    match value {
                        Value::List(items) if member.data_type != DataType::Dynamic => {
                            _ = items.walk(&mut |_, only| {
                                self.put_field(out, place, &only, limit);
                                ControlFlow::Break(())
                            })
                        }
                        _ => self.put_field(out, place, &value, limit),
                    }
                }
                ControlFlow::Continue(())
            });
        }
    }

    /// Spools a value of one of the rarer kinds, or one that does not fit its column.
    #[inline(never)]
    fn put_field(&mut self, out: &mut Vec<u8>, place: usize, value: &Value<'_>, limit: usize) {
        let (start, column) = (out.len(), &mut self.columns.all[place]);
        if start > limit {
            return;
        }
        put_number(out, place as u64 + 1);
        if let Kind::Dynamic(common) = &mut column.kind {
            cells::put_dynamic(out, common, value, limit);
        } else if let (Kind::StringMap, &Value::Object(entries)) = (&column.kind, value) {
            // Some readers refuse a map in which a key repeats.
            let is_whole = cells::put_map(out, entries);
            out.truncate(if is_whole.is_some() { out.len() } else { start });
            if is_whole != Some(true) {
                let place = self.columns.misfit(place, false);
                self.put_cell(out, place, value, limit);
            }
        } else if !cells::put(out, &column.kind, value, limit) {
            out.truncate(start);
            let place = self.columns.misfit(place, matches!(value, Value::Text(_)));
            self.put_cell(out, place, value, limit);
        }
    }

    fn put_meta(&mut self, out: &mut Vec<u8>, meta: &[(&str, Value<'_>)], limit: usize) {
        let mut filled = Vec::with_capacity(meta.len());
        for (name, value) in meta.iter().filter(|(_, value)| !matches!(value, Value::Null)) {
            let place =
                self.columns.meta(name, Kind::of_value(value), |place| !filled.contains(&place));
            filled.push(place);
            self.put_cell(out, place, value, limit);
        }
    }

    /// For a column whose kind was chosen to suit `value`.
    fn put_cell(&self, out: &mut Vec<u8>, place: usize, value: &Value<'_>, limit: usize) {
        put_number(out, place as u64 + 1);
        cells::put(out, &self.columns.all[place].kind, value, limit);
    }

    /// Writes the table that has this `number` in `staging`. `progress` hears of each batch's rows.
    pub(super) fn write(
        &self,
        rows: Spooled,
        inputs: &Inputs<'_>,
        staging: &Staging,
        number: usize,
        mut progress: impl FnMut(usize),
    ) -> io::Result<()> {
        let has_wall_time = inputs.have_clock && self.is_timed && self.role.tells_time();
        let mut batch = Batch::new(&self.columns.all, inputs, has_wall_time, self.has_late_times);
        let batch_bytes = BATCH_BYTES.max(self.columns.all.len() * BATCH_BYTES_PER_COLUMN);
        let fields = batch.fields(staging).map_err(from_arrow)?;
        let schema = Schema::new_with_metadata(fields, metadata([(EVENT_KEY, &self.name)]));
        let mut file = Box::new(staging.create_file(number, schema)?);
        let mut write = |batch: &mut Batch<'_>| {
            let (rows, bytes) = (batch.rows, batch.bytes);
            file.write(batch.finish().map_err(from_arrow)?, bytes)?;
            progress(rows);
            io::Result::Ok(())
        };
        rows.drain(|rows| {
            let mut cells = Unpacker(rows);
            while !cells.0.is_empty() {
                batch.push(&mut cells).ok_or_else(changed)?;
                if batch.bytes >= batch_bytes {
                    write(&mut batch)?;
                }
            }
            Ok(())
        })?;
        if batch.rows > 0 {
            write(&mut batch)?;
        }
        file.close()
    }
}
