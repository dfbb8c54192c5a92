//! The stacks and the labels of a profile, each kept once.

use std::hash::Hash;

use crate::analysis::symbols::{SiteId, SymbolFiles, Symbols};
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId, Texts};
use crate::model::stacks::Label;
use crate::model::{Budget, Charge, Error, Numbered};

/// What tells a profile's samples apart: indexes of the stacks and of the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub(crate) stack: u32,
    pub(crate) labels: u32,
}

#[derive(Debug)]
pub(crate) struct Stacks {
    pub(crate) texts: Texts,
    pub(crate) symbols: Symbols,
    /// Leaf first.
    pub(crate) stacks: Numbered<Box<[SiteId]>>,
    pub(crate) labels: Numbered<Box<[Label<TextId>]>>,
    /// How many stacks were deeper than [`MAX_STACK_DEPTH`].
    pub(crate) cuts: u64,
    charge: Charge,
}

impl Stacks {
    pub(super) fn new(files: &SymbolFiles, budget: &Budget) -> Self {
        Self {
            texts: Texts::new(budget),
            symbols: Symbols::new(files, budget),
            stacks: Numbered::default(),
            labels: Numbered::default(),
            cuts: 0,
            charge: budget.charge("the distinct stacks and samples"),
        }
    }

    /// The part of a stack that is kept.
    pub(super) fn cut<'a, T>(&mut self, frames: &'a [T]) -> &'a [T] {
        self.cuts += u64::from(frames.len() > MAX_STACK_DEPTH);
        &frames[..frames.len().min(MAX_STACK_DEPTH)]
    }

    pub(super) fn row(&mut self, stack: &[SiteId], labels: u32) -> Result<Row, Error> {
        Ok(Row { stack: intern(&mut self.stacks, stack, &mut self.charge)?, labels })
    }

    pub(super) fn add_labels(&mut self, labels: &[Label<TextId>]) -> Result<u32, Error> {
        intern(&mut self.labels, labels, &mut self.charge)
    }

    /// Adds the label `thread` if there is a name, and one for each key, number and unit that has a number.
    pub(super) fn labels_of(
        &mut self,
        thread_name: Option<TextId>,
        numbers: &[(&str, Option<u64>, &str)],
    ) -> Result<u32, Error> {
        let mut labels = Vec::with_capacity(1 + numbers.len());
        if let Some(name) = thread_name {
            labels.push(Label::Text(self.texts.id("thread")?, name));
        }
        for &(key, number, unit) in numbers {
            if let Some(number) = number {
                labels.push(Label::Number(
                    self.texts.id(key)?,
                    signed(number),
                    self.texts.id(unit)?,
                ));
            }
        }
        self.add_labels(&labels)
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
