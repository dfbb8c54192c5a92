//! Sends each event to its table, and to the history that the derived tables are made of.

use std::any::Any;

use super::derived::Derived;
use super::events::EventTables;
use super::part::TablesPart;
use crate::model::stacks::Context;
use crate::model::{Consumer, Error, Event, EventType, Interest, Part, Position};

#[derive(Debug)]
pub(super) struct Sink {
    pub(super) events: EventTables,
    pub(super) derived: Option<Derived>,
}

impl Consumer for Sink {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let derived = self.derived.as_mut().map(|derived| derived.history.interest(event_type));
        let is_always = event_type.meaning.role.is_context() || derived == Some(Interest::Always);
        if is_always { Interest::Always } else { Interest::Values }
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.derived.as_mut().map_or(Ok(()), |derived| derived.history.context(context))
    }

    fn fork(&mut self, room: usize) -> Option<Box<dyn Part>> {
        self.derived.is_none().then(|| Box::new(self.events.fork(room)) as _)
    }

    fn join(
        &mut self,
        part: Box<dyn Any>,
        types: &[&EventType],
        position: &Position,
    ) -> Result<bool, Error> {
        part.downcast_ref::<TablesPart>()
            .map_or(Ok(false), |part| self.events.join(part, types, position.segment))
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.derived.as_mut().map_or(Ok(()), |derived| derived.history.event(event))?;
        self.events.table_of(event)?.map_or(Ok(()), |_| self.events.put(event))
    }
}
