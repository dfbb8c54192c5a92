//! Follows each process's mappings and each thread's name through fork, exec and mmap.
//!
//! A recording is not in order of time, so its changes are sorted, and played back beside its samples.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::site::{Kernel, Mapping};
use crate::analysis::sorter::{Cursor, Sorter};
use crate::analysis::texts::{TextId, Texts};
use crate::model::stacks::{Change, Owner, Thread};
use crate::model::{Budget, Charge, Error, Map, Numbered, Text};

/// The number of a process, among those of all recordings.
pub(crate) type ProcessId = u32;

/// What an entry of a tree of regions takes.
const REGION_SIZE: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
enum Action {
    #[default]
    Map,
    MapKernel,
    MapModule,
    Unmap,
    Exec,
    Name,
    Fork,
}

/// A [`Change`], as it lies in the sorter.
#[derive(Clone, Copy, Debug, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
struct Record {
    start: u64,
    len: u64,
    offset: u64,
    action: Action,
    /// The process and the thread that change, and those that they are made from.
    thread: [u32; 2],
    parent: [u32; 2],
    /// A path or a name.
    text: TextId,
    build_id: TextId,
    recording: u32,
}

/// What is left of a mapping, by its first address: its end, and an index of `mappings`.
type Regions = BTreeMap<u64, (u64, u32)>;
type Names = Map<[u32; 2], TextId>;

#[derive(Debug)]
pub(super) struct Processes {
    recording: u32,
    /// The recording and the pid, of which the kernel has none.
    ids: Numbered<(u32, Option<u32>)>,
    /// By recording and path.
    build_ids: Map<(u32, TextId), TextId>,
    changes: Sorter,
    played: Cursor,
    /// By process, how often its mappings have changed; and how often those of any kernel have.
    versions: Vec<u32>,
    kernel_version: u32,
    /// By process. A child shares its parent's until either changes them.
    regions: Vec<Rc<Regions>>,
    mappings: Numbered<Mapping>,
    /// By recording.
    kernels: Map<u32, (ProcessId, Kernel)>,
    /// Now, and at the end.
    names: Names,
    last_names: Names,
    charge: Charge,
}

