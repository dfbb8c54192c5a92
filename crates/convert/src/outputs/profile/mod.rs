//! Stacks as a pprof profile, as folded lines, or as a flame graph.

#[cfg(feature = "flamegraph")]
pub(super) mod flamegraph;
pub(super) mod folded;
mod names;
pub(super) mod pprof;

use std::io::Write;

use super::{Output, Settings};
use crate::analysis::Origins;
use crate::analysis::profile::{Profile, Profiler};
use crate::analysis::stacks::Detail;
use crate::analysis::texts::cut_warnings;
use crate::model::stacks::Context;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Written};

/// Writes a profile in one form, and may add to its warnings.
type Form = fn(&mut Profile, &mut dyn Write, &Budget) -> Result<(), Error>;

struct ProfileOutput<'a> {
    out: &'a mut dyn Write,
    form: Form,
    profiler: Profiler,
    budget: Budget,
}

fn create<'a>(
    form: Form,
    detail: Detail,
    out: &'a mut dyn Write,
    budget: &Budget,
    settings: &Settings,
) -> Box<dyn Output + 'a> {
    let profiler = Profiler::new(settings.samples, detail, &settings.symbols, budget);
    Box::new(ProfileOutput { out, form, profiler, budget: budget.clone() })
}

impl Consumer for ProfileOutput<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.profiler.interest(event_type)
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.profiler.context(context)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.profiler.event(event)
    }
}

impl Output for ProfileOutput<'_> {
    fn needs_samples(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, origins: &Origins) -> Result<Written, Error> {
        let mut profile = self.profiler.finish(origins)?;
        (self.form)(&mut profile, self.out, &self.budget)?;
        let cuts = cut_warnings(profile.stacks.texts.cuts, profile.stacks.cuts);
        Ok(Written::new(profile.sums.is_empty(), profile.warnings.into_iter().chain(cuts)))
    }
}
