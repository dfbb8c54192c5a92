//! Sums the samples of one kind that a process took of itself.

use indexmap::IndexMap;

use super::sums::{MAX_EVENTS, SAMPLES, Sums};
use crate::analysis::Origins;
use crate::analysis::samples::{DEFAULT_HZ, Own, ValueType};
use crate::analysis::stacks::{Row, Stacks};
use crate::model::meaning::SampleKind;
use crate::model::{Budget, Charge, Error, Numbered};

const MEMORY: [ValueType<'_>; 4] = [
    ["alloc_objects", "count"],
    ["alloc_space", "bytes"],
    ["inuse_objects", "count"],
    ["inuse_space", "bytes"],
];

pub(super) struct OwnSums<'a> {
    kind: SampleKind,
    origins: &'a Origins,
    first: Option<Own>,
    /// What the samples measure. Timers can be driven by several events.
    types: Numbered<ValueType<'a>>,
    /// By row and index of `types`: a count and a weight, and the same of what is in use. They are rounded only once.
    sums: IndexMap<(Row, usize), [f64; 4], ahash::RandomState>,
    lacks_rate: bool,
    charge: Charge,
}

impl<'a> OwnSums<'a> {
    pub(super) fn new(kind: SampleKind, origins: &'a Origins, budget: &Budget) -> Self {
        let ((types, sums), charge) =
            (Default::default(), budget.charge("the distinct stacks and samples"));
        Self { kind, origins, first: None, types, sums, lacks_rate: false, charge }
    }

    pub(super) fn add(&mut self, row: Row, sample: &Own) -> Result<(), Error> {
        self.first.get_or_insert(*sample);
        self.lacks_rate |= sample.lacks_rate();
        let is_other = self.types.len() >= MAX_EVENTS
            && !self.types.contains(&sample.value_type(self.origins));
        let value_type =
            if is_other { ["other events", "samples"] } else { sample.value_type(self.origins) };
        self.charge
            .raise_to((self.sums.len() + 1) * Charge::size_of::<((Row, usize), [f64; 4])>())?;
        let sums = self.sums.entry((row, self.types.insert_full(value_type).0)).or_default();
        for pair in sums.chunks_mut(2).take(if sample.is_live == Some(true) { 2 } else { 1 }) {
            pair[0] += sample.objects();
            pair[1] += sample.weight();
        }
        Ok(())
    }

    /// Says what was assumed of samples whose rate is not known.
    pub(super) fn warning(&self) -> Option<String> {
        let consequence = match self.kind {
            SampleKind::Timer => format!("times assume the default of {DEFAULT_HZ} Hz"),
            _ => "each sample counts only for itself".to_owned(),
        };
        self.lacks_rate
            .then(|| format!("the trace's metadata has no sampling rate, so {consequence}"))
    }

    pub(super) fn finish(
        mut self,
        knows_what_is_live: bool,
        stacks: &mut Stacks,
        budget: &Budget,
    ) -> Result<Sums, Error> {
        let first = self.first.unwrap_or(Own::of_kind(self.kind));
        self.types.insert(first.value_type(self.origins));
        let (types, period_type) = match self.kind {
            SampleKind::Allocation => {
                (MEMORY[..if knows_what_is_live { 4 } else { 2 }].to_vec(), ["space", "bytes"])
            }
            _ => ([SAMPLES].iter().chain(&self.types).copied().collect(), self.types[0]),
        };
        let mut sums = Sums::of_trace(
            &types,
            (first.period() as i64, period_type),
            &mut stacks.texts,
            budget,
        )?;
        let width = if self.kind == SampleKind::Allocation { types.len() } else { 2 };
        for ((row, index), values) in self.sums {
            let values = [0, 1 + index, 2, 3].into_iter().zip(values.map(|sum| sum.round() as i64));
            sums.add(row, values.take(width))?;
        }
        Ok(sums)
    }
}
