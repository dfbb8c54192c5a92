//! Events to and from serde's data model, with no heap.
//!
//! serde's traits call back for each nested value, so unlike the rest of the library this recurses:
//! as deep as the type asks, and never deeper than `Limits::max_depth`.

mod error;
mod event;
mod expansion;
mod serialize;
mod value;

pub use error::DeserializeError;
