//! The labels that a profile gives the samples of a trace.

use crate::analysis::samples::{Sample, Taken};
use crate::analysis::stacks::{Stacks, signed};
use crate::analysis::texts::TextId;
use crate::model::stacks::Label;
use crate::model::{Budget, Charge, Error, Map};

/// The key and the unit of each label that is a number.
const NUMBERS: [[&str; 2]; 4] = [["pid", ""], ["tid", ""], ["worker", ""], ["bytes", "bytes"]];

/// A thread's name, and those numbers.
type Key = (Option<TextId>, [Option<u64>; 4]);

pub(super) struct Labels {
    known: Map<Key, u32>,
    charge: Charge,
}

impl Labels {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { known: Map::default(), charge: budget.charge("the threads and their samples") }
    }

    /// An index of the labels in `stacks`.
    #[inline]
    pub(super) fn of(&mut self, sample: &Sample, stacks: &mut Stacks) -> Result<u32, Error> {
        let size = if let Taken::ByItself(own) = sample.taken { own.size } else { None };
        let key =
            (sample.thread_name, [sample.pid.map(u64::from), sample.thread, sample.worker, size]);
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let (texts, mut labels) = (&mut stacks.texts, Vec::new());
        if let Some(name) = sample.thread_name {
            labels.push(Label::Text(texts.id("thread")?, name));
        }
        for ([name, unit], number) in NUMBERS.into_iter().zip(key.1) {
            if let Some(number) = number {
                labels.push(Label::Number(texts.id(name)?, signed(number), texts.id(unit)?));
            }
        }
        self.charge.add_item::<(Key, u32)>(0)?;
        stacks.add_labels(&labels).inspect(|&index| _ = self.known.insert(key, index))
    }
}
