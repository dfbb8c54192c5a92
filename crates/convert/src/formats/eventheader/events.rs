//! Fills the event model from entries.

use bumpalo::Bump;

use super::entry::Entry;
use super::types::TypeTable;
use super::{Container, EntryConsumer, values};
use crate::formats::Run;
use crate::formats::run::Body;
use crate::formats::run::Head;
use crate::input::Input;
use crate::model::stacks::Context;
use crate::model::{Charge, Consumer, Error, Interest};

pub(in crate::formats) fn read(
    container: Container,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let budget = run.options.budget();
    let (types, charge) = (TypeTable::new(budget), budget.charge("the event's values"));
    container(input, run, &mut Events { consumer, types, arena: Bump::new(), charge })
}

struct Events<'c> {
    consumer: &'c mut dyn Consumer,
    types: TypeTable,
    /// Holds the values of one event.
    arena: Bump,
    charge: Charge,
}

impl EntryConsumer for Events<'_> {
    fn entry(&mut self, entry: &Entry<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        // The arena grows by doubling.
        self.charge.raise_to(3 * entry.check(run)?)?;
        self.arena.reset();
        let event_type = self.types.get(entry, &self.arena, run)?;
        let head = Head {
            event_type: &event_type,
            timestamp_ns: entry.timestamp_ns(),
            len: entry.len,
            end: entry.end,
        };
        let (values, meta) = match run.admit(&head, self.consumer)? {
            Interest::Nothing => return Ok(()),
            Interest::Counts => (&[][..], &[][..]),
            Interest::Values | Interest::Always => {
                let mut values = values::of(entry, event_type.fields.len(), &self.arena)?;
                values
                    .extend(entry.undescribed_fields(&self.arena).iter().map(|&(_, value)| value));
                let mut meta = entry.meta(&self.arena);
                entry.add_more_meta(&mut meta);
                (values.into_bump_slice(), meta.into_bump_slice())
            }
        };
        let on_thread = entry.envelope.map(|envelope| envelope.on_thread());
        let body = Body { values, meta, on_thread: on_thread.as_ref(), counted: None };
        run.deliver(&head, body, self.consumer)
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.consumer.context(context)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.consumer.flush()
    }
}
