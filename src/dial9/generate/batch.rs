//! What writing or reading a frame needs to know of the frames before it.

use alloc::collections::{BTreeMap, BTreeSet};

use super::plan::Schema;
use crate::Limits;

#[derive(Clone, Default)]
pub(super) struct Batch {
    pub(super) types: BTreeMap<u16, Schema>,
    pub(super) strings: BTreeSet<u32>,
    pub(super) stacks: BTreeSet<u32>,
    pub(super) time: u64,
}

impl Batch {
    /// The schema with this id, or else the next one, or else the first.
    pub(super) fn nearest_type(&self, id: u16) -> Option<&Schema> {
        self.types.range(id..).chain(&self.types).next().map(|(_, schema)| schema)
    }
}

/// Whether a list or a map may lie inside this many others.
pub(super) fn may_nest(depth: usize) -> bool {
    depth < Limits::new().max_depth()
}
