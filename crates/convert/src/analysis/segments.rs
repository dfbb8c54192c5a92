//! Draws the lines between segments as the input is read, and decides whose each is.
//!
//! A trace names its process a little after it begins, so a segment is **open** to such signs until
//! its first ordinary event. Its origin is then taken from what an earlier run recorded, from its
//! boot id, from its path, or from its directory, in that order. Clocks have a veto: traces whose
//! anchors disagree are of different boots, unless one goes on where the other ends.

use std::hash::{Hash, Hasher};
use std::mem;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use twox_hash::XxHash64;

use super::clock::TOLERANCE_NS;
use super::origins::{OriginFacts, Origins, SegmentFacts, hull};
use crate::model::meaning::SampleKind;
use crate::model::{
    Anchor, Budget, Charge, Error, FileNumber, InputKey, Map, Numbered, Origin, Place, Position,
    Rates, Segment, Selection, Setting, Sign, Tracker, Window,
};

/// A trace that begins this soon after another ends, on the same clock, goes on from it.
const SEAMLESS_NS: u64 = 10_000_000_000;
/// Only the latest origins under one key are looked through.
const MAX_CANDIDATES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key {
    Known(u64),
    /// With the host that the path names, as a boot id is only four letters and a pid.
    BootId(String, Option<String>),
    Directory(PathBuf),
    /// A stream has only its own number.
    Input(usize),
}

/// What is known of the segment that is open.
#[derive(Debug, Default)]
struct Open {
    known: Option<Origin>,
    boot_id: Option<String>,
    host: Option<String>,
    anchors: Vec<Anchor>,
    workers: Map<u64, usize>,
    follows_gap: bool,
    /// The origin of the segment before it in the input.
    previous: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Segments {
    selection: Selection,
    /// Whether to keep the facts. Without them its memory is fixed, however long a stream runs.
    keeps_history: bool,
    place: Place,
    input: InputKey,
    stems: Map<PathBuf, usize>,
    /// The number of the input, and of the segment in it.
    inputs: usize,
    ordinal: usize,
    position: Position,
    open: Option<Open>,
    /// Of the current segment.
    span: Option<RangeInclusive<u64>>,
    boot_id: Option<String>,
    latest_anchor: Option<Anchor>,
    by_key: Map<Key, Vec<usize>>,
    origins: Vec<OriginFacts>,
    segments: Vec<SegmentFacts>,
    names: Numbered<String>,
    caveats: Numbered<(Option<SampleKind>, String)>,
    charge: Charge,
}

impl Segments {
    pub(crate) fn new(selection: Selection, keeps_history: bool, budget: &Budget) -> Self {
        Self {
            selection,
            keeps_history,
            place: Place::default(),
            input: InputKey::default(),
            stems: Map::default(),
            inputs: 0,
            ordinal: 0,
            position: Position::default(),
            open: None,
            span: None,
            boot_id: None,
            latest_anchor: None,
            by_key: Map::default(),
            origins: Vec::new(),
            segments: Vec::new(),
            names: Numbered::default(),
            caveats: Numbered::default(),
            charge: budget.charge("the processes, clock anchors and gaps"),
        }
    }

    pub(crate) fn has_times(&self) -> bool {
        self.origins.iter().any(|origin| origin.span.is_some())
    }

    pub(crate) fn finish(self) -> Origins {
        Origins::new(
            self.origins,
            self.segments,
            self.names,
            self.caveats,
            self.keeps_history,
            self.charge,
        )
    }

    fn begin_input(&mut self, place: &Place) -> Result<(), Error> {
        self.decide()?;
        let earlier = self.stems.entry(place.stem.clone()).or_default();
        self.input = (place.stem.clone(), mem::replace(earlier, *earlier + 1));
        (self.place, self.inputs, self.ordinal) = (place.clone(), self.inputs + 1, 0);
        (self.position.origin, self.latest_anchor) = (None, None);
        self.open_segment();
        Ok(())
    }

    /// The segment that is open, which is a new one unless one is open already.
    fn open_segment(&mut self) -> &mut Open {
        if self.open.is_none() {
            let (segment, previous) = (self.segments.len(), self.position.origin);
            self.ordinal += 1;
            self.position =
                Position { segment, origin: None, window: self.window(), rates: Rates::default() };
            self.open = Some(Open { previous, ..Open::default() });
        }
        self.open.get_or_insert_default()
    }

    fn window(&self) -> Window {
        let surveyed =
            self.selection.windows.as_ref().and_then(|all| all.by_input.get(&self.input));
        let surveyed = surveyed.and_then(|windows| windows.get(self.ordinal - 1));
        surveyed.copied().unwrap_or_else(|| self.selection.window(self.latest_anchor))
    }

    fn anchor(&mut self, anchor: Anchor) -> Result<(), Error> {
        self.latest_anchor = Some(anchor);
        self.position.window = self.window();
        if self.keeps_history {
            // Outputs copy them once more.
            self.charge.add_item::<Anchor>(2 * size_of::<Anchor>())?;
            match (&mut self.open, self.position.origin) {
                (Some(open), _) => open.anchors.push(anchor),
                (_, origin) => {
                    origin.into_iter().for_each(|origin| self.origins[origin].anchors.push(anchor))
                }
            }
        }
        Ok(())
    }

