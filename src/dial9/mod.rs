//! The dial9 trace format: self-describing events, with pools for strings and stacks.
//!
//! | Input | Decoder |
//! |---|---|
//! | A slice | [`Decoder`] |
//! | Chunks of any size | [`StreamDecoder`] |
//! | Chunks that may be damaged | [`RecoveringDecoder`] |
//! | An `io::Read` (feature `std`) | `Reader` |
//! | A port (features `embedded-io`, `embedded-io-async`) | `EmbeddedReader`, `AsyncEmbeddedReader` |
//! | An `AsyncRead` (feature `tokio`) | `AsyncReader` |
//!
//! Each keeps schemas and pools in the [`Storage`] that it is given, and hands out [`Event`](struct@Event)s, or
//! [`Frame`]s of every kind. A reader's `recovering` has it go on past damage.
//!
//! [`Encoder`] writes events and sees to ids, schemas and pools. [`FrameEncoder`] writes exactly
//! the frames that it is told to.
//! With `alloc`, `Rewriter` keeps, drops or changes the events of a trace as it is decoded.

mod decode;
mod definition;
mod encode;
#[cfg(feature = "arbitrary")]
pub mod generate;
mod grammar;
mod nesting;
mod raw_value;
#[cfg(feature = "serde")]
mod serde;
mod storage;
mod view;
mod vocabulary;

#[cfg(feature = "serde")]
pub use self::serde::DeserializeError;
pub use decode::*;
pub use encode::*;
#[cfg(feature = "text-buffer")]
pub use storage::TextBuffer;
pub use storage::{FixedStorage, Slot, Storage, Usage};
pub use view::*;
pub use vocabulary::{FieldType, HEADER, StackId, StringId, TypeId};
