//! Stands between `hdf5-pure` and the file, to get it past what it cannot read and to learn what it
//! does not tell. The file itself is never changed.
//!
//! This depends on how that crate reads, so its version is pinned, and each case has a test:
//!
//! - A soft link makes it fail to list an old-style group, so those entries are taken out.
//! - It leaves soft and external links out of a new-style group in silence, so they are noted.
//! - It has no identity for a group, so the address of each header that it reads is noted.
//! - It refuses layouts of version 5, chunk dimensions of three bytes and chunk indexes that are
//!   B-trees of version 2, so such a dataset's header is shown to it in an older form.

use std::collections::{BTreeSet, HashMap};
use std::ffi::CStr;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hdf5_pure::{FormatError, ReadSeekSource, Source, Superblock};

use super::btree;
use super::header::{self, Addressing, take};
use crate::input::FileCursor;

const LINK_MESSAGE: u16 = 0x06;
const LAYOUT_MESSAGE: u16 = 0x08;
const CHUNKED: u8 = 2;
const BTREE_V2_INDEX: u8 = 5;
const UNFILTERED_EDGES: u8 = 0x01;

#[derive(Clone)]
pub(super) struct Mender {
    file: Arc<ReadSeekSource<FileCursor>>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    addressing: Addressing,
    /// What a read that starts at this offset gets in place of the file's bytes.
    stand_ins: HashMap<u64, Vec<u8>>,
    /// How much room past the end of the file has been given to stand-ins.
    extra_len: u64,
    notes: Option<Notes>,
    /// The names in the old-style group being listed, which are read next after their heap's head.
    names: Vec<u8>,
    names_are_next: bool,
}

/// What was seen during a call.
#[derive(Default)]
pub(super) struct Notes {
    /// The offset of each object header, in the order of reading.
    pub(super) headers: Vec<u64>,
    /// The names of soft and external links, apart from those that lie in a group's own header.
    pub(super) links: BTreeSet<String>,
}

impl Mender {
    pub(super) fn new(file: FileCursor) -> Result<Self, FormatError> {
        Ok(Self { file: Arc::new(ReadSeekSource::new(file)?), state: Arc::default() })
    }

    pub(super) fn set_superblock(&self, superblock: &Superblock) {
        self.state().addressing = Addressing {
            base: superblock.base_address.get(),
            address_len: superblock.offset_size.into(),
            length_len: superblock.length_size.into(),
        };
    }

    pub(super) fn watch<T>(&self, call: impl FnOnce() -> T) -> (T, Notes) {
        self.state().notes = Some(Notes::default());
        (call(), self.state().notes.take().unwrap_or_default())
    }

    /// The names of the soft and external links in the group header at `offset`.
    pub(super) fn links_in(&self, offset: u64) -> impl Iterator<Item = String> {
        let messages =
            header::messages(&*self.file, self.state().addressing, offset).unwrap_or_default();
        let links = messages.into_iter().filter(|message| message.kind == LINK_MESSAGE);
        links.filter_map(|link| Some(header::symbolic_link(&link.body)?.0))
    }

    /// From now on, shows the header at `offset` in an older form, if it is a dataset's that needs it.
    pub(super) fn mend_layout(&self, offset: u64) -> Option<()> {
        let mut state = self.state();
        if state.stand_ins.contains_key(&offset) {
            return None;
        }
        let mut messages = header::messages(&*self.file, state.addressing, offset)?;
        let layout = messages.iter_mut().find(|message| message.kind == LAYOUT_MESSAGE)?;
        layout.body = self.older_layout(&layout.body, &mut state)?;
        state.stand_in(offset, header::encode(&messages)?);
        Some(())
    }

    /// Version 5 differs from 4 only in the width of chunk sizes, which each index states anyway.
    fn older_layout(&self, layout: &[u8], state: &mut State) -> Option<Vec<u8>> {
        let ([version @ (4 | 5), CHUNKED, flags, count, width], mut rest) =
            layout.split_first_chunk().map(|(head, rest)| (*head, rest))?
        else {
            return Some([&[4], layout.strip_prefix(&[5])?].concat());
        };
        let dimensions: Vec<_> =
            (0..count).map(|_| take(&mut rest, width.into())).collect::<Option<_>>()?;
        let Some(mut index) =
            rest.strip_prefix(&[BTREE_V2_INDEX]).filter(|_| flags & UNFILTERED_EDGES == 0)
        else {
            let dimensions = dimensions.iter().flat_map(|dimension| dimension.to_le_bytes());
            let older = [4, CHUNKED, flags, count, 8]
                .into_iter()
                .chain(dimensions)
                .chain(rest.iter().copied());
            return (version == 5 || !width.is_power_of_two()).then(|| older.collect());
        };
        // The node size and the two percentages come before the address.
        take(&mut index, 6)?;
        let root =
            self.older_btree(take(&mut index, state.addressing.address_len)?, &dimensions, state)?;
        let mut older = vec![3, CHUNKED, count];
        state.addressing.put_address(&mut older, root);
        for dimension in dimensions {
            older.extend(u32::try_from(dimension).ok()?.to_le_bytes());
        }
        Some(older)
    }

