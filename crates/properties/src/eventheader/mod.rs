//! Properties of EventHeader events and `.dat` files.

mod raw;
mod round_trip;

pub use raw::raw;
pub(crate) use raw::{examine, examine_item};
pub(crate) use round_trip::{byte_order, damage};
pub use round_trip::{round_trip, round_trip_with};
