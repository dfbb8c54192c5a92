//! Counts the samples of one kind that a process took of itself, each with its worker, its rate, and whether it was ever freed.
//!
//! All of that can be known only in order of time, which files are not in. So the samples, the
//! frees and the sightings of workers go through a sorter first.

use bytemuck::{Pod, Zeroable};

use super::stacks::{Stacks, intern};
use super::threads::Threads;
use crate::analysis::Origins;
use crate::analysis::sorter::Sorter;
use crate::analysis::symbols::{Space, Symbols};
use crate::analysis::texts::TextId;
use crate::model::meaning::{self, Activity, Role, SampleKind};
use crate::model::{
    Budget, Charge, Error, Event, EventType, Interest, Map, Numbered, PoolCache, Rates, Value,
};

/// What tells samples apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) origin: usize,
    /// An index of [`Tally::stacks`], and what names it.
    pub(super) stack: u32,
    pub(super) space: Space,
    pub(super) thread: Option<u64>,
    pub(super) thread_name: Option<TextId>,
    pub(super) worker: Option<u64>,
    /// Of an allocation.
    pub(super) size: Option<u64>,
    /// An index of [`Tally::rates`].
    pub(super) rates: u32,
    /// Whether it is an allocation that is known to be in use at the end of the window.
    pub(super) is_live: bool,
}

/// The samples, counted.
#[derive(Debug)]
pub(super) struct Tally {
    /// In order of their keys.
    pub(super) counts: Vec<(Key, u64)>,
    /// Addresses, leaf first.
    pub(super) stacks: Numbered<Box<[[u8; 8]]>>,
    pub(super) rates: Numbered<Rates>,
    /// By origin.
    pub(super) memory: Map<usize, Memory>,
    charge: Charge,
}

/// What an origin says of its allocations.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memory {
    pub(super) has_allocations: bool,
    pub(super) has_frees: bool,
    pub(super) lost_allocations: u64,
    pub(super) lost_frees: u64,
    /// How many allocations come before a gap, and have no free that is known.
    pub(super) in_doubt: u64,
}

impl Memory {
    pub(super) fn knows_what_is_live(&self) -> bool {
        self.has_frees && self.lost_frees == 0
    }
}

/// A sample, a free or a sighting, as it lies in the sorter. `present` has a bit for each of `numbers`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Record {
    numbers: [u64; 6],
    segment: u32,
    stack: u32,
    space: Space,
    rates: u32,
    present: u32,
    what: u32,
}

const SAMPLE: u32 = 0;
/// A sample whose worker's id stands for none, unless the trace lists it.
const SAMPLE_OF_STAND_IN: u32 = 1;
const FREE: u32 = 2;
const SIGHTING: u32 = 3;

impl Record {
    /// `numbers` are the thread, the worker, the thread's name, and an allocation's size, address and time.
    fn new(what: u32, event: &Event<'_>, numbers: [Option<u64>; 6]) -> Self {
        let present =
            numbers.iter().rfold(0, |bits, number| bits << 1 | u32::from(number.is_some()));
        let (numbers, segment) =
            (numbers.map(Option::unwrap_or_default), event.position.segment as u32);
        Self { numbers, segment, present, what, ..Self::default() }
    }

    fn numbers(&self) -> [Option<u64>; 6] {
        std::array::from_fn(|index| (self.present >> index & 1 == 1).then_some(self.numbers[index]))
    }
}

#[derive(Debug)]
pub(super) struct Samples {
    kind: SampleKind,
    budget: Budget,
    records: Sorter,
    pooled_stacks: PoolCache<(), u32>,
    tally: Tally,
}

impl Samples {
    pub(super) fn new(kind: SampleKind, budget: &Budget) -> Self {
        let tally = Tally {
            counts: Vec::new(),
            stacks: Numbered::default(),
            rates: Numbered::default(),
            memory: Map::default(),
            charge: budget.charge("the distinct stacks and samples"),
        };
        Self {
            kind,
            budget: budget.clone(),
            records: Sorter::new(budget),
            pooled_stacks: PoolCache::default(),
            tally,
        }
    }