    fn boot_id(&mut self, id: &str) -> Result<(), Error> {
        let current = self.open.as_ref().map_or(&self.boot_id, |open| &open.boot_id);
        if current.as_ref().is_some_and(|current| current != id) {
            self.decide()?;
            self.open_segment();
        }
        if let Some(open) = &mut self.open {
            open.boot_id = Some(id.to_owned());
        } else if self.boot_id.replace(id.to_owned()).is_none()
            && let Some(origin) = self.position.origin.filter(|_| self.keeps_history)
        {
            // It comes too late to decide this segment, but later ones can find their origin by it.
            self.register(Key::BootId(id.to_owned(), self.place.host.clone()), origin)?;
        }
        Ok(())
    }

    /// `number` tells it from the others of the input.
    fn begin_origin(
        &mut self,
        number: u64,
        name: String,
        host: Option<String>,
    ) -> Result<(), Error> {
        let mut id = XxHash64::with_seed(0);
        (&self.input, number).hash(&mut id);
        self.open_segment().known = Some(Origin { id: id.finish(), name, host });
        self.decide()
    }

    fn setting(&mut self, setting: Setting<'_>) -> Result<(), Error> {
        match setting {
            _ if !self.keeps_history => {}
            Setting::Host(host) => {
                self.open.iter_mut().for_each(|open| open.host = Some(host.to_owned()))
            }
            Setting::Rate(kind, rate) => self.position.rates.by_kind[kind as usize] = Some(rate),
            Setting::TimerEvent(name) => self.position.rates.timer_event = Some(self.name(name)?),
            Setting::Worker(id, group) => {
                let group = self.name(group)?;
                let workers = match self.position.origin {
                    Some(origin) => &mut self.origins[origin].workers,
                    None => &mut self.open.get_or_insert_default().workers,
                };
                if workers.insert(id, group).is_none() {
                    self.charge.add_item::<(u64, usize)>(0)?;
                }
            }
            Setting::Caveat(kind, text) => {
                if self.caveats.insert((kind, text.to_owned())) {
                    self.charge.add_item::<(usize, String)>(2 * text.len())?;
                }
            }
        }
        if let Some(origin) = self.position.origin.and_then(|origin| self.origins.get_mut(origin)) {
            origin.note_rates(self.position.rates);
        }
        Ok(())
    }

    fn name(&mut self, name: &str) -> Result<usize, Error> {
        if let Some(index) = self.names.get_index_of(name) {
            return Ok(index);
        }
        self.charge.add_item::<String>(name.len())?;
        Ok(self.names.insert_full(name.to_owned()).0)
    }

    /// Gives the open segment, if there is one, its origin.
    fn decide(&mut self) -> Result<(), Error> {
        let Some(open) = self.open.take() else { return Ok(()) };
        if open.boot_id.is_some() || open.previous.is_none() {
            self.boot_id.clone_from(&open.boot_id);
        }
        if !self.keeps_history {
            self.position.origin = Some(0);
            return Ok(());
        }
        let index = match self.find_origin(&open) {
            Some(index) => index,
            None => self.add_origin(&open)?,
        };
        let (origin, file) = (&mut self.origins[index], self.place.file);
        // A writer that starts again can use a number again.
        let is_restart =
            file.is_some() && origin.last_file == file && origin.last_input != self.inputs;
        (origin.last_file, origin.last_input) = (file, self.inputs);
        origin.anchors.extend(open.anchors);
        origin.workers.extend(open.workers);
        self.position.rates = self.position.rates.or(origin.last_rates);
        origin.note_rates(self.position.rates);
        self.position.origin = Some(index);
        let segment = Segment { origin: index, file, follows_gap: open.follows_gap || is_restart };
        self.charge.add_item::<SegmentFacts>(self.input.0.as_os_str().len())?;
        self.segments.push(SegmentFacts::new(segment, self.input.clone(), self.position.window));
        Ok(())
    }

    /// The key that says most of a segment's origin.
    fn key(&self, open: &Open) -> Key {
        match (&open.known, open.boot_id.as_ref().or(self.place.boot_id.as_ref())) {
            (Some(known), _) => Key::Known(known.id),
            (_, Some(boot_id)) => Key::BootId(boot_id.clone(), self.place.host.clone()),
            _ => self.place_key(),
        }
    }

    fn place_key(&self) -> Key {
        self.place.directory.clone().map_or(Key::Input(self.inputs), Key::Directory)
    }

