//! What another thread has learnt of a piece of the input, beside what its consumer has.

use std::ops::RangeInclusive;

use super::Run;
use crate::formats::{Format, Options};
use crate::model::{
    Consumer, Error, EventType, Matcher, Origin, Part, Position, Segment, Sign, Tracker, Types,
    Window,
};

pub(in crate::formats) struct Gleaned {
    window: Window,
    types: Vec<EventType>,
    events: u64,
    selected: u64,
    batches: u64,
    earliest_ns: u64,
    latest_ns: u64,
}

/// What a sign comes to depends on all that came before it.
struct NoSigns;

impl Tracker for NoSigns {
    fn observe(&mut self, _: Sign<'_>, _: Option<RangeInclusive<u64>>) -> Result<Position, Error> {
        Err(Error::Usage("a sign must be read in its turn".to_owned()))
    }

    fn segment(&self, _: usize) -> Option<(Segment, &Origin)> {
        None
    }
}

impl Run<'_> {
    /// Has `read` work in a run of its own. It gives nothing if that meets anything but ordinary events.
    pub(in crate::formats) fn glean(
        format: &'static Format,
        options: &Options,
        window: Window,
        read: impl FnOnce(&mut Run<'_>) -> Result<(), Error>,
    ) -> Option<Gleaned> {
        let (mut types, mut matcher) =
            (Types::new(options.budget()), Matcher::new(&options.selection.conditions));
        let (mut tracker, mut on_warning) = (NoSigns, |_: &super::Warning<'_>| {});
        let mut run =
            Run::new(format, options, &mut types, &mut tracker, &mut matcher, &mut on_warning);
        run.position = Position { origin: Some(0), window, ..Position::default() };
        read(&mut run).ok().filter(|()| run.is_ordinary && run.report.warnings == 0)?;
        let Run { report, earliest_ns, latest_ns, .. } = run;
        let (events, selected, batches) = (report.events, report.selected, report.batches);
        Some(Gleaned {
            window,
            types: types.into_list(),
            events,
            selected,
            batches,
            earliest_ns,
            latest_ns,
        })
    }

    /// Until the fields of its conditions have been seen, it must see the events itself.
    pub(in crate::formats) fn can_take_gleanings(&self) -> bool {
        self.matcher.has_found_all()
    }

    /// Goes on as if it had read a piece, unless it says no. What it has done by then is what
    /// reading the piece would do first.
    pub(in crate::formats) fn take(
        &mut self,
        gleaned: Gleaned,
        part: Box<dyn Part>,
        consumer: &mut dyn Consumer,
    ) -> Result<bool, Error> {
        let needs_origin = |it: &EventType| super::needs_origin(&it.meaning.role);
        if gleaned.window != self.position.window || !gleaned.types.iter().all(needs_origin) {
            return Ok(false);
        }
        if self.position.origin.is_none() && gleaned.events > 0 {
            self.sign(Sign::Due)?;
        }
        let intern =
            |it: EventType| self.event_type(it.name, it.has_timestamp, it.fields, |_| it.meaning);
        // An error needs the offset of its event.
        let Ok(types) = gleaned.types.into_iter().map(intern).collect::<Result<Vec<_>, _>>() else {
            return Ok(false);
        };
        if !consumer.join(part, &Vec::from_iter(types.iter().map(|it| &**it)), &self.position)? {
            return Ok(false);
        }
        self.report.events += gleaned.events;
        self.report.selected += gleaned.selected;
        self.report.batches += gleaned.batches;
        self.earliest_ns = self.earliest_ns.min(gleaned.earliest_ns);
        self.latest_ns = self.latest_ns.max(gleaned.latest_ns);
        Ok(true)
    }
}
