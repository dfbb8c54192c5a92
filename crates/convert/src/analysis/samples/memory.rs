//! Which allocations are still in use at the end of the window.

use bytemuck::{Pod, Zeroable};

use crate::analysis::Origins;
use crate::analysis::sorter::Sorter;
use crate::model::meaning::Role;
use crate::model::{Budget, Charge, Error, Event, Map};

/// The origin, the address and the time of an allocation.
type Allocation = (usize, u64, u64);

/// An allocation or its free, as it lies in the sorter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Record {
    address: u64,
    allocated_ns: u64,
    segment: u32,
    is_free: u32,
}

/// What an origin says of its allocations.
#[derive(Clone, Copy, Debug, Default)]
struct Memory {
    has_allocations: bool,
    has_frees: bool,
    lost_allocations: u64,
    lost_frees: u64,
}

impl Memory {
    fn knows_what_is_live(&self) -> bool {
        self.has_frees && self.lost_frees == 0
    }
}

#[derive(Debug)]
pub(super) struct Allocations {
    records: Sorter,
    by_origin: Map<usize, Memory>,
}

impl Allocations {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { records: Sorter::small(budget), by_origin: Map::default() }
    }

    pub(super) fn add(&mut self, event: &Event<'_>, address: Option<u64>) -> Result<(), Error> {
        self.memory(event).has_allocations = true;
        let Some((address, time_ns)) = address.zip(event.timestamp_ns) else { return Ok(()) };
        let record = Record {
            address,
            allocated_ns: time_ns,
            segment: event.position.segment as u32,
            is_free: 0,
        };
        self.records.push(time_ns, &[bytemuck::bytes_of(&record)])
    }

    /// Takes a free, or word of what the profiler has lost.
    pub(super) fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        match event.event_type.meaning.role {
            Role::Free { address, allocated_ns } => {
                self.memory(event).has_frees = true;
                let time_ns = event.timestamp_ns.unwrap_or(0);
                if let Some((address, allocated_ns)) =
                    event.integer(address).zip(event.integer(allocated_ns))
                    && time_ns <= event.position.window.until_ns
                {
                    let record = Record {
                        address,
                        allocated_ns,
                        segment: event.position.segment as u32,
                        is_free: 1,
                    };
                    // It must come after its allocation, even if that is later in the file and has the same time.
                    let time_ns = time_ns.max(allocated_ns.saturating_add(1));
                    self.records.push(time_ns, &[bytemuck::bytes_of(&record)])?;
                }
            }
            Role::LostAllocations { allocations, frees } => {
                let [allocations, frees] =
                    [allocations, frees].map(|field| event.integer(field).unwrap_or(0));
                let memory = self.memory(event);
                memory.lost_allocations = memory.lost_allocations.saturating_add(allocations);
                memory.lost_frees = memory.lost_frees.saturating_add(frees);
            }
            _ => {}
        }
        Ok(())
    }

    fn memory(&mut self, event: &Event<'_>) -> &mut Memory {
        self.by_origin.entry(event.position.origin.unwrap_or(0)).or_default()
    }

    pub(super) fn finish(mut self, origins: &Origins, budget: &Budget) -> Result<Live, Error> {
        let charge = budget.charge("the allocations that are in use at once");
        let mut live = Live { unfreed: Map::default(), by_origin: self.by_origin, charge };
        self.records.sort()?;
        self.records.for_each(|_, bytes| {
            let Record { address, allocated_ns, segment, is_free } =
                bytemuck::pod_read_unaligned(bytes);
            let facts = &origins.segments[segment as usize];
            let (origin, stretch) = (facts.segment.origin, facts.stretch);
            if is_free == 1 {
                live.unfreed.remove(&(origin, address, allocated_ns));
            } else if live.is_known_in(origin) {
                live.charge
                    .raise_to((live.unfreed.len() + 1) * Charge::size_of::<(Allocation, bool)>())?;
                let facts = &origins.origins[origin];
                let is_sure = stretch == facts.last_stretch
                    || origins.stretch_end_ns(stretch) >= facts.window.until_ns;
                live.unfreed.insert((origin, address, allocated_ns), is_sure);
            }
            Ok(())
        })?;
        Ok(live)
    }
}

#[derive(Debug)]
pub(crate) struct Live {
    /// Each is `false` if a gap follows it in the window, as its free may have been lost there.
    unfreed: Map<Allocation, bool>,
    by_origin: Map<usize, Memory>,
    charge: Charge,
}

impl Live {
    /// Whether an allocation is in use, if that can be known.
    pub(super) fn has(&self, allocation: Allocation) -> Option<bool> {
        match self.unfreed.get(&allocation) {
            Some(&is_sure) => is_sure.then_some(true),
            None => self.is_known_in(allocation.0).then_some(false),
        }
    }

    fn is_known_in(&self, origin: usize) -> bool {
        self.by_origin.get(&origin).is_some_and(Memory::knows_what_is_live)
    }

    /// Whether any origin says what it has freed.
    pub(crate) fn is_known(&self) -> bool {
        self.by_origin.values().any(Memory::knows_what_is_live)
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> + use<> {
        let sum = |count: fn(&Memory) -> u64| {
            self.by_origin.values().map(count).fold(0, u64::saturating_add)
        };
        let (allocations, frees) =
            (sum(|memory| memory.lost_allocations), sum(|memory| memory.lost_frees));
        let in_doubt = self.unfreed.values().filter(|&&is_sure| !is_sure).count() as u64;
        let without_frees = match self.is_known() {
            true => sum(|memory| (memory.has_allocations && !memory.has_frees).into()),
            false => 0,
        };
        let warnings = [
            (allocations, format!("the profiler dropped {allocations} samples, so totals are low")),
            (
                frees,
                format!(
                    "the profiler dropped {frees} frees, so memory in use is left out for that process"
                ),
            ),
            (
                without_frees,
                format!(
                    "{without_frees} of the processes record no frees, so their memory in use is left out"
                ),
            ),
            (
                in_doubt,
                format!(
                    "{in_doubt} of the allocations may have been freed in a gap, and are not counted as in use"
                ),
            ),
        ];
        warnings.into_iter().filter_map(|(count, warning)| (count > 0).then_some(warning))
    }
}
