//! A digital search tree in the slots of a table, which no choice of keys can make slow.
//!
//! At depth *n*, bit *n* of the key picks the child. So no path is longer than a key has bits,
//! nothing is ever rebalanced, and clearing the tree is forgetting the table's length.

use core::ops::Shr;

use super::to_u32;
use crate::wire::to_len;

/// A slot that can be in a tree.
pub(crate) trait Node {
    type Key: Copy + Eq + Into<u64> + Shr<u32, Output = Self::Key>;

    fn key(&self) -> Self::Key;

    /// A child comes after its parent in the table, so 0 means none.
    fn children(&self) -> &[u32; 2];

    fn children_mut(&mut self) -> &mut [u32; 2];
}

/// Where a search ended without finding its key: twice the parent's position, plus the side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vacancy(usize);

impl Vacancy {
    /// For a root, and for a slot outside any tree. No table is long enough for this to name one.
    pub(crate) const NO_PARENT: Self = Self(usize::MAX);

    /// Hangs the node at `position` here, and says whether it has a parent.
    #[inline]
    pub(crate) fn fill(self, nodes: &mut [impl Node], position: usize) -> bool {
        let Some([left, right]) = nodes.get_mut(self.0 >> 1).map(Node::children_mut) else {
            return false;
        };
        *if self.0 & 1 == 0 { left } else { right } = to_u32(position);
        true
    }
}

/// The position of the node with this key. A `root` past the end is an empty tree.
#[inline(always)]
pub(crate) fn search<N: Node>(nodes: &[N], root: usize, key: N::Key) -> Result<usize, Vacancy> {
    let (mut at, mut path, mut vacancy) = (root, key, Vacancy::NO_PARENT);
    while let Some(node) = nodes.get(at) {
        if node.key() == key {
            return Ok(at);
        }
        let side = to_len(path.into() & 1);
        vacancy = Vacancy(at << 1 | side);
        match node.children().get(side) {
            Some(&child @ 1..) => (at, path) = (to_len(child), path.shr(1)),
            _ => break,
        }
    }
    Err(vacancy)
}
