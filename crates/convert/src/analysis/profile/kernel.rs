//! Sums the samples that a kernel took. What their addresses mean is known only in order of time.

use std::collections::hash_map::Entry;

use bytemuck::{Pod, Zeroable};

use super::stacks::{Stacks, signed};
use super::sums::{CPU, MAX_EVENTS, SAMPLES, Sums, ValueType};
use crate::analysis::sorter::Sorter;
use crate::analysis::symbols::{ProcessId, Space};
use crate::model::meaning::Measure;
use crate::model::stacks::OnThread;
use crate::model::{Budget, Error, Event, Map};

/// A sample as it lies in the sorter, before its addresses.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Record {
    period: u64,
    space: Space,
    process: ProcessId,
    tid: u32,
    /// An index of the events, or one past them.
    event: u32,
}

#[derive(Debug)]
pub(super) struct KernelSamples {
    records: Sorter,
    /// The names of the first events that were sampled, and whether there were others.
    events: Vec<(String, Measure)>,
    has_other_events: bool,
    /// By type index, the number of its event.
    numbers: Vec<Option<u32>>,
    /// Of the first sample.
    period: u64,
    without_period: u64,
}

impl KernelSamples {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            records: Sorter::new(budget),
            events: Vec::new(),
            has_other_events: false,
            numbers: Vec::new(),
            period: 0,
            without_period: 0,
        }
    }

    pub(super) fn add(
        &mut self,
        event: &Event<'_>,
        on: &OnThread<'_>,
        measure: Measure,
        stacks: &mut Stacks,
    ) -> Result<(), Error> {
        let period = on.period.unwrap_or(1);
        self.without_period += u64::from(on.period.is_none());
        let number = *event.event_type.slot(&mut self.numbers).get_or_insert_with(|| {
            let name = &event.event_type.name;
            let known =
                self.events.iter().position(|event| event.0 == *name).unwrap_or(self.events.len());
            if known == MAX_EVENTS {
                self.has_other_events = true;
            } else if known == self.events.len() {
                self.events.push((name.clone(), measure));
                self.period = if known == 0 { period } else { self.period };
            }
            known as u32
        });
        let (pid, tid) = on.thread.map(|thread| (thread.pid, thread.tid)).unzip();
        let process = stacks.symbols.process(pid)?;
        let space = Space::of_process(process, on);
        let record = Record { period, space, process, tid: tid.unwrap_or(0), event: number };
        let addresses = stacks.cut(on.stack.as_le_bytes()).as_flattened();
        self.records
            .push(event.timestamp_ns.unwrap_or(0), &[bytemuck::bytes_of(&record), addresses])
    }

    /// The names of the events whose samples are counted together, if there are several.
    pub(super) fn mixed_events(&self) -> Option<String> {
        let names = self
            .events
            .iter()
            .map(|event| &*event.0)
            .chain(self.has_other_events.then_some("others"));
        (self.events.len() > 1).then(|| Vec::from_iter(names).join(", "))
    }

    pub(super) fn warning(&self) -> Option<String> {
        let count = self.without_period;
        (count > 0).then(|| {
            format!("{count} of the samples have no period, so each counts only for itself")
        })
    }

    /// Beside the count of samples, each event has a value: the sum of its periods.
    fn types(&self) -> Vec<ValueType<'_>> {
        let clocks = self.events.iter().filter(|event| event.1 == Measure::CpuTime).count();
        let events = self.events.iter().map(|(name, measure)| match measure {
            Measure::CpuTime if clocks == 1 && self.without_period == 0 => CPU,
            Measure::CpuTime if self.without_period == 0 => [name, "nanoseconds"],
            _ => [name, "count"],
        });
        [SAMPLES]
            .into_iter()
            .chain(events)
            .chain(self.has_other_events.then_some(["other events", "count"]))
            .collect()
    }

    pub(super) fn finish(
        mut self,
        stacks: &mut Stacks,
        budget: &Budget,
    ) -> Result<Option<Sums>, Error> {
        if self.events.is_empty() {
            return Ok(None);
        }
        self.records.sort();
        let (types, mut stack) = (self.types(), Vec::new());
        let mut sums =
            Sums::of_trace(&types, (signed(self.period), types[1]), &mut stacks.texts, budget)?;
        let (mut threads, mut charge) =
            (Map::default(), budget.charge("the threads and their samples"));
        self.records.for_each(|time_ns, bytes| {
            let (record, addresses) = bytes.split_at(size_of::<Record>());
            let Record { period, space, process, tid, event } =
                bytemuck::pod_read_unaligned(record);
            let (addresses, Stacks { symbols, texts, .. }) =
                (addresses.as_chunks().0, &mut *stacks);
            symbols.advance(time_ns, texts)?;
            stack.clear();
            for depth in 0..addresses.len() {
                stack.push(symbols.locate(0, space, addresses, depth, texts)?);
            }
            let (name, pid) =
                (symbols.thread_name(process, tid), symbols.pid(process).map(u64::from));
            let labels = match threads.entry((process, tid, name)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    charge.add_item::<[u32; 5]>(0)?;
                    *new.insert(stacks.labels_of(
                        name,
                        &[("pid", pid, ""), ("tid", pid.and(Some(tid.into())), "")],
                    )?)
                }
            };
            sums.add(stacks.row(&stack, labels)?, [(0, 1), (1 + event as usize, signed(period))])
        })?;
        Ok(Some(sums))
    }
}
