//! COBS and CRC-32 once more, as their definitions have them and with no care for speed.

/// A packet as it is on the wire.
pub(super) fn frame(packet: &[u8]) -> Vec<u8> {
    let mut wire = vec![0];
    for run in [packet, &crc(packet).to_le_bytes()].concat().split(|&byte| byte == 0) {
        let (full_blocks, rest) = run.as_chunks::<254>();
        full_blocks.iter().for_each(|block| wire.extend([&[255][..], block].concat()));
        wire.extend([&[rest.len() as u8 + 1], rest].concat());
    }
    wire.push(0);
    wire
}

/// The packet that `wire` holds, if that is just one.
pub(super) fn unframe(wire: &[u8]) -> Vec<u8> {
    let (mut rest, mut packet) = (&wire[1..wire.len() - 1], Vec::new());
    while let [code, after @ ..] = rest {
        let block;
        (block, rest) = after.split_at(usize::from(*code) - 1);
        packet.extend(block);
        packet.extend((*code < 255 && !rest.is_empty()).then_some(0));
    }
    packet[..packet.len() - 4].to_vec()
}

fn crc(bytes: &[u8]) -> u32 {
    let divide = |bits: u32, _| bits >> 1 ^ if bits & 1 == 1 { 0xedb8_8320 } else { 0 };
    !bytes.iter().fold(!0, |bits, &byte| (0..8).fold(bits ^ u32::from(byte), divide))
}
