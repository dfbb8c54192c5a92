//! Writes a result with no buffer, by walking the caller's cells once for each list.

use super::Note;
use super::batch::{
    BLOB, BLOBS, FLOAT, FLOATS, IS_LAST, NULL, STRING, STRINGS, TAGS, VARINT, VARINTS,
};
use super::progress::Progress;
use super::vocabulary::{
    BATCH, COLUMN, ELAPSED_MS, ERROR, LAST_STATEMENT, STATEMENTS, STATEMENTS_WITH_OUTPUT,
};
use crate::cells::{Cell, strings};
use crate::protobuf::{self, Fields};
use crate::wire::output::encoder_methods;
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Sink};

/// Writes a result: its columns, any batches, then a last batch. Another result may follow.
///
/// Each call writes a whole item or nothing. A column among the rows, or a batch that ends within a
/// row, is a [`ValueMismatch`](ErrorKind::ValueMismatch).
#[derive(Debug)]
pub struct Encoder<S> {
    message: protobuf::Encoder<S>,
    progress: Progress,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self { message: protobuf::Encoder::new(sink), progress: Progress::START }
    }

    encoder_methods!(message.out);

    /// Names the next column.
    pub fn write_column(&mut self, name: impl AsRef<[u8]>) -> Result<(), Error> {
        self.write(self.progress.after_column(), |result| result.bytes(COLUMN, &name))
    }

    /// Writes whole rows, with more to follow.
    ///
    /// A string with a NUL in it is [`Unrepresentable`](ErrorKind::Unrepresentable), with the cell's
    /// index as detail.
    pub fn write_batch(&mut self, cells: &[Cell<'_>]) -> Result<(), Error> {
        self.write_rows(cells, false)
    }

    /// As [`write_batch`](Self::write_batch), and ends the result. `cells` may be empty.
    pub fn write_last_batch(&mut self, cells: &[Cell<'_>]) -> Result<(), Error> {
        self.write_rows(cells, true)
    }

    /// Says something about the query.
    pub fn write_note(&mut self, note: Note<'_>) -> Result<(), Error> {
        self.write(Ok(self.progress.after_note(note)), |result| match note {
            Note::Error(message) => result.bytes(ERROR, message.as_bytes()),
            Note::Statements(count) => result.uint64(STATEMENTS, count),
            Note::StatementsWithOutput(count) => result.uint64(STATEMENTS_WITH_OUTPUT, count),
            Note::LastStatement(sql) => result.bytes(LAST_STATEMENT, sql.as_bytes()),
            Note::ElapsedMs(elapsed) => result.double(ELAPSED_MS, elapsed),
        })
    }

    fn write_rows(&mut self, cells: &[Cell<'_>], is_last: bool) -> Result<(), Error> {
        let has_nul =
            |cell: &Cell<'_>| matches!(*cell, Cell::Text(text) if !strings::can_hold(text));
        if let Some(index) = cells.iter().position(has_nul) {
            return Err(self
                .message
                .out
                .error(ErrorKind::Unrepresentable)
                .with_detail(to_offset(index)));
        }
        self.write(self.progress.after_batch(cells.len(), is_last), |result| {
            result.message(BATCH, |fields| batch(fields, cells, is_last));
        })
    }

    fn write(
        &mut self,
        after: Result<Progress, ErrorKind>,
        describe: impl Fn(&mut Fields<'_>),
    ) -> Result<(), Error> {
        let after = after.map_err(|_| self.message.out.error(ErrorKind::ValueMismatch))?;
        self.message.write_fields(describe)?;
        self.progress = after;
        Ok(())
    }
}

const fn tag(cell: &Cell<'_>) -> u64 {
    match cell {
        Cell::Null => NULL,
        Cell::Integer(_) => VARINT,
        Cell::Float(_) => FLOAT,
        Cell::Text(_) => STRING,
        Cell::Blob(_) => BLOB,
    }
}

/// Every list is packed, however short, as Perfetto's schema declares.
fn batch(fields: &mut Fields<'_>, cells: &[Cell<'_>], is_last: bool) {
    if !cells.is_empty() {
        fields.message(TAGS, |run| cells.iter().for_each(|cell| run.varint(tag(cell))));
    }
    list(fields, VARINTS, VARINT, cells);
    list(fields, FLOATS, FLOAT, cells);
    for cell in cells {
        if let Cell::Blob(blob) = cell {
            fields.bytes(BLOBS, blob);
        }
    }
    list(fields, STRINGS, STRING, cells);
    if is_last {
        fields.bool(IS_LAST, true);
    }
}

/// Writes the values of the cells with the tag `wanted` as one field, if there are any.
fn list(fields: &mut Fields<'_>, number: u32, wanted: u64, cells: &[Cell<'_>]) {
    let chosen = cells.iter().filter(|cell| tag(cell) == wanted);
    if chosen.clone().next().is_none() {
        return;
    }
    fields.message(number, |run| {
        for cell in chosen.clone() {
            match *cell {
                Cell::Integer(integer) => run.varint(integer.cast_unsigned()),
                Cell::Float(float) => run.put(&float.to_le_bytes()),
                Cell::Text(text) => {
                    run.put(text.as_bytes());
                    run.put(&[0]);
                }
                Cell::Null | Cell::Blob(_) => {}
            }
        }
    });
}
