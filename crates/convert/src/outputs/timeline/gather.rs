//! The first pass: turns events, in file order, into marks.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::arguments::{Arguments, MAX_INLINE_LEN};
use super::mark::{Action, LaneKind, Mark};
use super::runners::RunnerNames;
use super::tracks::{Content, ContentId};
use crate::analysis::sorter::Sorter;
use crate::analysis::symbols::{SymbolFiles, Symbols};
use crate::analysis::texts::{TextId, Texts};
use crate::model::meaning::{Activity, Edge, Role, Runner, Turn, Worker};
use crate::model::stacks::Thread;
use crate::model::{Budget, Charge, Error, Event, EventType, Interest, Numbered, Value};

/// What the numbers in marks stand for.
#[derive(Debug)]
pub(super) struct Names {
    pub(super) texts: Texts,
    pub(super) symbols: Symbols,
    pub(super) contents: Numbered<Content>,
    pub(super) runners: RunnerNames,
    charge: Charge,
}

impl Names {
    #[inline]
    pub(super) fn content(&mut self, content: Content) -> Result<ContentId, Error> {
        let (index, is_new) = self.contents.insert_full(content);
        if is_new {
            self.charge.add_item::<Content>(0)?;
        }
        Ok(index as ContentId)
    }
}

/// The texts that all the events of one type share.
#[derive(Debug)]
struct Plan {
    name: TextId,
    category: TextId,
    /// What its slices or instants are called, unless a field says.
    default_name: TextId,
    fields: Vec<TextId>,
    /// The argument that an event gets if it has no time.
    untimed: TextId,
    /// Each counter's field, and its unit.
    counters: Vec<(usize, Option<TextId>)>,
}

impl Plan {
    #[cold]
    fn of(event_type: &EventType, texts: &mut Texts) -> Result<Self, Error> {
        let (category, default_name) = match event_type.meaning.role {
            Role::Activity(activity) => (activity.kind, activity.default_name),
            Role::Turn(Turn { runner: Runner::Task, .. }) => ("task", None),
            Role::Turn(Turn { runner: Runner::Interrupt, .. }) => ("interrupt", Some("interrupt")),
            Role::Turn(Turn { runner: Runner::Idle, .. }) => ("idle", Some("idle")),
            Role::Running(_) => ("running", Some("running")),
            Role::Wake { sender: None, .. } => ("wake", Some("ready")),
            Role::Wake { .. } => ("wake", Some("wake")),
            Role::Log { .. } => ("log", None),
            Role::SpanEdge(_) | Role::Span(_) => ("span", None),
            _ => ("event", None),
        };
        let counter = |&position: &usize| {
            let unit = event_type.fields[position].annotation("unit");
            Ok((position, unit.map(|unit| texts.id(unit)).transpose()?))
        };
        Ok(Self {
            counters: event_type
                .meaning
                .counters
                .iter()
                .map(counter)
                .collect::<Result<_, Error>>()?,
            name: texts.id(&*event_type.name)?,
            category: texts.id(category)?,
            untimed: texts.id("untimed")?,
            default_name: texts.id(default_name.unwrap_or(&event_type.name))?,
            fields: event_type
                .fields
                .iter()
                .map(|field| texts.id(&*field.name))
                .collect::<Result<_, _>>()?,
        })
    }
}

#[derive(Debug)]
pub(super) struct Gatherer {
    pub(super) marks: Sorter,
    pub(super) names: Names,
    pub(super) arguments: Arguments,
    /// By type index.
    plans: Vec<Option<Rc<Plan>>>,
    /// The segment and the time of the last event that was selected, for those that have no time.
    latest: Option<(usize, u64)>,
    /// The origin and the time of the last event that had one, which is where a gap begins.
    last_seen: Option<(Option<usize>, u64)>,
    whole_spans: u64,
}

impl Gatherer {
    pub(super) fn new(files: &SymbolFiles, budget: &Budget) -> Self {
        let (texts, symbols) = (Texts::new(budget), Symbols::new(files, budget));
        Self {
            marks: Sorter::new(budget),
            names: Names {
                texts,
                symbols,
                contents: Numbered::default(),
                runners: RunnerNames::new(budget),
                charge: budget.charge("the tracks"),
            },
            arguments: Arguments::new(budget),
            plans: Vec::new(),
            latest: None,
            last_seen: None,
            whole_spans: 0,
        }
    }

