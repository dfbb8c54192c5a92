//! What is known of the origins once all the inputs have been read.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::clock::Clock;
use crate::model::meaning::SampleKind;
use crate::model::{
    Anchor, Charge, Error, FileNumber, InputKey, Map, Numbered, Origin, Rates, Segment, Window,
};

/// How many of a trace's own caveats are passed on.
const MAX_CAVEATS: usize = 20;

/// The processes of a run, their clocks, and the gaps in their events.
#[derive(Debug)]
pub struct Origins {
    pub(crate) origins: Vec<OriginFacts>,
    pub(crate) segments: Vec<SegmentFacts>,
    pub(super) stretches: Vec<Stretch>,
    /// Whether the reader has kept an account at all.
    is_kept: bool,
    missing_files: u64,
    names: Numbered<String>,
    caveats: Numbered<(Option<SampleKind>, String)>,
    _charge: Charge,
}

#[derive(Debug)]
pub(crate) struct OriginFacts {
    pub(crate) origin: Origin,
    pub(super) directory: Option<PathBuf>,
    /// In the order of the input, until they become the `clock`.
    pub(super) anchors: Vec<Anchor>,
    pub(crate) clock: Clock,
    /// From its earliest event to its latest.
    pub(crate) span: Option<RangeInclusive<u64>>,
    /// What the selection's bounds come to on its clock.
    pub(crate) window: Window,
    /// The name of each worker's group.
    pub(super) workers: Map<u64, usize>,
    /// For samples that come before the metadata does.
    pub(crate) first_rates: Rates,
    pub(super) last_rates: Rates,
    pub(super) last_file: Option<FileNumber>,
    pub(super) last_input: usize,
    /// The last stretch that has events.
    pub(crate) last_stretch: usize,
}

impl OriginFacts {
    pub(super) fn new(origin: Origin, directory: Option<PathBuf>) -> Self {
        Self {
            origin,
            directory,
            anchors: Vec::new(),
            clock: Clock::default(),
            span: None,
            window: Window::ALL,
            workers: Map::default(),
            first_rates: Rates::default(),
            last_rates: Rates::default(),
            last_file: None,
            last_input: 0,
            last_stretch: 0,
        }
    }

    pub(super) fn note_rates(&mut self, rates: Rates) {
        (self.first_rates, self.last_rates) = (self.first_rates.or(rates), rates);
    }

    /// How many the trace lists.
    pub(super) fn worker_count(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn has_clock(&self) -> bool {
        !self.clock.anchors().is_empty()
    }
}

#[derive(Debug)]
pub(crate) struct SegmentFacts {
    pub(crate) segment: Segment,
    pub(super) input: InputKey,
    pub(crate) window: Window,
    pub(super) span: Option<RangeInclusive<u64>>,
    /// An index of the [stretches](Stretch).
    pub(crate) stretch: usize,
    /// Whether it lacks all the events of some CPU. It is then a stretch of its own.
    pub(super) is_partial: bool,
}

impl SegmentFacts {
    pub(super) fn new(segment: Segment, input: InputKey, window: Window) -> Self {
        Self { segment, input, window, span: None, stretch: 0, is_partial: false }
    }
}

/// The segments of one origin that have no gap between them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub(super) origin: usize,
    /// The last time that is known.
    pub(super) end_ns: u64,
    /// Whether it ends in a gap, as opposed to the end of a whole file.
    pub(super) is_cut: bool,
    pub(super) is_partial: bool,
}

/// The time that a run's window covers, or else its events.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) start_unix_ns: Option<i128>,
    pub(crate) duration_ns: u64,
}

/// The least range that holds both.
pub(crate) fn hull<T: Ord + Copy>(
    a: Option<RangeInclusive<T>>,
    b: Option<RangeInclusive<T>>,
) -> Option<RangeInclusive<T>> {
    a.into_iter().chain(b).reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
}

