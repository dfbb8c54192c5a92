//! The samples that a process took of itself, or that a kernel took of it.
//!
//! A sample's names, its worker, and whether it was ever freed can be known only in order of time,
//! which files are not in. So [`Samples`] gathers them, and a [`Playback`] hands them out.

mod memory;
mod playback;
mod sample;
mod threads;

use bytemuck::{Pod, Zeroable};

use super::Origins;
use super::sorter::Sorter;
use super::stacks::{Stacks, intern};
use super::symbols::Space;
use crate::model::meaning::{self, Activity, Measure, Role, SampleKind};
use crate::model::stacks::OnThread;
use crate::model::{
    Budget, Charge, Error, Event, EventType, Interest, Numbered, PoolCache, Rates, Value,
};
use memory::Allocations;
pub(crate) use playback::Playback;
pub(crate) use sample::{DEFAULT_HZ, KernelEvents, Own, Sample, Taken, ValueType};
use threads::Sightings;

/// A sample as it lies in the sorter. A kernel's has its addresses behind it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Record {
    /// The thread, and the period or an allocation's size.
    numbers: [u64; 2],
    segment: u32,
    space: Space,
    /// The process and the index of a kernel's event, or else the indexes of the addresses and of the rates.
    indexes: [u32; 2],
    /// A bit for each of `numbers` and then for each of [`OwnNumbers`], and the flags.
    bits: u32,
    /// The index of a [`SampleKind`], or [`BY_KERNEL`].
    source: u32,
}

/// What follows the record of a process's own sample: its worker, its thread's name, and an allocation's address.
type OwnNumbers = [u64; 3];

const BY_KERNEL: u32 = u32::MAX;
const IS_TIMED: u32 = 1 << 8;
const IS_SELECTED: u32 = 1 << 9;
/// Its worker's id stands for none, unless the trace lists it.
const HAS_STAND_IN: u32 = 1 << 10;

impl Record {
    fn new(event: &Event<'_>, numbers: &[Option<u64>]) -> Self {
        let present =
            numbers.iter().rfold(0, |bits, number| bits << 1 | u32::from(number.is_some()));
        let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
        Self {
            numbers: [0, 1].map(|index| numbers[index].unwrap_or(0)),
            segment: event.position.segment as u32,
            bits: present
                | flag(event.timestamp_ns.is_some(), IS_TIMED)
                | flag(event.is_selected(), IS_SELECTED),
            ..Self::default()
        }
    }

    /// `number`, if the one with this index is present.
    fn present(&self, index: usize, number: u64) -> Option<u64> {
        self.has(1 << index).then_some(number)
    }

    fn has(&self, flag: u32) -> bool {
        self.bits & flag != 0
    }
}

/// What the indexes in records stand for.
#[derive(Debug)]
struct Tables {
    /// Leaf first.
    addresses: Numbered<Box<[[u8; 8]]>>,
    rates: Numbered<Rates>,
    events: KernelEvents,
    charge: Charge,
}

#[derive(Debug)]
pub(crate) struct Samples {
    /// With none, all samples are taken, and also those that the selection does not pass.
    only: Option<SampleKind>,
    records: Sorter,
    tables: Tables,
    pooled_stacks: PoolCache<(), u32>,
    allocations: Allocations,
    sightings: Sightings,
    budget: Budget,
}

impl Samples {
    pub(crate) fn new(only: Option<SampleKind>, budget: &Budget) -> Self {
        let tables = Tables {
            addresses: Numbered::default(),
            rates: Numbered::default(),
            events: KernelEvents::default(),
            charge: budget.charge("the distinct stacks and samples"),
        };
        Self {
            only,
            records: Sorter::new(budget),
            tables,
            pooled_stacks: PoolCache::default(),
            allocations: Allocations::new(budget),
            sightings: Sightings::new(budget),
            budget: budget.clone(),
        }
    }

    fn takes(&self, kind: SampleKind) -> bool {
        self.only.is_none_or(|only| only == kind)
    }

