//! Events, and those who take them.

use std::any::Any;

use super::stacks::{Context, Counted, OnThread};
use super::{Error, EventType, Position, Text, Value};

/// Takes the events of a reader, in file order. It must stay with one reader, as that is what
/// numbers the types and the origins.
pub trait Consumer {
    /// Takes one event. An error stops the reading.
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error>;

    /// How much it needs of a type's events. It is asked once for each type and input.
    fn interest(&mut self, _event_type: &EventType) -> Interest {
        Interest::Values
    }

    /// Hears that a batch begins at this offset: a place where another trace may have been joined.
    fn batch(&mut self, _offset: u64) {}

    /// Hears what a recording of several files is known by, which stays the same while they grow.
    fn recording(&mut self, _digest: u64) {}

    /// Takes what gives meaning to the stacks of events. An error stops the reading.
    fn context(&mut self, _context: &Context<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Called before the reader may have to wait for input, and at the end of each input.
    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// A consumer for a run of later events, which another thread reads ahead. It numbers their types
    /// afresh, sees no true position but the window, and fails if it needs over `room` bytes.
    fn fork(&mut self, _room: usize) -> Option<Box<dyn Part>> {
        None
    }

    /// Takes a part in its turn, just as if it had been given those events at this `position`. Their
    /// `types` are in the part's order. If it says no, or is not asked, it gets the events themselves.
    fn join(
        &mut self,
        _part: Box<dyn Any>,
        _types: &[&EventType],
        _position: &Position,
    ) -> Result<bool, Error> {
        Ok(false)
    }
}

/// See [`Consumer::fork`].
pub trait Part: Consumer + Any + Send {}

impl<T: Consumer + Any + Send> Part for T {}

/// A consumer for a reading that only checks and counts.
impl Consumer for () {
    fn fork(&mut self, _: usize) -> Option<Box<dyn Part>> {
        Some(Box::new(()))
    }

    fn join(&mut self, _: Box<dyn Any>, _: &[&EventType], _: &Position) -> Result<bool, Error> {
        Ok(true)
    }

    fn event(&mut self, _: &Event<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn interest(&mut self, _: &EventType) -> Interest {
        Interest::Nothing
    }
}

/// How much a [`Consumer`] needs of a type's events, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// None of them.
    Nothing,
    /// Those that pass the selection, but their values may be left out.
    Counts,
    /// Those that pass the selection, with their values.
    Values,
    /// All of them with their values, whatever the selection says: symbols, or the ends of intervals.
    Always,
}

/// One event of any format.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// Its name, its layout and its meaning.
    pub event_type: &'a EventType,
    /// Nanoseconds on its origin's clock.
    pub timestamp_ns: Option<u64>,
    /// A value for each of the type's fields.
    pub values: &'a [Value<'a>],
    /// What the container says of the event, such as its CPU.
    pub meta: &'a [(&'a str, Value<'a>)],
    /// Where a kernel saw it. This and `counted` are there even if the values are left out.
    pub on_thread: Option<&'a OnThread<'a>>,
    /// What it is as a sample of a profile.
    pub counted: Option<&'a Counted<'a>>,
    /// How many bytes of the input it takes.
    pub len: usize,
    /// How much of the input, decompressed, it takes to know it.
    pub end: u64,
    /// Where it comes from.
    pub position: &'a Position,
    /// Whether the selection's patterns and conditions pass it, whatever its time.
    pub is_match: bool,
}

impl<'a> Event<'a> {
    /// Whether the selection passes it.
    #[inline]
    pub fn is_selected(&self) -> bool {
        self.is_match && self.position.window.passes(self.timestamp_ns)
    }

    /// The number in a field that the type may lack.
    #[inline]
    pub(crate) fn integer(&self, position: impl Into<Option<usize>>) -> Option<u64> {
        self.values.get(position.into()?)?.as_u64()
    }

    /// The text in a field that the type may lack.
    #[inline]
    pub(crate) fn text(&self, position: Option<usize>) -> Option<Text<'a>> {
        self.values.get(position?)?.as_text()
    }
}
