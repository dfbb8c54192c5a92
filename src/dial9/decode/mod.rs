//! The decoders. Each is a way of bringing bytes to one [`machine::Machine`].

mod machine;
mod progress;
mod recover;
mod shortcut;
mod slice;
mod stream;

#[cfg(any(feature = "embedded-io", feature = "embedded-io-async"))]
mod embedded;
#[cfg(any(feature = "std", feature = "embedded-io", feature = "embedded-io-async"))]
mod feed;
#[cfg(feature = "std")]
mod reader;

#[cfg(feature = "embedded-io-async")]
pub use embedded::AsyncEmbeddedReader;
#[cfg(feature = "embedded-io")]
pub use embedded::EmbeddedReader;
#[cfg(any(feature = "std", feature = "embedded-io", feature = "embedded-io-async"))]
pub use feed::ReadError;
pub(super) use machine::Machine;
#[cfg(feature = "std")]
pub use reader::*;
pub use recover::{Gap, Recovered, RecoveringDecoder};
pub use slice::Decoder;
pub use stream::StreamDecoder;
