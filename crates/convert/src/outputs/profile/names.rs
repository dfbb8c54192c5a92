//! A profile as stacks of names with one number each, which is what flame graphs are made of.

use std::io::{self, Write};
use std::mem;

use crate::analysis::profile::{Profile, Stacks, intern};
use crate::analysis::symbols::SiteId;
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId};
use crate::model::{Budget, Charge, Error, Map, Numbered, printable};

pub(super) struct NamedStacks {
    /// Fit to stand in a line.
    names: Numbered<String>,
    /// Indexes of `names`, root first. They are in the order of their texts, and each count is above 0.
    pub(super) stacks: Vec<(Box<[u32]>, u64)>,
    /// What is counted.
    #[cfg_attr(not(feature = "flamegraph"), expect(dead_code))]
    pub(super) unit: String,
    _charge: Charge,
}

impl NamedStacks {
    /// Counts the value `samples`, or else the one that the profile would show.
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

        let mut namer = Namer {
            names: Numbered::default(),
            texts: Map::default(),
            sites: Map::default(),
            charge: budget.charge("the distinct stacks and samples"),
        };
        namer.charge.add(profile.stacks.stacks.len() * size_of::<i128>())?;
        let mut totals = vec![0i128; profile.stacks.stacks.len()];
        profile
            .sums
            .rows()
            .for_each(|(row, values)| totals[row.stack as usize] += i128::from(values[column]));
        let (mut named, mut counts) = (Numbered::default(), Vec::new());
        for (sites, total) in mem::take(&mut profile.stacks.stacks).into_iter().zip(totals) {
            let index =
                intern(&mut named, &namer.stack(&sites, &mut profile.stacks)?, &mut namer.charge)?
                    as usize;
            counts.resize(named.len(), 0);
            counts[index] += total;
        }
        if let negative @ 1.. = counts.iter().filter(|&&count| count < 0).count() {
            profile
                .warnings
                .push(format!("{negative} of the stacks have a value below 0, and are left out"));
        }
        if let Some(events) = &profile.mixed_events {
            profile.warnings.push(format!(
                "the samples of several events are counted together; --event chooses among {events}"
            ));
        }

        let Namer { names, charge, .. } = namer;
        let stacks = named.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        let mut stacks = Vec::from_iter(
            stacks.map(|(stack, count)| (stack, count.try_into().unwrap_or(u64::MAX))),
        );
        stacks.sort_unstable_by(|(a, _), (b, _)| match a.iter().zip(b).find(|(a, b)| a != b) {
            Some((&a, &b)) => names[a as usize].cmp(&names[b as usize]),
            None => a.len().cmp(&b.len()),
        });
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

struct Namer {
    names: Numbered<String>,
    texts: Map<TextId, u32>,
    /// Leaf first.
    sites: Map<SiteId, Box<[u32]>>,
    charge: Charge,
}

impl Namer {
    fn stack(&mut self, sites: &[SiteId], stacks: &mut Stacks) -> Result<Vec<u32>, Error> {
        let mut stack = Vec::new();
        for &site in sites {
            if !self.sites.contains_key(&site) {
                let names = stacks.symbols.names(site, &mut stacks.texts)?;
                self.charge.add_item::<(SiteId, Box<[u32]>)>(size_of_val(&*names))?;
                let names = names
                    .into_iter()
                    .rev()
                    .map(|name| self.name(name, stacks))
                    .collect::<Result<_, _>>()?;
                self.sites.insert(site, names);
            }
            stack.extend(self.sites[&site].iter().take(MAX_STACK_DEPTH + 1 - stack.len()));
        }
        if stack.is_empty() {
            stack.push(self.name(stacks.texts.id("[unknown]")?, stacks)?);
        }
        stacks.cuts += u64::from(stack.len() > MAX_STACK_DEPTH);
        stack.truncate(MAX_STACK_DEPTH);
        stack.reverse();
        Ok(stack)
    }

    fn name(&mut self, text: TextId, stacks: &Stacks) -> Result<u32, Error> {
        if let Some(&known) = self.texts.get(&text) {
            return Ok(known);
        }
        let name = as_frame(stacks.texts.get(text));
        self.charge.add_item::<(String, [u32; 4])>(name.capacity())?;
        Ok(*self.texts.entry(text).or_insert(self.names.insert_full(name).0 as u32))
    }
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
