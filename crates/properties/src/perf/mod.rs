//! Properties of perf.data.

mod draw;
pub mod kernel;
mod model;
mod raw;
mod round_trip;

pub use model::Case;
pub use raw::raw;
pub use round_trip::{round_trip, round_trip_with};
