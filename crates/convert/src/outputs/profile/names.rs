//! A profile as stacks of names with one number each, which is what flame graphs are made of.

use std::io::{self, Write};
use std::mem;

use crate::analysis::profile::{Profile, Stacks};
use crate::analysis::symbols::SiteId;
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId};
use crate::model::{Budget, Charge, Error, Map, Numbered, printable};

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

        let mut namer = Namer::new(&mut profile.stacks, budget)?;
        let mut totals = vec![0i128; profile.stacks.stacks.len()];
        profile
            .sums
            .rows()
            .for_each(|(row, values)| totals[row.stack as usize] += i128::from(values[column]));
        let sites = mem::take(&mut profile.stacks.stacks).into_iter();
        let named = sites
            .zip(totals)
            .map(|(sites, total)| Ok((namer.stack(&sites, &mut profile.stacks.cuts)?, total)));
        let mut named: Vec<_> = named.collect::<Result<_, Error>>()?;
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
        Ok(Self { names: namer.names, stacks, unit, _charge: namer.charge })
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
    names: Vec<String>,
    /// By site, indexes of `names`, leaf first.
    sites: Vec<Vec<u32>>,
    /// The name for a stack that has no frame.
    unknown: u32,
    charge: Charge,
}

impl Namer {
    fn new(
        Stacks { texts, symbols, stacks, .. }: &mut Stacks,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut charge = budget.charge("the distinct stacks and samples");
        charge.add(stacks.len() * (size_of::<i128>() + size_of::<(Box<[u32]>, i128)>()))?;
        let (mut sites, unknown) = (Vec::new(), texts.id("[unknown]")?);
        for site in symbols.sites() {
            let names = symbols.names(site, texts)?;
            charge.add_item::<Vec<u32>>(size_of_val(&*names))?;
            sites.push(names);
        }
        let mut named = Vec::new();
        for &text in Numbered::from_iter(sites.iter().flatten().chain([&unknown])) {
            let name = as_frame(texts.get(text));
            charge.add_item::<(String, [TextId; 4])>(name.capacity())?;
            named.push((name, text));
        }
        named.sort_unstable();
        let (mut names, mut indexes) = (Vec::new(), Map::default());
        for (name, text) in named {
            if names.last() != Some(&name) {
                names.push(name);
            }
            indexes.insert(text, names.len() as u32 - 1);
        }
        sites
            .iter_mut()
            .for_each(|texts| *texts = texts.iter().rev().map(|text| indexes[text]).collect());
        Ok(Self { names, sites, unknown: indexes[&unknown], charge })
    }

    /// It takes the place of `sites`, which have been paid for.
    fn stack(&mut self, sites: &[SiteId], cuts: &mut u64) -> Result<Box<[u32]>, Error> {
        let mut stack = Vec::with_capacity(sites.len());
        stack.extend(
            sites.iter().flat_map(|&site| &self.sites[site as usize]).take(MAX_STACK_DEPTH + 1),
        );
        stack.extend(sites.is_empty().then_some(self.unknown));
        *cuts += u64::from(stack.len() > MAX_STACK_DEPTH);
        stack.truncate(MAX_STACK_DEPTH);
        stack.reverse();
        self.charge.add(size_of_val(&*stack).saturating_sub(size_of_val(sites)))?;
        Ok(stack.into())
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
