//! Sums the stacks of any inputs into one profile.
//!
//! Samples come from a process that took them of itself ([`tally`]), from a [`kernel`], or already
//! [`counted`]. Each source gives [`Sums`] over the same [`Stacks`], and those are merged.

mod counted;
mod kernel;
mod stacks;
mod sums;
mod tally;
mod threads;
mod weights;

use super::texts::TextId;
use super::{Origins, SymbolFiles};
use crate::model::meaning::{Measure, Role, SampleKind};
use crate::model::stacks::Context;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Numbered};
use counted::CountedSamples;
use kernel::KernelSamples;
pub(crate) use stacks::{Detail, Stacks, signed};
pub(crate) use sums::Sums;
use tally::Samples;
use weights::Weights;

/// The samples of a run, summed.
#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) stacks: Stacks,
    pub(crate) sums: Sums,
    /// See [`KernelSamples::mixed_events`].
    pub(crate) mixed_events: Option<String>,
    /// What it lacks, and what had to be assumed.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Profiler {
    kind: SampleKind,
    stacks: Stacks,
    own: Samples,
    kernel: KernelSamples,
    /// The profile that is being read.
    counted: Option<CountedSamples>,
    merged: Merged,
    budget: Budget,
}

#[derive(Debug, Default)]
struct Merged {
    sums: Option<Sums>,
    /// The types that not all inputs have.
    left_out: Numbered<TextId>,
}

impl Merged {
    /// An input with no samples takes no type away from the others.
    fn add(&mut self, other: Option<Sums>) -> Result<(), Error> {
        match (&mut self.sums, other) {
            (Some(sums), Some(other)) if !sums.is_empty() && !other.is_empty() => {
                self.left_out.extend(sums.merge(&other)?);
                if sums.is_empty() {
                    return Err(Error::Usage(
                        "the inputs have no kind of value in common, so they make no one profile"
                            .to_owned(),
                    ));
                }
            }
            (Some(_), Some(other)) if other.is_empty() => {}
            (sums, other) => *sums = other.or(sums.take()),
        }
        Ok(())
    }
}

impl Profiler {
    /// `kind` chooses among the samples of traces. Profiles are taken as they are.
    pub(crate) fn new(
        kind: SampleKind,
        detail: Detail,
        files: &SymbolFiles,
        budget: &Budget,
    ) -> Self {
        Self {
            kind,
            stacks: Stacks::new(detail, files, budget),
            own: Samples::new(kind, budget),
            kernel: KernelSamples::new(budget),
            counted: None,
            merged: Merged::default(),
            budget: budget.clone(),
        }
    }

    pub(crate) fn finish(self, origins: &Origins) -> Result<Profile, Error> {
        let Self { kind, mut stacks, own, kernel, counted, mut merged, budget } = self;
        stacks.symbols.seal()?;
        let tally = own.finish(origins, &stacks.symbols)?;
        let weights = Weights::new(kind, &tally, origins);
        let mixed_events = kernel.mixed_events();
        let caveats = weights
            .warning()
            .into_iter()
            .chain(kernel.warning())
            .chain(weights::memory_warnings(&tally));
        let mut warnings = Vec::from_iter(caveats.chain(origins.warnings(Some(kind))));

        let mut traced = Merged::default();
        traced.add(Some(weights.sum(&tally, &mut stacks, &budget)?))?;
        traced.add(kernel.finish(&mut stacks, &budget)?)?;
        if let (Some(sums), Some(extent)) = (&mut traced.sums, origins.extent()) {
            sums.heading.start_ns =
                extent.start_unix_ns.and_then(|start| start.try_into().ok()).unwrap_or(0);
            sums.heading.duration_ns = signed(extent.duration_ns);
        }
        merged.add(counted.map(|counted| counted.sums))?;
        merged.add(traced.sums)?;
        merged.left_out.extend(traced.left_out);
        let sums = merged.sums.expect("the traces have given sums, if only empty ones");

        if sums.is_empty() {
            let what = match kind {
                SampleKind::Timer => "timer samples",
                SampleKind::Switch => "context switches",
                SampleKind::Allocation => "allocations",
            };
            warnings.insert(0, format!("the profile is empty: found no {what}"));
        }
        if !merged.left_out.is_empty() {
            let names = Vec::from_iter(
                merged.left_out.iter().take(sums::MAX_EVENTS).map(|&name| stacks.texts.get(name)),
            );
            warnings.push(format!(
                "values that not all the inputs have are left out: {}",
                names.join(", ")
            ));
        }
        warnings.extend(stacks.symbols.warnings(&stacks.texts));
        Ok(Profile { stacks, sums, mixed_events, warnings })
    }
}

impl Consumer for Profiler {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        match (event_type.meaning.role, self.kind) {
            (Role::Symbol(_), _) => Interest::Always,
            (Role::Counted, _)
            | (Role::Sampled(_), SampleKind::Timer)
            | (Role::Sampled(Measure::Switches), SampleKind::Switch) => Interest::Counts,
            _ => self.own.interest(event_type),
        }
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        let Stacks { symbols, texts, .. } = &mut self.stacks;
        match (context, &mut self.counted) {
            (Context::Profile(heading), counted) => {
                self.merged.add(counted.take().map(|counted| counted.sums))?;
                CountedSamples::new(heading, texts, &self.budget).map(|new| *counted = Some(new))
            }
            (&Context::Location { id, address, mapping, lines }, Some(counted)) => {
                counted.add_location(id, symbols.location(address, mapping, lines, texts)?)
            }
            _ => symbols.context(context, texts),
        }
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let stacks = &mut self.stacks;
        match (
            &event.event_type.meaning.role,
            event.on_thread,
            event.counted.zip(self.counted.as_mut()),
        ) {
            (Role::Symbol(fields), ..) => stacks.symbols.define(event, fields, &mut stacks.texts),
            (&Role::Sampled(measure), Some(on_thread), _) => {
                self.kernel.add(event, on_thread, measure, stacks)
            }
            (_, _, Some((sample, counted))) => counted.add(sample, stacks),
            _ => self.own.event(event, stacks),
        }
    }
}
