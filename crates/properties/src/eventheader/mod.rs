//! Properties of EventHeader events and `.dat` files.

pub(crate) mod draw;
mod model;
mod raw;
mod round_trip;
pub(crate) mod strategy;

pub use model::Case;
pub use raw::raw;
pub(crate) use raw::{examine, examine_item};
pub(crate) use round_trip::overwrite;
pub use round_trip::{round_trip, round_trip_with};
