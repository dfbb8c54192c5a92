//! The decoders. Each is a way of bringing bytes to one [`machine::Machine`].

mod machine;
mod progress;
mod recover;
mod shortcut;
mod slice;
mod stream;

#[cfg(feature = "std")]
mod feed;
#[cfg(feature = "std")]
mod reader;

#[cfg(feature = "std")]
pub use feed::ReadError;
pub(super) use machine::Machine;
#[cfg(feature = "std")]
pub use reader::Reader;
pub use recover::{Gap, Recovered, RecoveringDecoder};
pub use slice::Decoder;
pub use stream::StreamDecoder;
