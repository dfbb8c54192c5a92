//! What sets a packet apart on the wire: a CRC-32, and COBS between two zeros.
//!
//! COBS cuts a packet into blocks at its zeros. Each block is led by a code, which is the distance
//! to the next code. Both directions work in place, as a device has one buffer.

use core::mem::replace;

use super::vocabulary::MAX_PACKET_LEN;
use crate::invariant::Bounded;
use crate::wire::{clip, to_len};

pub(super) const CRC_LEN: usize = 4;

/// The code of a block that ends at its greatest length, and not at a zero.
const FULL_BLOCK: u8 = 0xff;

/// The most bytes between two zeros. A packet is too short to have two full blocks.
pub(super) const MAX_ENCODED_LEN: usize = MAX_PACKET_LEN + 2;

const _: () = assert!(MAX_PACKET_LEN < 2 * (FULL_BLOCK as usize - 1));

/// What each value of four bits does to a CRC-32. A table for whole bytes, as libraries have, would
/// take a third of the recorder's flash and save two instructions a byte.
const CRC_TABLE: [u32; 16] = [
    0x0000_0000,
    0x1db7_1064,
    0x3b6e_20c8,
    0x26d9_30ac,
    0x76dc_4190,
    0x6b6b_51f4,
    0x4db2_6158,
    0x5005_713c,
    0xedb8_8320,
    0xf00f_9344,
    0xd6d6_a3e8,
    0xcb61_b38c,
    0x9b64_c2b0,
    0x86d3_d2d4,
    0xa00a_e278,
    0xbdbd_f21c,
];

/// The CRC-32 of zlib and Ethernet, for `bytes` behind those whose CRC is `earlier`. That of none is 0.
#[inline]
pub(super) fn crc(earlier: u32, bytes: &[u8]) -> u32 {
    !bytes.iter().copied().fold(!earlier, add_to_crc)
}

#[inline(always)]
fn add_to_crc(remainder: u32, byte: u8) -> u32 {
    let step = |bits: u32| bits >> 4 ^ CRC_TABLE.get(to_len(bits & 0xf)).unwrap_or(&0);
    step(step(remainder ^ u32::from(byte)))
}

/// Encodes the packet in `buffer[1..end]`, adds its checksum and a zero, and gives the new end.
#[inline]
pub(super) fn encode(buffer: &mut [u8], end: usize) -> usize {
    let (mut code_at, mut full_block_at, mut remainder) = (0, None, !0);
    let (mut part, len) = (1..end, end.saturating_add(CRC_LEN + 1));
    // The checksum is worked out in the same pass, and is then encoded as a second part.
    loop {
        let mut at = part.start;
        while let Some(&byte) = clip(buffer, part.end).get(at) {
            remainder = add_to_crc(remainder, byte);
            if byte == 0
                && let Some(code) = buffer.get_mut(code_at)
            {
                let distance = at.minus(code_at);
                [*code, ..] = distance.to_le_bytes();
                if distance >= FULL_BLOCK.into() {
                    full_block_at = Some(code_at);
                }
                code_at = at;
            }
            at = at.plus(1);
        }
        let trailer = buffer.get_mut(end..).and_then(<[_]>::first_chunk_mut);
        let Some(trailer) = trailer.filter(|_| part.end == end) else { break };
        let [a, b, c, d] = (!remainder).to_le_bytes();
        (*trailer, part) = ([a, b, c, d, 0], end..len);
    }
    let Some([code, rest @ ..]) = full_block_at.and_then(|at| buffer.get_mut(at..)) else {
        return len;
    };
    // That block is cut in two. No zero makes way for the second code, so all behind it moves up.
    let second_code = replace(code, FULL_BLOCK).wrapping_sub(FULL_BLOCK - 1);
    let behind = rest.iter_mut().skip(usize::from(FULL_BLOCK - 1));
    behind.fold(second_code, |carried, byte| replace(byte, carried));
    len.plus(1)
}

/// Decodes `bytes`, which have no zero, onto their own start. Gives the length of the packet
/// without its checksum, if that is right.
pub(super) fn decode(bytes: &mut [u8]) -> Option<usize> {
    let (mut len, mut next_code_at, mut owes_zero) = (0, 0, false);
    for at in 0..bytes.len() {
        let byte = *bytes.get(at)?;
        let decoded = if at == next_code_at {
            next_code_at = at.plus(byte.into());
            replace(&mut owes_zero, byte != FULL_BLOCK).then_some(0)
        } else {
            Some(byte)
        };
        if let Some(decoded) = decoded {
            *bytes.get_mut(len)? = decoded;
            len = len.plus(1);
        }
    }
    let (packet, checksum) = bytes.get(..len)?.split_last_chunk::<CRC_LEN>()?;
    let is_whole = next_code_at == bytes.len() && len <= MAX_PACKET_LEN && !packet.is_empty();
    (is_whole && crc(0, packet) == u32::from_le_bytes(*checksum)).then_some(packet.len())
}
