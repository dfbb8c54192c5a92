//! pprof profiles.

mod detect;
mod events;
mod names;

pub(crate) use detect::may_begin;
pub(crate) use events::read;
