//! What the samples of a profile stand for.

use crate::analysis::Origins;
use crate::analysis::samples::{Key, Memory, Tally};
use crate::model::meaning::SampleKind;
use crate::model::{Numbered, Rates};

/// What a timer is taken to run at if the trace does not say.
const DEFAULT_HZ: u64 = 99;
/// Each sample has a value for every event that drove a timer, so those past this many share one.
const MAX_TIMER_EVENTS: usize = 16;

/// A name and a unit.
pub(super) type ValueType<'a> = [&'a str; 2];

const SAMPLES: ValueType<'_> = ["samples", "count"];
const CPU: ValueType<'_> = ["cpu", "nanoseconds"];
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
    pub(super) types: Vec<ValueType<'a>>,
    pub(super) period_type: ValueType<'a>,
    /// Between the first samples.
    pub(super) period: i64,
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
        let named = self.timers.iter().take(MAX_TIMER_EVENTS);
        let named =
            named.map(|timer| timer.map_or(CPU, |event| [origins.timer_event(event), "samples"]));
        named.chain((self.timers.len() > MAX_TIMER_EVENTS).then_some(["other events", "samples"]))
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

    /// The values of a sample that sums these counts. They are rounded only once.
    pub(super) fn values(&self, counts: &[(Key, u64)]) -> Vec<i64> {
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
                        Some(index @ ..MAX_TIMER_EVENTS) => {
                            sums[1 + index] += count * self.period(rates)
                        }
                        _ => sums[1 + MAX_TIMER_EVENTS] += count,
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
