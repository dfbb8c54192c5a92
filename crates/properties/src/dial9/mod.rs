//! The properties of the dial9 decoders and encoders.

mod chunking;
mod differential;
mod encoder;
mod headers;
mod input;
mod outcome;
mod raw;
mod recovery;
mod rewrite;
mod round_trip;
mod storage;
mod strategy;
mod tracer;
mod truncation;
mod typed;

pub use chunking::chunking;
pub use differential::differential;
pub use encoder::encoder;
pub use headers::headers;
pub use input::Input;
pub use raw::raw;
pub use recovery::recovery;
pub use rewrite::rewrite;
pub use round_trip::round_trip;
pub use storage::storage;
pub use tracer::tracer;
pub use truncation::truncation;
pub use typed::typed;
