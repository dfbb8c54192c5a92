//! Ranks samples by the function of the program's own that they were taken in.
//!
//! The leaf of a stack is mostly in the kernel, the allocator or another library, and says little
//! of what to change. So a sample counts for the innermost of its frames that are nearest to the
//! program, as the paths of their source files tell.

use indexmap::IndexMap;

use super::findings::{Function, Ranking};
use crate::analysis::stacks::Stacks;
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId};
use crate::model::{Charge, Error, Map};

/// Parts of the paths at which toolchains keep their own libraries, and package managers those of others.
const STANDARD: [&str; 6] =
    ["/rustc/", "/rust/deps/", "/rustlib/src/", "/usr/include/", "/usr/lib/", "/go/src/runtime/"];
const DEPENDENCIES: [&str; 3] = ["/registry/src/", "/git/checkouts/", "/pkg/mod/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Own,
    Dependency,
    Standard,
    NoSource,
    Kernel,
    NoName,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    name: TextId,
    /// The file and the line.
    source: Option<(TextId, u64)>,
    distance: Distance,
}

/// Leaf first, with the functions that were inlined.
fn frames(
    stack: u32,
    Stacks { stacks, symbols, texts, .. }: &mut Stacks,
) -> Result<Vec<Frame>, Error> {
    let mut frames = Vec::new();
    for &id in &stacks[stack as usize] {
        let (site, start) = (symbols.site(id), frames.len());
        for line in site
            .lines
            .iter()
            .rev()
            .filter(|line| !line.is_stand_in && !texts.get(line.name).is_empty())
        {
            let file = texts.get(line.file);
            let has_any = |parts: &[&str]| parts.iter().any(|part| file.contains(part));
            let distance = match file {
                _ if site.is_in_kernel() => Distance::Kernel,
                "" => Distance::NoSource,
                _ if has_any(&STANDARD) => Distance::Standard,
                _ if has_any(&DEPENDENCIES) => Distance::Dependency,
                _ => Distance::Own,
            };
            let source = (!file.is_empty()).then_some((line.file, line.number));
            frames.push(Frame { name: line.name, source, distance });
        }
        if frames.len() == start {
            frames.push(Frame {
                name: symbols.names(id, texts)?[0],
                source: None,
                distance: Distance::NoName,
            });
        }
        if frames.len() >= MAX_STACK_DEPTH {
            frames.truncate(MAX_STACK_DEPTH);
            break;
        }
    }
    if frames.is_empty() {
        frames.push(Frame {
            name: texts.id("[unknown]")?,
            source: None,
            distance: Distance::NoName,
        });
    }
    Ok(frames)
}

/// The depth of the frame that a stack counts for.
fn nearest(frames: &[Frame]) -> usize {
    (0..frames.len()).min_by_key(|&depth| frames[depth].distance).unwrap_or(0)
}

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
        stacks: &mut Stacks,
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
    calls: Map<TextId, f64>,
}

impl Tally {
    fn rank(
        self,
        unit: String,
        top: usize,
        stacks: &mut Stacks,
        charge: &mut Charge,
    ) -> Result<Ranking, Error> {
        let (mut places, mut all) =
            (IndexMap::<TextId, Place, ahash::RandomState>::default(), Sum::default());
        for (&stack, &sum) in &self.by_stack {
            let frames = frames(stack, stacks)?;
            let depth = nearest(&frames);
            let place = places.entry(frames[depth].name).or_default();
            all.add(sum);
            place.sum.add(sum);
            place.heaviest = place
                .heaviest
                .filter(|&(_, weight)| weight >= sum.weight)
                .or(Some((stack, sum.weight)));
            if let Some(callee) =
                frames[..depth].last().filter(|callee| callee.distance != Distance::NoName)
            {
                *place.calls.entry(callee.name).or_default() += sum.weight;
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
        for (name, Place { sum, heaviest, calls }) in places.into_iter().take(top) {
            let frames = heaviest.map_or(Ok(Vec::new()), |(stack, _)| frames(stack, stacks))?;
            let text = |id| stacks.texts.get(id).to_owned();
            let size =
                frames.iter().map(|frame| size_of::<String>() + stacks.texts.get(frame.name).len());
            charge.add_item::<Function>(size.sum())?;
            let (samples, total) = figures(sum);
            functions.push(Function {
                function: text(name),
                location: frames[nearest(&frames)].source.map(|(file, line)| {
                    if line == 0 { text(file) } else { format!("{}:{line}", text(file)) }
                }),
                calls: calls
                    .into_iter()
                    .find(|&(_, weight)| weight > sum.weight.abs() / 2.0)
                    .map(|(callee, _)| text(callee)),
                samples,
                total,
                share: if all.weight == 0.0 { 0.0 } else { sum.weight / all.weight },
                stack: frames.iter().map(|frame| text(frame.name)).collect(),
            });
        }
        let (samples, total) = figures(all);
        Ok(Ranking { unit, samples, total, functions })
    }
}
