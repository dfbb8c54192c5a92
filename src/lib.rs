//! Decodes and encodes binary traces that cannot be trusted, on machines that may have no heap.
//!
//! Start at [`dial9`]. The other formats are modules behind features of their names: `pprof`,
//! `protobuf`, `cells`, `eventheader`, `perf`, `ctf` and `link`. All share [`Error`], [`Limits`], [`Text`] and
//! [`Sink`], and all promise the same:
//!
//! - No `unsafe`, and no allocation unless you turn on `alloc` and ask for it.
//! - No panic path in a release build. Debug assertions check the library's own invariants.
//! - An item, a need for more bytes, a clean end and an error are four different answers.
//! - Whatever is handed out has been checked whole, but for the fields of EventHeader and of
//!   tracepoints, which are checked as they are read.
//! - An encoder writes a whole frame or nothing.

#![no_std]
#![forbid(unsafe_code)]
// No panic path, and no silent wrap or narrowing. `scripts/no-panic` checks the linked result.
#![cfg_attr(
    not(test),
    deny(
        clippy::arithmetic_side_effects,
        clippy::cast_possible_truncation,
        clippy::cast_possible_wrap,
        clippy::cast_precision_loss,
        clippy::cast_sign_loss,
        clippy::expect_used,
        clippy::host_endian_bytes,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::todo,
        clippy::unimplemented,
        clippy::unreachable,
        clippy::unwrap_used,
    )
)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(feature = "defmt")]
mod defmt_format;
pub mod dial9;
mod error;
mod invariant;
mod limits;
mod memory;
#[cfg(feature = "arbitrary")]
mod noise;
pub mod sink;
#[cfg(any(feature = "ctf", feature = "link"))]
mod skipped;
#[cfg(feature = "_other-formats")]
mod stream;
mod text;
mod wire;

#[cfg(feature = "eventheader")]
pub mod eventheader;
#[cfg(feature = "perf")]
pub mod perf;

#[cfg(feature = "ctf")]
pub mod ctf;
#[cfg(feature = "link")]
pub mod link;

#[cfg(feature = "cells")]
pub mod cells;
#[cfg(feature = "pprof")]
pub mod pprof;
#[cfg(feature = "protobuf")]
pub mod protobuf;

pub use error::*;
pub use heapless;
pub use limits::Limits;
pub use sink::Sink;
pub use text::Text;

#[cfg(doctest)]
#[doc = include_str!("../docs/firmware.md")]
struct FirmwareGuide;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "arbitrary", feature = "pprof"))]
#[doc = include_str!("../docs/fuzzing.md")]
struct FuzzingGuide;

#[cfg(all(doctest, feature = "alloc", feature = "ctf"))]
#[doc = include_str!("../docs/ctf.md")]
struct CtfGuide;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/guides/uploads.md")]
struct ServicesGuide;
