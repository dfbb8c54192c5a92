//! The decoders. Each is a way of bringing bytes to one [`machine::Machine`].

mod machine;
mod progress;
#[cfg(feature = "_readers")]
mod readers;
mod recover;
mod shortcut;
mod slice;
mod stream;

pub(super) use machine::Machine;
#[cfg(feature = "_readers")]
pub use readers::*;
pub use recover::{Gap, Recovered, RecoveringDecoder};
pub use slice::Decoder;
pub use stream::StreamDecoder;
