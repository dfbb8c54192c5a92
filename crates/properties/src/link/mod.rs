//! The properties of the recorder's link.

mod definitions;
mod device;
mod framing;
mod raw;
mod recorder;

pub use definitions::{Case as DefinitionsCase, definitions};
pub use raw::{capture_of, raw};
pub use recorder::{Case as RecorderCase, capture as recorded_capture, recorder};