    fn sample(
        &mut self,
        event: &Event<'_>,
        fields: &meaning::Sample,
        stacks: &mut Stacks,
    ) -> Result<Option<Record>, Error> {
        let source = usize::try_from(event.integer(fields.source).unwrap_or(0));
        if source.ok().and_then(|source| fields.kinds.get(source)) != Some(&self.kind) {
            return Ok(None);
        }
        let tally = &mut self.tally;
        let (addresses, key) = match fields.stack.and_then(|position| event.values.get(position)) {
            Some(Value::Stack(stack)) => (stack.as_le_bytes(), stack.key),
            _ => (&[][..], None),
        };
        let kept = stacks.cut(addresses);
        let stack = self
            .pooled_stacks
            .get_or_make(key, (), || intern(&mut tally.stacks, kept, &mut tally.charge))?;
        let (rates, is_new) = tally.rates.insert_full(event.position.rates);
        if is_new {
            tally.charge.add_item::<Rates>(0)?;
        }
        let name = event.text(fields.thread_name).map(|name| stacks.texts.id(name)).transpose()?;
        let worker = fields.worker.and_then(|worker| event.integer(worker.id));
        let is_stand_in = fields
            .worker
            .iter()
            .flat_map(|worker| worker.stand_ins)
            .any(|&(id, _)| Some(id) == worker);
        let [thread, size, address] =
            [fields.thread, fields.size, fields.address].map(|field| event.integer(field));
        let numbers = [thread, worker, name.map(u64::from), size, address, event.timestamp_ns];
        let record =
            Record::new(if is_stand_in { SAMPLE_OF_STAND_IN } else { SAMPLE }, event, numbers);
        Ok(Some(Record {
            stack,
            space: stacks.symbols.space_of(event)?,
            rates: rates as u32,
            ..record
        }))
    }

    fn memory(&mut self, event: &Event<'_>) -> &mut Memory {
        self.tally.memory.entry(event.position.origin.unwrap_or(0)).or_default()
    }

    pub(super) fn finish(self, origins: &Origins, symbols: &Symbols) -> Result<Tally, Error> {
        let Self { mut records, mut tally, budget, .. } = self;
        records.sort();
        let (mut threads, mut counts) = (Threads::new(&budget), Map::<Key, u64>::default());
        let charge = &mut tally.charge;
        let mut settle = |key: Key, worker: Option<u64>, count: u64| {
            let total = counts.entry(Key { worker: key.worker.or(worker), ..key }).or_default();
            *total += count;
            if *total == count { charge.add_item::<(Key, u64)>(0) } else { Ok(()) }
        };
        // A sample is counted once it is known whether it was freed, which takes a first pass.
        let live = live_allocations(&records, origins, &mut tally.memory, &budget)?;
        records.for_each(|_, bytes| {
            let record: Record = bytemuck::pod_read_unaligned(bytes);
            let [thread, worker, name, size, address, time] = record.numbers();
            let origin = origins.segments[record.segment as usize].segment.origin;
            match (record.what, thread, worker) {
                (SIGHTING, Some(thread), Some(worker)) => {
                    return threads.sighting((origin, thread), worker, &mut settle);
                }
                (SIGHTING | FREE, ..) => return Ok(()),
                _ => {}
            }
            let key = Key {
                origin,
                stack: record.stack,
                space: symbols.first_alike(record.space),
                thread,
                thread_name: name.map(|name| name as TextId),
                worker: worker
                    .filter(|&id| record.what == SAMPLE || origins.group_of(origin, id).is_some()),
                size,
                rates: record.rates,
                is_live: address
                    .zip(time)
                    .is_some_and(|(address, time)| live.0.contains_key(&(origin, address, time))),
            };
            match thread.filter(|_| key.worker.is_none() && time.is_some()) {
                Some(thread) => threads.sample((origin, thread), key),
                None => settle(key, None, 1),
            }
        })?;
        threads.finish(&mut settle)?;
        tally.counts = counts.into_iter().collect();
        tally.counts.sort_unstable();
        Ok(tally)
    }
}