    fn find_origin(&self, open: &Open) -> Option<usize> {
        let key = self.key(open);
        let is_named = open.known.is_some() || open.boot_id.is_some();
        let others = self.by_key.get(&key).into_iter().flatten().rev().take(MAX_CANDIDATES);
        let mut candidates = open.previous.filter(|_| !is_named).into_iter().chain(others.copied());
        candidates.find(|&index| {
            let origin = &self.origins[index];
            let (Some(&last), Some(&first)) = (origin.anchors.last(), open.anchors.first()) else {
                return true;
            };
            let is_next_file = origin
                .last_file
                .zip(self.place.file)
                .is_some_and(|(last, next)| last.is_just_before(next));
            let is_vouched_for = origin.directory == self.place.directory
                && (is_next_file || !matches!(key, Key::Directory(_) | Key::Input(_)));
            let latest_ns =
                origin.span.as_ref().map_or(0, |span| *span.end()).max(last.timestamp_ns);
            let pause_ns = first.timestamp_ns.checked_sub(latest_ns);
            let is_seamless =
                open.previous == Some(index) && pause_ns.is_some_and(|pause| pause <= SEAMLESS_NS);
            let goes_on = is_seamless || is_vouched_for && first.timestamp_ns >= last.timestamp_ns;
            (first.offset_ns() - last.offset_ns()).abs() <= TOLERANCE_NS
                || goes_on
                || open.known.is_some() && origin.last_input == self.inputs
        })
    }

    fn add_origin(&mut self, open: &Open) -> Result<usize, Error> {
        let (key, place, index) = (self.key(open), &self.place, self.origins.len());
        let origin = open.known.clone().unwrap_or_else(|| {
            let mut id = XxHash64::with_seed(0);
            (&key, self.by_key.get(&key).map_or(0, Vec::len)).hash(&mut id);
            let directory = place.directory.as_ref().and_then(|directory| directory.file_name());
            let name = open.boot_id.clone().or(place.boot_id.clone());
            let name = name.unwrap_or_else(|| {
                directory.map_or("process".into(), |name| name.to_string_lossy().into())
            });
            Origin { id: id.finish(), name, host: place.host.clone().or(open.host.clone()) }
        });
        let texts = origin.name.len() + origin.host.as_ref().map_or(0, String::len);
        let path = place.directory.as_ref().map_or(0, |directory| directory.as_os_str().len());
        // Its name is copied into its keys and its label.
        self.charge.add_item::<OriginFacts>(8 * (texts + path) + 256)?;
        self.origins.push(OriginFacts::new(origin, place.directory.clone()));
        if key != self.place_key() && open.known.is_none() {
            // A file that does not name its process is taken for that of the last one that did.
            self.register(self.place_key(), index)?;
        }
        self.register(key, index).map(|()| index)
    }

    fn register(&mut self, key: Key, origin: usize) -> Result<(), Error> {
        let heap_bytes = if let Key::BootId(id, _) = &key { id.len() } else { 0 };
        self.charge.add_item::<(Key, Vec<usize>)>(heap_bytes + 32)?;
        self.by_key.entry(key).or_default().push(origin);
        Ok(())
    }

    /// Adds the times so far to the current segment, once that has its facts.
    fn note_span(&mut self) {
        if let (None, Some(segment)) = (&self.open, self.segments.last_mut()) {
            let (span, origin) = (self.span.take(), &mut self.origins[segment.segment.origin]);
            segment.span = hull(segment.span.take(), span.clone());
            origin.span = hull(origin.span.take(), span);
        }
    }
}

impl Tracker for Segments {
    fn observe(
        &mut self,
        sign: Sign<'_>,
        since_last: Option<RangeInclusive<u64>>,
    ) -> Result<Position, Error> {
        self.span = hull(self.span.take(), since_last);
        self.note_span();
        match sign {
            Sign::Input(place) => self.begin_input(place)?,
            Sign::Opening => _ = self.open_segment(),
            Sign::Anchor(anchor) => self.anchor(anchor)?,
            Sign::BootId(id) => self.boot_id(id)?,
            Sign::Boot(number) => {
                let input = self.place.stem.file_name().unwrap_or_default();
                self.begin_origin(number, format!("{} boot {number}", input.display()), None)?;
            }
            Sign::Recording { name, host } => {
                self.begin_origin(self.ordinal as u64, name.to_owned(), host.map(str::to_owned))?;
            }
            Sign::Setting(setting) => self.setting(setting)?,
            Sign::Known { origin, file, follows_gap } => {
                let open = self.open_segment();
                (open.known, open.follows_gap) = (Some(origin), follows_gap);
                self.place.file = file;
                self.decide()?;
            }
            Sign::Due => self.decide()?,
            Sign::Partial => {
                self.segments.last_mut().into_iter().for_each(|facts| facts.is_partial = true)
            }
            Sign::Gap => {
                // A gap before a segment's first event leaves it open to the signs behind the gap.
                let was_open = self.open.is_some();
                self.open_segment().follows_gap = true;
                if !was_open {
                    self.decide()?;
                }
            }
        }
        self.note_span();
        Ok(self.position)
    }

    fn segment(&self, index: usize) -> Option<(Segment, &Origin)> {
        let segment = self.segments.get(index)?.segment;
        Some((segment, &self.origins[segment.origin].origin))
    }
}

impl FileNumber {
    pub(super) fn is_just_before(self, next: Self) -> bool {
        self.series == next.series && self.number.checked_add(1) == Some(next.number)
    }
}
