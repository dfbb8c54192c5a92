//! What the samples of a tally stand for.

use super::stacks::Stacks;
use super::sums::{CPU, MAX_EVENTS, SAMPLES, Sums, ValueType};
use super::tally::{Key, Memory, Tally};
use crate::analysis::Origins;
use crate::analysis::symbols::{Site, SiteId};
use crate::model::meaning::SampleKind;
use crate::model::{Budget, Error, Map, Numbered, Rates};

/// What a timer is taken to run at if the trace does not say.
const DEFAULT_HZ: u64 = 99;

const SWITCHES: ValueType<'_> = ["switches", "count"];
const MEMORY: [ValueType<'_>; 4] = [
    ["alloc_objects", "count"],
    ["alloc_space", "bytes"],
    ["inuse_objects", "count"],
    ["inuse_space", "bytes"],
];

/// The values that each sample of a profile has.
pub(super) struct Weights<'a> {
    kind: SampleKind,
    origins: &'a Origins,
    /// Those of the tally, by index.
    rates: Vec<Rates>,
    /// What drove the timers, where `None` is CPU time.
    timers: Numbered<Option<usize>>,
    types: Vec<ValueType<'a>>,
    period_type: ValueType<'a>,
    /// Between the first samples.
    period: i64,
    lacks_rate: bool,
}

impl<'a> Weights<'a> {
    pub(super) fn new(kind: SampleKind, tally: &Tally, origins: &'a Origins) -> Self {
        let mut weights = Self {
            kind,
            origins,
            rates: tally.rates.iter().copied().collect(),
            timers: Numbered::default(),
            types: Vec::new(),
            period_type: CPU,
            period: 0,
            lacks_rate: false,
        };
        for (key, _) in &tally.counts {
            let rates = weights.rates(key);
            weights.timers.insert(rates.timer_event);
            weights.lacks_rate |= weights.rate(rates).is_none()
                && (kind != SampleKind::Timer || rates.timer_event.is_none());
        }
        let first = tally.counts.first().map_or(Rates::default(), |(key, _)| weights.rates(key));
        weights.timers.insert(first.timer_event);
        weights.period = weights.period(first) as i64;
        let knows_what_is_live = tally.memory.values().any(Memory::knows_what_is_live);
        weights.types = match kind {
            SampleKind::Timer => [SAMPLES].into_iter().chain(weights.timer_types()).collect(),
            SampleKind::Switch => vec![SAMPLES, SWITCHES],
            SampleKind::Allocation => MEMORY[..if knows_what_is_live { 4 } else { 2 }].to_vec(),
        };
        weights.period_type =
            if kind == SampleKind::Allocation { ["space", "bytes"] } else { weights.types[1] };
        weights
    }

