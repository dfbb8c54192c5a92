//! Writes one packet at a time, in a buffer of its own.

use super::record::RecordHead;
use crate::invariant::Bounded;
use crate::link::framing::{self, CRC_LEN, MAX_ENCODED_LEN, crc};
use crate::link::vocabulary::{Header, MAX_PACKET_LEN, VERSION, packet_kind};
use crate::wire::{clip, high_half, low_half};

/// Before the packet stand a zero and the first code of COBS.
const START: usize = 2;
const COUNT_AT: usize = START + 1;
/// Where the entries must end.
const END: usize = START + MAX_PACKET_LEN - CRC_LEN;

/// Damage costs a whole packet, so one has no more events than this, however small they are.
const MAX_EVENTS: u8 = 54;

/// The id of the build that has these definitions, in this order: the CRC-32 of them all.
#[inline]
pub fn build_id<'a>(definitions: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    definitions.into_iter().fold(0, crc)
}

/// Writes packets. Begin one, add entries of its kind while they fit, and seal it.
#[derive(Debug)]
#[repr(C)]
pub struct PacketWriter {
    len: usize,
    buffer: [u8; MAX_ENCODED_LEN + 2],
}

impl PacketWriter {
    /// A writer with no packet.
    pub const fn new() -> Self {
        Self { len: 0, buffer: [0; MAX_ENCODED_LEN + 2] }
    }

    /// Begins a packet of events. Any one event fits in it.
    #[inline]
    pub fn begin_events(&mut self, header: &Header) {
        self.begin_with_header(packet_kind::EVENTS, header);
    }

    /// Begins a packet of events that a host adds to a capture, and that the sequence does not count.
    pub fn begin_notes(&mut self, header: &Header) {
        self.begin_with_header(packet_kind::NOTES, header);
    }

    /// Begins a packet of the definitions from `first_id` on. Any one definition fits in it.
    #[inline]
    pub fn begin_definitions(&mut self, build: u32, first_id: u16) {
        self.begin(packet_kind::DEFINITIONS, build, &[first_id.into()]);
    }

    /// Adds an event that comes `delta` ticks after the last, if it fits. `words` must be as many as
    /// `head` says.
    #[inline(always)]
    pub fn add_event(&mut self, head: RecordHead, delta: u32, words: &[u32]) -> bool {
        let (numbers, bytes) = words.split_at_checked(head.numbers()).unwrap_or_default();
        let mut len = self.varints(head.id().into(), delta, numbers);
        for index in 0..head.bytes() {
            let [byte, ..] =
                (bytes.get(index / 4).unwrap_or(&0) >> ((index % 4) << 3)).to_le_bytes();
            len = self.byte(len, byte);
        }
        let count = self.buffer[COUNT_AT];
        if len > END || count >= MAX_EVENTS {
            return false;
        }
        (self.len, self.buffer[COUNT_AT]) = (len, count.plus(1));
        true
    }

    /// Adds the next definition, if it fits.
    #[inline]
    pub fn add_definition(&mut self, definition: &[u8]) -> bool {
        let len =
            u8::try_from(definition.len()).ok().filter(|&len| self.len.plus(len.into()) < END);
        let Some(len) = len else { return false };
        self.len = self.byte(self.len, len);
        self.len = definition.iter().fold(self.len, |at, &byte| self.byte(at, byte));
        true
    }

    /// Ends the packet, and gives the bytes to send.
    #[inline]
    pub fn seal(&mut self) -> &[u8] {
        let [_, encoded @ ..] = &mut self.buffer;
        self.len = framing::encode(encoded, self.len.wrapping_sub(1)).plus(1);
        self.sealed()
    }

    /// What [`seal`](Self::seal) gave, until the next packet begins.
    #[inline]
    pub(super) fn sealed(&self) -> &[u8] {
        clip(&self.buffer, self.len)
    }

    #[inline(always)]
    fn begin_with_header(&mut self, kind: u8, &Header { boot, sequence, dropped, ticks }: &Header) {
        let count = 0;
        self.begin(
            kind,
            count,
            &[
                boot.build,
                boot.id.into(),
                boot.ticks_per_second,
                low_half(sequence),
                high_half(sequence),
                low_half(dropped),
                high_half(dropped),
                low_half(ticks),
                high_half(ticks),
            ],
        );
    }

    #[inline(always)]
    fn begin(&mut self, kind: u8, second: u32, rest: &[u32]) {
        self.len = START;
        self.len = self.varints((VERSION << 4 | kind).into(), second, rest);
    }

    // These write as far as the buffer goes, and give the place behind what they have written.

    /// Two numbers and then any more, behind what the packet has. It is the drain's inner loop.
    #[inline(never)]
    fn varints(&mut self, first: u32, second: u32, rest: &[u32]) -> usize {
        let mut at = self.varint(self.len, first);
        let (mut number, mut rest) = (second, rest.iter());
        loop {
            at = self.varint(at, number);
            let Some(&next) = rest.next() else { return at };
            number = next;
        }
    }

    #[inline(always)]
    fn varint(&mut self, mut at: usize, mut number: u32) -> usize {
        while let Some(slot) = self.buffer.get_mut(at) {
            ([*slot, ..], number, at) = (number.to_le_bytes(), number >> 7, at.plus(1));
            if number == 0 {
                break;
            }
            *slot |= 0x80;
        }
        at
    }

    #[inline(always)]
    fn byte(&mut self, at: usize, byte: u8) -> usize {
        if let Some(slot) = self.buffer.get_mut(at) {
            *slot = byte;
        }
        at.plus(1)
    }
}

impl Default for PacketWriter {
    fn default() -> Self {
        Self::new()
    }
}
