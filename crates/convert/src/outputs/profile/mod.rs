//! Samples as a pprof profile, with their symbols.

mod weights;
mod write;

use std::io::Write;

use super::{FileOutput, Output, begins_with};
use crate::analysis::Origins;
use crate::analysis::samples::{Memory, Samples, Tally};
use crate::analysis::texts::cut_warnings;
use crate::model::meaning::SampleKind;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Written};
use weights::Weights;

pub(super) static OUTPUT: FileOutput = FileOutput {
    name: "pprof",
    about: "A gzipped profile of the samples",
    noun: "a profile",
    is_ours: |content| begins_with(content, OPENING),
    is_gzipped: true,
    takes_samples: true,
    create: |out, budget, kind| {
        Box::new(Profile { out, kind, samples: Samples::new(kind, budget), budget: budget.clone() })
    },
};

/// The empty string, and then a mapping of all addresses.
const OPENING: &[u8] = b"\x32\0\x1a\x15\x08\x01\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";

struct Profile<'a> {
    out: &'a mut dyn Write,
    kind: SampleKind,
    samples: Samples,
    budget: Budget,
}

impl Consumer for Profile<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        self.samples.interest(event_type)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.samples.event(event)
    }
}

impl Output for Profile<'_> {
    fn needs_samples(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, origins: &Origins) -> Result<Written, Error> {
        let Self { out, kind, samples, budget } = *self;
        let mut tally = samples.finish(origins)?;
        let weights = Weights::new(kind, &tally, origins);
        write::profile(out, kind, &mut tally, &weights, origins, &budget)?;
        let what = match kind {
            SampleKind::Timer => "timer samples",
            SampleKind::Switch => "context switches",
            SampleKind::Allocation => "allocations",
        };
        let is_empty = tally.counts.is_empty();
        let warnings =
            (is_empty.then(|| format!("the profile is empty: found no {what}")).into_iter())
                .chain(weights.warning())
                .chain(memory_warnings(&tally))
                .chain(origins.warnings(Some(kind)))
                .chain(tally.symbols.warning())
                .chain(cut_warnings(tally.texts.cuts, tally.cut_stacks));
        Ok(Written::new(is_empty, warnings))
    }
}

fn memory_warnings(tally: &Tally) -> impl Iterator<Item = String> {
    let sum =
        |count: fn(&Memory) -> u64| tally.memory.values().map(count).fold(0, u64::saturating_add);
    let (allocations, frees) =
        (sum(|memory| memory.lost_allocations), sum(|memory| memory.lost_frees));
    let in_doubt = sum(|memory| memory.in_doubt);
    let without_frees = match tally.memory.values().any(Memory::knows_what_is_live) {
        true => sum(|memory| (memory.has_allocations && !memory.has_frees).into()),
        false => 0,
    };
    let warnings = [
        (allocations, format!("the profiler dropped {allocations} samples, so totals are low")),
        (
            frees,
            format!(
                "the profiler dropped {frees} frees, so memory in use is left out for that process"
            ),
        ),
        (
            without_frees,
            format!(
                "{without_frees} of the processes record no frees, so their memory in use is left out"
            ),
        ),
        (
            in_doubt,
            format!(
                "{in_doubt} of the allocations may have been freed in a gap, and are not counted as in use"
            ),
        ),
    ];
    warnings.into_iter().filter_map(|(count, warning)| (count > 0).then_some(warning))
}
