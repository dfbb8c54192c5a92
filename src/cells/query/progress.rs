//! How far a result has come. The decoder and the encoder hold it to the same rules.

use super::Note;
use crate::{CellsErrorKind, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Columns,
    Rows,
    /// The last batch has come. A column or a batch now begins another result.
    Done,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    stage: Stage,
    columns: usize,
    has_failed: bool,
}

impl Progress {
    pub(super) const START: Self = Self { stage: Stage::Columns, columns: 0, has_failed: false };

    pub(super) const fn columns(self) -> usize {
        self.columns
    }

    /// Whether the input may end here.
    pub(super) fn is_whole(self) -> bool {
        self.stage == Stage::Done || self.has_failed
    }

    pub(super) fn after_column(self) -> Result<Self, ErrorKind> {
        let open = if self.has_failed { Self::START } else { self.open() };
        match open.stage {
            Stage::Columns => Ok(Self { columns: open.columns.saturating_add(1), ..open }),
            _ => Err(ErrorKind::Cells(CellsErrorKind::LateColumn)),
        }
    }

    pub(super) fn after_batch(self, cells: usize, is_last: bool) -> Result<Self, ErrorKind> {
        let open = self.open();
        if !cells.is_multiple_of(open.columns) {
            return Err(ErrorKind::Cells(CellsErrorKind::PartialRow));
        }
        Ok(Self { stage: if is_last { Stage::Done } else { Stage::Rows }, ..open })
    }

    pub(super) fn after_note(self, note: Note<'_>) -> Self {
        let fails = matches!(note, Note::Error(message) if message != "");
        Self { has_failed: self.has_failed || fails, ..self }
    }

    fn open(self) -> Self {
        if self.stage == Stage::Done { Self::START } else { self }
    }
}
