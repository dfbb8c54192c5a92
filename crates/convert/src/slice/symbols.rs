//! Finds the symbols that a slice needs, in one pass over the input.
//!
//! Symbols mostly follow the stacks that they describe, and stay where they are. The others are
//! set aside, since a later stack may turn out to have no symbol but one of these.

use std::collections::HashMap;
use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;
use tracewire::Limits;
use tracewire::dial9::{Event, FrameKind, Stack, Storage, StreamDecoder};

use super::copier::Copier;
use crate::dial9::vocabulary::SYMBOL_ADDRESS;
use crate::{Error, Input, Source};

/// How much of the symbols that are set aside is held in memory.
const IN_MEMORY: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Symbols {
    addresses: HashMap<u64, Address>,
    aside: Copier<SpooledTempFile>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Address {
    /// A stack in the output holds it.
    is_used: bool,
    /// The last batch of `aside` that names it, unless the output does.
    aside_in: Option<u64>,
}

impl Symbols {
    pub(super) fn new() -> Self {
        Self { addresses: HashMap::new(), aside: Copier::new(SpooledTempFile::new(IN_MEMORY)) }
    }

    pub(super) fn observe(&mut self, frame: &FrameKind<'_>) -> Result<(), Error> {
        self.aside.observe(frame)
    }

    pub(super) fn note_use(&mut self, stack: Stack<'_>) {
        stack.iter().for_each(|address| self.addresses.entry(address).or_default().is_used = true);
    }

    /// Whether to copy a symbol where it is. If not, it is set aside.
    pub(super) fn is_needed_now(
        &mut self,
        address: u64,
        symbol: &Event<'_>,
    ) -> Result<bool, Error> {
        let known = self.addresses.entry(address).or_default();
        known.aside_in = None;
        if !known.is_used {
            self.aside.copy(symbol, |_| {})?;
            known.aside_in = Some(self.aside.batches());
        }
        Ok(known.is_used)
    }

    /// Copies the symbols that were set aside and have been needed since.
    pub(super) fn add_missing(self, out: &mut Copier<impl Write>) -> Result<(), Error> {
        let Self { mut addresses, aside } = self;
        addresses.retain(|_, known| known.is_used && known.aside_in.is_some());
        if addresses.is_empty() {
            return Ok(());
        }
        let mut aside = aside.finish()?;
        aside.rewind().map_err(Error::temporary)?;
        let mut aside = Input::new(Source::new(aside), None);
        // These frames were within the user's limits when they were first decoded.
        let limits = Limits::new()
            .with_max_frame_len(Limits::FRAME_LEN_CEILING)
            .with_max_depth(Limits::DEPTH_CEILING)
            .with_max_storage(usize::MAX);
        let mut decoder = StreamDecoder::heap(Storage::heap()).with_limits(limits);
        let mut batch = 0;
        while let mut chunk @ [_, ..] = aside.fill()? {
            let len = chunk.len();
            while let Some(frame) = decoder.next_frame(&mut chunk).map_err(damaged)? {
                let FrameKind::Event(symbol) = frame.kind() else {
                    batch += u64::from(matches!(frame.kind(), FrameKind::Header));
                    out.observe(&frame.kind())?;
                    continue;
                };
                let address = SYMBOL_ADDRESS.iter().find_map(|name| symbol.get(name)?.as_u64());
                if address.and_then(|address| addresses.get(&address)?.aside_in) == Some(batch) {
                    out.copy(&symbol, |_| {})?;
                }
            }
            aside.consume(len);
        }
        Ok(())
    }
}

fn damaged(error: tracewire::Error) -> Error {
    Error::temporary(io::Error::other(error))
}
