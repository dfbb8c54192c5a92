//! The names of tasks, threads and interrupts, which not every event of theirs has.

use super::mark::{Form, Mark, unnamed};
use crate::analysis::texts::{TextId, Texts};
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error, Map};

/// The origin, the kind and the id.
type Runner = (usize, IntervalKind, u64);

/// Each runner's first name while marks are gathered, and its latest while they are paired.
/// So a name also holds for the turns before it, and an id that is used again can get another.
#[derive(Debug)]
pub(crate) struct RunnerNames {
    names: Map<Runner, TextId>,
    charge: Charge,
}

impl RunnerNames {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { names: Map::default(), charge: budget.charge("the names of tasks") }
    }

    /// Takes a name as it is gathered.
    pub(crate) fn add(&mut self, origin: usize, mark: &Mark) -> Result<(), Error> {
        if self.get(origin, mark).is_none() {
            self.charge.add_item::<(Runner, TextId)>(0)?;
            self.rename(origin, mark);
        }
        Ok(())
    }

    /// Takes a name in its turn.
    pub(crate) fn rename(&mut self, origin: usize, mark: &Mark) {
        self.names.insert((origin, mark.kind, mark.id), mark.name);
    }

    pub(crate) fn get(&self, origin: usize, mark: &Mark) -> Option<TextId> {
        self.names.get(&(origin, mark.kind, mark.id)).copied()
    }

    /// What the interval that `start` begins is called.
    #[inline]
    pub(crate) fn of_start(
        &self,
        origin: usize,
        start: &Mark,
        texts: &mut Texts,
    ) -> Result<TextId, Error> {
        if start.form != Form::Unnamed {
            return Ok(start.name);
        }
        self.get(origin, start).map_or_else(|| texts.id(&*unnamed(start.kind, start.id)), Ok)
    }
}
