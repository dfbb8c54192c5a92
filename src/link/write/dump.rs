//! Reads a ring out of a dump of a little-endian device's memory.

use nom::Parser;

use super::packet::PacketWriter;
use super::ring::{MAGIC, Moved, NAMES, Ring, State};
use crate::wire::read::{Parsed, le_u16, le_u32, le_u64, take};
use crate::wire::{to_len, to_offset};
use crate::{Error, ErrorKind, LinkErrorKind};

/// A ring that has been found in a dump.
#[derive(Clone, Copy, Debug)]
pub struct Dump<'a> {
    offset: u64,
    state: State,
    words: &'a [[u8; 4]],
}

impl<'a> Dump<'a> {
    /// Finds the first ring in `memory`.
    pub fn find(memory: &'a [u8]) -> Result<Self, Error> {
        let mut refusal = Error::new(ErrorKind::Link(LinkErrorKind::NoRing), 0);
        let [name @ .., known_version] = MAGIC;
        for at in 0..memory.len() {
            let found = memory.get(at..).and_then(|rest| rest.strip_prefix(&name));
            let Some([version, rest @ ..]) = found else { continue };
            let offset = to_offset(at);
            let ring = state(rest).and_then(|(rest, state)| {
                Ok((state, take(rest, to_len(state.size).saturating_mul(4))?.1.as_chunks().0))
            });
            // The firmware's own copy of the magic may be in the dump too, with anything behind it.
            refusal = match ring {
                _ if *version != known_version => {
                    Error::new(ErrorKind::UnsupportedVersion, offset).with_detail((*version).into())
                }
                Ok((state, _)) if state.head.max(state.tail) >= state.size => {
                    Error::new(ErrorKind::Link(LinkErrorKind::DamagedRing), offset)
                }
                Ok((state, words)) => return Ok(Self { offset, state, words }),
                Err(_) => Error::new(ErrorKind::Truncated, offset),
            };
        }
        Err(refusal)
    }

    /// How many words the ring has.
    pub fn words(&self) -> usize {
        self.words.len()
    }

    /// Gives `send` the packets that the device would have sent of it, but for definitions. `room`
    /// must have as many [`words`](Self::words) as the ring.
    pub fn unload(self, room: &mut [u32], mut send: impl FnMut(&[u8])) -> Result<(), Error> {
        room.iter_mut()
            .zip(self.words)
            .for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        let mut ring = Ring { state: self.state, words: room };
        if !ring.is_sound() {
            return Err(Error::new(ErrorKind::Link(LinkErrorKind::DamagedRing), self.offset));
        }
        let mut empty = |ring: &mut Ring<&mut [u32]>| {
            let mut packet = PacketWriter::new();
            while ring.begin_packet(&mut packet) {
                while ring.move_event(&mut packet) == Moved::GoOn {}
                send(packet.seal());
            }
        };
        empty(&mut ring);
        // What the boot lacks comes last, when it cannot take the place of any event.
        ring.end_boot();
        empty(&mut ring);
        Ok(())
    }
}

/// What follows the magic.
fn state(input: &[u8]) -> Parsed<'_, State> {
    let (input, (size, head, limit, synced_half, ticks, dropped)) =
        (le_u32, le_u32, le_u32, le_u32, le_u64, le_u64).parse(input)?;
    let boot = (le_u32, le_u32, le_u32).map(Into::into);
    let (input, (tail, tail_boot, tail_sequence, tail_dropped, tail_ticks)) =
        (le_u32, boot, le_u64, le_u64, le_u64).parse(input)?;
    let (mut input, (boot_id, overwrites, is_in_packet)) = (le_u32, le_u16, le_u16).parse(input)?;
    let mut names = [[0; 2]; NAMES];
    for word in names.as_flattened_mut() {
        (input, *word) = le_u32(input)?;
    }
    let state = State {
        magic: MAGIC,
        size,
        head,
        limit,
        synced_half,
        ticks,
        dropped,
        tail,
        tail_boot,
        tail_sequence,
        tail_dropped,
        tail_ticks,
        boot_id,
        overwrites,
        is_in_packet,
        names,
    };
    Ok((input, state))
}
