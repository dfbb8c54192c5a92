//! The first pass: turns events, in file order, into marks on tracks.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;

use super::body::Body;
use super::mark::{Action, Mark};
use super::plan::{Plan, Shape};
use super::sorter::Sorter;
use super::tracks::{Role, TrackId, Tracks};
use crate::dial9::vocabulary::{self, Anchor, Context, Symbol};
use crate::export::shortened;
use crate::{Consumer, Error, Event, EventType, Filter, Interest, Value};

/// How many bytes of marks are sorted in memory at a time.
const RUN_LEN: usize = 32 << 20;

/// What is learnt about the inputs as a whole. Names are indexes of the tracks' names.
#[derive(Debug, Default)]
pub(super) struct Facts {
    pub(super) tracks: Tracks,
    /// The directory of each process, and its track.
    pub(super) processes: IndexMap<Option<PathBuf>, TrackId>,
    /// The runtime's name, by process and worker.
    pub(super) runtimes: HashMap<(TrackId, u64), usize>,
    /// The name of the function that holds an address, by process and address.
    pub(super) symbols: HashMap<(TrackId, u64), usize>,
    pub(super) anchor: Option<Anchor>,
    pub(super) earliest_ns: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Gatherer {
    pub(super) facts: Facts,
    pub(super) body: Body,
    pub(super) marks: Sorter,
    filter: Filter,
    /// By type index.
    plans: Vec<Option<Rc<Plan>>>,
    process: TrackId,
    /// Whether the process's metadata is yet to be drawn. Each of its files repeats it.
    awaits_metadata: bool,
    /// The last timestamp in file order, for the events that have none.
    now_ns: Option<u64>,
    spans: u64,
}

impl Gatherer {
    pub(super) fn new() -> Self {
        Self {
            facts: Facts::default(),
            body: Body::default(),
            marks: Sorter::new(RUN_LEN),
            filter: Filter::default(),
            plans: Vec::new(),
            process: 0,
            awaits_metadata: false,
            now_ns: None,
            spans: 0,
        }
    }

    pub(super) fn begin_input(&mut self, directory: Option<PathBuf>, filter: &Filter) {
        let Facts { processes, tracks, .. } = &mut self.facts;
        self.awaits_metadata |= !processes.contains_key(&directory);
        self.process = *processes.entry(directory).or_insert_with(|| tracks.add_process());
        self.filter = filter.clone();
        self.now_ns = None;
    }
}

impl Consumer for Gatherer {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let plan = Plan::of(event_type);
        let interest = match plan.shape {
            Shape::Context(_) => Interest::Always,
            // One that ends after the window may begin inside it.
            Shape::Span(_) if self.filter.passes_name(&event_type.name) => Interest::Always,
            _ => Interest::Values,
        };
        *event_type.slot(&mut self.plans) = Some(Rc::new(plan));
        interest
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let Some(plan) = event.event_type.slot(&mut self.plans).clone() else { return Ok(()) };
        if let Shape::Context(context) = plan.shape {
            return self.learn(context, event);
        }
        self.now_ns = event.timestamp_ns.or(self.now_ns);
        self.draw(&plan, event)?;
        if self.filter.passes_time(event.timestamp_ns) { self.count(&plan, event) } else { Ok(()) }
    }
}

