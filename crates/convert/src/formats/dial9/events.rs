//! Fills the event model from dial9 frames.

use bumpalo::Bump;
use tracewire::dial9::{self, Frame, FrameKind};

use super::frames::{Extent, FrameConsumer, FrameSource, Strict, examine, is_plain};
use super::pieces;
use super::types::TypeTable;
use super::values::Pools;
use crate::formats::Run;
use crate::formats::run::Body;
use crate::input::Input;
use crate::model::{Consumer, Error, Interest, Value};

pub(super) fn read<S: FrameSource>(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    S::for_each(input, run, &mut Events::new(consumer))
}

pub(super) struct Events<'c> {
    pub(super) consumer: &'c mut dyn Consumer,
    types: TypeTable,
    pools: Pools,
    /// Holds the values of one event that is wide, or has more than simple values.
    arena: Bump,
}

impl<'c> Events<'c> {
    pub(super) fn new(consumer: &'c mut dyn Consumer) -> Self {
        let (types, pools, arena) = Default::default();
        Self { consumer, types, pools, arena }
    }
}

impl FrameConsumer for Events<'_> {
    fn frame(&mut self, frame: &Frame<'_>, extent: Extent, run: &mut Run<'_>) -> Result<(), Error> {
        let definition = &frame.kind();
        if matches!(definition, FrameKind::Header) {
            self.consumer.batch(extent.offset);
        }
        self.pools.observe(definition, run);
        self.types.observe(definition, run)
    }

    #[inline(always)]
    fn event(
        &mut self,
        event: dial9::Event<'_>,
        extent: Extent,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let (head, doubtful) = self.types.head(&event, extent, run)?;
        let interest = run.admit(&head, self.consumer)?;
        if matches!(interest, Interest::Values | Interest::Always) {
            let mut room = [Value::Null; 12];
            if let Some(values) = plain_values(&event, &self.pools, &mut room) {
                return run.deliver(&head, values.into(), self.consumer);
            }
        }
        for &position in doubtful {
            if !event.value(position).is_none_or(is_plain) {
                examine(event.into(), extent, run);
                break;
            }
        }
        match interest {
            Interest::Nothing => Ok(()),
            Interest::Counts => run.deliver(&head, Body::default(), self.consumer),
            Interest::Values | Interest::Always => {
                self.arena.reset();
                run.deliver(&head, self.pools.all(event.into(), &self.arena).into(), self.consumer)
            }
        }
    }

    fn read_ahead(
        &mut self,
        input: &mut Input<'_>,
        decoder: &mut Strict,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let is_worth_it =
            run.options.budget().jobs() > 1 && input.is_file() && self.consumer.fork(0).is_some();
        if is_worth_it { pieces::read(input, decoder, run, self) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.consumer.flush()
    }
}

/// An event's values, if they are all plain and fit in `room`.
#[inline(always)]
fn plain_values<'r, 'a>(
    event: &dial9::Event<'a>,
    pools: &Pools,
    room: &'r mut [Value<'a>],
) -> Option<&'r [Value<'a>]> {
    let room = room.get_mut(..event.values().len())?;
    for (position, slot) in room.iter_mut().enumerate() {
        *slot = match event.value(position)? {
            dial9::Value::Varint(number) => Value::UInt(number),
            value if is_plain(value) => pools.simple(value)?,
            _ => return None,
        };
    }
    Some(room)
}
