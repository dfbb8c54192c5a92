//! Reads the fields of `QueryResult` messages, joined end to end.

use super::Batch;
use super::progress::Progress;
use super::vocabulary::{
    BATCH, COLUMN, ELAPSED_MS, ERROR, LAST_STATEMENT, Note, STATEMENTS, STATEMENTS_WITH_OUTPUT,
};
use crate::protobuf::{self, Field};
use crate::stream::{Framed, Stream, stream_methods};
use crate::{Error, ErrorKind, Limits, Text};

/// One part of a result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Item<'a> {
    /// A column. Columns come before rows, and index 0 begins a new result.
    #[non_exhaustive]
    Column {
        /// Its place in a row.
        index: usize,
        /// Its name, which other columns may share.
        name: Text<'a>,
    },
    /// Rows.
    Batch(Batch<'a>),
    /// Something about the query itself.
    Note(Note<'a>),
}

/// Reads one result or several.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    fields: protobuf::Decoder<'a>,
    progress: Progress,
}

impl<'a> Decoder<'a> {
    /// A decoder at the start of `input`.
    pub const fn new(input: &'a [u8]) -> Self {
        Self { fields: protobuf::Decoder::new(input), progress: Progress::START }
    }

    /// Replaces the default limits. A frame is one item.
    #[must_use]
    pub const fn with_limits(self, limits: Limits) -> Self {
        Self { fields: self.fields.with_limits(limits), ..self }
    }

    /// Where the search for the next item begins.
    pub const fn offset(&self) -> u64 {
        self.fields.offset()
    }

    /// Goes on in `input`, which holds the stream from [`offset`](Self::offset) onwards.
    #[must_use]
    pub const fn resume(self, input: &[u8]) -> Decoder<'_> {
        Decoder { fields: self.fields.resume(input), progress: self.progress }
    }

    /// The next item, or `None` after the last. An error repeats.
    ///
    /// Input that ends with neither a last batch nor the query's error is truncated.
    pub fn next_item(&mut self) -> Result<Option<Item<'a>>, Error> {
        let mut fields = self.fields;
        while let Some(field) = fields.next_field()? {
            let item = self.take(&field)?;
            self.fields = fields;
            if item.is_some() {
                return Ok(item);
            }
        }
        if self.progress.is_whole() {
            Ok(None)
        } else {
            Err(Error::new(ErrorKind::Truncated, self.offset()))
        }
    }

    /// The item that `field` holds, unless it is unknown. A fault changes nothing.
    fn take(&mut self, field: &Field<'a>) -> Result<Option<Item<'a>>, Error> {
        let text = || field.bytes().map(Text::new);
        let note = match u32::try_from(field.number()) {
            Ok(COLUMN) => {
                let name = text()?;
                self.progress = self.progress.after_column().map_err(|kind| field.error(kind))?;
                let index = self.progress.columns().saturating_sub(1);
                return Ok(Some(Item::Column { index, name }));
            }
            Ok(BATCH) => {
                let mut batch = Batch::parse(field)?;
                let after = self.progress.after_batch(batch.len, batch.is_last());
                self.progress = after.map_err(|kind| field.error(kind))?;
                batch.columns = self.progress.columns();
                return Ok(Some(Item::Batch(batch)));
            }
            Ok(ERROR) => Note::Error(text()?),
            Ok(STATEMENTS) => Note::Statements(field.uint64()?),
            Ok(STATEMENTS_WITH_OUTPUT) => Note::StatementsWithOutput(field.uint64()?),
            Ok(LAST_STATEMENT) => Note::LastStatement(text()?),
            Ok(ELAPSED_MS) => Note::ElapsedMs(field.double()?),
            _ => return Ok(None),
        };
        self.progress = self.progress.after_note(note);
        Ok(Some(Item::Note(note)))
    }
}

/// Reads one result or several, from chunks of any size. A frame is one item.
///
/// ```
/// use tracewire::cells::query::{Item, StreamDecoder};
///
/// let mut buffer = [0; 1024];
/// let (mut decoder, mut rows) = (StreamDecoder::new(&mut buffer), 0);
/// for mut chunk in include_bytes!("../../../tests/data/cells/batch-types.pb").chunks(16) {
///     while let Some(item) = decoder.next_item(&mut chunk)? {
///         if let Item::Batch(batch) = item {
///             rows += batch.rows();
///         }
///     }
/// }
/// decoder.finish()?;
/// assert!(rows > 0);
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s>(Stream<'s, Decoder<'static>>);

impl<'s> StreamDecoder<'s> {
    stream_methods! {
        Decoder:
        /// The next item, taken off the front of `input`.
        next_item -> Item
    }
}

impl Framed for Decoder<'static> {
    #[inline]
    fn frame_len(input: &[u8]) -> Option<usize> {
        protobuf::Decoder::frame_len(input)
    }

    fn frame_offset(&self) -> u64 {
        self.offset()
    }

    fn skip(&mut self, frame: &[u8]) -> bool {
        let (mut fields, known) = (self.fields.resume(frame), COLUMN.into()..=ELAPSED_MS.into());
        let is_unknown =
            matches!(fields.next_field(), Ok(Some(field)) if !known.contains(&field.number()));
        if is_unknown {
            self.fields = fields.resume(&[]);
        }
        is_unknown
    }
}
