//! What a firmware's ELF file adds to a capture: its definitions, and the names of its tasks and
//! interrupts. They go in as packets, so that the capture stands alone.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use tracewire::link::write::{
    FieldValue, Id, MAX_BYTES, PacketWriter, Record, RecordHead, build_id,
};
use tracewire::link::{Boot, Builtin, FIRST_DEFINED_ID, Header, Item, MAX_DEFINITION_LEN, Value};
use tracewire_convert::model::Error;

use crate::outcome::Outcome;

const DEFINITIONS: &str = "tracewire_definitions";
/// As cortex-m-rt, ST's files and CMSIS call it.
const VECTOR_TABLES: [&str; 3] = [".vector_table", ".isr_vector", ".vectors"];
/// The `static` in which Embassy keeps the tasks of one function.
const POOL: &str = "::POOL";

pub(super) struct Firmware {
    build: u32,
    definitions: Vec<Vec<u8>>,
    /// By address: how far from it a task may lie, and its name.
    tasks: BTreeMap<u64, (u64, String)>,
    /// By number.
    interrupts: Vec<Option<String>>,
}

impl Firmware {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(Error::Read)?;
        let elf = object::File::parse(&*bytes)
            .map_err(|error| Error::Usage(format!("this is not ELF: {error}")))?;
        if !elf.is_little_endian() || elf.is_64() {
            return Err(Error::Usage("this is not for a little-endian device of 32 bits".into()));
        }
        let definitions = definitions(&elf).ok_or_else(|| {
            Error::Usage(format!(
                "this has no sound section {DEFINITIONS}; is its recorder turned on?"
            ))
        })?;
        Ok(Self {
            build: build_id(definitions.iter().map(Vec::as_slice)),
            definitions,
            tasks: tasks(&elf),
            interrupts: interrupts(&elf).unwrap_or_default(),
        })
    }

    fn task(&self, id: u64) -> Option<&str> {
        let (address, (len, name)) = self.tasks.range(..=id).next_back()?;
        (id - address < *len).then_some(name)
    }
}

fn words<'a>(section: &impl ObjectSection<'a>) -> Option<Vec<u64>> {
    Some(
        section
            .data()
            .ok()?
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word).into())
            .collect(),
    )
}

/// Each entry is an address and a length.
fn definitions(elf: &object::File<'_>) -> Option<Vec<Vec<u8>>> {
    let entries = words(&elf.section_by_name(DEFINITIONS)?)?;
    let constants = Vec::from_iter(elf.sections().filter(|section| {
        matches!(
            section.kind(),
            SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
        )
    }));
    let read = |&[address, len]: &[u64; 2]| {
        let bytes =
            constants.iter().find_map(|section| section.data_range(address, len).ok()?)?;
        (bytes.len() <= MAX_DEFINITION_LEN).then(|| bytes.to_vec())
    };
    let entries = entries.as_chunks().0;
    (entries.len() <= usize::from(u16::MAX - FIRST_DEFINED_ID))
        .then(|| entries.iter().map(read).collect())?
}

/// A task is named for the variable at its address. Within a variable it is not, as that may be a
/// heap, unless it is one of Embassy's pools.
fn tasks(elf: &object::File<'_>) -> BTreeMap<u64, (u64, String)> {
    let variables = elf.symbols().filter(|symbol| {
        let section = symbol.section_index().and_then(|index| elf.section_by_index(index).ok());
        let is_in_ram = section.is_some_and(|it| {
            matches!(it.kind(), SectionKind::Data | SectionKind::UninitializedData)
        });
        is_in_ram && symbol.kind() == SymbolKind::Data && symbol.size() > 0
    });
    let task = |symbol: object::Symbol<'_, '_>| {
        let path = format!("{:#}", rustc_demangle::demangle(symbol.name().ok()?));
        let (path, len) =
            path.strip_suffix(POOL).map_or((&*path, 1), |function| (function, symbol.size()));
        let name = path.rsplit("::").next()?;
        Some((symbol.address(), (len, name.strip_prefix("__embassy_").unwrap_or(name).to_owned())))
    };
    variables.filter_map(task).collect()
}

