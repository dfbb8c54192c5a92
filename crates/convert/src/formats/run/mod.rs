//! What a format has at hand while it reads one input.

mod gleanings;

use std::fmt;
use std::rc::Rc;

use super::{Format, Options, Report};
use crate::model::meaning::Role;
use crate::model::stacks::{Counted, OnThread};
use crate::model::{
    Consumer, Error, Event, EventType, Field, Interest, Matcher, Meaning, Place, Position, Sign,
    Status, Tracker, Types, Value,
};

pub(super) use gleanings::Gleaned;

/// A trace can have a soft fault in every event, so only so many are shown for each input.
const WARNINGS_SHOWN: u64 = 20;

/// What [`Run::forgive`] says of damage behind which there is no marker to search for.
pub(super) const REST_LOST: &str = "; nothing after it can be read";

/// A soft fault or a gap. It displays as its place and its cause, and may quote text from the input.
pub struct Warning<'a>(&'a dyn fmt::Display);

impl fmt::Display for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Warning").field(&self.to_string()).finish()
    }
}

/// What is known of an event before its values are read.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub(super) event_type: &'a EventType,
    pub(super) timestamp_ns: Option<u64>,
    /// See [`Event::len`] and [`Event::end`].
    pub(super) len: usize,
    pub(super) end: u64,
}

/// The rest of an event. See [`Event`].
#[derive(Clone, Copy, Default)]
pub(super) struct Body<'a> {
    pub(super) values: &'a [Value<'a>],
    pub(super) meta: &'a [(&'a str, Value<'a>)],
    pub(super) on_thread: Option<&'a OnThread<'a>>,
    pub(super) counted: Option<&'a Counted<'a>>,
}

impl<'a> From<&'a [Value<'a>]> for Body<'a> {
    fn from(values: &'a [Value<'a>]) -> Self {
        Self { values, ..Self::default() }
    }
}

/// How the events of one type are treated.
#[derive(Clone, Copy)]
struct Plan {
    interest: Interest,
    passes_name: bool,
    tells_time: bool,
    /// Whether it must know its origin.
    needs_origin: bool,
}

