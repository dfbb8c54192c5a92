//! EventHeader's `.dat` files, and perf.data. Each container gives entries, and each output takes them.

mod dat;
mod dump;
mod entry;
mod events;
mod notation;
mod perf;
mod unpack;
mod windows;

pub(crate) use dat::{for_each as dat, is_at_start as is_dat};
pub(crate) use dump::dump;
pub(crate) use events::read;
pub(crate) use perf::for_each as perf;

use crate::reader::Run;
use crate::{Error, Input};

/// Hands every entry of an input to a consumer, and fills in the report but for its count of events.
type Container = fn(&mut Input<'_>, &mut Run<'_>, &mut dyn EntryConsumer) -> Result<(), Error>;

pub(crate) trait EntryConsumer {
    fn entry(&mut self, entry: &entry::Entry<'_>, run: &mut Run<'_>) -> Result<(), Error>;

    /// Called before the input may have to be waited for.
    fn flush(&mut self) -> Result<(), Error>;
}

/// A bad event lies in a sound record, so the next one can be found.
const EVENT_LOST: &str = "; the event is skipped";
