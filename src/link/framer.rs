//! Finds the packets among the bytes of a link.

use super::framing::{self, MAX_ENCODED_LEN};
use crate::invariant::Bounded;
use crate::wire::{self, clip, consume, to_len, to_offset};

/// Room for one packet.
#[derive(Clone, Copy, Debug)]
pub struct PacketSlot {
    /// Where it lies in the stream, without the zeros around it.
    pub(super) offset: u64,
    pub(super) end: u64,
    len: usize,
    bytes: [u8; MAX_ENCODED_LEN],
}

impl PacketSlot {
    /// A slot to fill an array with.
    pub const EMPTY: Self = Self { offset: 0, end: 0, len: 0, bytes: [0; MAX_ENCODED_LEN] };

    /// The packet, without its checksum.
    pub(super) fn bytes(&self) -> &[u8] {
        clip(&self.bytes, self.len)
    }

    /// How many bytes of the stream it takes.
    pub(super) fn wire_len(&self) -> u64 {
        self.end.minus(self.offset)
    }
}

/// What a run of bytes between two zeros is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Run {
    Packet,
    Other,
}

#[derive(Debug)]
pub(super) struct Framer {
    /// The run that has ended last, until the next begins. Of a long one, it keeps only the start.
    pub(super) run: PacketSlot,
    pub(super) is_in_run: bool,
    pub(super) offset: u64,
}

impl Framer {
    pub(super) const fn new() -> Self {
        Self { run: PacketSlot::EMPTY, is_in_run: false, offset: 0 }
    }

    /// Takes `input` up to the end of the next run. `None` means that it is used up.
    pub(super) fn next(&mut self, input: &mut &[u8]) -> Option<Run> {
        loop {
            let len = input.iter().position(|&byte| byte == 0).unwrap_or(input.len());
            self.gather(consume(input, len));
            (_, *input) = input.split_first()?;
            self.offset = self.offset.plus(1);
            if let Some(run) = self.end_run() {
                return Some(run);
            }
        }
    }

    /// Ends the run that has begun, if one has.
    pub(super) fn end_run(&mut self) -> Option<Run> {
        core::mem::take(&mut self.is_in_run).then_some(())?;
        let wire_len = to_len(self.run.wire_len());
        self.run.len = self.run.bytes.get_mut(..wire_len).and_then(framing::decode).unwrap_or(0);
        Some(if self.run.len > 0 { Run::Packet } else { Run::Other })
    }

    fn gather(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        if !core::mem::replace(&mut self.is_in_run, true) {
            self.run.offset = self.offset;
        }
        let held = to_len(self.offset.minus(self.run.offset));
        wire::copy(self.run.bytes.get_mut(held..).unwrap_or_default(), bytes);
        self.offset = self.offset.plus(to_offset(bytes.len()));
        self.run.end = self.offset;
    }
}

/// Whether a whole packet with a right checksum lies anywhere in `bytes`. That is how a capture is
/// known, as it has no magic.
pub fn has_packet(mut bytes: &[u8]) -> bool {
    let mut framer = Framer::new();
    core::iter::from_fn(|| framer.next(&mut bytes)).any(|run| run == Run::Packet)
}
