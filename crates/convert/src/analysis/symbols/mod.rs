//! From addresses to places in the source, for every format.
//!
//! Names come from a trace's own [`tables`], from the locations of a profile, or from the files that
//! a recording's [`processes`] had mapped. All of that is gathered first. Stacks are named afterwards,
//! in order of time.

#[cfg(feature = "symbols")]
mod binaries;
mod processes;
mod site;
mod tables;

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use indexmap::IndexMap;

use super::texts::{TextId, Texts};
use crate::model::stacks::{self, Context, OnThread, SourceLine};
use crate::model::{Budget, Charge, Error, Event, Map, Numbered, meaning};
pub(crate) use processes::ProcessId;
use processes::Processes;
use site::is_in_kernel;
pub(crate) use site::{Line, Mapping, MappingId, Site, SiteId, is_file};
use tables::Tables;

/// Which files may be opened, to name the addresses that a trace does not name itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum SymbolFiles {
    /// None at all.
    #[default]
    None,
    /// The ELF files that the trace names, looked for in these directories and then at their own paths.
    #[cfg(feature = "symbols")]
    Mapped(Vec<std::path::PathBuf>),
}

/// What a stack's addresses mean something in: a table of symbols, a process, or nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Space(u32);

impl Space {
    const FIRST_PROCESS: u32 = 1 << 31;
    const NOTHING: Self = Self(u32::MAX);

    /// A guest's addresses mean nothing in the process that runs it.
    pub(crate) fn of_process(process: ProcessId, on: &OnThread<'_>) -> Self {
        if on.is_guest { Self::NOTHING } else { Self(Self::FIRST_PROCESS | process) }
    }

    pub(crate) fn is_table(self) -> bool {
        self.table().is_some()
    }

    fn table(self) -> Option<u32> {
        (self.0 < Self::FIRST_PROCESS).then_some(self.0)
    }

    fn process(self) -> Option<ProcessId> {
        self.0.checked_sub(Self::FIRST_PROCESS).filter(|_| self != Self::NOTHING)
    }
}

/// What an address has been looked up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Source {
    /// An origin, and the revision of its symbol.
    Table(u32, u32),
    Mapping(MappingId),
    Nothing,
}

/// A process, an address, whether that is a caller's, and the [version](Processes::version) of the mappings.
type Frame = (Space, u64, bool, u32);

const RECENT_LEN: usize = 1 << 15;

#[derive(Debug)]
pub(crate) struct Symbols {
    tables: Tables,
    processes: Processes,
    #[cfg(feature = "symbols")]
    binaries: Option<binaries::Binaries>,
    sites: Numbered<Site>,
    /// Each under what it has in common with the same part of the same file in other processes.
    mappings: IndexMap<Mapping, Mapping, ahash::RandomState>,
    /// Which of those each of the processes' mappings is.
    shared: Map<u32, MappingId>,
    known: Map<(Source, u64), SiteId>,
    /// Most frames are like one that came a moment ago.
    recent: Vec<Option<(Frame, SiteId)>>,
    charge: Charge,
}

impl Symbols {
    #[cfg_attr(not(feature = "symbols"), expect(unused_variables))]
    pub(crate) fn new(files: &SymbolFiles, budget: &Budget) -> Self {
        Self {
            tables: Tables::new(budget),
            processes: Processes::new(budget),
            #[cfg(feature = "symbols")]
            binaries: match files {
                SymbolFiles::None => None,
                SymbolFiles::Mapped(directories) => {
                    Some(binaries::Binaries::new(directories, budget))
                }
            },
            sites: Numbered::default(),
            mappings: IndexMap::default(),
            shared: Map::default(),
            known: Map::default(),
            recent: Vec::new(),
            charge: budget.charge("the symbols"),
        }
    }

    pub(crate) fn define(
        &mut self,
        event: &Event<'_>,
        fields: &meaning::Symbol,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        self.tables.define(event, fields, texts)
    }

    /// Takes what a recording says of its processes.
    pub(crate) fn context(
        &mut self,
        context: &Context<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        match *context {
            Context::Recording => self.processes.begin_recording(),
            Context::Change(time_ns, change) => {
                self.processes.add_change(time_ns, &change, texts)?
            }
            Context::BuildId { path, id } => self.processes.add_build_id(path, id, texts)?,
            Context::Profile(_) | Context::Location { .. } => {}
        }
        Ok(())
    }

    /// The space for a stack of `event`. What names it may be yet to come.
    #[inline]
    pub(crate) fn space_of(&mut self, event: &Event<'_>) -> Result<Space, Error> {
        Ok(match event.on_thread {
            Some(on) => Space::of_process(self.process(on.thread.map(|thread| thread.pid))?, on),
            None => Space(self.tables.table_for(event)?.min(Space::FIRST_PROCESS - 1)),
        })
    }