/// The origin, the address and the time of an allocation.
type Allocation = (usize, u64, u64);

/// The allocations that are known not to be freed, each with its stretch.
fn live_allocations(
    records: &Sorter,
    origins: &Origins,
    memory: &mut Map<usize, Memory>,
    budget: &Budget,
) -> Result<(Map<Allocation, usize>, Charge), Error> {
    let (mut live, mut charge) =
        (Map::default(), budget.charge("the allocations that are in use at once"));
    if memory.values().any(Memory::knows_what_is_live) {
        records.for_each(|_, bytes| {
            let record: Record = bytemuck::pod_read_unaligned(bytes);
            let [.., Some(address), Some(time)] = record.numbers() else { return Ok(()) };
            let facts = &origins.segments[record.segment as usize];
            let allocation = (facts.segment.origin, address, time);
            if record.what == FREE {
                live.remove(&allocation);
            } else if memory.get(&allocation.0).is_some_and(Memory::knows_what_is_live) {
                charge.raise_to((live.len() + 1) * Charge::size_of::<(Allocation, usize)>())?;
                live.insert(allocation, facts.stretch);
            }
            Ok(())
        })?;
    }
    // Its free may have been lost in a gap that comes before the window's end.
    live.retain(|&(origin, ..), &mut stretch| {
        let facts = &origins.origins[origin];
        let is_sure = stretch == facts.last_stretch
            || origins.stretch_end_ns(stretch) >= facts.window.until_ns;
        memory.entry(origin).or_default().in_doubt += u64::from(!is_sure);
        is_sure
    });
    Ok((live, charge))
}

impl Samples {
    pub(super) fn interest(&self, event_type: &EventType) -> Interest {
        let is_memory = self.kind == SampleKind::Allocation;
        match event_type.meaning.role {
            Role::Sample(sample) if sample.kinds.contains(&self.kind) => Interest::Values,
            Role::Activity(Activity { thread: Some(_), .. }) => Interest::Always,
            Role::Free { .. } | Role::LostAllocations { .. } if is_memory => Interest::Always,
            _ => Interest::Nothing,
        }
    }

    pub(super) fn event(&mut self, event: &Event<'_>, stacks: &mut Stacks) -> Result<(), Error> {
        let mut time = event.timestamp_ns.unwrap_or(0);
        let record = match &event.event_type.meaning.role {
            Role::Sample(fields) => {
                if self.kind == SampleKind::Allocation {
                    self.memory(event).has_allocations = true;
                }
                self.sample(event, fields, stacks)?
            }
            Role::Activity(Activity { worker, thread, .. }) => {
                let (thread, worker) = (event.integer(*thread), event.integer(worker.id));
                Some(Record::new(SIGHTING, event, [thread, worker, None, None, None, None]))
            }
            &Role::Free { address, allocated_ns } => {
                self.memory(event).has_frees = true;
                let (address, allocated_ns) = (event.integer(address), event.integer(allocated_ns));
                let is_in_time = time <= event.position.window.until_ns;
                // It must come after its allocation, even if that is later in the file and has the same time.
                time = time.max(allocated_ns.unwrap_or(0).saturating_add(1));
                is_in_time.then(|| {
                    Record::new(FREE, event, [None, None, None, None, address, allocated_ns])
                })
            }
            &Role::LostAllocations { allocations, frees } => {
                let (lost, memory) = (
                    [allocations, frees].map(|field| event.integer(field).unwrap_or(0)),
                    self.memory(event),
                );
                memory.lost_allocations = memory.lost_allocations.saturating_add(lost[0]);
                memory.lost_frees = memory.lost_frees.saturating_add(lost[1]);
                None
            }
            _ => None,
        };
        record.map_or(Ok(()), |record| self.records.push(time, &[bytemuck::bytes_of(&record)]))
    }
}
