//! What a decoder finds. Loss is among it, as data.

use core::ops::Range;

use super::view::Event;
use super::vocabulary::Boot;
use crate::skipped::Skipped;

/// An item, and where it was found.
#[derive(Clone, Debug)]
pub struct Found<'a> {
    /// What it is.
    pub item: Item<'a>,
    /// The offsets in the stream of the packet that told of it, or of the bytes that were skipped.
    pub packet: Range<u64>,
}

/// Something that a link tells.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Item<'a> {
    /// What follows is of this boot. Each but the first is a restart, at which the device loses
    /// whatever it had not sent, unless its ring outlives a reset.
    Boot {
        /// Which.
        boot: Boot,
        /// The first time that is known of it.
        timestamp_ns: u64,
    },
    /// An event.
    Event(Event<'a>),
    /// Events are missing here.
    Gap(Gap),
    /// Some bytes could not be used. If they held events, a gap follows in its place.
    Skipped(Skipped),
}

/// Events that are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// How many, unless no later packet tells.
    pub count: Option<u64>,
    /// Why.
    pub cause: GapCause,
    /// When it was: no earlier than the event before it, and no later than the one after.
    pub timestamp_ns: u64,
}

/// Why events are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GapCause {
    /// The device's ring was full, so they were dropped or overwritten.
    Dropped,
    /// Their packets did not arrive whole, or were sent before the reader joined.
    Lost,
    /// A definition did not arrive in time, so the rest of a packet cannot be read.
    Undefined,
    /// The rest of a packet breaks the format's rules, though its checksum is right.
    Malformed,
}

impl GapCause {
    /// The cause in words.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Dropped => "the device's ring was full",
            Self::Lost => "a packet was not received",
            Self::Undefined => "a definition was not received",
            Self::Malformed => "a packet breaks the format's rules",
        }
    }
}
