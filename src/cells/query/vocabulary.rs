//! What the decoder and the encoder of a result share.

use crate::Text;

// The fields of `QueryResult`.
pub(super) const COLUMN: u32 = 1;
pub(super) const ERROR: u32 = 2;
pub(super) const BATCH: u32 = 3;
pub(super) const STATEMENTS: u32 = 4;
pub(super) const STATEMENTS_WITH_OUTPUT: u32 = 5;
pub(super) const LAST_STATEMENT: u32 = 6;
pub(super) const ELAPSED_MS: u32 = 7;

/// What a result says about its query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note<'a> {
    /// The query failed, perhaps after giving some rows. An empty message means that it did not.
    Error(Text<'a>),
    /// How many statements it had.
    Statements(u64),
    /// How many of those gave rows.
    StatementsWithOutput(u64),
    /// The SQL of the last statement.
    LastStatement(Text<'a>),
    /// How long it took, in milliseconds.
    ElapsedMs(f64),
}
