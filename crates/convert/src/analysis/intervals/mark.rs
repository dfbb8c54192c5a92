//! What an event does to an interval or to a task, in a form that can be sorted.

use bytemuck::checked::try_cast;
use bytemuck::{CheckedBitPattern, NoUninit};

use crate::analysis::texts::{TextId, Texts};
use crate::model::meaning::{Edge, Handover, IntervalKind, Naming, Role, Switch, Turn};
use crate::model::packing::{Unpacker, put_pair};
use crate::model::{Error, Event};

/// A name that begins with so much white space is blank.
const MAX_BLANK_LEN: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Action {
    #[default]
    Nothing,
    /// The ends of an interval. See [`Edge`].
    Start,
    End,
    EndOfAll,
    /// These two are about the mark's task.
    Wake,
    TaskEnd,
    /// From here on, the task or the interrupt has the mark's name.
    Name,
}

impl From<Edge> for Action {
    fn from(edge: Edge) -> Self {
        match edge {
            Edge::Start => Self::Start,
            Edge::End => Self::End,
            Edge::EndOfAll => Self::EndOfAll,
        }
    }
}

/// What else bears on how a mark is paired and named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Form {
    #[default]
    Plain,
    /// Its worker is any number of threads, unless the trace lists it as a worker.
    StandIn,
    /// It is one of the two ends of one event, which share an `id` that no others have.
    Whole,
    /// Its span is visited by a worker, or its handler runs on a CPU, whose id is in place of the task's.
    OnWorker,
    /// Its task or interrupt is named by other events.
    Unnamed,
    /// Its task or thread goes by its name from here on.
    Naming,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    /// The worker, the task, the interrupt, the thread or the span.
    pub(crate) id: u64,
    visitor: u64,
    pub(crate) segment: u32,
    pub(crate) name: TextId,
    pub(crate) action: Action,
    pub(crate) kind: IntervalKind,
    pub(crate) form: Form,
    has_visitor: bool,
    /// See [`Event::is_match`]. One that is not is still paired.
    pub(crate) is_match: bool,
}

impl Mark {
    /// A mark of `event` that does nothing.
    #[inline]
    pub(crate) fn of(event: &Event<'_>, name: TextId) -> Self {
        let segment = event.position.segment as u32;
        Self { segment, name, is_match: event.is_match, ..Self::default() }
    }

    #[inline]
    pub(crate) fn with(self, action: impl Into<Action>, kind: IntervalKind, id: u64) -> Self {
        Self { action: action.into(), kind, id, ..self }
    }

    #[inline]
    fn visited_by(self, visitor: Option<u64>) -> Self {
        Self { visitor: visitor.unwrap_or(0), has_visitor: visitor.is_some(), ..self }
    }

    #[inline]
    fn with_form_if(self, is_so: bool, form: Form) -> Self {
        if is_so { Self { form, ..self } } else { self }
    }

    #[inline(always)]
    pub(crate) fn pack(&self, out: &mut Vec<u8>) {
        let flags =
            (self.form as u8) << 2 | u8::from(self.has_visitor) << 1 | u8::from(self.is_match);
        out.extend_from_slice(&[(self.action as u8) << 4 | self.kind as u8, flags]);
        put_pair(out, self.segment.into(), self.name.into());
        put_pair(out, self.id, self.visitor);
    }

    #[inline(always)]
    pub(crate) fn unpack(bytes: &mut Unpacker<'_>) -> Option<Self> {
        let (&[what, flags], rest) = bytes.0.split_first_chunk()?;
        bytes.0 = rest;
        Some(Self {
            action: try_cast(what >> 4).ok()?,
            kind: try_cast(what & 15).ok()?,
            form: try_cast(flags >> 2).ok()?,
            has_visitor: flags & 2 != 0,
            is_match: flags & 1 != 0,
            segment: bytes.narrow()?,
            name: bytes.narrow()?,
            id: bytes.number()?,
            visitor: bytes.number()?,
        })
    }

    /// The CPU of a kernel's handler.
    pub(crate) fn cpu(&self) -> Option<u32> {
        self.visitor().filter(|_| self.kind == IntervalKind::Interrupt)?.try_into().ok()
    }

