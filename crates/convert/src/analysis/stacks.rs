//! The stacks and the labels of a profile, each kept once.

use std::hash::Hash;

use super::symbols::{SiteId, SymbolFiles, Symbols};
use super::texts::{MAX_STACK_DEPTH, TextId, Texts};
use crate::model::stacks::Label;
use crate::model::{Budget, Charge, Error, Numbered};

/// What tells a profile's samples apart: indexes of the stacks and of the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub(crate) stack: u32,
    pub(crate) labels: u32,
}

/// How much a profile keeps of each sample. The less it is, the more samples are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Its labels, and a [`SiteId`] for each frame.
    Sites,
    /// Only a [`TextId`] for each function, inlined ones too.
    Names,
}

#[derive(Debug)]
pub(crate) struct Stacks {
    pub(crate) texts: Texts,
    pub(crate) symbols: Symbols,
    detail: Detail,
    /// Frames in that detail, leaf first.
    pub(crate) stacks: Numbered<Box<[u32]>>,
    pub(crate) labels: Numbered<Box<[Label<TextId>]>>,
    /// How many stacks were deeper than [`MAX_STACK_DEPTH`].
    pub(crate) cuts: u64,
    /// Leaf first, the names of site `n` run from `name_starts[n]` to the next start.
    names: Vec<TextId>,
    name_starts: Vec<u32>,
    /// The stack that is being named.
    named: Vec<TextId>,
    charge: Charge,
}

impl Stacks {
    pub(super) fn new(detail: Detail, files: &SymbolFiles, budget: &Budget) -> Self {
        Self {
            texts: Texts::new(budget),
            symbols: Symbols::new(files, budget),
            detail,
            stacks: Numbered::default(),
            labels: Numbered::default(),
            cuts: 0,
            names: Vec::new(),
            name_starts: vec![0],
            named: Vec::new(),
            charge: budget.charge("the distinct stacks and samples"),
        }
    }

    /// The part of a stack that is kept.
    pub(super) fn cut<'a, T>(&mut self, frames: &'a [T]) -> &'a [T] {
        self.cuts += u64::from(frames.len() > MAX_STACK_DEPTH);
        &frames[..frames.len().min(MAX_STACK_DEPTH)]
    }

    /// `labels` is asked only if they are kept.
    pub(super) fn row(
        &mut self,
        stack: u32,
        labels: impl FnOnce(&mut Self) -> Result<u32, Error>,
    ) -> Result<Row, Error> {
        Ok(Row { stack, labels: if self.detail == Detail::Sites { labels(self)? } else { 0 } })
    }

    /// How many stacks of sites are too deep only with their inlined functions.
    pub(super) fn count_cut_by_inlining(&self) -> u64 {
        let depth = |stack: &[SiteId]| -> usize {
            stack.iter().map(|&id| self.symbols.site(id).lines.len().max(1)).sum()
        };
        self.stacks
            .iter()
            .filter(|stack| stack.len() < MAX_STACK_DEPTH && depth(stack) > MAX_STACK_DEPTH)
            .count() as u64
    }

    /// The index of a stack, which is added if it is new.
    pub(super) fn add(&mut self, stack: &[SiteId]) -> Result<u32, Error> {
        if self.detail == Detail::Sites {
            return intern(&mut self.stacks, stack, &mut self.charge);
        }
        self.name_new_sites()?;
        self.named.clear();
        for &site in stack {
            let [start, end] = [site, site + 1].map(|at| self.name_starts[at as usize] as usize);
            self.names[start..end].iter().for_each(|&name| self.named.push(name));
            if self.named.len() > MAX_STACK_DEPTH {
                // One that is as deep as that without its inlined functions has been counted.
                self.cuts += u64::from(stack.len() < MAX_STACK_DEPTH);
                self.named.truncate(MAX_STACK_DEPTH);
                break;
            }
        }
        if stack.is_empty() {
            self.named.push(self.texts.id("[unknown]")?);
        }
        intern(&mut self.stacks, &self.named, &mut self.charge)
    }

    fn name_new_sites(&mut self) -> Result<(), Error> {
        for site in self.symbols.sites().skip(self.name_starts.len() - 1) {
            let names = self.symbols.names(site, &mut self.texts)?;
            self.charge.add(2 * (size_of::<u32>() + size_of_val(&*names)))?;
            self.names.extend(names.iter().rev());
            self.name_starts.push(self.names.len() as u32);
        }
        Ok(())
    }

    pub(super) fn add_labels(&mut self, labels: &[Label<TextId>]) -> Result<u32, Error> {
        intern(&mut self.labels, labels, &mut self.charge)
    }
}

/// The index of `items` in `all`, to which they are added if they are new.
pub(super) fn intern<T: Copy + Hash + Eq>(
    all: &mut Numbered<Box<[T]>>,
    items: &[T],
    charge: &mut Charge,
) -> Result<u32, Error> {
    if let Some(index) = all.get_index_of(items) {
        return Ok(index as u32);
    }
    charge.add_item::<Box<[T]>>(size_of_val(items))?;
    Ok(all.insert_full(items.into()).0 as u32)
}

/// A profile's numbers are signed.
pub(crate) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
