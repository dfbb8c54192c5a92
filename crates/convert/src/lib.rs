//! Reads every format that `tracewire` knows into one event model, and writes that model out.
//!
//! A [`Reader`] takes [`Source`]s, finds their [`Format`], and hands [`Event`]s to a [`Consumer`].
//! [`JsonLines`] and [`Stats`] are consumers. An output that is whole only when it is finished is an
//! [`Export`]: [`Slice`], [`Profile`], [`Timeline`] and `tables::Tables`.
//!
//! ```
//! use tracewire_convert::{JsonLines, Options, Reader, Source};
//!
//! let trace: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
//! let mut json = Vec::new();
//! let report = Reader::new(Options::default()).read(Source::new(trace), &mut JsonLines::new(&mut json));
//! assert!(report.error.is_none());
//! assert_eq!(json, b"{\"event\":\"Tick\",\"timestamp_ns\":100,\"fields\":{\"n\":42}}\n");
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `tables` | Arrow and Parquet output |
//! | `hdf5` | HDF5 input, which converts to tables |
//! | `zstd` | Input that is compressed with zstd, and the files of `perf record -z` |

#![forbid(unsafe_code)]

mod cells;
mod dial9;
mod error;
mod eventheader;
mod export;
mod follow;
mod format;
#[cfg(feature = "hdf5")]
pub mod hdf5;
pub mod input;
mod json;
mod landmarks;
mod model;
mod options;
mod pprof;
mod profile;
mod reader;
mod slice;
mod stats;
#[cfg(feature = "tables")]
pub mod tables;
mod timeline;
mod types;
mod value;

pub use error::{Error, Fault, Status};
pub use export::{Export, Written};
pub use follow::{Follower, Watcher};
pub use format::Format;
use input::Input;
pub use input::Source;
pub use json::JsonLines;
pub use model::{Consumer, DataType, Event, EventType, Field, Interest};
pub use options::{Filter, Options};
pub use profile::{Profile, ProfileKind};
pub use reader::{Reader, Report, Warning};
pub use slice::Slice;
pub use stats::{Stats, TypeStats};
pub use timeline::Timeline;
/// The decoders, whose limits and usage appear in [`Options`] and [`Report`].
pub use tracewire;
pub use value::{Stack, Value};