impl Origins {
    pub(super) fn new(
        mut origins: Vec<OriginFacts>,
        segments: Vec<SegmentFacts>,
        names: Numbered<String>,
        caveats: Numbered<(Option<SampleKind>, String)>,
        is_kept: bool,
        _charge: Charge,
    ) -> Self {
        origins
            .iter_mut()
            .for_each(|origin| origin.clock = Clock::new(std::mem::take(&mut origin.anchors)));
        let mut all = Self {
            origins,
            segments,
            is_kept,
            stretches: Vec::new(),
            missing_files: 0,
            names,
            caveats,
            _charge,
        };
        all.find_stretches();
        all
    }

    /// Files can be given in any order, so a missing one shows only once they are sorted.
    fn find_stretches(&mut self) {
        let mut order = Vec::from_iter(&mut self.segments);
        order.sort_by_key(|facts| (facts.segment.origin, facts.segment.file));
        let mut before: Option<Segment> = None;
        for facts in order {
            let Segment { origin, file, follows_gap } = facts.segment;
            let last_file =
                before.filter(|before| before.origin == origin).map(|before| before.file);
            let goes_on = match (last_file, file) {
                (Some(Some(last)), Some(next)) if last.series == next.series => {
                    let missing = (next.number - last.number).saturating_sub(1);
                    self.missing_files = self.missing_files.saturating_add(missing);
                    missing == 0
                }
                (last, next) => last == Some(next),
            };
            if follows_gap || !goes_on {
                if let Some(last) = self.stretches.last_mut().filter(|last| last.origin == origin) {
                    last.is_cut = follows_gap;
                }
                self.stretches.push(Stretch {
                    origin,
                    end_ns: 0,
                    is_cut: false,
                    is_partial: facts.is_partial,
                });
            }
            facts.stretch = self.stretches.len() - 1;
            if let Some(span) = &facts.span {
                let end_ns = &mut self.stretches[facts.stretch].end_ns;
                *end_ns = (*end_ns).max(*span.end());
                (self.origins[origin].last_stretch, self.origins[origin].window) =
                    (facts.stretch, facts.window);
            }
            before = Some(facts.segment);
        }
    }

    /// It has none if the budget ran out before that was decided.
    #[cfg(feature = "tables")]
    pub(crate) fn of_segment(&self, segment: usize) -> Option<&OriginFacts> {
        self.origins.get(self.segments.get(segment)?.segment.origin)
    }

    /// The last time that is known before a gap, or before the origin's end.
    pub(crate) fn stretch_end_ns(&self, stretch: usize) -> u64 {
        self.stretches[stretch].end_ns
    }

    /// The name of a worker's group, if the trace lists the worker.
    pub(crate) fn group_of(&self, origin: usize, worker: u64) -> Option<&str> {
        Some(&self.names[*self.origins[origin].workers.get(&worker)?])
    }

    /// See [`Rates::timer_event`].
    pub(crate) fn timer_event(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// The origins that have an event with a time.
    pub(crate) fn timed(&self) -> impl Iterator<Item = &OriginFacts> + Clone {
        self.origins.iter().filter(|origin| origin.span.is_some())
    }

    /// Whether times are compared on the wall clock, as they are if there are several origins and any has one.
    pub(crate) fn share_the_wall_clock(&self) -> bool {
        self.timed().nth(1).is_some() && self.timed().any(OriginFacts::has_clock)
    }

    /// From the earliest event to the latest, on the clock by which origins are compared.
    pub(super) fn span(&self) -> Option<RangeInclusive<i128>> {
        let is_wall = self.share_the_wall_clock();
        let spans = self.timed().map(|origin| {
            let (first, last) = origin.span.clone()?.into_inner();
            if is_wall {
                Some(origin.clock.to_wall(first)?..=origin.clock.to_wall(last)?)
            } else {
                Some(first.into()..=last.into())
            }
        });
        spans.fold(None, hull)
    }

    /// Gives the time from the earliest event to a timestamp of an origin, as a window counts it.
    pub(crate) fn elapsed(&self) -> impl Fn(usize, u64) -> u64 {
        let (is_wall, first) =
            (self.share_the_wall_clock(), self.span().map_or(0, |span| *span.start()));
        move |origin, time_ns| {
            let origin = &self.origins[origin];
            let elapsed = match (is_wall, origin.clock.to_wall(time_ns), &origin.span) {
                (true, Some(wall_ns), _) => wall_ns - first,
                (true, None, Some(span)) => i128::from(time_ns) - i128::from(*span.start()),
                _ => i128::from(time_ns) - first,
            };
            elapsed.clamp(0, u64::MAX.into()) as u64
        }
    }

    /// At how many places events are missing, or may be, within or after a file.
    pub(crate) fn gaps(&self) -> usize {
        self.segments.iter().filter(|facts| facts.segment.follows_gap).count()
    }

    /// Origins that cannot be lined up are taken to have run side by side.
    pub(crate) fn extent(&self) -> Option<Extent> {
        let shown = self
            .timed()
            .filter_map(|origin| Some((origin, origin.window.clip(origin.span.clone()?)?)));
        let longest_ns = shown.clone().map(|(_, span)| span.end() - span.start()).max()?;
        let on_wall = shown.map(|(origin, span)| {
            let start = origin.clock.to_wall(*span.start())?;
            Some(start..=start + i128::from(span.end() - span.start()))
        });
        let on_wall = on_wall.fold(None, hull);
        let wall_ns = on_wall
            .as_ref()
            .map_or(0, |span| (span.end() - span.start()).try_into().unwrap_or(u64::MAX));
        Some(Extent {
            start_unix_ns: on_wall.map(|span| *span.start()),
            duration_ns: longest_ns.max(wall_ns),
        })
    }

    /// Fails unless these are what an output needs.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let message = "this output needs a reader from `Reader::with_origins`";
        self.is_kept.then_some(()).ok_or_else(|| Error::Usage(message.to_owned()))
    }

