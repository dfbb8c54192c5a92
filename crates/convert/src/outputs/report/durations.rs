//! How long the intervals of one kind took.

use std::cmp::Reverse;

use indexmap::IndexMap;
use sketches_ddsketch::{Config, DDSketch};

use super::findings::Distribution;
use crate::analysis::history::Interval;
use crate::analysis::texts::{TextId, Texts};
use crate::model::{Charge, Error};

/// The names of one kind that get figures of their own.
pub(super) const MAX_NAMES: usize = 1000;
const RELATIVE_ERROR: f64 = 0.005;
/// Enough for any `u64` at that error.
const MAX_BINS: u32 = 4608;

struct Durations {
    sketch: DDSketch,
    histogram: [u64; 8],
    total_ns: u128,
    min_ns: u64,
    max_ns: u64,
}

impl Default for Durations {
    fn default() -> Self {
        let sketch = DDSketch::new(Config::new(RELATIVE_ERROR, MAX_BINS, 0.5));
        Self { sketch, histogram: [0; 8], total_ns: 0, min_ns: u64::MAX, max_ns: 0 }
    }
}

impl Durations {
    #[inline]
    fn add(&mut self, duration_ns: u64) {
        self.sketch.add(duration_ns as f64);
        let decade = duration_ns.checked_ilog10().unwrap_or(0).clamp(2, 9) - 2;
        self.histogram[decade as usize] += 1;
        self.total_ns += u128::from(duration_ns);
        (self.min_ns, self.max_ns) = (self.min_ns.min(duration_ns), self.max_ns.max(duration_ns));
    }

    fn merge(mut self, other: &Self) -> Self {
        self.sketch.merge(&other.sketch).expect("all sketches have one configuration");
        self.histogram.iter_mut().zip(other.histogram).for_each(|(own, other)| *own += other);
        self.total_ns += other.total_ns;
        Self {
            min_ns: self.min_ns.min(other.min_ns),
            max_ns: self.max_ns.max(other.max_ns),
            ..self
        }
    }

    fn distribution(&self) -> Distribution {
        let count: u64 = self.histogram.iter().sum();
        // The least duration that so many of a hundred do not pass. The sketch rounds a rank down.
        let percentile = |percent: u64| {
            let below = (count * percent).div_ceil(100).checked_sub(1)?;
            let quantile = ((below as f64 + 0.5) / (count - 1) as f64).min(1.0);
            Some(
                (self.sketch.quantile(quantile).ok()??.round() as u64)
                    .clamp(self.min_ns, self.max_ns),
            )
        };
        let [p50_ns, p90_ns, p99_ns, max_ns] = [50, 90, 99, 100].map(percentile);
        let max_ns = max_ns.and(Some(self.max_ns));
        Distribution {
            count,
            total_ns: self.total_ns,
            p50_ns,
            p90_ns,
            p99_ns,
            max_ns,
            histogram: self.histogram,
        }
    }
}

#[derive(Default)]
pub(super) struct Kind {
    /// Names past the most share one entry.
    by_name: IndexMap<Option<TextId>, Durations, ahash::RandomState>,
    /// The longest first, and of equal ones that which ended first.
    pub(super) longest: Vec<Interval>,
    pub(super) unfinished: u64,
    pub(super) longest_unfinished: Option<Interval>,
}

impl Kind {
    /// It keeps the `top` longest.
    #[inline]
    pub(super) fn add(
        &mut self,
        interval: &Interval,
        top: usize,
        charge: &mut Charge,
    ) -> Result<(), Error> {
        let is_longer_than = |other: &Interval| interval.duration_ns > other.duration_ns;
        if !interval.is_finished {
            self.unfinished += 1;
            if self.longest_unfinished.as_ref().is_none_or(is_longer_than) {
                self.longest_unfinished = Some(*interval);
            }
            return Ok(());
        }
        if self.longest.len() < top || self.longest.last().is_some_and(is_longer_than) {
            let place = self.longest.partition_point(|other| !is_longer_than(other));
            self.longest.insert(place, *interval);
            self.longest.truncate(top);
        }
        let name = Some(interval.name).filter(|&name| {
            self.by_name.len() < MAX_NAMES || self.by_name.contains_key(&Some(name))
        });
        let durations = self.by_name.entry(name).or_default();
        let (is_new, bins) = (durations.min_ns > durations.max_ns, durations.sketch.length());
        durations.add(interval.duration_ns);
        match 2 * size_of::<u64>() * (durations.sketch.length() - bins) {
            more if is_new => charge.add_item::<Durations>(more),
            0 => Ok(()),
            more => charge.add(more),
        }
    }

    pub(super) fn has_other_names(&self) -> bool {
        self.by_name.contains_key(&None)
    }

    pub(super) fn distribution(&self) -> Distribution {
        self.by_name.values().fold(Durations::default(), Durations::merge).distribution()
    }

    pub(super) fn names(&self, texts: &Texts) -> IndexMap<String, Distribution> {
        let named = self.by_name.iter().filter_map(|(name, durations)| {
            Some((texts.get((*name)?).to_owned(), durations.distribution()))
        });
        let mut names = IndexMap::from_iter(named);
        names.sort_by_cached_key(|_, distribution| Reverse(distribution.max_ns));
        names
    }
}
