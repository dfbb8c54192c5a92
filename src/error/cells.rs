//! The causes that belong to the `cells` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in Perfetto's cell formats.
    pub enum CellsErrorKind {
        BadChunkLength: Malformed, "bad_chunk_length", "a chunk's length is below its fixed areas, or no multiple of 8";
        TooManyCells: Malformed, "too_many_cells", "a chunk has more cells than its areas hold";
        UnknownCellTag: Malformed, "unknown_cell_tag", "unknown cell tag";
        CellMismatch: Malformed, "cell_mismatch", "the values with this tag are more or fewer than their tags";
        PartialRow: Malformed, "partial_row", "a batch's cells do not make whole rows of the columns named before it";
        LateColumn: Malformed, "late_column", "a column is named in the middle of a result";
    }
}
