//! Ranks samples by the function of the program's own that they were taken in.

use indexmap::IndexMap;

use super::findings::{Function, Ranking};
use crate::analysis::frames::{Frames, Name};
use crate::analysis::stacks::Stacks;
use crate::analysis::texts::TextId;
use crate::model::{Charge, Error, Map};

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    samples: u64,
    weight: f64,
}

impl Sum {
    fn add(&mut self, other: Self) {
        (self.samples, self.weight) = (self.samples + other.samples, self.weight + other.weight);
    }
}

/// What a ranking needs of a sample.
#[derive(Clone, Copy, Debug, bytemuck::NoUninit, bytemuck::CheckedBitPattern)]
#[repr(C, packed)]
pub(super) struct Entry {
    pub(super) weight: f64,
    pub(super) value_type: [TextId; 2],
    pub(super) stack: u32,
    /// See [`WeighedSample`](crate::analysis::history::WeighedSample).
    pub(super) is_assumed: bool,
    /// Whether it is a row of a profile, and so any number of samples.
    pub(super) is_summed: bool,
}

/// The samples of one value type.
#[derive(Debug, Default)]
struct Tally {
    by_stack: IndexMap<u32, Sum, ahash::RandomState>,
    is_assumed: bool,
    is_summed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Tallies(IndexMap<[TextId; 2], Tally, ahash::RandomState>);

impl Tallies {
    pub(super) fn add(&mut self, entry: Entry, charge: &mut Charge) -> Result<(), Error> {
        let tally = self.0.entry(entry.value_type).or_default();
        if tally.by_stack.is_empty() {
            charge.add_item::<(Tally, Ranking)>(0)?;
        }
        tally.is_assumed |= entry.is_assumed;
        tally.is_summed |= entry.is_summed;
        let sum = tally.by_stack.entry(entry.stack).or_default();
        sum.add(Sum { samples: 1, weight: entry.weight });
        if sum.samples == 1 { charge.add_item::<(u32, Sum, Place)>(0) } else { Ok(()) }
    }

    /// Each ranking has its `top` functions. `charge` pays for their texts.
    pub(super) fn rank(
        self,
        top: usize,
        stacks: &Stacks,
        charge: &mut Charge,
    ) -> Result<IndexMap<String, Ranking>, Error> {
        let mut rankings = IndexMap::new();
        for ([name, unit], tally) in self.0 {
            let [mut name, unit] = [name, unit].map(|text| stacks.texts.get(text).to_owned());
            if rankings.contains_key(&name) {
                name = format!("{name} in {unit}");
            }
            charge.add(name.len() + unit.len())?;
            rankings.insert(name, tally.rank(unit, top, stacks, charge)?);
        }
        Ok(rankings)
    }
}

/// The samples that count for one function.
#[derive(Debug, Default)]
struct Place {
    sum: Sum,
    heaviest: Option<(u32, f64)>,
    /// The weight of the samples in each function that it calls.
    calls: Map<Name, f64>,
}

impl Tally {
    fn rank(
        self,
        unit: String,
        top: usize,
        stacks: &Stacks,
        charge: &mut Charge,
    ) -> Result<Ranking, Error> {
        let (mut places, mut all) =
            (IndexMap::<_, Place, ahash::RandomState>::default(), Sum::default());
        for (&stack, &sum) in &self.by_stack {
            let frames = Frames::of(stack, stacks);
            // A short name tells a function only within its file, and a closure's not even there.
            let frame = frames.nearest();
            let source =
                frame.source.map(|(file, line)| (file, if frame.is_closure { line } else { 0 }));
            let place = places.entry((frame.name, source)).or_default();
            all.add(sum);
            place.sum.add(sum);
            if place.heaviest.is_none_or(|(_, weight)| weight < sum.weight) {
                place.heaviest = Some((stack, sum.weight));
            }
            if let Some(callee) = frames.callee() {
                *place.calls.entry(callee).or_default() += sum.weight;
            }
        }
        places.sort_by(|_, a, _, b| b.sum.weight.total_cmp(&a.sum.weight));
        let figures = |sum: Sum| {
            (
                (!self.is_summed).then_some(sum.samples),
                (!self.is_assumed).then_some(sum.weight.round() as i64),
            )
        };
        let mut functions = Vec::new();
        for Place { sum, heaviest, calls } in places.into_values().take(top) {
            let Some((stack, _)) = heaviest else { continue };
            let frames = Frames::of(stack, stacks);
            let text = |name: Name| name.text(stacks).into_owned();
            let size =
                frames.all.iter().map(|frame| size_of::<String>() + frame.name.text(stacks).len());
            charge.add_item::<Function>(size.sum())?;
            let (samples, total) = figures(sum);
            functions.push(Function {
                function: text(frames.nearest().name),
                location: frames.nearest().location(stacks),
                calls: calls
                    .into_iter()
                    .filter(|&(_, weight)| weight > sum.weight.abs() / 2.0)
                    .map(|(callee, _)| text(callee))
                    .min(),
                samples,
                total,
                share: if all.weight == 0.0 { 0.0 } else { sum.weight / all.weight },
                stack: frames.all.iter().map(|frame| text(frame.name)).collect(),
            });
        }
        let (samples, total) = figures(all);
        Ok(Ranking { unit, samples, total, functions })
    }
}
