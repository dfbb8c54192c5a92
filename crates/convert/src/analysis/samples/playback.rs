//! Hands out the samples in order of time, each with all that is known of it.

use super::memory::Live;
use super::sample::{KernelEvents, Own, Sample, Taken};
use super::threads::Threads;
use super::{BY_KERNEL, HAS_STAND_IN, IS_SELECTED, IS_TIMED, OwnNumbers, Record, Tables};
use crate::analysis::Origins;
use crate::analysis::sorter::{Cursor, Sorter};
use crate::analysis::stacks::Stacks;
use crate::analysis::symbols::{Site, SiteId, Space};
use crate::analysis::texts::TextId;
use crate::model::meaning::SampleKind;
use crate::model::{Error, Map};

/// The origin, an index of the addresses, what names those, and whether they are an allocation's.
type OwnStack = (usize, u32, Space, bool);

#[derive(Debug)]
pub(crate) struct Playback<'a> {
    origins: &'a Origins,
    records: Sorter,
    cursor: Cursor,
    tables: Tables,
    pub(crate) live: Live,
    pub(crate) threads: Threads,
    named: Map<OwnStack, u32>,
    /// The part of each site that is not the allocation profiler's.
    outsides: Map<SiteId, Option<SiteId>>,
    /// The stack that is being named.
    sites: Vec<SiteId>,
}

impl<'a> Playback<'a> {
    pub(super) fn new(
        mut records: Sorter,
        tables: Tables,
        live: Live,
        threads: Threads,
        origins: &'a Origins,
    ) -> Result<Self, Error> {
        records.sort()?;
        let (cursor, (named, outsides, sites)) = (records.cursor()?, Default::default());
        Ok(Self { origins, records, cursor, tables, live, threads, named, outsides, sites })
    }

    pub(crate) fn events(&self) -> &KernelEvents {
        &self.tables.events
    }

    /// The next sample, unless it is later than `last_ns`.
    #[inline]
    pub(crate) fn next_until(
        &mut self,
        last_ns: u64,
        stacks: &mut Stacks,
    ) -> Result<Option<Sample>, Error> {
        let Some((time_ns, bytes)) = self.records.next_until(&mut self.cursor, last_ns)? else {
            return Ok(None);
        };
        let (record, rest) = bytes.split_at(size_of::<Record>());
        let record: Record = bytemuck::pod_read_unaligned(record);
        if record.source != BY_KERNEL {
            let more = bytemuck::pod_read_unaligned(rest);
            return self.own(time_ns, &record, more, stacks).map(Some);
        }
        let (addresses, Stacks { symbols, texts, .. }) = (rest.as_chunks().0, &mut *stacks);
        symbols.advance(time_ns, texts)?;
        self.sites.clear();
        for depth in 0..addresses.len() {
            self.sites.push(symbols.locate(0, record.space, addresses, depth, texts)?);
        }
        let ([process, event], [tid, period]) = (record.indexes, record.numbers);
        Ok(Some(Sample {
            origin: self.origins.segments[record.segment as usize].segment.origin,
            time_ns: record.has(IS_TIMED).then_some(time_ns),
            pid: symbols.pid(process),
            thread: record.present(0, tid),
            thread_name: symbols.thread_name(process, tid as u32),
            worker: None,
            is_selected: record.has(IS_SELECTED),
            taken: Taken::ByKernel { event: event as usize, period: record.present(1, period) },
            stack: stacks.add(&self.sites)?,
        }))
    }

    fn own(
        &mut self,
        time_ns: u64,
        record: &Record,
        [worker, name, address]: OwnNumbers,
        stacks: &mut Stacks,
    ) -> Result<Sample, Error> {
        let origin = self.origins.segments[record.segment as usize].segment.origin;
        let kind =
            [SampleKind::Timer, SampleKind::Switch, SampleKind::Allocation][record.source as usize];
        let ([addresses, rates], [thread, size]) = (record.indexes, record.numbers);
        self.threads.advance(time_ns)?;
        let (thread, time_ns) =
            (record.present(0, thread), record.has(IS_TIMED).then_some(time_ns));
        let is_worker =
            |&id: &u64| !record.has(HAS_STAND_IN) || self.origins.group_of(origin, id).is_some();
        let worker = record.present(2, worker).filter(is_worker);
        // A sample can come before the metadata that has its rate.
        let rates = self.tables.rates[rates as usize].or(self.origins.origins[origin].first_rates);
        let allocation = record.present(4, address).zip(time_ns);
        let own = Own {
            kind,
            rate: rates.by_kind[kind as usize],
            timer_event: rates.timer_event.filter(|_| kind == SampleKind::Timer),
            size: record.present(1, size),
            is_live: allocation
                .and_then(|(address, time_ns)| self.live.has((origin, address, time_ns))),
        };
        let space = stacks.symbols.first_alike(record.space);
        Ok(Sample {
            origin,
            time_ns,
            pid: None,
            thread,
            thread_name: record.present(3, name).map(|name| name as TextId),
            worker: worker.or_else(|| self.threads.worker_of((origin, time_ns.and(thread)?))),
            is_selected: record.has(IS_SELECTED),
            taken: Taken::ByItself(own),
            stack: self
                .own_stack((origin, addresses, space, kind == SampleKind::Allocation), stacks)?,
        })
    }

    /// Leaves out the allocation profiler's own frames, and whatever they call.
    fn own_stack(&mut self, key: OwnStack, stacks: &mut Stacks) -> Result<u32, Error> {
        if let Some(&known) = self.named.get(&key) {
            return Ok(known);
        }
        let ((origin, addresses, space, is_allocation), Stacks { symbols, texts, .. }) =
            (key, &mut *stacks);
        let addresses = &self.tables.addresses[addresses as usize];
        self.sites.clear();
        for depth in (0..addresses.len()).rev() {
            let id = symbols.locate(origin, space, addresses, depth, texts)?;
            if is_allocation && !self.outsides.contains_key(&id) {
                let site = symbols.site(id);
                let outside = match site.lines.iter().position(|line| line.is_profiler) {
                    None => Some(id),
                    Some(0) => None,
                    Some(len) => {
                        Some(symbols.add_site(Site { lines: site.lines[..len].into(), ..*site })?)
                    }
                };
                self.outsides.insert(id, outside);
            }
            let outside = if is_allocation { self.outsides[&id] } else { Some(id) };
            self.sites.extend(outside);
            if outside != Some(id) {
                break;
            }
        }
        self.sites.reverse();
        self.tables.charge.add_item::<(OwnStack, u32)>(0)?;
        stacks.add(&self.sites).inspect(|&stack| _ = self.named.insert(key, stack))
    }
}
