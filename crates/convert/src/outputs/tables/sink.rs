//! Sends each event to its table, and to the history that the derived tables are made of.

use std::any::Any;

use super::derived::Derived;
use super::events::EventTables;
use super::part::TablesPart;
use super::wanted::Events;
use crate::model::stacks::Context;
use crate::model::{Consumer, Error, Event, EventType, Interest, Part, Position};

#[derive(Debug)]
pub(super) struct Sink {
    pub(super) events: EventTables,
    pub(super) wanted: Events,
    pub(super) derived: Option<Derived>,
}

impl Consumer for Sink {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let own = self.wanted.interest(event_type);
        if own != Interest::Nothing && self.wanted != Events::All {
            self.events.keep_if_empty(event_type);
        }
        own.max(self.derived.as_mut().map_or(own, |derived| derived.history.interest(event_type)))
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.derived.as_mut().map_or(Ok(()), |derived| derived.history.context(context))
    }

    fn fork(&mut self, room: usize) -> Option<Box<dyn Part>> {
        self.derived.is_none().then(|| Box::new(self.events.fork(self.wanted.clone(), room)) as _)
    }

    fn join(
        &mut self,
        part: Box<dyn Any>,
        types: &[&EventType],
        position: &Position,
    ) -> Result<bool, Error> {
        types.iter().for_each(|event_type| _ = self.interest(event_type));
        part.downcast_ref::<TablesPart>()
            .map_or(Ok(false), |part| self.events.join(part, types, position.segment))
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        if let Some(derived) = &mut self.derived {
            derived.history.event(event)?;
            if self.wanted.interest(event.event_type) == Interest::Nothing {
                return Ok(());
            }
        }
        self.events.table_of(event)?.map_or(Ok(()), |_| self.events.put(event))
    }
}
