//! One line for each stack: `root;…;leaf COUNT`.

use std::io::{BufRead, BufWriter, Write};

use super::names::NamedStacks;
use crate::analysis::profile::Profile;
use crate::analysis::stacks::Detail;
use crate::model::{Budget, Error, json};
use crate::outputs::FileOutput;

pub(in crate::outputs) static OUTPUT: FileOutput = FileOutput {
    name: "folded",
    about: "A line for each stack, for tools that draw flame graphs",
    noun: "a list of folded stacks",
    is_ours,
    is_gzipped: false,
    takes_samples: true,
    takes_symbols: true,
    create: |out, budget, settings| super::create(write, Detail::Names, out, budget, settings),
};

/// The format has no room for a mark, so it is ours if it is all such lines, in our order.
fn is_ours(content: &mut dyn BufRead) -> bool {
    let mut last = String::new();
    content.lines().all(|line| {
        let Some((stack, count)) = line.as_ref().ok().and_then(|line| line.rsplit_once(' ')) else {
            return false;
        };
        let is_in_order = last.split(';').lt(stack.split(';'));
        stack.clone_into(&mut last);
        is_in_order && count.parse::<u64>().is_ok()
    })
}

fn write(profile: &mut Profile, out: &mut dyn Write, budget: &Budget) -> Result<(), Error> {
    let (named, mut out) =
        (NamedStacks::of(profile, budget)?, BufWriter::with_capacity(json::BUFFER_LEN, out));
    let written = named
        .stacks
        .iter()
        .try_for_each(|(stack, count)| named.write_line(&mut out, stack, *count));
    written.and_then(|()| out.flush()).map_err(Error::Write)
}
