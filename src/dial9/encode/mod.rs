//! The encoders.

mod arg;
mod encoder;
mod frames;
mod intern;
mod layout;
mod schema;
mod tracer;

pub use arg::Arg;
pub use encoder::Encoder;
pub use frames::FrameEncoder;
pub use schema::{FieldDef, SchemaDef};
pub use tracer::Tracer;
