//! Gives each distinct event type one index, across batches and inputs.

use std::collections::HashMap;
use std::rc::Rc;

use crate::{Error, EventType, Field, Status};

/// All types seen so far. A stream can define new ones without end, so they have a budget.
#[derive(Debug)]
pub(crate) struct Types {
    /// Keyed by the type with index 0.
    known: HashMap<EventType, Rc<EventType>>,
    bytes_left: usize,
}

impl Types {
    pub(crate) fn new(budget: usize) -> Self {
        Self { known: HashMap::new(), bytes_left: budget }
    }

    pub(crate) fn intern(
        &mut self,
        name: String,
        has_timestamp: bool,
        fields: Vec<Field>,
    ) -> Result<Rc<EventType>, Error> {
        let key = EventType { index: 0, name, has_timestamp, fields };
        if let Some(known) = self.known.get(&key) {
            return Ok(Rc::clone(known));
        }
        self.charge(&key)?;
        let event_type = Rc::new(EventType { index: self.known.len(), ..key.clone() });
        self.known.insert(key, Rc::clone(&event_type));
        Ok(event_type)
    }

    /// Takes a type's size out of the budget: for the key, the type, and what a consumer keeps.
    pub(crate) fn charge(&mut self, event_type: &EventType) -> Result<(), Error> {
        const COPIES: usize = 3;
        const PER_ANNOTATION: usize = 512;
        let field = |field: &Field| {
            let annotations = field
                .annotations
                .iter()
                .map(|(key, value)| PER_ANNOTATION + key.len() + value.len());
            size_of::<Field>() + field.name.len() + annotations.sum::<usize>()
        };
        let size = size_of::<EventType>()
            + event_type.name.len()
            + event_type.fields.iter().map(field).sum::<usize>();
        self.charge_bytes(size.saturating_mul(COPIES))
    }

    /// Takes out of the budget what a format keeps to find its types by.
    pub(crate) fn charge_bytes(&mut self, bytes: usize) -> Result<(), Error> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            Error::input(
                Status::Limit,
                "storage_full",
                "the distinct event types take more than the storage limit",
            )
        })?;
        Ok(())
    }
}
