//! What a profile has of the events at which a kernel took samples.

use super::sums::{MAX_EVENTS, SAMPLES, Sums};
use crate::analysis::samples::KernelEvents;
use crate::analysis::stacks::{Row, Stacks, signed};
use crate::model::{Budget, Error};

/// Beside the count of samples, each event has a value: the sum of its periods.
pub(super) fn sums(
    events: &KernelEvents,
    stacks: &mut Stacks,
    budget: &Budget,
) -> Result<Option<Sums>, Error> {
    let Some(period) = events.first_period else { return Ok(None) };
    let count = events.names().len();
    let named = (0..count.min(MAX_EVENTS)).map(|event| events.value_type(event));
    let others = (count > MAX_EVENTS).then_some(["other events", "count"]);
    let types = Vec::from_iter([SAMPLES].into_iter().chain(named).chain(others));
    Sums::of_trace(&types, (signed(period), types[1]), &mut stacks.texts, budget).map(Some)
}

pub(super) fn add(
    sums: &mut Sums,
    row: Row,
    event: usize,
    period: Option<u64>,
) -> Result<(), Error> {
    sums.add(row, [(0, 1), (1 + event.min(MAX_EVENTS), signed(period.unwrap_or(1)))])
}

/// The names of the events whose samples are counted together, if there are several.
pub(super) fn mixed_events(events: &KernelEvents) -> Option<String> {
    let count = events.names().len();
    let names = events.names().take(MAX_EVENTS).chain((count > MAX_EVENTS).then_some("others"));
    (count > 1).then(|| Vec::from_iter(names).join(", "))
}

pub(super) fn warning(events: &KernelEvents) -> Option<String> {
    let count = events.samples_without_period;
    (count > 0)
        .then(|| format!("{count} of the samples have no period, so each counts only for itself"))
}