/// An interrupt is named for its handler, unless that has several names, as a default one has.
fn interrupts(elf: &object::File<'_>) -> Option<Vec<Option<String>>> {
    let table = VECTOR_TABLES.iter().find_map(|name| elf.section_by_name(name));
    let handlers = words(&table.filter(|_| elf.architecture() == Architecture::Arm)?)?;
    let mut functions = BTreeMap::new();
    for symbol in
        elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_global())
    {
        functions
            .entry(symbol.address())
            .and_modify(|name| *name = None)
            .or_insert(symbol.name().ok());
    }
    Some(handlers.iter().map(|address| Some((*functions.get(address)?)?.to_owned())).collect())
}

/// Watches a link, and makes the packets that the firmware's file has for it.
pub(super) struct Supplier {
    firmware: Firmware,
    /// The current boot, if it is of this firmware.
    boot: Option<Boot>,
    needs_definitions: bool,
    /// What has been seen in this boot, by the event that would name it, with its id.
    seen: HashSet<(u16, u32)>,
    /// Those of them that are new, and the time of each.
    unnamed: Vec<(Builtin, u32, u64)>,
}

impl Supplier {
    pub(super) fn new(firmware: Firmware) -> Self {
        Self {
            firmware,
            boot: None,
            needs_definitions: false,
            seen: HashSet::new(),
            unnamed: Vec::new(),
        }
    }

    pub(super) fn observe(&mut self, item: &Item<'_>, outcome: &Outcome) {
        match item {
            Item::Boot { boot, .. } => {
                self.boot = Some(*boot).filter(|boot| boot.build == self.firmware.build);
                (self.needs_definitions, self.seen, self.unnamed) =
                    (true, HashSet::new(), Vec::new());
                if self.boot.is_none() {
                    outcome.say(
                        "warning",
                        &"the ELF file is not used, as another build has sent this",
                    );
                }
            }
            Item::Event(event) => {
                let Some(Value::UInt(id)) = event.values().next() else { return };
                let (id, ticks) = (id as u32, event.ticks());
                match Builtin::from_id(event.id()) {
                    // The device's own name for a task is the better one.
                    Some(Builtin::TaskName | Builtin::TaskNameText)
                        if self.firmware.task(id.into()).is_some() =>
                    {
                        self.seen.insert((Builtin::TaskNameText.id(), id));
                        self.unnamed.retain(|&(builtin, task, _)| {
                            (builtin, task) != (Builtin::TaskNameText, id)
                        });
                    }
                    Some(Builtin::TaskReady | Builtin::TaskRun) => {
                        self.see(Builtin::TaskNameText, id, ticks)
                    }
                    Some(Builtin::InterruptEnter) => self.see(Builtin::InterruptName, id, ticks),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Only what has a name is remembered, so that the file bounds the memory.
    fn see(&mut self, naming: Builtin, id: u32, ticks: u64) {
        if self.name(naming, id).is_some() && self.seen.insert((naming.id(), id)) {
            self.unnamed.push((naming, id, ticks));
        }
    }

    fn name(&self, naming: Builtin, id: u32) -> Option<&str> {
        match naming {
            Builtin::InterruptName => self.firmware.interrupts.get(id as usize)?.as_deref(),
            _ => self.firmware.task(id.into()),
        }
    }

    /// Adds to `out` the packets for what it has observed since the last call.
    pub(super) fn supply(&mut self, out: &mut Vec<u8>) {
        let Some(boot) = self.boot else { return };
        let mut writer = PacketWriter::new();
        if std::mem::take(&mut self.needs_definitions) {
            let mut definitions =
                self.firmware.definitions.iter().zip(FIRST_DEFINED_ID..=u16::MAX).peekable();
            while let Some(&(_, first_id)) = definitions.peek() {
                writer.begin_definitions(boot.build, first_id);
                while definitions
                    .next_if(|(definition, _)| writer.add_definition(definition))
                    .is_some()
                {}
                out.extend(writer.seal());
            }
        }
        for (naming, id, ticks) in std::mem::take(&mut self.unnamed) {
            let mut words = [0; 2 + MAX_BYTES / 4];
            let mut record = Record::new(RecordHead::new(naming.id(), 2), &mut words);
            if naming == Builtin::InterruptName {
                id.put(&mut record)
            } else {
                Id(id).put(&mut record)
            }
            record.put(self.name(naming, id).unwrap_or_default());
            writer.begin_notes(&Header { boot, sequence: 0, dropped: 0, ticks });
            writer.add_event(record.head(), 0, record.words());
            out.extend(writer.seal());
        }
    }
}
