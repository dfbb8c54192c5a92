//! pprof, and the protobuf layer under it.

mod raw;
mod structured;
mod view;

pub use raw::raw;
pub use structured::{structured, structured_with};