    /// How many of those with times have no anchor, and how many there are.
    pub(super) fn count_unanchored(&self) -> (usize, usize) {
        (self.timed().filter(|origin| !origin.has_clock()).count(), self.timed().count())
    }

    /// The warning for one who has compared the times of several origins, if some have no anchor.
    pub(crate) fn unanchored_warning(&self) -> Option<String> {
        let (lacking, all) = self.count_unanchored();
        let assumption = match lacking {
            _ if all < 2 || lacking == 0 => return None,
            _ if lacking == all => {
                "they are compared by their own timestamps, which is right only on one host"
            }
            _ => "each of those is taken to begin when the others do",
        };
        Some(format!("{lacking} of the {all} processes have no clock anchor, so {assumption}"))
    }

    /// What the inputs lack, by their names and their own word. With a `kind`, nothing is said of other samples.
    pub(crate) fn warnings(&self, kind: Option<SampleKind>) -> impl Iterator<Item = String> {
        let missing = (self.missing_files > 0).then(|| {
            format!(
                "{} of the numbered files are missing between those that were given",
                self.missing_files
            )
        });
        let caveats = self
            .caveats
            .iter()
            .filter(move |(about, _)| about.is_none() || kind.is_none() || *about == kind);
        let more = caveats.clone().count().checked_sub(MAX_CAVEATS).filter(|&more| more > 0);
        let shown = caveats.take(MAX_CAVEATS).map(|(_, text)| text.clone());
        missing
            .into_iter()
            .chain(shown)
            .chain(more.map(|more| format!("{more} more warnings of the trace's own")))
    }

    /// A name for each origin that no other has.
    pub(crate) fn labels(&self) -> Vec<String> {
        let mut labels = Vec::from_iter(self.origins.iter().map(|facts| match &facts.origin {
            Origin { name, host: Some(host), .. } if host != name => format!("{host} {name}"),
            Origin { name, .. } => name.clone(),
        }));
        let mut counts = Map::<String, usize>::default();
        labels.iter().for_each(|label| *counts.entry(label.clone()).or_default() += 1);
        let mut taken = Map::<String, usize>::default();
        for (label, facts) in labels.iter_mut().zip(&self.origins) {
            let parent =
                facts.directory.as_ref().and_then(|directory| directory.parent()?.file_name());
            if let Some(parent) = parent.filter(|_| counts[label.as_str()] > 1) {
                *label = format!("{}/{label}", parent.display());
            }
            while let Some(count) = taken.get_mut(label.as_str()) {
                *count += 1;
                *label = format!("{label} ({count})");
            }
            taken.insert(label.clone(), 1);
        }
        labels
    }
}