    pub(super) fn visitor(&self) -> Option<u64> {
        self.has_visitor.then_some(self.visitor)
    }

    pub(crate) fn task(&self) -> Option<u64> {
        self.visitor().filter(|_| self.form != Form::OnWorker)
    }
}

/// An event's mark, and its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marked {
    pub(crate) time_ns: u64,
    pub(crate) mark: Mark,
    /// When its interval ends, if the event is both ends.
    pub(crate) end_ns: Option<u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Marker {
    /// By type index.
    default_names: Vec<Option<TextId>>,
    wholes: u64,
}

impl Marker {
    /// Whether events of this role can begin or end an interval.
    pub(crate) fn bounds_intervals(role: &Role) -> bool {
        matches!(
            role,
            Role::Activity(_)
                | Role::Turn(_)
                | Role::Running(_)
                | Role::Handover(_)
                | Role::Handler(_)
                | Role::SpanEdge(_)
                | Role::Span(_)
        )
    }

    /// An event has no mark if it lacks a value that its role needs.
    #[inline]
    pub(crate) fn mark(
        &mut self,
        event: &Event<'_>,
        texts: &mut Texts,
    ) -> Result<Option<Marked>, Error> {
        let Some((mut marked, name)) = self.mark_and_name_field(event) else { return Ok(None) };
        if matches!(marked.mark.action, Action::Start | Action::Name | Action::Wake) {
            marked.mark.name = self.name(name, event, texts)?;
        }
        Ok(Some(marked))
    }

    /// The end of one thread's time on a CPU, and the start of the next one's.
    pub(crate) fn handover(
        &mut self,
        Handover { from, to, .. }: Handover,
        event: &Event<'_>,
        texts: &mut Texts,
    ) -> Result<[Option<Mark>; 2], Error> {
        let mut mark = |edge, (id, name)| {
            let Some(id) = event.integer(id).filter(|&id| id != 0) else { return Ok(None) };
            let mark = Mark::of(event, self.name(name, event, texts)?).with(
                edge,
                IntervalKind::Running,
                id,
            );
            Ok::<_, Error>(Some(Mark { form: Form::Naming, ..mark.visited_by(Some(id)) }))
        };
        Ok([mark(Edge::End, from)?, mark(Edge::Start, to)?])
    }

    /// The start of a span whose end is known already.
    pub(crate) fn whole(&mut self, mark: Mark) -> Mark {
        self.wholes += 1;
        Mark { form: Form::Whole, ..mark.with(Edge::Start, IntervalKind::Span, self.wholes) }
    }

    /// The text in a field, or else what the events of the type go by.
    #[inline]
    pub(crate) fn name(
        &mut self,
        field: Option<usize>,
        event: &Event<'_>,
        texts: &mut Texts,
    ) -> Result<TextId, Error> {
        if let Some(name) =
            event.text(field).filter(|name| !name.prefix(MAX_BLANK_LEN).trim().is_empty())
        {
            return texts.id(name);
        }
        if let Role::Handler(handler) = event.event_type.meaning.role {
            let id = event.integer(handler.id).unwrap_or(0);
            return match usize::try_from(id).ok().and_then(|id| handler.names.get(id)) {
                Some(&name) => texts.id(name),
                None => texts.id(&*unnamed(IntervalKind::Interrupt, id)),
            };
        }
        let known = event.event_type.slot(&mut self.default_names);
        if let Some(known) = *known {
            return Ok(known);
        }
        let name = match event.event_type.meaning.role {
            Role::Activity(activity) => activity.default_name,
            Role::Turn(turn) => Some(turn.kind.name()),
            Role::Running(_) => Some(IntervalKind::Running.name()),
            Role::Handover(_) => Some("thread"),
            Role::Wake { sender, .. } => Some(sender.map_or("ready", |_| "wake")),
            _ => None,
        };
        Ok(*known.insert(texts.id(name.unwrap_or(&event.event_type.name))?))
    }

