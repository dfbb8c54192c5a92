//! pprof profiles.

mod detect;
mod events;
mod names;

pub(crate) use detect::{begins_surely, is_protobuf_throughout, may_begin};
pub(crate) use events::read;
