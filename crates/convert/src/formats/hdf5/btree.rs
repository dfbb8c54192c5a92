//! Reads a chunk index that is a B-tree of version 2, and writes it as one of version 1.

use std::collections::HashSet;

use hdf5_pure::Source;

use super::header::{Addressing, take};

/// A signature, a version and a type, before a node's records.
const NODE_PREFIX: usize = 6;
/// The prefix and the checksum.
const NODE_OVERHEAD: u64 = 10;
const UNFILTERED_CHUNKS: u64 = 10;
const FILTERED_CHUNKS: u64 = 11;

/// A chunk's key in version 1, and the chunk's address or that of a node of chunks.
pub(super) type Entry = (Vec<u8>, u64);

/// Every chunk in the tree at `address`. `dimensions` are a chunk's, and then an element's size.
pub(super) fn chunks(
    file: &impl Source,
    addressing: Addressing,
    address: u64,
    dimensions: &[u64],
) -> Option<Vec<Entry>> {
    let header = addressing.read(file, address, 18 + addressing.address_len as u64)?;
    let header = &mut header.strip_prefix(b"BTHD\0")?;
    let kind =
        take(header, 1).filter(|kind| matches!(*kind, UNFILTERED_CHUNKS | FILTERED_CHUNKS))?;
    let (node_len, record_len, depth) =
        (take(header, 4)?, take(header, 2)?, take(header, 2)? as usize);
    take(header, 2)?;
    let (root, root_records) = (take(header, addressing.address_len)?, take(header, 2)?);

    // A child's counts are as wide as the most that they could be.
    let width = |most: u64| most.max(1).ilog2() as usize / 8 + 1;
    let room = node_len.checked_sub(NODE_OVERHEAD)?;
    let mut most_below = room.checked_div(record_len)?;
    let (count_len, mut total_lens) = (width(most_below), vec![0]);
    for level in 0..depth {
        let pointer_len = (addressing.address_len + count_len + total_lens[level]) as u64;
        let most = room.checked_sub(pointer_len)? / (record_len + pointer_len);
        most_below = (most + 1).checked_mul(most_below)?.checked_add(most)?;
        total_lens.push(width(most_below));
    }

    let (mut chunks, mut seen) = (Vec::new(), HashSet::new());
    let mut nodes = Vec::from_iter((root_records > 0).then_some((root, root_records, depth)));
    while let Some((address, records, level)) = nodes.pop() {
        let node = addressing.read(file, address, node_len).filter(|_| seen.insert(address))?;
        let signature = if level == 0 { b"BTLF" } else { b"BTIN" };
        let rest = &mut node.get(NODE_PREFIX..).filter(|_| node.starts_with(signature))?;
        for _ in 0..records {
            chunks.push(chunk(
                rest.split_off(..record_len as usize)?,
                kind,
                addressing,
                dimensions,
            )?);
        }
        // Nodes that overlap could list more chunks than the file has room for.
        if chunks.len() as u64 > file.len() / record_len {
            return None;
        }
        let Some(below) = level.checked_sub(1) else { continue };
        for _ in 0..=records {
            nodes.push((take(rest, addressing.address_len)?, take(rest, count_len)?, below));
            take(rest, total_lens[below])?;
        }
    }
    Some(chunks)
}

fn chunk(
    mut record: &[u8],
    kind: u64,
    addressing: Addressing,
    dimensions: &[u64],
) -> Option<Entry> {
    let (record, (_, extents)) = (&mut record, dimensions.split_last()?);
    let address = take(record, addressing.address_len)?;
    let (size, filter_mask) = if kind == FILTERED_CHUNKS {
        let size_len = record.len().checked_sub(4 + 8 * extents.len())?;
        (take(record, size_len)?, take(record, 4)? as u32)
    } else {
        (dimensions.iter().try_fold(1_u64, |size, &dimension| size.checked_mul(dimension))?, 0)
    };
    let mut key = [u32::try_from(size).ok()?, filter_mask].map(u32::to_le_bytes).concat();
    for &extent in extents {
        key.extend(take(record, 8)?.checked_mul(extent)?.to_le_bytes());
    }
    key.extend([0; 8]);
    Some((key, address))
}

/// A node of version 1: its head, and the entries that follow that.
pub(super) fn encode(
    entries: &[Entry],
    level: u8,
    addressing: Addressing,
    dimensions: usize,
) -> Option<[Vec<u8>; 2]> {
    let mut head =
        [b"TREE\x01", &[level][..], &u16::try_from(entries.len()).ok()?.to_le_bytes()].concat();
    // It has no sibling on either side.
    head.resize(head.len() + 2 * addressing.address_len, 0xff);
    let mut body = Vec::new();
    for (key, address) in entries {
        body.extend(key);
        addressing.put_address(&mut body, *address);
    }
    body.resize(body.len() + 8 + 8 * dimensions, 0);
    Some([head, body])
}
