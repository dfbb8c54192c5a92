//! Records what firmware does, for `tracewire` to show as a timeline.
//!
//! An event is a few stores into a `static` ring, from any task or interrupt. A [`Drain`] later makes
//! packets of them for a UART, DMA or RTT. There is no heap and no panic path, and nothing waits:
//! when the ring is full, events are dropped and counted.
//!
//! ```
//! use tracewire_recorder::{Settings, counter, event, log, recorder, span};
//!
//! # fn cycle_count() -> u32 { 0 }
//! recorder!(bytes: 4096, clock: cycle_count(), clock_bits: 32);
//!
//! let mut drain = tracewire_recorder::start(Settings::new(64_000_000)).unwrap();
//! {
//!     let _span = span!("measure", channel: u8 = 2);
//!     event!("Battery", #[unit = "mV"] level: u16 = 3300);
//!     counter!("Queue", depth: u32 = 7);
//!     log!(Warn, "the battery is low", percent: u8 = 4);
//! }
//! while let Some(packet) = drain.next_packet() {
//!     // Send `packet`.
//! }
//! ```
//!
//! The program needs an implementation of `critical-section`, and must be linked as ELF. Without the
//! feature `enabled`, and on macOS and Windows, everything here compiles to nothing.

#![no_std]
// All `unsafe` code is in `definitions.rs` and `global.rs`.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]
#![deny(
    clippy::arithmetic_side_effects,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unreachable,
    clippy::unwrap_used
)]

#[cfg(recording)]
#[allow(unsafe_code)]
mod definitions;
mod embassy;
mod events;
#[cfg(recording)]
#[allow(unsafe_code)]
mod global;
#[cfg(not(recording))]
#[path = "off.rs"]
mod global;
mod macros;

pub use events::*;
pub use global::{Drain, start, task_name};
pub use tracewire::link::write::{Id, Name, Settings};

/// What the macros and the C library call. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use tracewire::dial9::SchemaDef;
    pub use tracewire::link::write::{
        FieldValue, MAX_BYTES, MAX_NUMBERS, MIN_WORDS, Record, RecordHead, State,
    };
    pub use tracewire::link::{Kind, Level, describe, described_len};

    #[cfg(recording)]
    pub use crate::definitions::Entry;
    pub use crate::embassy::{end_poll, run_task};
    #[cfg(not(recording))]
    pub use crate::global::Entry;
    #[cfg(recording)]
    pub use crate::global::Memory;
    pub use crate::global::{next_span_id, record};

    /// Whether there is a recorder.
    pub const IS_RECORDING: bool = cfg!(recording);
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/recorder.md")]
#[doc = include_str!("../../../docs/guides/firmware.md")]
struct Guide;
