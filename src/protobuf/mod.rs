//! The protobuf wire format, with the rules of the codec in Go's pprof.
//!
//! Repeated integers may be packed or not, in any mix. Unknown fields can be skipped, and groups are
//! refused. Nothing here knows a schema.
//!
//! ```
//! use tracewire::protobuf::{Decoder, Encoder};
//! use tracewire::sink::SliceSink;
//!
//! let mut buffer = [0; 32];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! encoder.write_fields(|fields| {
//!     fields.message(1, |inner| inner.uint64s(2, [3, 270, 86942]));
//! })?;
//! let sink = encoder.into_sink();
//!
//! let outer = Decoder::new(sink.written()).next_field()?.unwrap();
//! let inner = outer.message()?.next_field()?.unwrap();
//! assert_eq!(inner.number(), 2);
//! assert!(inner.varints()?.eq([3, 270, 86942]));
//! # Ok::<(), tracewire::Error>(())
//! ```

mod decoder;
mod encoder;
mod grammar;
#[cfg(any(feature = "pprof", feature = "cells"))]
pub(crate) mod repeated;
mod stream;

pub use decoder::{Decoder, Field, Varints};
pub use encoder::{Encoder, Fields};
pub use grammar::Value;
pub use stream::StreamDecoder;