    /// How many events one sample of such a timer stands for is not recorded, so it counts samples.
    fn timer_types(&self) -> impl Iterator<Item = ValueType<'a>> {
        let origins = self.origins;
        let named = self.timers.iter().take(MAX_EVENTS);
        let named =
            named.map(|timer| timer.map_or(CPU, |event| [origins.timer_event(event), "samples"]));
        named.chain((self.timers.len() > MAX_EVENTS).then_some(["other events", "samples"]))
    }

    /// A sample can come before the metadata that has its rate.
    fn rates(&self, key: &Key) -> Rates {
        self.rates[key.rates as usize].or(self.origins.origins[key.origin].first_rates)
    }

    fn rate(&self, rates: Rates) -> Option<u64> {
        rates.by_kind[self.kind as usize]
    }

    /// The nanoseconds, switches or bytes between two samples.
    fn period(&self, rates: Rates) -> f64 {
        match (self.kind, rates.timer_event) {
            (SampleKind::Timer, None) => {
                (1e9 / self.rate(rates).unwrap_or(DEFAULT_HZ) as f64).round()
            }
            (SampleKind::Timer, Some(_)) => 1.0,
            _ => self.rate(rates).unwrap_or(1) as f64,
        }
    }

    pub(super) fn sum(
        &self,
        tally: &Tally,
        stacks: &mut Stacks,
        budget: &Budget,
    ) -> Result<Sums, Error> {
        let mut sums = Sums::of_trace(
            &self.types,
            (self.period, self.period_type),
            &mut stacks.texts,
            budget,
        )?;
        let stack_of = |key: &Key| (key.origin, key.stack, key.space);
        let sample_of = |&key: &Key| Key { rates: 0, is_live: false, ..key };
        let mut outsides = Map::default();
        for counts in tally.counts.chunk_by(|a, b| stack_of(&a.0) == stack_of(&b.0)) {
            let key = &counts[0].0;
            let stack =
                self.stack(key, &tally.stacks[key.stack as usize], &mut outsides, stacks)?;
            for counts in counts.chunk_by(|a, b| sample_of(&a.0) == sample_of(&b.0)) {
                let Key { thread_name, thread, worker, size, .. } = counts[0].0;
                let labels = stacks.labels_of(
                    thread_name,
                    &[("tid", thread, ""), ("worker", worker, ""), ("bytes", size, "bytes")],
                )?;
                sums.add(stacks.row(&stack, labels)?, self.values(counts).into_iter().enumerate())?;
            }
        }
        Ok(sums)
    }

    /// Leaves out the allocation profiler's own frames, and whatever they call. `outsides` has the
    /// part of each site that is not the profiler's.
    fn stack(
        &self,
        key: &Key,
        addresses: &[[u8; 8]],
        outsides: &mut Map<SiteId, Option<SiteId>>,
        Stacks { symbols, texts, .. }: &mut Stacks,
    ) -> Result<Vec<SiteId>, Error> {
        let mut stack = Vec::with_capacity(addresses.len());
        for depth in (0..addresses.len()).rev() {
            let id = symbols.locate(key.origin, key.space, addresses, depth, texts)?;
            if self.kind == SampleKind::Allocation && !outsides.contains_key(&id) {
                let site = symbols.site(id);
                let outside = match site.lines.iter().position(|line| line.is_profiler) {
                    None => Some(id),
                    Some(0) => None,
                    Some(len) => {
                        Some(symbols.add_site(Site { lines: site.lines[..len].into(), ..*site })?)
                    }
                };
                outsides.insert(id, outside);
            }
            let outside = outsides.get(&id).copied().unwrap_or(Some(id));
            stack.extend(outside);
            if outside != Some(id) {
                break;
            }
        }
        stack.reverse();
        Ok(stack)
    }

    /// The values of a sample that sums these counts. They are rounded only once.
    fn values(&self, counts: &[(Key, u64)]) -> Vec<i64> {
        let mut sums = vec![0.0; self.types.len()];
        for (key, count) in counts {
            let (rates, count) = (self.rates(key), *count as f64);
            match self.kind {
                SampleKind::Allocation => {
                    let size = key.size.unwrap_or(0) as f64;
                    // Each byte is as likely to be picked as any other, so large allocations are
                    // favoured. At a rate of 1, every allocation is recorded.
                    let rate = self.rate(rates).filter(|&rate| rate > 1 && size > 0.0);
                    let objects = count / rate.map_or(1.0, |rate| -(-size / rate as f64).exp_m1());
                    for pair in sums.chunks_mut(2).take(if key.is_live { 2 } else { 1 }) {
                        pair[0] += objects;
                        pair[1] += objects * size;
                    }
                }
                SampleKind::Switch => {
                    sums = vec![sums[0] + count, sums[1] + count * self.period(rates)]
                }
                SampleKind::Timer => {
                    sums[0] += count;
                    match self.timers.get_index_of(&rates.timer_event) {
                        Some(index @ ..MAX_EVENTS) => sums[1 + index] += count * self.period(rates),
                        _ => sums[1 + MAX_EVENTS] += count,
                    }
                }
            }
        }
        sums.into_iter().map(|sum| sum.round() as i64).collect()
    }

    /// Says what was assumed of samples whose rate is not known.
    pub(super) fn warning(&self) -> Option<String> {
        let consequence = match self.kind {
            SampleKind::Timer => format!("times assume the default of {DEFAULT_HZ} Hz"),
            _ => "each sample counts only for itself".to_owned(),
        };
        self.lacks_rate
            .then(|| format!("the trace's metadata has no sampling rate, so {consequence}"))
    }
}

pub(super) fn memory_warnings(tally: &Tally) -> impl Iterator<Item = String> {
    let sum =
        |count: fn(&Memory) -> u64| tally.memory.values().map(count).fold(0, u64::saturating_add);
    let (allocations, frees) =
        (sum(|memory| memory.lost_allocations), sum(|memory| memory.lost_frees));
    let in_doubt = sum(|memory| memory.in_doubt);
    let without_frees = match tally.memory.values().any(Memory::knows_what_is_live) {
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
