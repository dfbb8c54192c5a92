//! What one sample stands for.

use std::borrow::Cow;

use super::ProfileKind;

/// What dial9 samples at unless it is told otherwise. Older traces do not record theirs.
const DEFAULT_HZ: u64 = 99;

/// A profiler's setting: samples a second, or the switches or bytes between two samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rate(Option<u64>);

impl Rate {
    fn key(kind: ProfileKind) -> &'static str {
        match kind {
            ProfileKind::Cpu => "cpu.profile.frequency_hz",
            ProfileKind::Switches => "sched.profile.sample_interval",
            ProfileKind::Alloc => "memory.sample_rate_bytes",
        }
    }

    pub(super) fn find<'a>(
        kind: ProfileKind,
        mut metadata: impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>,
    ) -> Self {
        let entry = metadata.find(|(key, _)| key == Self::key(kind));
        Self(entry.and_then(|(_, rate)| rate.parse().ok()).filter(|&rate| rate > 0))
    }

    pub(super) fn is_known(self) -> bool {
        self.0.is_some()
    }

    /// The warning for samples whose rate is not known.
    pub(super) fn assumption(kind: ProfileKind) -> String {
        let consequence = match kind {
            ProfileKind::Cpu => format!("times assume dial9's default of {DEFAULT_HZ} Hz"),
            _ => "each sample counts only for itself".to_owned(),
        };
        format!("the trace's metadata has no {}, so {consequence}", Self::key(kind))
    }

    /// The nanoseconds, switches or bytes between two samples.
    pub(super) fn period(self, kind: ProfileKind) -> f64 {
        match kind {
            ProfileKind::Cpu => (1e9 / self.0.unwrap_or(DEFAULT_HZ) as f64).round(),
            _ => self.0.unwrap_or(1) as f64,
        }
    }

    /// The weight of one sample. Only allocations have a `size`.
    pub(super) fn weigh(self, kind: ProfileKind, size: u64) -> Weight {
        let total = match (kind, self.0) {
            // Each byte is as likely to be picked as any other, so large allocations are favoured.
            (ProfileKind::Alloc, Some(rate)) if size > 0 => {
                let chance = -(-(size as f64) / rate as f64).exp_m1();
                [1.0 / chance, size as f64 / chance]
            }
            (ProfileKind::Alloc, _) => [1.0, size as f64],
            _ => [1.0, self.period(kind)],
        };
        Weight { total, live: [0.0; 2] }
    }
}

/// Each pair is a count and an amount. They are rounded only when they are written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Weight {
    total: [f64; 2],
    /// The part of `total` that was never freed.
    live: [f64; 2],
}

impl Weight {
    pub(super) fn add(&mut self, one: Self, times: u64) {
        self.total = [0, 1].map(|at| self.total[at] + one.total[at] * times as f64);
    }

    pub(super) fn add_live(&mut self, one: Self) {
        self.live = [0, 1].map(|at| self.live[at] + one.total[at]);
    }

    /// The total, and then the live part.
    pub(super) fn rounded(self) -> [i64; 4] {
        [self.total[0], self.total[1], self.live[0], self.live[1]].map(|sum| sum.round() as i64)
    }
}
