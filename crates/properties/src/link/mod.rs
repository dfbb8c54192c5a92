//! The properties of the recorder's link.

mod device;
mod framing;
mod raw;
mod recorder;

pub use raw::{capture_of, raw};
pub use recorder::{Case as RecorderCase, capture as recorded_capture, recorder};
