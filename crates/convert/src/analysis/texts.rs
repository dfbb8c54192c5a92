//! Keeps each distinct text once, under a number.

use crate::model::{Budget, Charge, Error, Numbered, PoolCache, Text};

/// A pool lets a few bytes stand for a long text or a deep stack, over and over. These bound what
/// one value can ask of a profile or a timeline, far above what real traces hold.
pub(crate) const MAX_TEXT_LEN: usize = 16 << 10;
pub(crate) const MAX_STACK_DEPTH: usize = 1024;

/// An index into [`Texts`].
pub(crate) type TextId = u32;

#[derive(Debug)]
pub(crate) struct Texts {
    all: Numbered<Box<str>>,
    pooled: PoolCache<(), TextId>,
    /// How many texts were longer than [`MAX_TEXT_LEN`].
    pub(crate) cuts: u64,
    charge: Charge,
}

impl Texts {
    pub(crate) fn new(budget: &Budget) -> Self {
        let charge = budget.charge("the distinct names");
        Self { all: Numbered::default(), pooled: PoolCache::default(), cuts: 0, charge }
    }

    pub(crate) fn id<'a>(&mut self, text: impl Into<Text<'a>>) -> Result<TextId, Error> {
        let text = text.into();
        self.pooled.get_or_make(text.key, (), || {
            let kept = text.prefix(MAX_TEXT_LEN);
            if let Some(index) = self.all.get_index_of(&*kept) {
                return Ok(index as TextId);
            }
            // An output keeps a few bytes of its own for each.
            self.charge.add_item::<(Box<str>, u64, u64)>(kept.len())?;
            self.cuts += u64::from(text.len() > MAX_TEXT_LEN);
            Ok(self.all.insert_full(kept.into()).0 as TextId)
        })
    }

    #[inline]
    pub(crate) fn get(&self, id: TextId) -> &str {
        &self.all[id as usize]
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }
}

/// The warnings for what was cut to these limits.
pub(crate) fn cut_warnings(texts: u64, stacks: u64) -> impl Iterator<Item = String> {
    let texts =
        (texts > 0).then(|| format!("{texts} of the texts were cut to {} KiB", MAX_TEXT_LEN >> 10));
    let stacks = (stacks > 0)
        .then(|| format!("{stacks} of the stacks were cut to {MAX_STACK_DEPTH} frames"));
    texts.into_iter().chain(stacks)
}
