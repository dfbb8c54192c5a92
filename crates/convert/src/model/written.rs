//! What an output has to say when it is whole.

/// The account of a finished output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// About the output as a whole: what it lacks, and what it had to assume.
    pub warnings: Vec<String>,
    /// Whether it holds nothing but such context as symbols and clock anchors.
    pub is_empty: bool,
    /// The tables that it made.
    #[cfg(feature = "tables")]
    pub tables: Vec<StagedTable>,
}

impl Written {
    pub(crate) fn new(is_empty: bool, warnings: impl IntoIterator<Item = String>) -> Self {
        Self {
            warnings: warnings.into_iter().collect(),
            is_empty,
            #[cfg(feature = "tables")]
            tables: Vec::new(),
        }
    }
}

/// A table that is whole, and has yet to be given its name.
#[cfg(feature = "tables")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StagedTable {
    /// Where it is. No engine takes a file of this name for a table.
    pub staged: std::path::PathBuf,
    /// Where it belongs, below the output.
    pub path: std::path::PathBuf,
    /// Its event type's name, if it is a table of events.
    pub event: Option<String>,
    /// Whether it has no rows, and is not needed if a file has its path already.
    pub is_placeholder: bool,
}
