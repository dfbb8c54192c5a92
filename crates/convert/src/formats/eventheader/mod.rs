//! EventHeader events, and the `.dat` files that hold them. perf.data holds them too, and builds on this.

mod dat;
mod dump;
mod entry;
mod events;
pub(super) mod notation;
mod types;
mod values;

pub(super) use dump::dump;
pub(super) use entry::{Entry, Envelope, Layout, Members, Name};
pub(super) use events::read;

use super::{Format, Run};
use crate::input::Input;
use crate::model::Error;
use crate::model::stacks::Context;

pub(super) static FORMAT: Format = Format {
    has_magic: dat::is_at_start,
    dump: Some(|input, run, field_tags, out| dump(dat::for_each, input, run, field_tags, out)),
    ..Format::new("eventheader", |input, run, consumer| read(dat::for_each, input, run, consumer))
};

/// Hands every entry of an input to a consumer, and fills in the report but for its count of events.
type Container = fn(&mut Input<'_>, &mut Run<'_>, &mut dyn EntryConsumer) -> Result<(), Error>;

pub(super) trait EntryConsumer {
    fn entry(&mut self, entry: &Entry<'_>, run: &mut Run<'_>) -> Result<(), Error>;

    fn context(&mut self, _context: &Context<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Called before the input may have to be waited for.
    fn flush(&mut self) -> Result<(), Error>;
}

/// A bad event lies in a sound record, so the next one can be found.
pub(super) const EVENT_LOST: &str = "; the event is skipped";