    pub(crate) fn interest(&self, event_type: &EventType) -> Interest {
        let selected = |interest| self.only.map_or(Interest::Always, |_| interest);
        match event_type.meaning.role {
            Role::Symbol(_) | Role::Activity(Activity { thread: Some(_), .. }) => Interest::Always,
            Role::Sample(sample) if sample.kinds.iter().any(|&kind| self.takes(kind)) => {
                selected(Interest::Values)
            }
            // Whatever a kernel counts can drive a timer.
            Role::Sampled(measure)
                if self.takes(SampleKind::Timer)
                    || measure == Measure::Switches && self.takes(SampleKind::Switch) =>
            {
                selected(Interest::Counts)
            }
            Role::Free { .. } | Role::LostAllocations { .. }
                if self.takes(SampleKind::Allocation) =>
            {
                Interest::Always
            }
            _ => Interest::Nothing,
        }
    }

    #[inline]
    pub(crate) fn event(&mut self, event: &Event<'_>, stacks: &mut Stacks) -> Result<(), Error> {
        match (&event.event_type.meaning.role, event.on_thread) {
            (Role::Symbol(fields), _) => stacks.symbols.define(event, fields, &mut stacks.texts),
            (Role::Sample(fields), _) => self.add_own(event, fields, stacks),
            (&Role::Sampled(measure), Some(on)) => self.add_kernels(event, on, measure, stacks),
            (Role::Activity(activity), _) => self.sightings.add(event, activity),
            _ => self.allocations.event(event),
        }
    }

    fn add_own(
        &mut self,
        event: &Event<'_>,
        fields: &meaning::Sample,
        stacks: &mut Stacks,
    ) -> Result<(), Error> {
        let source = usize::try_from(event.integer(fields.source).unwrap_or(0)).ok();
        let Some(&kind) =
            source.and_then(|source| fields.kinds.get(source)).filter(|&&kind| self.takes(kind))
        else {
            return Ok(());
        };
        let (addresses, key) = match fields.stack.and_then(|position| event.values.get(position)) {
            Some(Value::Stack(stack)) => (stack.as_le_bytes(), stack.key),
            _ => (&[][..], None),
        };
        let (kept, tables) = (stacks.cut(addresses), &mut self.tables);
        let stack = self
            .pooled_stacks
            .get_or_make(key, (), || intern(&mut tables.addresses, kept, &mut tables.charge))?;
        let (rates, is_new) = tables.rates.insert_full(event.position.rates);
        if is_new {
            tables.charge.add_item::<Rates>(0)?;
        }
        let name = event.text(fields.thread_name).map(|name| stacks.texts.id(name)).transpose()?;
        let worker = fields.worker.and_then(|worker| event.integer(worker.id));
        let [thread, size, address] =
            [fields.thread, fields.size, fields.address].map(|field| event.integer(field));
        if kind == SampleKind::Allocation && event.is_selected() {
            self.allocations.add(event, address)?;
        }
        let numbers = [thread, size, worker, name.map(u64::from), address];
        let mut record = Record {
            space: stacks.symbols.space_of(event)?,
            indexes: [stack, rates as u32],
            source: kind as u32,
            ..Record::new(event, &numbers)
        };
        if fields.worker.zip(worker).is_some_and(|(worker, id)| worker.stand_in(id).is_some()) {
            record.bits |= HAS_STAND_IN;
        }
        let more: OwnNumbers = [2, 3, 4].map(|index| numbers[index].unwrap_or(0));
        let parts = [bytemuck::bytes_of(&record), bytemuck::bytes_of(&more)];
        self.records.push(event.timestamp_ns.unwrap_or(0), &parts)
    }

    fn add_kernels(
        &mut self,
        event: &Event<'_>,
        on: &OnThread<'_>,
        measure: Measure,
        stacks: &mut Stacks,
    ) -> Result<(), Error> {
        let number = self.tables.events.add(event.event_type, measure, on.period);
        let process = stacks.symbols.process(on.thread.map(|thread| thread.pid))?;
        let record = Record {
            space: Space::of_process(process, on),
            indexes: [process, number],
            source: BY_KERNEL,
            ..Record::new(event, &[on.thread.map(|thread| thread.tid.into()), on.period])
        };
        let addresses = stacks.cut(on.stack.as_le_bytes()).as_flattened();
        self.records
            .push(event.timestamp_ns.unwrap_or(0), &[bytemuck::bytes_of(&record), addresses])
    }

    pub(crate) fn finish<'a>(
        self,
        origins: &'a Origins,
        stacks: &mut Stacks,
    ) -> Result<Playback<'a>, Error> {
        stacks.symbols.seal()?;
        let live = self.allocations.finish(origins, &self.budget)?;
        let threads = self.sightings.finish(origins, &self.budget)?;
        Playback::new(self.records, self.tables, live, threads, origins)
    }
}
