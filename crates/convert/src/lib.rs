//! Reads every format that `tracewire` knows into one event model, and writes that model out.
//!
//! A [`Reader`] takes [`Input`]s, finds their [`Format`], and hands [`Event`]s to a [`Consumer`].
//! Each format has a folder that fills the model, and each output is one consumer.
//!
//! ```
//! use tracewire_convert::{Input, JsonLines, Options, Reader};
//!
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut json = Vec::new();
//! let report = Reader::new(Options::default()).read(Input::new(trace), &mut JsonLines::new(&mut json));
//! assert!(report.error.is_none());
//! assert_eq!(json, b"{\"event\":\"Tick\",\"timestamp_ns\":100,\"fields\":{\"n\":42}}\n");
//! ```

#![forbid(unsafe_code)]

mod ahead;
mod cells;
mod dial9;
mod error;
mod eventheader;
mod export;
mod format;
#[cfg(feature = "hdf5")]
pub mod hdf5;
mod input;
mod json;
mod model;
mod options;
mod pprof;
mod profile;
mod reader;
mod slice;
mod source;
mod stats;
#[cfg(feature = "tables")]
pub mod tables;
mod timeline;
mod types;

pub use error::{Error, Fault, Status};
pub use export::Export;
pub use format::Format;
pub use input::Input;
pub use json::JsonLines;
pub use model::{Column, Consumer, DataType, Event, EventType, Interest, Value};
pub use options::{Filter, Options};
pub use profile::{Profile, ProfileKind};
pub use reader::{Reader, Report};
pub use slice::Slice;
pub use stats::{Stats, TypeStats};
pub use timeline::Timeline;
