//! A profile as stacks of names with one number each, which is what flame graphs are made of.

use std::io::{self, Write};
use std::mem;

use crate::analysis::profile::Profile;
use crate::analysis::stacks::Stacks;
use crate::analysis::texts::TextId;
use crate::model::{Budget, Charge, Error, printable};

pub(super) struct NamedStacks {
    /// In order, and fit to stand in a line.
    names: Vec<String>,
    /// Indexes of `names`, root first. They are in order, and each count is above 0.
    pub(super) stacks: Vec<(Box<[u32]>, u64)>,
    /// What is counted.
    #[cfg_attr(not(feature = "flamegraph"), expect(dead_code))]
    pub(super) unit: String,
    _charge: Charge,
}

impl NamedStacks {
    /// Counts the value `samples`, or else the one that the profile would show. Its frames must be names.
    pub(super) fn of(profile: &mut Profile, budget: &Budget) -> Result<Self, Error> {
        let (heading, texts) = (&profile.sums.heading, &profile.stacks.texts);
        let position = |name: &str| heading.types.iter().position(|it| texts.get(it[0]) == name);
        let column = position("samples").or(position(texts.get(heading.default_type)));
        let column = column.unwrap_or(heading.types.len().saturating_sub(1));
        let unit = heading
            .types
            .get(column)
            .map(|&[name, unit]| texts.get(if texts.get(unit) == "count" { name } else { unit }));
        let unit = as_frame(unit.unwrap_or_default());

        let mut charge = budget.charge("the distinct stacks and samples");
        let (names, indexes) = frames(&profile.stacks, &mut charge)?;
        // With no labels, each stack has one row.
        charge.add(profile.stacks.stacks.len() * size_of::<(Box<[u32]>, i128)>())?;
        let stacks = mem::take(&mut profile.stacks.stacks).into_iter();
        let mut named = Vec::from_iter(stacks.map(|stack| (stack, 0i128)));
        for (row, values) in profile.sums.rows() {
            let (stack, total) = &mut named[row.stack as usize];
            stack.iter_mut().for_each(|text| *text = indexes[*text as usize]);
            stack.reverse();
            *total = values[column].into();
        }
        named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        named.dedup_by(|later, first| (later.0 == first.0).then(|| first.1 += later.1).is_some());
        if let negative @ 1.. = named.iter().filter(|&&(_, total)| total < 0).count() {
            profile
                .warnings
                .push(format!("{negative} of the stacks have a value below 0, and are left out"));
        }
        if let Some(events) = &profile.mixed_events {
            profile.warnings.push(format!(
                "the samples of several events are counted together; --event chooses among {events}"
            ));
        }

        let stacks = named.into_iter().filter(|&(_, total)| total > 0);
        let stacks =
            stacks.map(|(stack, total)| (stack, total.try_into().unwrap_or(u64::MAX))).collect();
        Ok(Self { names, stacks, unit, _charge: charge })
    }

    /// Writes `root;…;leaf COUNT`.
    pub(super) fn write_line(
        &self,
        out: &mut impl Write,
        stack: &[u32],
        count: u64,
    ) -> io::Result<()> {
        for (depth, &name) in stack.iter().enumerate() {
            out.write_all(if depth == 0 { b"" } else { b";" })?;
            out.write_all(self.names[name as usize].as_bytes())?;
        }
        writeln!(out, " {count}")
    }
}

/// The distinct frames that the stacks' names come to, in order, and by each text its frame's index.
fn frames(stacks: &Stacks, charge: &mut Charge) -> Result<(Vec<String>, Vec<u32>), Error> {
    const UNUSED: u32 = u32::MAX;
    charge.add(stacks.texts.len() * size_of::<u32>())?;
    let (mut named, mut indexes) = (Vec::new(), vec![UNUSED; stacks.texts.len()]);
    for &text in stacks.stacks.iter().flatten() {
        if mem::take(&mut indexes[text as usize]) == UNUSED {
            let frame = as_frame(stacks.texts.get(text));
            charge.add_item::<(String, TextId)>(frame.capacity())?;
            named.push((frame, text));
        }
    }
    named.sort_unstable();
    let mut frames = Vec::new();
    for (frame, text) in named {
        if frames.last() != Some(&frame) {
            frames.push(frame);
        }
        indexes[text as usize] = frames.len() as u32 - 1;
    }
    Ok((frames, indexes))
}

/// The format has no escapes, so whatever its readers or XML would take for something else is replaced.
fn as_frame(name: &str) -> String {
    let mut frame =
        printable(name.trim()).replace(';', ":").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    // A last word that is a number would be a count, and a first that is `#` would begin a comment.
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if let Some(space) = frame.rfind(' ').filter(|&space| is_number(&frame[space + 1..])) {
        frame.replace_range(space..=space, "_");
    }
    if frame.is_empty() || frame.starts_with('#') {
        frame.insert(0, '_');
    }
    frame
}
