//! One sample, and what it stands for.

use crate::analysis::Origins;
use crate::analysis::texts::TextId;
use crate::model::meaning::{Measure, SampleKind};
use crate::model::{EventType, Numbered};

/// What a timer is taken to run at if the trace does not say.
pub(crate) const DEFAULT_HZ: u64 = 99;

/// A name and a unit.
pub(crate) type ValueType<'a> = [&'a str; 2];

const CPU: ValueType<'_> = ["cpu", "nanoseconds"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) origin: usize,
    pub(crate) time_ns: Option<u64>,
    /// An index of the [`Stacks`](crate::analysis::stacks::Stacks).
    pub(crate) stack: u32,
    pub(crate) pid: Option<u32>,
    pub(crate) thread: Option<u64>,
    pub(crate) thread_name: Option<TextId>,
    pub(crate) worker: Option<u64>,
    pub(crate) is_selected: bool,
    pub(crate) taken: Taken,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Taken {
    ByItself(Own),
    /// With an index of the [`KernelEvents`].
    ByKernel {
        event: usize,
        period: Option<u64>,
    },
}

/// A sample that a process took of itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Own {
    pub(crate) kind: SampleKind,
    /// See [`Rates`](crate::model::Rates).
    pub(super) rate: Option<u64>,
    pub(crate) timer_event: Option<usize>,
    /// Of an allocation.
    pub(crate) size: Option<u64>,
    /// Whether an allocation is in use at the end of the window, if that is known.
    pub(crate) is_live: Option<bool>,
}

impl Own {
    pub(crate) fn of_kind(kind: SampleKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The nanoseconds, switches or bytes between two samples.
    pub(crate) fn period(&self) -> f64 {
        match (self.kind, self.timer_event) {
            (SampleKind::Timer, None) => (1e9 / self.rate.unwrap_or(DEFAULT_HZ) as f64).round(),
            (SampleKind::Timer, Some(_)) => 1.0,
            _ => self.rate.unwrap_or(1) as f64,
        }
    }

    /// How many allocations it stands for. Each byte is as likely to be picked as any other, so
    /// large ones are favoured. At a rate of 1, every allocation is recorded.
    pub(crate) fn objects(&self) -> f64 {
        let size = self.size.unwrap_or(0) as f64;
        let rate = self.rate.filter(|&rate| rate > 1 && size > 0.0);
        1.0 / rate.map_or(1.0, |rate| -(-size / rate as f64).exp_m1())
    }

    /// What it stands for, in the unit of its [type](Self::value_type).
    pub(crate) fn weight(&self) -> f64 {
        match self.kind {
            SampleKind::Allocation => self.objects() * self.size.unwrap_or(0) as f64,
            SampleKind::Timer | SampleKind::Switch => self.period(),
        }
    }

    /// The name and the unit of its weight. A timer that another event drives counts samples, as the
    /// trace does not record that event's period.
    pub(crate) fn value_type<'a>(&self, origins: &'a Origins) -> ValueType<'a> {
        match self.kind {
            SampleKind::Timer => {
                self.timer_event.map_or(CPU, |event| [origins.timer_event(event), "samples"])
            }
            SampleKind::Switch => ["switches", "count"],
            SampleKind::Allocation => ["alloc_space", "bytes"],
        }
    }

    /// Whether its weight rests on a rate that the trace does not give.
    pub(crate) fn lacks_rate(&self) -> bool {
        self.rate.is_none() && self.timer_event.is_none()
    }
}

/// The events at which a kernel took samples, in the order in which they come.
#[derive(Debug, Default)]
pub(crate) struct KernelEvents {
    /// The budget has been charged for these with their types.
    all: Numbered<(String, Measure)>,
    /// By type index.
    numbers: Vec<Option<u32>>,
    /// How many of them count CPU time.
    clocks: usize,
    /// That of the first sample.
    pub(crate) first_period: Option<u64>,
    pub(crate) samples_without_period: u64,
}

impl KernelEvents {
    /// Returns the index of a sample's event.
    pub(super) fn add(
        &mut self,
        event_type: &EventType,
        measure: Measure,
        period: Option<u64>,
    ) -> u32 {
        self.samples_without_period += u64::from(period.is_none());
        self.first_period.get_or_insert(period.unwrap_or(1));
        *event_type.slot(&mut self.numbers).get_or_insert_with(|| {
            let (index, is_new) = self.all.insert_full((event_type.name.clone(), measure));
            self.clocks += usize::from(is_new && measure == Measure::CpuTime);
            index as u32
        })
    }

    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn measure(&self, event: usize) -> Measure {
        self.all[event].1
    }

    /// What the periods of an event's samples count.
    pub(crate) fn value_type(&self, event: usize) -> ValueType<'_> {
        match &self.all[event] {
            (name, Measure::CpuTime) if self.samples_without_period == 0 => {
                if self.clocks == 1 {
                    CPU
                } else {
                    [name, CPU[1]]
                }
            }
            (name, _) => [name, "count"],
        }
    }
}