impl Gatherer {
    fn draw(&mut self, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        let integer = |position: usize| event.values.get(position)?.as_u64();
        let name = plan.name.and_then(|position| event.values.get(position)?.as_str());
        let name = name.unwrap_or(&event.event_type.name);
        let (id, now) = (plan.id.and_then(integer), self.now_ns);
        match (plan.shape, id) {
            (Shape::Worker(action, field), _) => {
                match action {
                    Action::Poll => self.body.name("poll", name)?,
                    Action::Park => self.body.name("park", "parked")?,
                    Action::Wake => self.body.name("wake", "wake")?,
                    _ => {}
                }
                self.body.arguments(self.process, event, plan.name.or(Some(field)))?;
                let worker = integer(field).unwrap_or(vocabulary::UNKNOWN_WORKER);
                self.mark(now, action, Role::Worker(worker), id.unwrap_or(0))
            }
            (Shape::Edge(Action::Enter), Some(id)) => {
                let role = self.open_span(name, plan, event)?;
                self.mark(now, Action::Enter, role, id)
            }
            (Shape::Edge(action), Some(id)) => {
                self.body.arguments(self.process, event, plan.name)?;
                self.mark(now, action, Role::Process, id)
            }
            (Shape::Span(timing), _) => {
                match event.timestamp_ns.and_then(|end| timing.extent(end, integer)) {
                    Some(extent) if self.filter.overlaps(extent.clone()) => {
                        let role = self.open_span(name, plan, event)?;
                        self.spans += 1;
                        self.mark(Some(*extent.start()), Action::Begin, role, self.spans)?;
                        self.mark(now, Action::End, Role::Process, self.spans)
                    }
                    None if self.filter.passes_time(event.timestamp_ns) => {
                        self.instant(now, Action::Instant, 0, event)
                    }
                    _ => Ok(()),
                }
            }
            (Shape::Instant(action), Some(id)) => self.instant(now, action, id, event),
            (Shape::Instant(_) | Shape::Edge(_), None) => {
                self.instant(now, Action::Instant, 0, event)
            }
            (Shape::Counters | Shape::Context(_), _) => Ok(()),
        }
    }

    fn open_span(&mut self, name: &str, plan: &Plan, event: &Event<'_>) -> Result<Role, Error> {
        self.body.name("span", name)?;
        self.body.arguments(self.process, event, plan.name)?;
        Ok(Role::Spans { name: self.facts.tracks.names.id(name), lane: 0 })
    }

    fn instant(
        &mut self,
        time: Option<u64>,
        action: Action,
        id: u64,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        self.body.name("event", &event.event_type.name)?;
        self.body.arguments(self.process, event, None)?;
        let name = self.facts.tracks.names.id(&event.event_type.name);
        self.mark(time, action, Role::Instants { name }, id)
    }

    fn count(&mut self, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        let series = plan.series.iter().filter_map(|&position| match &event.values[position] {
            Value::Text(text) if !text.is_empty() => Some(format!(" {}", shortened(text))),
            value => Some(format!(" {}", value.as_u64()?)),
        });
        let series = String::from_iter(series);
        for &position in &plan.counters {
            if self.body.count(&event.values[position])? {
                let (field, names) =
                    (&event.event_type.fields[position], &mut self.facts.tracks.names);
                let name = names.id(&format!("{}.{}{series}", event.event_type.name, field.name));
                let unit = field.annotations.get("unit").map(|unit| names.id(unit));
                self.mark(self.now_ns, Action::Count, Role::Counter { name, unit }, 0)?;
            }
        }
        Ok(())
    }

    fn learn(&mut self, context: Context, event: &Event<'_>) -> Result<(), Error> {
        let Facts { tracks, runtimes, symbols, anchor, .. } = &mut self.facts;
        match context {
            Context::Anchor => *anchor = anchor.or(Anchor::of(event)),
            Context::Symbol => {
                if let Some(symbol) = Symbol::of(event).filter(|symbol| symbol.inline_depth == 0) {
                    symbols.insert((self.process, symbol.address), tracks.names.id(symbol.name));
                }
            }
            Context::Metadata => {
                for (key, workers) in vocabulary::metadata(event) {
                    let Some(runtime) = key.strip_prefix("runtime.") else { continue };
                    let runtime = tracks.names.id(runtime);
                    let workers = workers.split(',').filter_map(|id| id.trim().parse().ok());
                    runtimes.extend(workers.map(|worker| ((self.process, worker), runtime)));
                }
                if self.awaits_metadata && self.filter.passes_name(&event.event_type.name) {
                    self.awaits_metadata = false;
                    return self.instant(None, Action::Instant, 0, event);
                }
            }
        }
        Ok(())
    }

    /// Files the body that has been built. With no time, it goes at the start of the timeline.
    fn mark(
        &mut self,
        time: Option<u64>,
        action: Action,
        role: Role,
        id: u64,
    ) -> Result<(), Error> {
        let Facts { tracks, earliest_ns, .. } = &mut self.facts;
        if let Some(time) = time {
            *earliest_ns = Some(earliest_ns.map_or(time, |earliest| earliest.min(time)));
        }
        let head = Mark { action, track: tracks.id(self.process, role), id }.to_bytes();
        let outcome = self.marks.push(time.unwrap_or(0), &[head.as_flattened(), &self.body.bytes]);
        self.body.bytes.clear();
        outcome
    }
}