    /// The mark, and the field that has its name.
    #[inline(always)]
    fn mark_and_name_field(&mut self, event: &Event<'_>) -> Option<(Marked, Option<usize>)> {
        let mark = Mark::of(event, 0);
        let (mark, name) = match event.event_type.meaning.role {
            Role::Span(span) => {
                let extent = span.extent(event.timestamp_ns, |field| event.integer(field))?;
                let mark = self.whole(mark).visited_by(event.integer(span.task));
                return Some((
                    Marked { time_ns: *extent.start(), mark, end_ns: Some(*extent.end()) },
                    span.name,
                ));
            }
            Role::Activity(activity) => {
                let id = event.integer(activity.worker.id)?;
                let mark = mark
                    .with(activity.edge, activity.kind, id)
                    .visited_by(event.integer(activity.task));
                (
                    mark.with_form_if(activity.worker.stand_in(id).is_some(), Form::StandIn),
                    activity.name,
                )
            }
            Role::Turn(Turn { edge, kind, id, name, naming }) => {
                let naming = event
                    .text(name)
                    .map_or(Naming::StandIn, |name| naming(&name.prefix(MAX_BLANK_LEN)));
                let (kind, id, form) = match (naming, kind, event.integer(id)) {
                    (Naming::Idle(executor), ..) => (IntervalKind::Idle, executor, Form::Plain),
                    // Only an interrupt needs no id, as interrupts nest.
                    (_, IntervalKind::Interrupt, None) => (kind, 0, Form::Plain),
                    (Naming::StandIn, IntervalKind::Task | IntervalKind::Interrupt, id) => {
                        (kind, id?, Form::Unnamed)
                    }
                    (Naming::Own, IntervalKind::Task, id) => (kind, id?, Form::Naming),
                    (.., id) => (kind, id?, Form::Plain),
                };
                let task = Some(id).filter(|_| kind == IntervalKind::Task);
                (Mark { form, ..mark.with(edge, kind, id).visited_by(task) }, name)
            }
            Role::Handler(handler) => {
                let mark = mark.with(handler.edge, IntervalKind::Interrupt, handler.level.into());
                (
                    Mark {
                        form: Form::OnWorker,
                        ..mark.visited_by(Some(event.on_thread?.cpu?.into()))
                    },
                    handler.name,
                )
            }
            Role::Running(switch) => {
                // Thread 0 is each CPU's idle loop.
                let thread = event.on_thread?.thread.filter(|thread| thread.tid != 0)?;
                let edge = if matches!(switch, Switch::In) { Edge::Start } else { Edge::End };
                (mark.with(edge, IntervalKind::Running, thread.tid.into()), None)
            }
            Role::SpanEdge(span) => {
                let mark = mark.with(span.edge, IntervalKind::Span, event.integer(span.id)?);
                let mark = mark.visited_by(event.integer(span.task.or(span.worker)));
                (mark.with_form_if(span.task.is_none(), Form::OnWorker), span.name)
            }
            Role::Name { kind, id, name } => {
                (mark.with(Action::Name, kind, event.integer(id)?), Some(name))
            }
            Role::Wake { kind, sender, task } => {
                let id = event.integer(sender.map(|sender| sender.id).or(task))?;
                (mark.with(Action::Wake, kind, id).visited_by(event.integer(task)), None)
            }
            Role::TaskEnd { task } => {
                (Mark { action: Action::TaskEnd, ..mark }.visited_by(event.integer(task)), None)
            }
            _ => return None,
        };
        Some((Marked { time_ns: event.timestamp_ns?, mark, end_ns: None }, name))
    }
}

/// What a runner goes by if the trace has no name for it.
pub(crate) fn unnamed(kind: IntervalKind, id: u64) -> String {
    match (kind, id) {
        (IntervalKind::Idle, 0) => "idle".to_owned(),
        (IntervalKind::Idle, _) => format!("idle (executor {})", id_text(id)),
        (IntervalKind::Running, _) => format!("thread {id}"),
        _ => format!("{} {}", kind.name(), id_text(id)),
    }
}

/// A large id is an address.
pub(crate) fn id_text(id: u64) -> String {
    if id > 0xffff { format!("{id:#x}") } else { id.to_string() }
}
