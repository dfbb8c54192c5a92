//! Which addresses the output's stacks hold, and where their symbols are.

use alloc::collections::BTreeMap;

use crate::dial9::view::Schema;
use crate::{ErrorKind, Resource};

/// What an address takes in a B-tree whose nodes are half empty.
const ENTRY_SIZE: usize = 96;

/// The position of the address in events that give one a name. dial9 has had two such types.
pub(super) fn symbol_address(schema: &Schema<'_>) -> Option<usize> {
    let is_symbol = matches!(schema.name().as_bytes(), b"SymbolTableEntry" | b"CallframeDefEvent");
    is_symbol.then(|| schema.position("addr").or_else(|| schema.position("address")))?
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Address {
    /// A stack in the output holds it.
    pub(super) is_used: bool,
    /// The last batch of set-aside symbols that names it, unless the output has named it since.
    pub(super) aside_in: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Addresses {
    /// By process and address.
    known: BTreeMap<(usize, u64), Address>,
    pub(super) process: usize,
    /// The most bytes that it takes.
    pub(super) most: usize,
}

impl Addresses {
    /// What is known of an address of the current process.
    pub(super) fn entry(&mut self, address: u64) -> Result<&mut Address, ErrorKind> {
        let (key, is_full) =
            ((self.process, address), self.memory().saturating_add(ENTRY_SIZE) > self.most);
        if is_full && !self.known.contains_key(&key) {
            return Err(ErrorKind::StorageFull(Resource::Heap));
        }
        Ok(self.known.entry(key).or_default())
    }

    pub(super) fn note_use(
        &mut self,
        mut stack: impl Iterator<Item = u64>,
    ) -> Result<(), ErrorKind> {
        stack.try_for_each(|address| self.entry(address).map(|known| known.is_used = true))
    }

    /// Whether a symbol that was set aside in `batch` is needed after all.
    pub(super) fn is_missing(&self, process: usize, address: u64, batch: u64) -> bool {
        self.known
            .get(&(process, address))
            .is_some_and(|known| known.is_used && known.aside_in == Some(batch))
    }

    pub(super) fn memory(&self) -> usize {
        self.known.len().saturating_mul(ENTRY_SIZE)
    }
}
