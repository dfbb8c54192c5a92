//! The terms in which formats and outputs meet. Nothing here knows any format.

mod budget;
#[cfg(feature = "tables")]
pub(crate) mod columns;
mod condition;
mod error;
mod escape;
mod event;
pub(crate) mod json;
mod matcher;
#[doc(hidden)]
pub mod meaning;
#[cfg(any(feature = "hdf5", feature = "symbols"))]
mod notes;
mod origin;
pub(crate) mod packing;
mod selection;
#[doc(hidden)]
pub mod stacks;
mod text;
mod types;
mod value;
mod written;

pub use budget::Budget;
pub(crate) use budget::Charge;
pub use condition::Condition;
pub(crate) use error::write_error;
pub use error::{Error, Fault, Status};
pub use escape::printable;
pub use event::{Consumer, Event, Interest, Part};
pub use json::write as write_json;
pub(crate) use matcher::Matcher;
#[doc(hidden)]
pub use meaning::{Meaning, SampleKind};
#[cfg(any(feature = "hdf5", feature = "symbols"))]
pub(crate) use notes::Notes;
pub use origin::{Anchor, Missing, Position, Rates};
pub(crate) use origin::{FileNumber, GAP, Origin, Place, RESTART, Segment, Setting, Sign, Tracker};
pub use selection::{Bound, Selection, Window};
pub(crate) use selection::{InputKey, Windows};
pub(crate) use text::{PoolCache, PoolKey, cut};
pub use text::{Stack, Text};
pub(crate) use types::Types;
pub use types::{DataType, EventType, Field};
pub use value::{Items, Value};
#[cfg(feature = "tables")]
pub use written::StagedTable;
pub use written::Written;

/// Keys come from the input, so their hash is keyed too.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, ahash::RandomState>;
/// Numbers its items from 0, in the order in which they come.
pub(crate) type Numbered<T> = indexmap::IndexSet<T, ahash::RandomState>;
