//! What a history tells.

use crate::analysis::stacks::Stacks;
use crate::analysis::texts::TextId;
use crate::model::Error;
use crate::model::meaning::{IntervalKind, SampleKind};

/// Takes intervals as they end, and samples once it is known whose they are.
pub(crate) trait Observer {
    fn interval(&mut self, interval: &Interval, stacks: &Stacks) -> Result<(), Error>;

    fn sample(&mut self, sample: &WeighedSample, stacks: &Stacks) -> Result<(), Error>;
}

/// Who did something, as far as that is known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Actor {
    pub(crate) origin: usize,
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    pub(crate) pid: Option<u32>,
    pub(crate) thread: Option<u64>,
    pub(crate) worker: Option<u64>,
    pub(crate) task: Option<u64>,
}

/// The part of an interval that lies in the window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interval {
    pub(crate) kind: IntervalKind,
    pub(crate) name: TextId,
    /// See [`Mark::id`](crate::analysis::intervals::Mark::id).
    pub(crate) id: u64,
    pub(crate) actor: Actor,
    pub(crate) cpu: Option<u32>,
    /// Those of its start.
    pub(crate) segment: u32,
    pub(crate) stretch: usize,
    pub(crate) start_ns: u64,
    pub(crate) duration_ns: u64,
    pub(crate) is_finished: bool,
    pub(crate) is_clipped: bool,
    pub(crate) is_selected: bool,
    /// Nothing is known of the parts of one that is unfinished or clipped.
    pub(crate) parts: Parts,
    /// For a thread that is off its CPU, the time of the sample that was taken as it left.
    pub(crate) switched_ns: Option<u64>,
}

impl Interval {
    pub(crate) fn end_ns(&self) -> u64 {
        self.start_ns + self.duration_ns
    }
}

/// How much of an interval went to what.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Parts {
    /// The polls of a span's task.
    pub(crate) polled_ns: Option<u64>,
    /// A span's task waiting for a worker, or a parked thread waiting for a CPU.
    pub(crate) ready_ns: Option<u64>,
    /// The handlers that broke into a turn.
    pub(crate) interrupted_ns: Option<u64>,
}

/// A sample of any format, with what it stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WeighedSample {
    /// It has none if it counts something else, or comes from a profile.
    pub(crate) kind: Option<SampleKind>,
    pub(crate) actor: Actor,
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    pub(crate) thread_name: Option<TextId>,
    /// The name of the finished poll that it lies in.
    pub(crate) poll: Option<TextId>,
    pub(crate) time_ns: Option<u64>,
    /// An index of the [`Stacks`].
    pub(crate) stack: u32,
    /// What it measures, and the unit of its weight.
    pub(crate) value_type: [TextId; 2],
    pub(crate) weight: f64,
    /// Whether the weight rests on a rate that the trace does not give.
    pub(crate) is_assumed: bool,
    /// See [`Own::is_live`](crate::analysis::samples::Own::is_live).
    pub(crate) is_live: Option<bool>,
    pub(crate) is_in_window: bool,
    pub(crate) is_selected: bool,
}
