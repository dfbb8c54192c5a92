//! Sums the stacks of any inputs into one profile.
//!
//! Samples are a process's [`own`], come from a [`kernel`], or are [`counted`] already. Each source
//! gives [`Sums`] over the same [`Stacks`], and those are merged.

mod counted;
mod kernel;
mod labels;
mod own;
mod sums;

use super::samples::{Samples, Taken};
use super::stacks::{Detail, Stacks, signed};
use super::texts::TextId;
use super::{Origins, SymbolFiles};
use crate::model::meaning::{Role, SampleKind};
use crate::model::stacks::Context;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Numbered};
pub(crate) use counted::CountedSamples;
use labels::Labels;
use own::OwnSums;
pub(crate) use sums::Sums;

/// The samples of a run, summed.
#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) stacks: Stacks,
    pub(crate) sums: Sums,
    /// See [`kernel::mixed_events`].
    pub(crate) mixed_events: Option<String>,
    /// What it lacks, and what had to be assumed.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Profiler {
    kind: SampleKind,
    stacks: Stacks,
    samples: Samples,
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
            samples: Samples::new(Some(kind), budget),
            counted: None,
            merged: Merged::default(),
            budget: budget.clone(),
        }
    }

    pub(crate) fn finish(self, origins: &Origins) -> Result<Profile, Error> {
        origins.check()?;
        let Self { kind, mut stacks, samples, counted, mut merged, budget } = self;
        let mut playback = samples.finish(origins, &mut stacks)?;
        let (mut own, mut labels) = (OwnSums::new(kind, origins, &budget), Labels::new(&budget));
        let mut by_kernel = kernel::sums(playback.events(), &mut stacks, &budget)?;
        while let Some(sample) = playback.next_until(u64::MAX, &mut stacks)? {
            let row = stacks.row(sample.stack, |stacks| labels.of(&sample, stacks))?;
            match sample.taken {
                Taken::ByItself(sample) => own.add(row, &sample)?,
                Taken::ByKernel { event, period } => {
                    by_kernel
                        .iter_mut()
                        .try_for_each(|sums| kernel::add(sums, row, event, period))?;
                }
            }
        }
        let mixed_events = kernel::mixed_events(playback.events());
        let caveats = own.warning().into_iter().chain(kernel::warning(playback.events()));
        let mut warnings = Vec::from_iter(
            caveats.chain(playback.live.warnings()).chain(origins.warnings(Some(kind))),
        );

        let mut traced = Merged::default();
        traced.add(Some(own.finish(playback.live.is_known(), &mut stacks, &budget)?))?;
        traced.add(by_kernel)?;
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
        match event_type.meaning.role {
            Role::Counted => Interest::Counts,
            _ => self.samples.interest(event_type),
        }
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        self.merged.add(CountedSamples::context(
            &mut self.counted,
            context,
            &mut self.stacks,
            &self.budget,
        )?)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        match event.counted.zip(self.counted.as_mut()) {
            Some((sample, counted)) => counted.add(sample, &mut self.stacks),
            None => self.samples.event(event, &mut self.stacks),
        }
    }
}
