//! Finds the symbols that a slice needs, in one pass over the input.
//!
//! Symbols mostly follow the stacks that they describe, and stay where they are. The others are
//! set aside, since a later stack of their origin may turn out to have no symbol but one of these.

use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;
use tracewire::Limits;
use tracewire::dial9::{Event, FrameKind, Stack, Storage, StreamDecoder};

use super::copier::Copier;
use crate::formats::dial9::signs;
use crate::input::{Input, Source};
use crate::model::{Budget, Charge, Error, Map, Origin, Segment};

/// How much of the symbols that are set aside is held in memory.
const IN_MEMORY: usize = 256 << 10;

/// An origin, and an address in it.
type Key = (usize, u64);

#[derive(Debug)]
pub(super) struct Symbols {
    addresses: Map<Key, Address>,
    origins: Map<usize, Origin>,
    aside: Copier<SpooledTempFile>,
    /// From this batch of `aside` on: the symbols' origin, and the position of their address.
    sources: Vec<(u64, (usize, usize))>,
    charge: Charge,
}

#[derive(Clone, Copy, Debug, Default)]
struct Address {
    /// A stack in the output holds it.
    is_used: bool,
    /// The last batch of `aside` that names it, unless the output does.
    aside_in: Option<u64>,
}

impl Symbols {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            addresses: Map::default(),
            origins: Map::default(),
            aside: Copier::new(SpooledTempFile::new(IN_MEMORY)),
            sources: Vec::new(),
            charge: budget.charge("the addresses in stacks and symbols"),
        }
    }

    pub(super) fn observe(&mut self, frame: &FrameKind<'_>) -> Result<(), Error> {
        self.aside.observe(frame)
    }

    pub(super) fn note_origin(&mut self, index: usize, origin: &Origin) -> Result<(), Error> {
        if self.origins.insert(index, origin.clone()).is_none() {
            // The origin's own charge covers its texts.
            self.charge.add_item::<(usize, Origin)>(0)?;
        }
        Ok(())
    }

    pub(super) fn note_use(&mut self, origin: usize, stack: Stack<'_>) -> Result<(), Error> {
        stack.iter().try_for_each(|address| {
            self.address((origin, address)).map(|known| known.is_used = true)
        })
    }

    fn address(&mut self, key: Key) -> Result<&mut Address, Error> {
        if !self.addresses.contains_key(&key) {
            self.charge.add_item::<(Key, Address)>(0)?;
        }
        Ok(self.addresses.entry(key).or_default())
    }

    /// Whether to copy a symbol, whose address is at `position`, where it is. If not, it is set aside.
    pub(super) fn is_needed_now(
        &mut self,
        key: Key,
        position: usize,
        symbol: &Event<'_>,
    ) -> Result<bool, Error> {
        let is_used = self.address(key)?.is_used;
        if !is_used {
            if self.sources.last().is_none_or(|&(_, source)| source != (key.0, position)) {
                self.aside.end_batch();
                self.charge.add_item::<(u64, (usize, usize))>(0)?;
                self.sources.push((self.aside.batches() + 1, (key.0, position)));
            }
            self.aside.copy(symbol, |_| Ok(()))?;
        }
        self.address(key)?.aside_in = (!is_used).then_some(self.aside.batches());
        Ok(is_used)
    }

    /// Copies the symbols that were set aside and have been needed since.
    pub(super) fn add_missing(mut self, out: &mut Copier<impl Write>) -> Result<(), Error> {
        self.addresses.retain(|_, known| known.is_used && known.aside_in.is_some());
        if self.addresses.is_empty() {
            return Ok(());
        }
        let mut aside = self.aside.finish()?;
        aside.rewind().map_err(Error::temporary)?;
        let mut aside = Input::new(Source::new(aside), None);
        // These frames were within the user's limits when they were first decoded.
        let limits = Limits::new()
            .with_max_frame_len(Limits::FRAME_LEN_CEILING)
            .with_max_depth(Limits::DEPTH_CEILING)
            .with_max_storage(usize::MAX);
        let mut decoder = StreamDecoder::heap(Storage::heap()).with_limits(limits);
        let (mut batch, mut recorded) = (0, None);
        while let mut chunk @ [_, ..] = aside.fill()? {
            let len = chunk.len();
            while let Some(frame) = decoder.next_frame(&mut chunk).map_err(damaged)? {
                let FrameKind::Event(symbol) = frame.kind() else {
                    batch += u64::from(matches!(frame.kind(), FrameKind::Header));
                    out.observe(&frame.kind())?;
                    continue;
                };
                let (_, (origin, position)) =
                    self.sources[self.sources.partition_point(|source| source.0 <= batch) - 1];
                let address = symbol.value(position).and_then(|address| address.as_u64());
                if address.and_then(|address| self.addresses.get(&(origin, address))?.aside_in)
                    == Some(batch)
                {
                    if recorded.replace(origin) != Some(origin) {
                        let segment = Segment { origin, file: None, follows_gap: false };
                        out.write_metadata(&signs::record(segment, &self.origins[&origin]))?;
                    }
                    out.copy(&symbol, |_| Ok(()))?;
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
