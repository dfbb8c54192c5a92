//! A flame graph, as the SVG that inferno draws.

use std::io::{BufRead, BufWriter, Read, Write};

use inferno::flamegraph::{Options, from_lines};

use super::names::NamedStacks;
use crate::analysis::profile::Profile;
use crate::analysis::stacks::Detail;
use crate::model::{Budget, Error};
use crate::outputs::FileOutput;

pub(in crate::outputs) static OUTPUT: FileOutput = FileOutput {
    name: "flamegraph",
    about: "A flame graph as SVG, for a browser",
    noun: "a flame graph",
    is_ours,
    is_gzipped: false,
    takes_samples: true,
    takes_symbols: true,
    create: |out, budget, settings| super::create(write, Detail::Names, out, budget, settings),
};

/// It goes in a comment near the start.
const NOTE: &str = "Written by tracewire.";
/// A frame is drawn only if it has at least one of so many parts of the whole.
const PARTS: u128 = 10_000;
/// inferno multiplies its sums by 100.
const MAX_TOTAL: u128 = usize::MAX as u128 >> 8;

fn is_ours(content: &mut dyn BufRead) -> bool {
    let mut start = Vec::new();
    content.take(1024).read_to_end(&mut start).is_ok()
        && start.starts_with(b"<?xml")
        && String::from_utf8_lossy(&start).contains(NOTE)
}

fn write(profile: &mut Profile, out: &mut dyn Write, budget: &Budget) -> Result<(), Error> {
    let named = NamedStacks::of(profile, budget)?;
    let total = sum(&named.stacks);
    if total == 0 || total > MAX_TOTAL {
        let why = if total == 0 {
            "there is no sample to draw"
        } else {
            "the values are too large to draw"
        };
        return Err(Error::Usage(format!("a flame graph cannot be made, as {why}")));
    }
    let (mut lines, mut frames, mut charge) =
        (Vec::new(), 0, budget.charge("the frames of the flame graph"));
    for (stack, count, new_frames) in wide_stacks(&named.stacks, total) {
        named.write_line(&mut lines, stack, count).map_err(Error::Write)?;
        frames += new_frames;
        charge.raise_to(2 * lines.capacity() + 256 * frames)?;
    }
    let mut options = Options::default();
    (options.notes, options.deterministic) = (NOTE.to_owned(), true);
    options.count_name.clone_from(&named.unit);
    let mut out = BufWriter::new(out);
    let lines = String::from_utf8_lossy(&lines);
    from_lines(&mut options, lines.lines(), &mut out)
        .and_then(|()| out.flush())
        .map_err(Error::Write)
}

fn sum(stacks: &[(Box<[u32]>, u64)]) -> u128 {
    stacks.iter().map(|&(_, count)| u128::from(count)).sum()
}

/// The stacks without the frames that are too narrow to be drawn, each with its count and with how many
/// frames the walk has met since the last. That bounds what inferno holds, however large the profile.
fn wide_stacks(stacks: &[(Box<[u32]>, u64)], total: u128) -> Vec<(&[u32], u64, usize)> {
    let (mut wide, mut frames) = (Vec::new(), 0);
    // Each group is the stacks that share so many frames.
    let by_frame = |depth: usize| {
        move |a: &(Box<[u32]>, u64), b: &(Box<[u32]>, u64)| a.0.get(depth) == b.0.get(depth)
    };
    let mut groups = Vec::from_iter(stacks.chunk_by(by_frame(0)).map(|group| (group, 1)));
    while let Some((group, depth)) = groups.pop() {
        let mut own = 0;
        frames += 1;
        for above in group.chunk_by(by_frame(depth)) {
            match sum(above) {
                count if above[0].0.len() > depth && count * PARTS >= total => {
                    groups.push((above, depth + 1))
                }
                count => own += count as u64,
            }
        }
        wide.extend((own > 0).then(|| (&group[0].0[..depth], own, std::mem::take(&mut frames))));
    }
    wide
}
