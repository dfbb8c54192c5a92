//! Reads every format that `tracewire` knows into one event model, and writes that model out.
//!
//! It has five layers, of which each imports only those that are named with it:
//!
//! | Layer | Job | Imports |
//! |---|---|---|
//! | [`model`] | Events, values, what they mean, the budget and errors | |
//! | [`input`] | Files, directories, decompression and caps | `model` |
//! | [`formats`] | From bytes to the model | `model`, `input` |
//! | [`analysis`] | From the model to facts: origins, clocks, symbols and intervals | `model`, `input` |
//! | [`outputs`] | From the model and the facts to bytes | `model`, `input`, `analysis` |
//!
//! A [`Reader`] picks each input's format and runs it, an [`Export`] joins that to an output, and a
//! [`Follower`] does both for files that are still being written.
//!
//! ```
//! use tracewire_convert::formats::Options;
//! use tracewire_convert::input::Source;
//! use tracewire_convert::outputs::JsonLines;
//! use tracewire_convert::Reader;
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
//! | `symbols` | Names from ELF files, for the addresses of perf.data and pprof |
//! | `flamegraph` | Flame graphs |
//! | `zstd` | Input that is compressed with zstd, and the files of `perf record -z` |

#![forbid(unsafe_code)]

pub mod analysis;
mod export;
mod follow;
pub mod formats;
pub mod input;
pub mod model;
pub mod outputs;
mod reader;

pub use export::Export;
pub use follow::{Follower, Watcher};
pub use reader::{Reader, Survey};
