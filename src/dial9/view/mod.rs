//! What a decoder hands out: borrowed views of frames that were checked whole, so that nothing
//! here can fail.

mod containers;
mod display;
mod event;
mod frame;
#[cfg(feature = "alloc")]
mod owned;
mod schema;
mod value;

pub use containers::{List, Map, Stack, StringMap};
#[cfg(feature = "defmt")]
pub(crate) use display::Piece;
pub use event::Event;
pub use frame::{Annotations, Frame, FrameKind, StackPool, StringPool};
#[cfg(feature = "alloc")]
pub use owned::OwnedEvent;
pub use schema::{Annotation, Field, Schema};
pub use value::Value;