    /// Makes a tree of version 1 past the end of the file, and returns its address.
    fn older_btree(&self, address: u64, dimensions: &[u64], state: &mut State) -> Option<u64> {
        let addressing = state.addressing;
        let is_unwritten = address.trailing_ones() as usize >= 8 * addressing.address_len;
        if is_unwritten {
            return Some(address);
        }
        let mut add_node = |entries: &[btree::Entry], level| {
            let (node, offset) = (
                btree::encode(entries, level, addressing, dimensions.len())?,
                self.file.len() + state.extra_len,
            );
            state.extra_len += node[0].len() as u64 + 1;
            state.stand_in(offset, node);
            offset.checked_sub(addressing.base)
        };
        let chunks = btree::chunks(&*self.file, addressing, address, dimensions)?;
        let leaves = chunks
            .chunks(u16::MAX.into())
            .map(|leaf| Some((leaf[0].0.clone(), add_node(leaf, 0)?)));
        let leaves = leaves.collect::<Option<Vec<_>>>()?;
        add_node(&leaves, 1)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn stand_in(&mut self, offset: u64, [head, body]: [Vec<u8>; 2]) {
        self.stand_ins.insert(offset + head.len() as u64, body);
        self.stand_ins.insert(offset, head);
    }

    /// Takes the soft links out of a whole node of an old-style group.
    fn drop_soft_links(&mut self, node: &mut Vec<u8>) -> Option<()> {
        const SOFT_LINK: u64 = 2;
        let Addressing { address_len, length_len, .. } = self.addressing;
        let (entries, entry_len) =
            (node.strip_prefix(b"SNOD\x01\0")?.get(2..)?, length_len + address_len + 24);
        let mut kept = Vec::new();
        for entry in entries.chunks_exact(entry_len) {
            if take(&mut &entry[length_len + address_len..], 4)? != SOFT_LINK {
                kept.extend(entry);
            } else if let Some(notes) = &mut self.notes {
                let name = self.names.get(take(&mut &*entry, length_len)?.try_into().ok()?..)?;
                notes
                    .links
                    .insert(CStr::from_bytes_until_nul(name).ok()?.to_string_lossy().into_owned());
            }
        }
        if kept.len() < entries.len() {
            let (count, len) = (u16::try_from(kept.len() / entry_len).ok()?, node.len());
            node.splice(6.., count.to_le_bytes().into_iter().chain(kept));
            node.resize(len, 0);
        }
        Some(())
    }
}

impl Source for Mender {
    fn len(&self) -> u64 {
        self.file.len()
    }

    /// `hdf5-pure` begins each object header by reading its signature with this.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), FormatError> {
        let mut state = self.state();
        if buffer.len() == 4 {
            state.notes.iter_mut().for_each(|notes| notes.headers.push(offset));
            if let Some(signature) = state.stand_ins.get(&offset).and_then(|header| header.get(..4))
            {
                buffer.copy_from_slice(signature);
                return Ok(());
            }
        }
        self.file.read_at(offset, buffer)
    }

    fn read_exact_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, FormatError> {
        self.file.read_exact_at(offset, len)
    }

    fn read_metadata_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, FormatError> {
        let mut state = self.state();
        if let Some(bytes) = state.stand_ins.get(&offset).and_then(|bytes| bytes.get(..len)) {
            return Ok(bytes.to_vec());
        }
        let mut bytes = self.file.read_exact_at(offset, len)?;
        if mem::replace(&mut state.names_are_next, bytes.starts_with(b"HEAP")) {
            state.names.clone_from(&bytes);
        }
        state.drop_soft_links(&mut bytes);
        // A large group keeps its links in a heap, from which they are read one by one.
        if let (Some(notes), Some((name, []))) = (&mut state.notes, header::symbolic_link(&bytes)) {
            notes.links.insert(name);
        }
        Ok(bytes)
    }
}
