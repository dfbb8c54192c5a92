//! The first pass: turns events, in file order, into strokes.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::arguments::{Arguments, MAX_INLINE_LEN};
use super::stroke::{Stroke, Style};
use super::tracks::{Content, ContentId};
use crate::analysis::intervals::{Action, Form, Mark, Marked, Marker, RunnerNames};
use crate::analysis::sorter::Sorter;
use crate::analysis::symbols::{SymbolFiles, Symbols};
use crate::analysis::texts::{TextId, Texts};
use crate::model::meaning::{Handover, IntervalKind, Role, Span, SpanEdge, Worker};
use crate::model::stacks::Thread;
use crate::model::{Budget, Charge, Error, Event, EventType, Interest, Numbered, Value};

/// What the numbers in strokes stand for.
#[derive(Debug)]
pub(super) struct Names {
    pub(super) texts: Texts,
    pub(super) symbols: Symbols,
    pub(super) contents: Numbered<Content>,
    recent: [Option<(Content, ContentId)>; 4],
    pub(super) runners: RunnerNames,
    charge: Charge,
}

impl Names {
    #[inline]
    pub(super) fn content(&mut self, content: Content) -> Result<ContentId, Error> {
        // Most events have the content of one of the last few.
        if let Some(&(_, id)) = self.recent.iter().flatten().find(|(recent, _)| *recent == content)
        {
            return Ok(id);
        }
        let (index, is_new) = self.contents.insert_full(content);
        self.recent.rotate_right(1);
        self.recent[0] = Some((content, index as ContentId));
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
    fields: Vec<TextId>,
    /// The argument that an event gets if it has no time.
    untimed: TextId,
    /// Each counter's field, and its unit.
    counters: Vec<(usize, Option<TextId>)>,
}

impl Plan {
    #[cold]
    fn of(event_type: &EventType, texts: &mut Texts) -> Result<Self, Error> {
        let category = match event_type.meaning.role {
            Role::Activity(activity) => activity.kind.name(),
            Role::Turn(turn) => turn.kind.name(),
            Role::Running(_) | Role::Handover(_) => IntervalKind::Running.name(),
            Role::Handler(_) => IntervalKind::Interrupt.name(),
            Role::SpanEdge(_) | Role::Span(_) => IntervalKind::Span.name(),
            Role::Wake { .. } => "wake",
            Role::Log { .. } => "log",
            _ => "event",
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
    pub(super) strokes: Sorter,
    pub(super) names: Names,
    pub(super) arguments: Arguments,
    /// By type index.
    plans: Vec<Option<Rc<Plan>>>,
    /// The segment and the time of the last event that was selected, for those that have no time.
    latest: Option<(usize, u64)>,
    /// The origin and the time of the last event that had one, which is where a gap begins.
    last_seen: Option<(Option<usize>, u64)>,
    marker: Marker,
}

impl Gatherer {
    pub(super) fn new(files: &SymbolFiles, budget: &Budget) -> Self {
        let (texts, symbols) = (Texts::new(budget), Symbols::new(files, budget));
        Self {
            strokes: Sorter::new(budget),
            names: Names {
                texts,
                symbols,
                contents: Numbered::default(),
                recent: [None; 4],
                runners: RunnerNames::new(budget),
                charge: budget.charge("the tracks"),
            },
            arguments: Arguments::new(budget),
            plans: Vec::new(),
            latest: None,
            last_seen: None,
            marker: Marker::default(),
        }
    }

    /// An interval is paired whatever the selection says, and clipped to the window afterwards.
    pub(super) fn interest(event_type: &EventType) -> Interest {
        match event_type.meaning.role {
            Role::Anchor { .. } => Interest::Nothing,
            Role::Gap { .. } => Interest::Always,
            role if role.is_context() || Marker::bounds_intervals(&role) => Interest::Always,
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
        let stroke = Stroke {
            mark: Mark::of(event, plan.name),
            category: plan.category,
            ..Stroke::default()
        };
        match (
            self.marker.mark(event, &mut self.names.texts)?,
            event.event_type.meaning.role,
            event.timestamp_ns,
        ) {
            (_, Role::Handover(handover), Some(time_ns)) => {
                for mark in self
                    .marker
                    .handover(handover, event, &mut self.names.texts)?
                    .into_iter()
                    .flatten()
                {
                    self.draw_marked(
                        Stroke { mark, ..stroke },
                        Marked { time_ns, mark, end_ns: None },
                        &plan,
                        event,
                    )?;
                }
            }
            (Some(marked), ..) => {
                self.draw_marked(Stroke { mark: marked.mark, ..stroke }, marked, &plan, event)?
            }
            (None, ..) => self.draw(stroke, &plan, event)?,
        }
        if let Some(time) =
            event.timestamp_ns.filter(|_| event.event_type.meaning.role.tells_time())
        {
            let before = self.last_seen.replace((event.position.origin, time));
            if let (Role::Gap { count, .. }, Some((origin, start))) =
                (event.event_type.meaning.role, before)
                && origin == event.position.origin
                && start < time
            {
                self.gap(stroke, start..=time, event.integer(count), event)?;
            }
        }
        if plan.counters.is_empty() || !event.is_selected() {
            Ok(())
        } else {
            self.count(stroke, &plan, event)
        }
    }

    /// Draws an event that bears on an interval or a task.
    fn draw_marked(
        &mut self,
        mut stroke: Stroke,
        Marked { time_ns, mark, end_ns }: Marked,
        plan: &Plan,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        let window = event.position.window;
        let is_drawn = match (mark.action, end_ns) {
            (_, Some(end_ns)) => event.is_match && window.clip(time_ns..=end_ns).is_some(),
            (Action::Start, _) => event.is_match && time_ns <= window.until_ns,
            (Action::Wake | Action::TaskEnd, _) => event.is_selected(),
            _ => event.is_match,
        };
        if !is_drawn && (end_ns.is_some() || matches!(mark.action, Action::Wake | Action::TaskEnd))
        {
            return Ok(());
        }
        let runner = Content::Runner { kind: mark.kind, id: mark.id, name: None };
        let worker =
            |worker: Worker| Content::Worker { id: mark.id, stand_in: worker.stand_in(mark.id) };
        // The fields that its name or its track shows are no arguments.
        let (content, shown) = match event.event_type.meaning.role {
            Role::Activity(activity) => {
                (worker(activity.worker), [activity.name, Some(activity.worker.id)])
            }
            Role::Turn(turn) if turn.kind == IntervalKind::Interrupt => {
                (Content::Interrupts(None), [turn.name, None])
            }
            Role::Handler(handler) => (Content::Interrupts(mark.cpu()), [handler.name, None]),
            Role::Handover(Handover { from, to, .. }) => {
                let (id, name) = if mark.action == Action::Start { to } else { from };
                (runner, [name, Some(id)])
            }
            Role::Turn(turn) => (runner, [turn.name, turn.id.filter(|_| turn.kind.is_rest())]),
            Role::SpanEdge(SpanEdge { name, .. }) | Role::Span(Span { name, .. }) => {
                (Content::Spans { name: mark.name }, [name, None])
            }
            Role::Wake { sender, .. } => {
                (sender.map_or(runner, worker), [sender.map(|it| it.id), None])
            }
            Role::Running(_) => (self.own_track(plan, event)?, [None; 2]),
            Role::Name { .. } => {
                self.names.runners.add(event.position.origin.unwrap_or(0), &mark)?;
                return self.push(time_ns, stroke, event);
            }
            _ => {
                stroke.mark.name = plan.name;
                return self.instant(stroke, plan, event);
            }
        };
        stroke.mark.is_match = is_drawn;
        if mark.action == Action::Start && mark.form == Form::Naming {
            self.names.runners.add(event.position.origin.unwrap_or(0), &mark)?;
        }
        if mark.kind == IntervalKind::Idle {
            stroke.category = self.names.texts.id(mark.kind.name())?;
        }
        if is_drawn {
            self.gather_arguments(plan, event, shown)?;
        }
        if matches!(mark.action, Action::Start | Action::Wake) {
            stroke.content = self.names.content(content)?;
        }
        self.push(time_ns, stroke, event)?;
        stroke.mark.action = Action::End;
        end_ns.map_or(Ok(()), |end_ns| self.push(end_ns, stroke, event))
    }

    fn draw(&mut self, mut stroke: Stroke, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        let meaning = &event.event_type.meaning;
        match meaning.role {
            Role::Metadata if event.is_match && !is_our_own(event) => {
                self.instant(Stroke { style: Style::Metadata, ..stroke }, plan, event)
            }
            Role::Metadata => Ok(()),
            _ if !event.is_selected() => Ok(()),
            Role::Log { message } => {
                stroke.mark.name = self.marker.name(Some(message), event, &mut self.names.texts)?;
                self.instant(stroke, plan, event)
            }
            // Its counters show all there is to it.
            _ if !plan.counters.is_empty()
                && plan.counters.len() + meaning.series.len() == plan.fields.len() =>
            {
                Ok(())
            }
            _ => self.instant(stroke, plan, event),
        }
    }

    /// Blank tracks alone would look like a time in which nothing ran.
    fn gap(
        &mut self,
        mut stroke: Stroke,
        extent: RangeInclusive<u64>,
        count: Option<u64>,
        event: &Event<'_>,
    ) -> Result<(), Error> {
        let name = count.map_or("events missing".to_owned(), |count| format!("{count} missing"));
        stroke.mark = self.marker.whole(Mark::of(event, self.names.texts.id(&*name)?));
        (stroke.category, stroke.content) =
            (self.names.texts.id("gap")?, self.names.content(Content::Gaps)?);
        self.push(*extent.start(), stroke, event)?;
        stroke.mark.action = Action::End;
        self.push(*extent.end(), stroke, event)
    }

    /// The track of its thread, if a kernel saw it, or else that of its type.
    fn own_track(&mut self, plan: &Plan, event: &Event<'_>) -> Result<Content, Error> {
        Ok(match event.on_thread.and_then(|on| on.thread) {
            Some(Thread { pid, tid }) => {
                Content::Thread { process: self.names.symbols.process(Some(pid))?, tid }
            }
            None => Content::Instants { name: plan.name },
        })
    }

    fn instant(&mut self, mut stroke: Stroke, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
        self.gather_arguments(plan, event, [None; 2])?;
        if let Some(on) =
            event.on_thread.filter(|on| !on.stack.is_empty() && !self.arguments.has_stack)
        {
            let texts = &mut self.names.texts;
            self.arguments.add(texts.id("function")?, &Value::Stack(on.stack), texts)?;
        }
        let content = self.own_track(plan, event)?;
        stroke.content = self.names.content(content)?;
        if stroke.style == Style::Metadata {
            return self.push(0, stroke, event);
        }
        if event.timestamp_ns.is_none() {
            self.arguments.add(plan.untimed, &Value::Bool(true), &mut self.names.texts)?;
        }
        match self.time(event) {
            Some(time) => self.push(time, stroke, event),
            None => self.push(0, Stroke { style: Style::Early, ..stroke }, event),
        }
    }

    fn count(&mut self, stroke: Stroke, plan: &Plan, event: &Event<'_>) -> Result<(), Error> {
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
            let field = plan.fields[position];
            if self.arguments.count(&event.values[position]) {
                let content = self.names.content(Content::Counter {
                    event: plan.name,
                    field,
                    series,
                    unit,
                })?;
                self.push(
                    self.time(event).unwrap_or(0),
                    Stroke { style: Style::Count, content, ..stroke },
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
            if shown[0] != Some(position) && shown[1] != Some(position) {
                self.arguments.add(name, value, texts)?;
            }
        }
        event
            .meta
            .iter()
            .try_for_each(|(name, value)| self.arguments.add(texts.id(*name)?, value, texts))
    }

    /// Files the stroke with the arguments that have been gathered.
    fn push(&mut self, time: u64, mut stroke: Stroke, event: &Event<'_>) -> Result<(), Error> {
        if self.arguments.has_stack {
            stroke.space = self.names.symbols.space_of(event)?;
        }
        self.strokes.push_with(time, |out| {
            stroke.pack(out);
            self.arguments.drain(out);
        })
    }
}

/// Whether it is metadata that only records an origin for us, and says nothing of the process.
fn is_our_own(event: &Event<'_>) -> bool {
    let is_ours = |key: Value<'_>, _: Value<'_>| {
        key.as_text().filter(|key| key.prefix(16).starts_with("tracewire.")).map(drop).ok_or(())
    };
    matches!(event.values, [Value::Object(entries)] if entries.count() > 0 && entries.try_for_each(is_ours).is_ok())
}
