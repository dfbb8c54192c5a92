//! A kit for testing whatever consumes traces. `docs/fuzzing.md` shows it at work.
//!
//! | To | Use |
//! |---|---|
//! | Generate a trace, from given schemas or like a recorded one | [`Generator`], or `Trace::arbitrary` |
//! | Write one frame by frame | [`Trace::from_plan`] |
//! | Change one and keep it sound | [`Trace::mutated`], and [`mutate`] for libFuzzer |
//! | Break one | [`Trace::broken`], or [`Trace::damaged`] |
//! | Know what a right decoder gives | [`Trace::events`], and [`Expected`] for any bytes |
//! | Make a finding small | [`shrink`] |
//! | Read a finding | [`Listing`] |
//!
//! A [`Trace`] is sound and comes with the events that it holds. Its bytes are written and read here,
//! apart from the encoder and the decoder, so that they cannot share a mistake. Only the error of
//! [`Expected`], and where it lies, come from the decoder. Which trace comes from
//! which bytes or seed may change between releases.
//!
//! ```
//! use tracewire::dial9::generate::{Expected, Generator, ModelEvent};
//! use tracewire::dial9::{Decoder, Storage};
//!
//! let trace = Generator::new().with_odd_forms().seeded(7, 20);
//! let mut decoder = Decoder::new(trace.bytes(), Storage::heap());
//! for expected in trace.events() {
//!     assert_eq!(&ModelEvent::from(decoder.next_event()?.unwrap()), expected);
//! }
//!
//! let (_, broken) = trace.broken(7);
//! assert!(Expected::of(&broken).error().is_some());
//! # Ok::<(), tracewire::Error>(())
//! ```

#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    reason = "test support: it counts only what it holds in memory, and narrows noise on purpose"
)]

mod batch;
mod damage;
mod draw;
mod generator;
mod listing;
mod meaning;
mod model;
mod mutate;
mod pieces;
pub mod plan;
mod read;
mod shrink;
mod sites;
mod trace;
mod vocabulary;
mod write;
mod write_value;

pub use damage::Damage;
pub use generator::Generator;
pub use listing::Listing;
pub use model::{ModelEvent, ModelField, ModelValue};
pub use mutate::mutate;
pub use shrink::shrink;
pub use trace::{Expected, Trace};