    /// In the recording that is being read.
    pub(crate) fn process(&mut self, pid: Option<u32>) -> Result<ProcessId, Error> {
        self.processes.id(pid)
    }

    /// Call it when the input has ended, before any of what follows here.
    pub(crate) fn seal(&mut self) -> Result<(), Error> {
        self.tables.end_table()?;
        self.processes.seal()
    }

    /// Makes the processes what they were at this time, which must never go back.
    #[inline]
    pub(crate) fn advance(&mut self, time_ns: u64, texts: &Texts) -> Result<(), Error> {
        self.processes.advance(time_ns, texts)
    }

    /// The first space that names every address as `space` does.
    pub(crate) fn first_alike(&self, space: Space) -> Space {
        space.table().map_or(space, |table| Space(self.tables.first_alike(table)))
    }

    /// What the address at `depth` in a `stack` comes to.
    #[inline]
    pub(crate) fn locate(
        &mut self,
        origin: usize,
        space: Space,
        stack: &[[u8; 8]],
        depth: usize,
        texts: &mut Texts,
    ) -> Result<SiteId, Error> {
        let at = |depth: usize| u64::from_le_bytes(stack[depth]);
        let address = at(depth);
        if let Some(table) = space.table() {
            let (revision, lines) = self.tables.lines(origin, table, address).unzip();
            let (source, lines) =
                (Source::Table(origin as u32, revision.unwrap_or(0) as u32), lines.cloned());
            return self.site_at(source, address, lines, texts);
        }
        // A caller's address is where it goes on, which can be in another function. The leaf has none
        // such, nor has the frame that the kernel broke into.
        let is_caller = depth > 0 && (is_in_kernel(address) || !is_in_kernel(at(depth - 1)));
        let version = space.process().map_or(0, |process| self.processes.version(process));
        let key = (space, address, is_caller, version);
        let slot = (address ^ address >> 12 ^ u64::from(space.0) << 7) as usize % RECENT_LEN;
        self.recent.resize(RECENT_LEN, None);
        match self.recent[slot] {
            Some((recent, site)) if recent == key => Ok(site),
            _ => self
                .in_process(space, address, is_caller, texts)
                .inspect(|&site| self.recent[slot] = Some((key, site))),
        }
    }

    fn in_process(
        &mut self,
        space: Space,
        address: u64,
        is_caller: bool,
        texts: &mut Texts,
    ) -> Result<SiteId, Error> {
        let inside = address.wrapping_sub(is_caller.into());
        let Some((number, mapping)) =
            space.process().and_then(|process| self.processes.find(process, inside))
        else {
            return self.site_at(Source::Nothing, address, None, texts);
        };
        let id = match self.shared.get(&number) {
            Some(&id) => id,
            None => {
                self.charge.add_item::<[u32; 2]>(0)?;
                let id = self.share(mapping, texts)?;
                *self.shared.entry(number).or_insert(id)
            }
        };
        let address = inside.wrapping_sub(mapping.start).wrapping_add(self.mapping(id).start);
        self.site_at(Source::Mapping(id), address, None, texts)
    }

    /// What a location of a profile comes to.
    pub(crate) fn location(
        &mut self,
        mut address: u64,
        mapping: Option<stacks::Mapping<'_>>,
        source: &[SourceLine<'_>],
        texts: &mut Texts,
    ) -> Result<SiteId, Error> {
        let mut id = None;
        // A mapping of all addresses and no file stands for none.
        let mapping = mapping.filter(|mapping| mapping.len != u64::MAX || !mapping.path.is_empty());
        if let Some(stacks::Mapping { start, len, offset, path, build_id }) = mapping {
            let (path, build_id) = (texts.id(path)?, texts.id(build_id)?);
            let shared = *id.insert(
                self.share(Mapping { start, len, offset, path, build_id, kernel: None }, texts)?,
            );
            address = address.wrapping_sub(start).wrapping_add(self.mapping(shared).start);
        }
        if source.is_empty() {
            return self.site_at(id.map_or(Source::Nothing, Source::Mapping), address, None, texts);
        }
        let line = |line: &SourceLine<'_>| {
            let name = texts.id(if line.name.is_empty() { line.system_name } else { line.name })?;
            let known = Line::new(name, texts.id(line.file)?, line.number);
            let system_name =
                Some(texts.id(line.system_name)?).filter(|_| !line.system_name.is_empty());
            Ok(Line { system_name, column: line.column, first_number: line.first_number, ..known })
        };
        let lines = source.iter().map(line).collect::<Result<_, Error>>()?;
        self.add_site(Site { address, mapping: id, lines })
    }

