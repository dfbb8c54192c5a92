//! The device's end of the link, with no lock, no `static` and no `unsafe`.
//!
//! A [`Record`] is an event as a few words. It is pushed into a ring, from which a [`Drain`]
//! makes packets with a [`PacketWriter`]. Firmware uses them through the crate `tracewire-recorder`.

mod drain;
mod dump;
mod packet;
mod record;
mod ring;
mod settings;

pub use drain::Drain;
#[doc(hidden)]
pub use drain::Source;
#[doc(hidden)]
pub use dump::Dump;
pub use packet::{PacketWriter, build_id};
pub use record::{FieldValue, Id, MAX_BYTES, MAX_NUMBERS, Name, Record, RecordHead};
#[doc(hidden)]
pub use ring::{MIN_WORDS, Ring, State};
pub use settings::Settings;