impl Processes {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            recording: 0,
            ids: Numbered::default(),
            build_ids: Map::default(),
            changes: Sorter::new(budget),
            played: Cursor::default(),
            versions: Vec::new(),
            kernel_version: 0,
            regions: Vec::new(),
            mappings: Numbered::default(),
            kernels: Map::default(),
            names: Map::default(),
            last_names: Map::default(),
            charge: budget.charge("the processes and their mappings"),
        }
    }

    pub(super) fn begin_recording(&mut self) {
        self.recording = self.recording.saturating_add(1);
    }

    /// In the current recording. With no `pid`, it is the kernel.
    pub(super) fn id(&mut self, pid: Option<u32>) -> Result<ProcessId, Error> {
        if let Some(index) = self.ids.get_index_of(&(self.recording, pid)) {
            return Ok(index as ProcessId);
        }
        self.charge.add_item::<([u32; 4], Rc<Regions>)>(REGION_SIZE)?;
        self.regions.push(Rc::default());
        self.versions.push(0);
        Ok(self.ids.insert_full((self.recording, pid)).0 as ProcessId)
    }

    pub(super) fn add_build_id(
        &mut self,
        path: Text<'_>,
        id: Text<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        match self.build_ids.insert((self.recording, texts.id(path)?), texts.id(id)?) {
            Some(_) => Ok(()),
            None => self.charge.add_item::<[u32; 3]>(0),
        }
    }

    pub(super) fn add_change(
        &mut self,
        time_ns: u64,
        change: &Change<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        let blank = Record { recording: self.recording, ..Record::default() };
        let mut of_thread = |Thread { pid, tid }| self.id(Some(pid)).map(|process| [process, tid]);
        let record = match *change {
            Change::Exec(pid) => Record {
                action: Action::Exec,
                thread: of_thread(Thread { pid, tid: pid })?,
                ..blank
            },
            Change::Name(thread, name) => Record {
                action: Action::Name,
                thread: of_thread(thread)?,
                text: texts.id(name)?,
                ..blank
            },
            Change::Fork { parent, child } => Record {
                action: Action::Fork,
                thread: of_thread(child)?,
                parent: of_thread(parent)?,
                ..blank
            },
            Change::Unmap(owner, start, len) => Record {
                action: Action::Unmap,
                thread: [self.of_owner(owner)?, 0],
                start,
                len,
                ..blank
            },
            Change::Map(owner, mapping) => Record {
                action: match owner {
                    Owner::Process(_) => Action::Map,
                    Owner::Kernel => Action::MapKernel,
                    Owner::Module => Action::MapModule,
                },
                thread: [self.of_owner(owner)?, 0],
                start: mapping.start,
                len: mapping.len,
                offset: mapping.offset,
                text: texts.id(mapping.path)?,
                build_id: texts.id(mapping.build_id)?,
                ..blank
            },
        };
        self.changes.push(time_ns, &[bytemuck::bytes_of(&record)])
    }

    fn of_owner(&mut self, owner: Owner) -> Result<ProcessId, Error> {
        self.id(if let Owner::Process(pid) = owner { Some(pid) } else { None })
    }

    /// Call it after the last change.
    pub(super) fn seal(&mut self) -> Result<(), Error> {
        self.changes.sort()?;
        self.changes.for_each(|_, bytes| {
            let known = self.last_names.len();
            rename(&mut self.last_names, &bytemuck::checked::pod_read_unaligned(bytes));
            self.charge.add((self.last_names.len() - known) * 2 * Charge::size_of::<[u32; 3]>())
        })?;
        self.changes.cursor().map(|cursor| self.played = cursor)
    }

    /// Plays the changes up to and including this time.
    #[inline]
    pub(super) fn advance(&mut self, time_ns: u64, texts: &Texts) -> Result<(), Error> {
        while let Some((_, bytes)) = self.changes.next_until(&mut self.played, time_ns)? {
            let record = bytemuck::checked::pod_read_unaligned(bytes);
            self.play(&record, texts)?;
        }
        Ok(())
    }

    fn play(&mut self, record: &Record, texts: &Texts) -> Result<(), Error> {
        rename(&mut self.names, record);
        let &Record { start, len, offset, text: path, recording, thread: [process, _], .. } =
            record;
        let is_new_thread = record.action == Action::Fork && record.parent[0] == process;
        if is_new_thread || record.action == Action::Name {
            return Ok(());
        }
        let version = match self.ids[process as usize] {
            (_, Some(_)) => &mut self.versions[process as usize],
            (_, None) => &mut self.kernel_version,
        };
        *version = version.wrapping_add(1);
        let mapping = match record.action {
            Action::Exec | Action::Fork => {
                let parent = (record.action == Action::Fork)
                    .then(|| &self.regions[record.parent[0] as usize]);
                self.regions[process as usize] = parent.cloned().unwrap_or_default();
                return Ok(());
            }
            Action::Unmap | Action::Name => None,
            action @ (Action::Map | Action::MapKernel | Action::MapModule) => {
                let listed = self
                    .build_ids
                    .get(&(recording, path))
                    .filter(|_| texts.get(record.build_id).is_empty());
                let build_id = listed.copied().unwrap_or(record.build_id);
                if action == Action::MapKernel {
                    self.kernels.insert(
                        recording,
                        (
                            process,
                            Kernel { build_id, symbol: offset, end: start.wrapping_add(len) },
                        ),
                    );
                }
                self.charge.add_item::<Mapping>(0)?;
                Some(
                    self.mappings
                        .insert_full(Mapping { start, len, offset, path, build_id, kernel: None })
                        .0 as u32,
                )
            }
        };
        let (regions, end) = (&mut self.regions[process as usize], start.saturating_add(len));
        let copied = if Rc::strong_count(regions) > 1 { regions.len() } else { 0 };
        self.charge.add((copied + 2) * REGION_SIZE)?;
        let regions = Rc::make_mut(regions);
        clear(regions, start, end);
        regions.extend(mapping.filter(|_| start < end).map(|mapping| (start, (end, mapping))));
        Ok(())
    }

    /// It differs after any change of what the process's addresses mean.
    #[inline]
    pub(super) fn version(&self, process: ProcessId) -> u32 {
        self.versions[process as usize].wrapping_add(self.kernel_version)
    }

    /// What holds an address of a process now, and a number that no other mapping has.
    #[inline]
    pub(super) fn find(&self, process: ProcessId, address: u64) -> Option<(u32, Mapping)> {
        let find_in = |process: ProcessId| {
            let (_, &(end, index)) =
                self.regions[process as usize].range(..=address).next_back()?;
            (address < end).then(|| (index, self.mappings[index as usize]))
        };
        let (recording, pid) = self.ids[process as usize];
        pid.and_then(|_| find_in(process)).or_else(|| {
            let &(process, kernel) = self.kernels.get(&recording)?;
            find_in(process)
                .map(|(index, mapping)| (index, Mapping { kernel: Some(kernel), ..mapping }))
        })
    }

    pub(super) fn pid(&self, process: ProcessId) -> Option<u32> {
        self.ids[process as usize].1
    }

    pub(super) fn name(&self, process: ProcessId, tid: u32) -> Option<TextId> {
        self.names.get(&[process, tid]).copied()
    }

    pub(super) fn last_name(&self, process: ProcessId, tid: u32) -> Option<TextId> {
        self.last_names.get(&[process, tid]).copied()
    }
}

fn rename(names: &mut Names, record: &Record) {
    let name = match record.action {
        Action::Name => Some(record.text),
        Action::Fork => names.get(&record.parent).copied(),
        _ => None,
    };
    names.extend(name.map(|name| (record.thread, name)));
}

/// Takes these addresses out, and keeps what lies on either side.
fn clear(regions: &mut Regions, start: u64, end: u64) {
    while let Some((&first, &(last, mapping))) =
        regions.range(..end).next_back().filter(|(_, region)| region.0 > start)
    {
        regions.remove(&first);
        regions.extend((first < start).then_some((first, (start, mapping))));
        regions.extend((end < last).then_some((end, (last, mapping))));
    }
}
