//! pprof, and the protobuf layer under it.

mod generated;
mod raw;
mod structured;
mod view;

pub use generated::{Case as GeneratedCase, generated};
pub use raw::raw;
pub use structured::{Case, structured, structured_with};
