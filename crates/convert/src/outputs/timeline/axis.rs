//! Where each origin's times lie on the timeline.
//!
//! One origin keeps its own timestamps. Several are lined up on the wall clock, if any has an anchor.

use crate::analysis::Origins;
use crate::analysis::clock::Clock;
use crate::model::Anchor;

#[derive(Debug)]
pub(super) struct Axis {
    pub(super) is_wall_clock: bool,
    /// By origin.
    origins: Vec<OriginAxis>,
}

#[derive(Debug)]
struct OriginAxis {
    clock: Clock,
    /// For each of the clock's anchors.
    eras: Vec<u32>,
    /// The first timestamp that is shown.
    start_ns: u64,
    /// What is added to a timestamp that no anchor dates.
    shift_ns: i128,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub(super) time_ns: i128,
    /// How often the wall clock has been set back. The times of two eras can overlap, so each has
    /// tracks of its own.
    pub(super) era: u32,
}

impl Axis {
    pub(super) fn new(origins: &Origins) -> Self {
        let is_wall_clock = origins.share_the_wall_clock();
        let wall_starts = origins
            .timed()
            .filter_map(|origin| origin.clock.to_wall(*origin.span.as_ref()?.start()));
        let wall_start = wall_starts.min().filter(|_| is_wall_clock);
        let all = origins.origins.iter().map(|origin| {
            let clock = origin.clock.steps();
            let steps_back =
                clock.anchors().windows(2).map(|pair| pair[1].offset_ns() < pair[0].offset_ns());
            let eras = [false].into_iter().chain(steps_back).scan(0, |era, is_back| {
                *era += u32::from(is_back);
                Some(*era)
            });
            let first_ns = origin.span.as_ref().map_or(0, |span| *span.start());
            let shown = origin.span.clone().and_then(|span| origin.window.clip(span));
            OriginAxis {
                eras: eras.collect(),
                start_ns: shown.map_or(first_ns, |shown| *shown.start()),
                shift_ns: wall_start.map_or(0, |start| start - i128::from(first_ns)),
                clock,
            }
        });
        Self { is_wall_clock, origins: all.collect() }
    }

    #[inline]
    pub(super) fn place(&self, origin: usize, timestamp_ns: u64) -> Placed {
        let OriginAxis { clock, eras, shift_ns, .. } = &self.origins[origin];
        match self.is_wall_clock.then(|| clock.to_wall(timestamp_ns)).flatten() {
            Some(time_ns) => Placed { time_ns, era: eras[clock.anchor_of(timestamp_ns)] },
            None => Placed { time_ns: i128::from(timestamp_ns) + shift_ns, era: 0 },
        }
    }

    pub(super) fn start_ns(&self, origin: usize) -> u64 {
        self.origins[origin].start_ns
    }

    /// What dates a timeline that is not itself on the wall clock.
    pub(super) fn anchors(&self) -> &[Anchor] {
        let mut all = self.origins.iter().map(|origin| origin.clock.anchors());
        all.find(|anchors| !anchors.is_empty() && !self.is_wall_clock).unwrap_or_default()
    }
}