    /// An interval is paired whatever the filter says, and clipped to the window afterwards.
    pub(super) fn interest(event_type: &EventType) -> Interest {
        match event_type.meaning.role {
            Role::Anchor { .. } => Interest::Nothing,
            Role::Metadata
            | Role::Symbol(_)
            | Role::Activity(_)
            | Role::Turn(_)
            | Role::Running(_)
            | Role::Name { .. }
            | Role::SpanEdge(_)
            | Role::Span(_) => Interest::Always,
            _ => Interest::Values,
        }
    }

    pub(super) fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        if let Role::Symbol(fields) = &event.event_type.meaning.role {
            return self.names.symbols.define(event, fields, &mut self.names.texts);
        }
        let plan = match event.event_type.slot(&mut self.plans) {
            Some(plan) => Rc::clone(plan),
            vacant => Rc::clone(
                vacant.insert(Rc::new(Plan::of(event.event_type, &mut self.names.texts)?)),
            ),
        };
        if event.is_selected() && event.event_type.meaning.role.tells_time() {
            self.latest =
                event.timestamp_ns.map(|time| (event.position.segment, time)).or(self.latest);
        }
        let (segment, category, name) =
            (event.position.segment as u32, plan.category, plan.default_name);
        let mark = Mark { segment, category, name, is_drawn: event.is_match, ..Mark::default() };
        self.draw(mark, &plan, event)?;
        if let Some(time) =
            event.timestamp_ns.filter(|_| event.event_type.meaning.role.tells_time())
        {
            let before = self.last_seen.replace((event.position.origin, time));
            if let (Role::Gap { count, .. }, Some((origin, start))) =
                (event.event_type.meaning.role, before)
                && origin == event.position.origin
                && start < time
            {
                self.gap(mark, start..=time, event.integer(count), event)?;
            }
        }
        if plan.counters.is_empty() || !event.is_selected() {
            Ok(())
        } else {
            self.count(mark, &plan, event)
        }
    }

    fn draw(&mut self, mark: Mark, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        let (meaning, time) = (&event.event_type.meaning, event.timestamp_ns.unwrap_or(0));
        let id = match meaning.role {
            Role::Activity(Activity { worker, .. }) | Role::Wake { sender: Some(worker), .. } => {
                event.integer(worker.id)
            }
            Role::Wake { task: id, .. } | Role::Turn(Turn { id, .. }) => event.integer(id),
            Role::Name { id, .. } => event.integer(id),
            Role::SpanEdge(span) => event.integer(span.id),
            // Thread 0 is each CPU's idle loop.
            Role::Running(_) => event
                .on_thread
                .and_then(|on| on.thread)
                .map(|thread| thread.tid.into())
                .filter(|&tid| tid != 0),
            _ => None,
        };
        if let Role::Span(span) = meaning.role
            && let Some(extent) =
                span.extent(event.timestamp_ns, |position| event.integer(position))
        {
            if !event.is_match || event.position.window.clip(extent.clone()).is_none() {
                return Ok(());
            }
            self.whole_spans += 1;
            let mark =
                Mark { id: self.whole_spans, action: Action::Start, lane: LaneKind::Whole, ..mark };
            let mark = self.span(mark, span.name, plan, event)?;
            self.edge(*extent.start(), mark, plan, event, [span.name, None])?;
            return self.push(*extent.end(), Mark { action: Action::End, ..mark }, event);
        }
        match (meaning.role, id) {
            (Role::Activity(activity), Some(id)) => {
                let lane = activity.worker.stand_in(id).map_or(mark.lane, |_| LaneKind::StandIn);
                let mut mark = Mark { id, action: activity.edge.into(), lane, ..mark }
                    .with_task(event.integer(activity.task));
                if activity.edge == Edge::Start {
                    (mark.name, mark.content) =
                        (self.name(activity.name, plan, event)?, self.worker(activity.worker, id)?);
                }
                self.edge(time, mark, plan, event, [activity.name, Some(activity.worker.id)])
            }
            (Role::Turn(turn), id) if id.is_some() || turn.runner == Runner::Interrupt => {
                let mark = self.turn(mark, turn, id, plan, event)?;
                self.edge(
                    time,
                    mark,
                    plan,
                    event,
                    [turn.name, turn.id.filter(|_| turn.runner == Runner::Idle)],
                )
            }
            (Role::Running(edge), Some(id)) => {
                let content = self.own_track(plan, event)?;
                let mark = Mark { id, action: edge.into(), lane: LaneKind::Turn, content, ..mark };
                self.edge(time, mark, plan, event, [None; 2])
            }
            (Role::Name { runner, name, .. }, Some(id)) => {
                let (name, content) =
                    (self.name(Some(name), plan, event)?, self.runner(runner, id)?);
                let mark = Mark { action: Action::Name, name, content, ..mark };
                self.names.runners.add(event.position.origin.unwrap_or(0), &mark)?;
                self.push(time, mark, event)
            }
            (Role::SpanEdge(span), Some(id)) => {
                let mark = Mark { id, action: span.edge.into(), lane: LaneKind::Span, ..mark };
                let mark = if span.edge == Edge::Start {
                    self.span(mark, span.name, plan, event)?
                } else {
                    mark
                };
                self.edge(
                    time,
                    mark.with_task(event.integer(span.visitor)),
                    plan,
                    event,
                    [span.name, None],
                )
            }
            (Role::Metadata, _) if event.is_match && !is_our_own(event) => {
                self.instant(Mark { action: Action::Metadata, ..mark }, plan, event)
            }
            (Role::Metadata, _) => Ok(()),
            _ if !event.is_selected() => Ok(()),
            (Role::Wake { sender, task }, Some(id)) => {
                self.gather_arguments(plan, event, [sender.map(|sender| sender.id), None])?;
                let content = match sender {
                    Some(sender) => self.worker(sender, id)?,
                    None => self.runner(Runner::Task, id)?,
                };
                let mark = Mark { action: Action::Wake, content, ..mark };
                self.push(time, mark.with_task(event.integer(task)), event)
            }
            (Role::TaskEnd { task }, _) => self.instant(
                Mark { action: Action::TaskEnd, ..mark }.with_task(event.integer(task)),
                plan,
                event,
            ),
            (Role::Log { message }, _) => {
                let name = self.name(Some(message), plan, event)?;
                self.instant(Mark { name, ..mark }, plan, event)
            }
            // Its counters show all there is to it.
            _ if !plan.counters.is_empty()
                && plan.counters.len() + meaning.series.len() == plan.fields.len() =>
            {
                Ok(())
            }
            _ => self.instant(mark, plan, event),
        }
    }

    /// Blank tracks alone would look like a time in which nothing ran.
    fn gap(
        &mut self,
        mark: Mark,
        extent: RangeInclusive<u64>,
        count: Option<u64>,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        let name = count.map_or("events missing".to_owned(), |count| format!("{count} missing"));
        let (name, category) = (self.names.texts.id(&*name)?, self.names.texts.id("gap")?);
        self.whole_spans += 1;
        let (id, content) = (self.whole_spans, self.names.content(Content::Gaps)?);
        let mark = Mark { id, lane: LaneKind::Whole, name, category, content, ..mark };
        self.push(*extent.start(), Mark { action: Action::Start, ..mark }, event)?;
        self.push(*extent.end(), Mark { action: Action::End, ..mark }, event)
    }

    fn name(
        &mut self,
        position: Option<usize>,
        plan: &Plan,
        event: &Event<'_>,
    ) -> Result<TextId, Error> {
        let name =
            event.text(position).filter(|name| !name.prefix(MAX_INLINE_LEN).trim().is_empty());
        name.map_or(Ok(plan.default_name), |name| self.names.texts.id(name))
    }

    fn worker(&mut self, worker: Worker, id: u64) -> Result<ContentId, Error> {
        self.names.content(Content::Worker { id, stand_in: worker.stand_in(id) })
    }

    fn runner(&mut self, runner: Runner, id: u64) -> Result<ContentId, Error> {
        self.names.content(Content::Runner { runner, id, name: None })
    }

    /// The track of its thread, if a kernel saw it, or else that of its type.
    fn own_track(&mut self, plan: &Plan, event: &Event<'_>) -> Result<ContentId, Error> {
        let content = match event.on_thread.and_then(|on| on.thread) {
            Some(Thread { pid, tid }) => {
                Content::Thread { process: self.names.symbols.process(Some(pid))?, tid }
            }
            None => Content::Instants { name: plan.name },
        };
        self.names.content(content)
    }

    /// Only an interrupt may have no `id`.
    fn turn(
        &mut self,
        mark: Mark,
        turn: Turn,
        id: Option<u64>,
        plan: &Plan,
        event: &Event<'_>,
    ) -> Result<Mark, Error> {
        let lane = if turn.runner == Runner::Interrupt { LaneKind::Nested } else { LaneKind::Turn };
        let content = match id {
            Some(id) => self.runner(turn.runner, id)?,
            None => self.names.content(Content::Interrupts)?,
        };
        let (name, action) = (self.name(turn.name, plan, event)?, turn.edge.into());
        let mark = Mark { id: id.unwrap_or(0), action, lane, name, content, ..mark };
        Ok(mark.with_task(id.filter(|_| turn.runner == Runner::Task)))
    }

    fn span(
        &mut self,
        mark: Mark,
        name: Option<usize>,
        plan: &Plan,
        event: &Event<'_>,
    ) -> Result<Mark, Error> {
        let name = self.name(name, plan, event)?;
        Ok(Mark { name, content: self.names.content(Content::Spans { name })?, ..mark })
    }

    fn edge(
        &mut self,
        time: u64,
        mut mark: Mark,
        plan: &Plan,
        event: &Event<'_>,
        shown: [Option<usize>; 2],
    ) -> Result<(), Error> {
        mark.is_drawn &= mark.action != Action::Start || time <= event.position.window.until_ns;
        if mark.is_drawn {
            self.gather_arguments(plan, event, shown)?;
        }
        self.push(time, mark, event)
    }

    fn instant(&mut self, mark: Mark, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        self.gather_arguments(plan, event, [None; 2])?;
        if let Some(on) =
            event.on_thread.filter(|on| !on.stack.is_empty() && !self.arguments.has_stack)
        {
            let texts = &mut self.names.texts;
            self.arguments.add(texts.id("function")?, &Value::Stack(on.stack), texts)?;
        }
        let content = self.own_track(plan, event)?;
        let is_log = matches!(event.event_type.meaning.role, Role::Log { .. });
        let mark = Mark { content, name: if is_log { mark.name } else { plan.name }, ..mark };
        if mark.action == Action::Metadata {
            return self.push(0, mark, event);
        }
        if event.timestamp_ns.is_none() {
            self.arguments.add(plan.untimed, &Value::Bool(true), &mut self.names.texts)?;
        }
        match self.time(event) {
            Some(time) => self.push(time, mark, event),
            None => self.push(0, Mark { action: Action::Early, ..mark }, event),
        }
    }

    fn count(&mut self, mark: Mark, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        let mut series = String::new();
        for &position in &event.event_type.meaning.series {
            _ = match (event.text(Some(position)), event.integer(position)) {
                (Some(text), _) if !text.is_empty() => {
                    write!(series, " {}", text.prefix(MAX_INLINE_LEN))
                }
                (_, Some(number)) => write!(series, " {number}"),
                _ => Ok(()),
            };
        }
        let series = self.names.texts.id(&*series)?;
        for &(position, unit) in &plan.counters {
            let (field, value) = (plan.fields[position], &event.values[position]);
            let can_be_plotted = match *value {
                Value::F32(number) => number.is_finite(),
                Value::F64(number) => number.is_finite(),
                value => matches!(value, Value::Int(_) | Value::UInt(_)),
            };
            if can_be_plotted {
                self.arguments.add(field, value, &mut self.names.texts)?;
                let content = self.names.content(Content::Counter {
                    event: plan.name,
                    field,
                    series,
                    unit,
                })?;
                self.push(
                    self.time(event).unwrap_or(0),
                    Mark { action: Action::Count, content, ..mark },
                    event,
                )?;
            }
        }
        Ok(())
    }

    /// An event with no time goes where the last one before it did.
    fn time(&self, event: &Event<'_>) -> Option<u64> {
        let latest = self.latest.filter(|&(segment, _)| segment == event.position.segment);
        event.timestamp_ns.or(latest.map(|(_, time)| time))
    }

    /// The event's fields but for those that its track or its name has `shown` already.
    fn gather_arguments(
        &mut self,
        plan: &Plan,
        event: &Event<'_>,
        shown: [Option<usize>; 2],
    ) -> Result<(), Error> {
        let texts = &mut self.names.texts;
        for (position, (&name, value)) in plan.fields.iter().zip(event.values).enumerate() {
            if !shown.contains(&Some(position)) {
                self.arguments.add(name, value, texts)?;
            }
        }
        event
            .meta
            .iter()
            .try_for_each(|(name, value)| self.arguments.add(texts.id(*name)?, value, texts))
    }

    /// Files the mark with the arguments that have been gathered.
    fn push(&mut self, time: u64, mut mark: Mark, event: &Event<'_>) -> Result<(), Error> {
        if self.arguments.has_stack {
            mark.space = self.names.symbols.space_of(event)?;
        }
        let outcome = self.marks.push(time, &[bytemuck::bytes_of(&mark), &self.arguments.bytes]);
        self.arguments.clear();
        outcome
    }
}

/// Whether it is metadata that only records an origin for us, and says nothing of the process.
fn is_our_own(event: &Event<'_>) -> bool {
    let is_ours = |key: Value<'_>, _: Value<'_>| {
        key.as_text().filter(|key| key.prefix(16).starts_with("tracewire.")).map(drop).ok_or(())
    };
    matches!(event.values, [Value::Object(entries)] if entries.count() > 0 && entries.try_for_each(is_ours).is_ok())
}