    /// Processes map one file at different addresses, and its sites are kept only once.
    fn share(&mut self, mapping: Mapping, texts: &Texts) -> Result<MappingId, Error> {
        let can_move = mapping.kernel.is_none() && is_file(texts.get(mapping.path));
        let key = Mapping { start: if can_move { 0 } else { mapping.start }, ..mapping };
        if let Some(index) = self.mappings.get_index_of(&key) {
            return Ok(index as MappingId);
        }
        self.charge.add_item::<[Mapping; 2]>(0)?;
        Ok(self.mappings.insert_full(key, mapping).0 as MappingId)
    }

    #[inline]
    #[cfg_attr(not(feature = "symbols"), expect(unused_mut, unused_variables))]
    fn site_at(
        &mut self,
        source: Source,
        address: u64,
        mut lines: Option<Rc<[Line]>>,
        texts: &mut Texts,
    ) -> Result<SiteId, Error> {
        if let Some(&known) = self.known.get(&(source, address)) {
            return Ok(known);
        }
        let mapping = if let Source::Mapping(id) = source { Some(id) } else { None };
        #[cfg(feature = "symbols")]
        if let (Some(binaries), Some(id)) = (&mut self.binaries, mapping) {
            lines = Some(binaries.lines(&self.mappings[id as usize], address, texts)?.into());
        }
        self.charge.add_item::<((Source, u64), SiteId)>(0)?;
        let id = self.add_site(Site { address, mapping, lines: lines.unwrap_or_default() })?;
        Ok(*self.known.entry((source, address)).or_insert(id))
    }

    pub(crate) fn add_site(&mut self, site: Site) -> Result<SiteId, Error> {
        if let Some(index) = self.sites.get_index_of(&site) {
            return Ok(index as SiteId);
        }
        // Lines that a table has too are paid for.
        let own_size =
            if Rc::strong_count(&site.lines) == 1 { size_of_val(&*site.lines) } else { 0 };
        self.charge.add_item::<Site>(16 + own_size)?;
        Ok(self.sites.insert_full(site).0 as SiteId)
    }

    pub(crate) fn sites(&self) -> std::ops::Range<SiteId> {
        0..self.sites.len() as SiteId
    }

    pub(crate) fn site(&self, id: SiteId) -> &Site {
        &self.sites[id as usize]
    }

    pub(crate) fn mapping(&self, id: MappingId) -> &Mapping {
        &self.mappings[id as usize]
    }

    /// The functions at a site, outermost first. With no name, it goes by its [place](Self::place).
    pub(crate) fn names(&self, id: SiteId, texts: &mut Texts) -> Result<Vec<TextId>, Error> {
        let lines = self.site(id).lines.iter().map(|line| line.name);
        let names = Vec::from_iter(lines.filter(|&name| !texts.get(name).is_empty()));
        if names.is_empty() { Ok(vec![texts.id(&*self.place(id, texts))?]) } else { Ok(names) }
    }

    /// Where a site is in its file, or else its address.
    pub(crate) fn place(&self, id: SiteId, texts: &Texts) -> String {
        let site = self.site(id);
        let mapping =
            site.mapping.map(|id| self.mapping(id)).filter(|mapping| mapping.kernel.is_none());
        match mapping.map(|mapping| (mapping, texts.get(mapping.path))) {
            Some((mapping, path)) if is_file(path) || path == "[vdso]" => {
                format!(
                    "{}+{:#x}",
                    path.rsplit('/').next().unwrap_or(path),
                    mapping.file_offset(site.address)
                )
            }
            _ => format!("{:#x}", site.address),
        }
    }

    pub(crate) fn pid(&self, process: ProcessId) -> Option<u32> {
        self.processes.pid(process)
    }

    /// What a thread is called at the time that has been [advanced](Self::advance) to.
    pub(crate) fn thread_name(&self, process: ProcessId, tid: u32) -> Option<TextId> {
        self.processes.name(process, tid)
    }

    pub(crate) fn last_thread_name(&self, process: ProcessId, tid: u32) -> Option<TextId> {
        self.processes.last_name(process, tid)
    }

    /// Says how many of the addresses that were looked up had no name, and why.
    #[cfg_attr(not(feature = "symbols"), expect(unused_mut, unused_variables))]
    pub(crate) fn warnings(&self, texts: &Texts) -> Vec<String> {
        let unnamed = self.known.values().filter(|&&id| !self.site(id).has_name()).count();
        let lacks_table = |key: &(Source, u64)| matches!(key.0, Source::Table(origin, _) if !self.tables.has_any(origin as usize));
        let hint = match self.known.keys().any(lacks_table) {
            true => "; a process that was killed, or still runs, has not written its symbols",
            false => "",
        };
        let all = self.sites.len().max(self.known.len());
        let mut warnings = Vec::from_iter(
            (unnamed > 0)
                .then(|| format!("{unnamed} of the {all} addresses in stacks have no name{hint}")),
        );
        #[cfg(feature = "symbols")]
        warnings.extend(self.binaries.iter().flat_map(|binaries| binaries.warnings(texts)));
        warnings
    }
}
