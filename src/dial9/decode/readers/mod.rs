//! Decoders that read from a source. They differ only in how they read, and in whether they await it.

mod chunk;
#[cfg(any(feature = "embedded-io", feature = "embedded-io-async"))]
mod embedded;
mod error;
#[cfg(feature = "std")]
mod io;
mod methods;

#[cfg(feature = "embedded-io-async")]
pub use embedded::AsyncEmbeddedReader;
#[cfg(feature = "embedded-io")]
pub use embedded::EmbeddedReader;
pub use error::ReadError;
#[cfg(feature = "tokio")]
pub use io::AsyncReader;
#[cfg(feature = "std")]
pub use io::Reader;
