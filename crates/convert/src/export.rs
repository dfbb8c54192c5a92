//! What the outputs that gather all their inputs have in common.

use std::io::Write;

use indexmap::IndexSet;
use tracewire::sink::IoSink;

use crate::{Error, Format, Reader, Report, Source};

/// An output that takes any number of inputs, and is whole only when it is finished.
pub trait Export {
    /// Reads one more input. Give every input the same `reader`. After a fault, the output keeps all
    /// the events before it.
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report;

    /// Writes the rest.
    fn finish(self) -> Result<Written, Error>;
}

/// What a finished [`Export`] has to say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// About the output as a whole, such as that it is empty.
    pub warnings: Vec<String>,
    /// Whether it has nothing in it, though events may have been selected.
    pub is_empty: bool,
    /// The tables that it made.
    #[cfg(feature = "tables")]
    pub tables: Vec<crate::tables::StagedTable>,
}

impl Written {
    pub(crate) fn with_warnings(warnings: impl IntoIterator<Item = String>) -> Self {
        Self { warnings: warnings.into_iter().collect(), ..Self::default() }
    }
}

/// A pool lets a few bytes stand for a long text or a deep stack, over and over. These bound the
/// work that one event can ask for, far above what real traces hold.
pub(crate) const MAX_TEXT_LEN: usize = 16 << 10;
pub(crate) const MAX_STACK_DEPTH: usize = 1024;

pub(crate) fn shortened(text: &str) -> &str {
    let end = (0..=MAX_TEXT_LEN.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Numbers distinct texts from 0.
#[derive(Debug, Default)]
pub(crate) struct Names(IndexSet<Box<str>>);

impl Names {
    pub(crate) fn id(&mut self, text: &str) -> usize {
        let text = shortened(text);
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0)
    }

    pub(crate) fn text(&self, id: usize) -> &str {
        &self.0[id]
    }
}

pub(crate) fn require_dial9(format: Format, output: &str) -> Result<(), Error> {
    if format == Format::Dial9 {
        return Ok(());
    }
    Err(Error::Usage(format!("{output} is made from dial9 traces, and this is {format}")))
}

/// Blames the writer if that is what made an encoder fail.
pub(crate) fn blame<W: Write>(sink: &mut IoSink<W>, error: tracewire::Error) -> Error {
    Error::Write(sink.take_error().unwrap_or_else(|| std::io::Error::other(error)))
}
