//! Which tables and rows of events are wanted.

use crate::model::meaning::Role;
use crate::model::{Event, EventType, Interest};

/// Which event types get tables, of those that the selection passes.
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

/// Whether an event gets a row. `is_empty` is cleared if that is more than context for others.
#[inline(always)]
pub(super) fn is_wanted(event: &Event<'_>, is_empty: &mut bool) -> bool {
    let role = &event.event_type.meaning.role;
    *is_empty &= !event.is_selected();
    event.is_selected() || event.is_match && role.is_context() || matches!(role, Role::Symbol(_))
}
