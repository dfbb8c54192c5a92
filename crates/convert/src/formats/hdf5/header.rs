//! Just enough of HDF5's object headers to [mend](super::mend) them.
//!
//! `hdf5-pure` has parsed each header first, and checked its checksums.

use std::collections::HashSet;

use hdf5_pure::Source;

const CONTINUATION: u16 = 0x10;

/// How a file writes addresses and lengths.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Addressing {
    /// What addresses count from.
    pub(super) base: u64,
    pub(super) address_len: usize,
    pub(super) length_len: usize,
}

impl Addressing {
    pub(super) fn read(self, file: &impl Source, address: u64, len: u64) -> Option<Vec<u8>> {
        file.read_exact_at(self.base.checked_add(address)?, len.try_into().ok()?).ok()
    }

    pub(super) fn put_address(self, out: &mut Vec<u8>, address: u64) {
        out.extend(address.to_le_bytes().iter().take(self.address_len));
    }
}

/// Takes a little-endian integer of `len` bytes, if that is at most eight.
pub(super) fn take(bytes: &mut &[u8], len: usize) -> Option<u64> {
    let mut word = [0; 8];
    word.get_mut(..len)?.copy_from_slice(bytes.split_off(..len)?);
    Some(u64::from_le_bytes(word))
}

pub(super) struct Message {
    pub(super) kind: u16,
    flags: u8,
    pub(super) body: Vec<u8>,
}

/// The messages of the header at `offset` in the file, of either version.
pub(super) fn messages(
    file: &impl Source,
    addressing: Addressing,
    offset: u64,
) -> Option<Vec<Message>> {
    let prefix =
        file.read_exact_at(offset, file.len().checked_sub(offset)?.min(40) as usize).ok()?;
    let flags = prefix.strip_prefix(b"OHDR\x02").and_then(|rest| rest.first().copied());
    let (start, len) = match flags {
        Some(flags) => {
            let times_len = if flags & 0x20 == 0 { 0 } else { 16 };
            let limits_len = if flags & 0x10 == 0 { 0 } else { 4 };
            let (at, size_len) = (6 + times_len + limits_len, 1 << (flags & 3));
            (at + size_len, take(&mut prefix.get(at..)?, size_len)?)
        }
        None => (16, take(&mut prefix.get(8..)?, 4)?),
    };
    // The length of a message's type, and of what lies between its flags and its body.
    let (kind_len, gap_len) =
        flags.map_or((2, 3), |flags| (1, if flags & 0x04 == 0 { 0 } else { 2 }));
    let mut blocks = vec![file.read_exact_at(offset + start as u64, len.try_into().ok()?).ok()?];
    let (mut messages, mut seen) = (Vec::new(), HashSet::new());
    while let Some(block) = blocks.pop() {
        let rest = &mut block.as_slice();
        while rest.len() >= kind_len + 3 + gap_len {
            let (kind, len, message_flags) =
                (take(rest, kind_len)? as u16, take(rest, 2)? as usize, take(rest, 1)? as u8);
            let mut body = &rest.split_off(..gap_len + len)?[gap_len..];
            if kind != CONTINUATION {
                messages.push(Message { kind, flags: message_flags, body: body.to_vec() });
                continue;
            }
            let address =
                take(&mut body, addressing.address_len).filter(|&address| seen.insert(address))?;
            let block = addressing.read(file, address, take(&mut body, addressing.length_len)?)?;
            // In version 2, a block has a signature and a checksum.
            blocks.push(if flags.is_some() {
                block.get(4..block.len().checked_sub(4)?)?.to_vec()
            } else {
                block
            });
        }
    }
    Some(messages)
}

/// A header of version 1, which has no checksum: its prefix, and the messages that follow that.
pub(super) fn encode(messages: &[Message]) -> Option<[Vec<u8>; 2]> {
    let mut block = Vec::new();
    for Message { kind, flags, body } in messages {
        let len = body.len().next_multiple_of(8);
        block.extend(
            [kind.to_le_bytes(), u16::try_from(len).ok()?.to_le_bytes(), [*flags, 0], [0, 0]]
                .as_flattened(),
        );
        block.extend(body.iter().copied().chain(std::iter::repeat(0)).take(len));
    }
    let mut prefix = vec![1, 0];
    prefix.extend(u16::try_from(messages.len()).ok()?.to_le_bytes());
    prefix.extend([1, u32::try_from(block.len()).ok()?, 0].map(u32::to_le_bytes).as_flattened());
    Some([prefix, block])
}

/// The name in a link message, if it is one of a soft or an external link, and what is left over.
pub(super) fn symbolic_link(mut bytes: &[u8]) -> Option<(String, &[u8])> {
    const HAS_ORDER: u64 = 0x04;
    const HAS_TYPE: u64 = 0x08;
    const HAS_CHARSET: u64 = 0x10;
    let rest = &mut bytes;
    take(rest, 1).filter(|&version| version == 1)?;
    let flags = take(rest, 1).filter(|flags| flags & HAS_TYPE != 0)?;
    take(rest, 1).filter(|&link_type| link_type != 0)?;
    take(rest, if flags & HAS_ORDER == 0 { 0 } else { 8 })?;
    take(rest, usize::from(flags & HAS_CHARSET != 0))?;
    let name_len = take(rest, 1 << (flags & 3))?.try_into().ok()?;
    let name = rest.split_off(..name_len)?;
    let target_len = take(rest, 2)? as usize;
    Some((String::from_utf8_lossy(name).into_owned(), rest.get(target_len..)?))
}
