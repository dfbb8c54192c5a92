//! The names of a firmware's tasks and interrupts, which come in events of their own.

use super::gather::Names;
use super::mark::{Action, Mark};
use super::tracks::{Content, ContentId, unnamed};
use crate::analysis::texts::TextId;
use crate::model::meaning::Runner;
use crate::model::{Budget, Charge, Error, Map};

/// By origin and runner: its first name while marks are gathered, and its latest while they are painted.
/// So a name also holds for the turns before it, and an id that is used again can get another.
#[derive(Debug)]
pub(super) struct RunnerNames {
    names: Map<(usize, ContentId), TextId>,
    charge: Charge,
}

impl RunnerNames {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { names: Map::default(), charge: budget.charge("the names of tasks") }
    }

    /// Takes an [`Action::Name`] as it is gathered.
    pub(super) fn add(&mut self, origin: usize, mark: &Mark) -> Result<(), Error> {
        if !self.names.contains_key(&(origin, mark.content)) {
            self.charge.add_item::<((usize, ContentId), TextId)>(0)?;
            self.rename(origin, mark);
        }
        Ok(())
    }

    /// Takes an [`Action::Name`] in its turn.
    pub(super) fn rename(&mut self, origin: usize, mark: &Mark) {
        self.names.insert((origin, mark.content), mark.name);
    }
}

/// Gives a mark of a runner the name and the track that it has now.
pub(super) fn resolve(mut mark: Mark, origin: usize, names: &mut Names) -> Result<Mark, Error> {
    let Some(&Content::Runner { runner, id, .. }) = names.contents.get_index(mark.content as usize)
    else {
        return Ok(mark);
    };
    let name = names.runners.names.get(&(origin, mark.content)).copied();
    if mark.action == Action::Start && runner != Runner::Idle {
        mark.name = name.map_or_else(|| names.texts.id(&*unnamed(runner, id)), Ok)?;
    }
    mark.content = names.content(match runner {
        Runner::Interrupt => Content::Interrupts,
        Runner::Task | Runner::Idle => Content::Runner { runner, id, name },
    })?;
    Ok(mark)
}