pub(crate) struct Run<'a> {
    pub(crate) options: &'a Options,
    pub(super) types: &'a mut Types,
    pub(super) tracker: &'a mut dyn Tracker,
    matcher: &'a mut Matcher,
    on_warning: &'a mut dyn FnMut(&Warning<'_>),
    format: &'static Format,
    pub(crate) report: Report,
    pub(super) position: Position,
    /// By type index.
    plans: Vec<Option<Plan>>,
    /// Of the event that was admitted last. Until it is delivered, only its name has been tested.
    is_match: bool,
    interest: Interest,
    /// Of the events since the last sign.
    earliest_ns: u64,
    latest_ns: u64,
    /// Whether the writer may have had more to write. It is `None` once the input has been ended.
    is_unsealed: Option<bool>,
    /// The first fault that recovery went past.
    first_loss: Option<Error>,
    /// Whether nothing has happened that [`Gleaned`] could not carry.
    pub(super) is_ordinary: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        format: &'static Format,
        options: &'a Options,
        types: &'a mut Types,
        tracker: &'a mut dyn Tracker,
        matcher: &'a mut Matcher,
        on_warning: &'a mut dyn FnMut(&Warning<'_>),
    ) -> Self {
        Self {
            options,
            types,
            tracker,
            matcher,
            on_warning,
            format,
            report: Report { format: Some(format), ..Report::default() },
            position: Position::default(),
            plans: Vec::new(),
            is_match: false,
            interest: Interest::Nothing,
            earliest_ns: u64::MAX,
            latest_ns: 0,
            is_unsealed: None,
            first_loss: None,
            is_ordinary: true,
        }
    }

    pub(crate) fn begin_input(&mut self, place: &Place) -> Result<(), Error> {
        self.is_unsealed = Some(place.is_unsealed);
        self.sign(Sign::Input(place))
    }

    /// Events may be missing after an input that `is_cut`, or that was still being written.
    pub(super) fn end_input(&mut self, is_cut: bool) -> Result<(), Error> {
        let Some(is_unsealed) = self.is_unsealed.take() else { return Ok(()) };
        self.sign(Sign::Due)?;
        if is_cut || is_unsealed { self.sign(Sign::Gap) } else { Ok(()) }
    }

    /// The report, once the format has ended with this `outcome`.
    pub(crate) fn finish(mut self, outcome: Result<(), Error>) -> Report {
        let ended = self.end_input(outcome.is_err());
        if let more @ 1.. = self.report.warnings.saturating_sub(WARNINGS_SHOWN) {
            (self.on_warning)(&Warning(&format_args!("{more} more warnings")));
        }
        // With nothing sound in it, there was nothing to recover.
        let unrecovered =
            self.first_loss.filter(|_| self.report.events == 0 && self.report.batches == 0);
        // A truncation is no failure, and must not hide one.
        let error = match (outcome.err(), ended.err()) {
            (Some(error), Some(later)) if error.is_truncation() => Some(later),
            (error, later) => error.or(later).or(unrecovered),
        };
        // Datasets are not read in the order of their bytes.
        let locate = |error: Error| {
            if self.format.has_datasets() { error } else { error.at(self.report.offset) }
        };
        Report { error: error.map(locate), ..self.report }
    }

    /// The type with this name and layout. `meaning` is asked only if it is new.
    pub(super) fn event_type(
        &mut self,
        name: String,
        has_timestamp: bool,
        fields: Vec<Field>,
        meaning: impl FnOnce(&EventType) -> Meaning,
    ) -> Result<Rc<EventType>, Error> {
        self.types.intern((self.format.name, name, has_timestamp, fields), meaning)
    }

    pub(super) fn sign(&mut self, sign: Sign<'_>) -> Result<(), Error> {
        let span = Some(self.earliest_ns..=self.latest_ns).filter(|span| !span.is_empty());
        (self.earliest_ns, self.latest_ns) = (u64::MAX, 0);
        self.report.is_slice |= matches!(sign, Sign::Known { .. });
        self.position = self.tracker.observe(sign, span)?;
        Ok(())
    }

    /// `warning` gives its place and its cause.
    pub(crate) fn warn(&mut self, warning: impl fmt::Display) {
        self.report.warnings += 1;
        match self.report.warnings {
            ..=WARNINGS_SHOWN => (self.on_warning)(&Warning(&warning)),
            // A stream may never come to its end, where the count is given.
            count if count == WARNINGS_SHOWN + 1 => {
                (self.on_warning)(&Warning(&"further warnings are only counted"));
            }
            _ => {}
        }
    }

    /// Warns that events are missing here, and ends whatever is open.
    pub(super) fn gap(&mut self, warning: impl fmt::Display) -> Result<(), Error> {
        self.warn(warning);
        self.sign(Sign::Gap)
    }

    /// Under `recover`, damage is a gap whose warning ends in `loss`.
    pub(super) fn forgive(&mut self, outcome: Result<(), Error>, loss: &str) -> Result<(), Error> {
        match outcome {
            Err(Error::Input(fault)) if self.options.recover && fault.status() != Status::Limit => {
                let loss = if fault.status() == Status::Truncated { "" } else { loss };
                self.gap(format_args!("{fault}{loss}"))?;
                self.first_loss.get_or_insert(Error::Input(fault));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Counts an event, and says how much of it to [`deliver`](Self::deliver).
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        head: &Head<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<Interest, Error> {
        let plan = match self.plans.get(head.event_type.index) {
            Some(&Some(plan)) => plan,
            _ => self.plan(head.event_type, consumer),
        };
        if self.position.origin.is_none() && plan.needs_origin {
            self.sign(Sign::Due)?;
        }
        self.report.events += 1;
        if let Some(time) = head.timestamp_ns.filter(|_| plan.tells_time) {
            (self.earliest_ns, self.latest_ns) =
                (self.earliest_ns.min(time), self.latest_ns.max(time));
        }
        (self.is_match, self.interest) = (plan.passes_name, plan.interest);
        Ok(if self.awaits_values() { Interest::Values } else { self.select(head) })
    }

    #[inline(always)]
    fn awaits_values(&self) -> bool {
        self.matcher.has_conditions() && self.is_match
    }

    /// How much the consumer needs of an event that has been tested.
    #[inline(always)]
    fn select(&mut self, head: &Head<'_>) -> Interest {
        let is_selected = self.is_match && self.position.window.passes(head.timestamp_ns);
        self.report.selected += u64::from(is_selected);
        if is_selected || self.interest == Interest::Always {
            self.interest
        } else {
            Interest::Nothing
        }
    }

    #[cold]
    fn plan(&mut self, event_type: &EventType, consumer: &mut dyn Consumer) -> Plan {
        let role = &event_type.meaning.role;
        *event_type.slot(&mut self.plans).insert(Plan {
            interest: consumer.interest(event_type),
            passes_name: self.options.selection.passes_name(&event_type.name),
            tells_time: role.tells_time(),
            needs_origin: needs_origin(role),
        })
    }

    /// See [`Event::is_match`]. It is of the event that was admitted last, and delivered if that was asked for.
    pub(super) fn is_match(&self) -> bool {
        self.is_match
    }

    /// Hands over the event that was admitted last, unless its values show that it is not wanted.
    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        head: &Head<'_>,
        body: Body<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        if self.awaits_values() {
            self.is_match = self.matcher.matches(&event(head, body, &self.position, true));
            if self.select(head) == Interest::Nothing {
                return Ok(());
            }
        }
        consumer.event(&event(head, body, &self.position, self.is_match))
    }
}

#[inline(always)]
fn event<'a>(
    &Head { event_type, timestamp_ns, len, end }: &Head<'a>,
    Body { values, meta, on_thread, counted }: Body<'a>,
    position: &'a Position,
    is_match: bool,
) -> Event<'a> {
    Event {
        event_type,
        timestamp_ns,
        values,
        meta,
        on_thread,
        counted,
        len,
        end,
        position,
        is_match,
    }
}

/// Anchors and metadata help to decide it.
fn needs_origin(role: &Role) -> bool {
    !matches!(role, Role::Anchor { .. } | Role::Metadata)
}

/// How a stream ends: with the `outcome` of reading it, which says more if it failed, or else with
/// the decoder's `verdict` on the `unfinished` bytes.
pub(super) fn conclude(
    outcome: Result<(), Error>,
    verdict: Result<(), tracewire::Error>,
    unfinished: &[u8],
) -> Result<(), Error> {
    outcome.and_then(|()| Ok(verdict?)).map_err(|error| with_tail(error, unfinished.len() as u64))
}

/// Says how much a truncated input had past its last whole frame.
pub(super) fn with_tail(error: Error, len: u64) -> Error {
    match len {
        1 if error.is_truncation() => error.adding("its last byte is an unfinished frame"),
        2.. if error.is_truncation() => {
            error.adding(format_args!("its last {len} bytes are an unfinished frame"))
        }
        _ => error,
    }
}
