//! Fills the event model.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use tracewire::ctf::Event;

use super::meaning;
use super::stream::Gap;
use super::types::Plan;
use super::values::{Builder, PacketContext};
use crate::formats::Run;
use crate::formats::run::{Body, Head};
use crate::model::stacks::OnThread;
use crate::model::{Charge, Consumer, DataType, Error, Field, GAP, Interest, RESTART, Value};

pub(super) struct Events {
    /// Holds the values of one event.
    arena: Bump,
    charge: Charge,
}

impl Events {
    pub(super) fn new(run: &Run<'_>) -> Self {
        Self { arena: Bump::new(), charge: run.options.budget().charge("the event's values") }
    }

    #[inline(always)]
    pub(super) fn event(
        &mut self,
        event: &Event<'_>,
        plan: &Plan,
        context: &PacketContext,
        end: u64,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        let head = Head {
            event_type: &plan.event_type,
            timestamp_ns: event.timestamp_ns(),
            len: event.size(),
            end,
        };
        match run.admit(&head, consumer)? {
            Interest::Nothing => Ok(()),
            Interest::Counts => run.deliver(&head, Body::default(), consumer),
            Interest::Values | Interest::Always => {
                self.deliver(*event, &head, plan, context, run, consumer)
            }
        }
    }

    #[inline(never)]
    fn deliver(
        &mut self,
        event: Event<'_>,
        head: &Head<'_>,
        plan: &Plan,
        context: &PacketContext,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        self.arena.reset();
        let mut builder = Builder::new(&self.arena, &mut self.charge);
        let mut values = ArenaVec::with_capacity_in(head.event_type.fields.len(), &self.arena);
        builder.members(&mut event.fields(), |_, value| values.push(value))?;
        let (mut meta, mut names) = (
            ArenaVec::with_capacity_in(plan.meta_names.len(), &self.arena),
            plan.meta_names.iter(),
        );
        let mut add = |value| meta.extend(names.next().map(|name| (name.as_str(), value)));
        context.values().for_each(&mut add);
        if plan.meta_names.len() > context.names().count() {
            builder.members(&mut event.context(), |_, value| add(value))?;
        }
        let on_thread = OnThread { cpu: context.cpu, ..OnThread::default() };
        run.deliver(
            head,
            Body { values: &values, meta: &meta, on_thread: Some(&on_thread), counted: None },
            consumer,
        )
    }
}

pub(super) fn gap(
    gap: &Gap,
    timestamp_ns: Option<u64>,
    end: u64,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let fields = vec![Field::new("count", DataType::UInt(64)), Field::new("cause", DataType::Text)];
    let event_type =
        run.event_type(GAP.to_owned(), timestamp_ns.is_some(), fields, |_| meaning::of_gap())?;
    let values = [gap.count.map_or(Value::Null, Value::UInt), gap.cause.as_str().into()];
    deliver(&Head { event_type: &event_type, timestamp_ns, len: 0, end }, &values, run, consumer)
}

pub(super) fn restart(
    timestamp_ns: Option<u64>,
    end: u64,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let event_type =
        run.event_type(RESTART.to_owned(), timestamp_ns.is_some(), Vec::new(), meaning::of)?;
    deliver(&Head { event_type: &event_type, timestamp_ns, len: 0, end }, &[], run, consumer)
}

fn deliver(
    head: &Head<'_>,
    values: &[Value<'_>],
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    match run.admit(head, consumer)? {
        Interest::Nothing => Ok(()),
        _ => run.deliver(head, values.into(), consumer),
    }
}
