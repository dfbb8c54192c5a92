//! Which tables of events are wanted.

use crate::model::{EventType, Interest};

/// Which event types get tables, of those that the filter passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Events {
    /// Each that has a row.
    All,
    /// That with this name, even if it has no row.
    Named(String),
    /// None, as only the derived tables are wanted.
    None,
}

impl Events {
    pub(super) fn interest(&self, event_type: &EventType) -> Interest {
        match self {
            Self::None => Interest::Nothing,
            Self::Named(name) if *name != event_type.name => Interest::Nothing,
            _ if event_type.meaning.role.is_context() => Interest::Always,
            _ => Interest::Values,
        }
    }
}
