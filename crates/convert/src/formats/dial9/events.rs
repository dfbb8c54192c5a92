//! Fills the event model from dial9 frames.

use bumpalo::Bump;
use tracewire::dial9::{self, Frame, FrameKind};

use super::frames::{Extent, FrameConsumer, FrameSource, examine, is_plain};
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
    let (types, pools, arena) = Default::default();
    S::for_each(input, run, &mut Events { consumer, types, pools, arena })
}

struct Events<'c> {
    consumer: &'c mut dyn Consumer,
    types: TypeTable,
    pools: Pools,
    /// Holds the values of one event that is wide, or has more than simple values.
    arena: Bump,
}

impl FrameConsumer for Events<'_> {
    fn examines_events(&self) -> bool {
        true
    }

    #[inline]
    fn frame(&mut self, frame: &Frame<'_>, extent: Extent, run: &mut Run<'_>) -> Result<(), Error> {
        let event = match frame.kind() {
            FrameKind::Event(event) => event,
            definition => {
                if matches!(definition, FrameKind::Header) {
                    self.consumer.batch(extent.offset);
                }
                self.pools.observe(&definition, run);
                return self.types.observe(&definition, run);
            }
        };
        let head = self.types.head(&event, extent, run)?;
        let interest = run.admit(&head, self.consumer)?;
        if matches!(interest, Interest::Values | Interest::Always) {
            let mut room = [Value::Null; 12];
            if let Some(values) = plain_values(&event, &self.pools, &mut room) {
                return run.deliver(&head, values.into(), self.consumer);
            }
        }
        if !event.values().all(is_plain) {
            examine(frame, extent, run);
        }
        match interest {
            Interest::Nothing => Ok(()),
            Interest::Counts => run.deliver(&head, Body::default(), self.consumer),
            Interest::Values | Interest::Always => {
                self.arena.reset();
                run.deliver(&head, self.pools.all(&event, &self.arena).into(), self.consumer)
            }
        }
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
        *slot = pools.simple(event.value(position).filter(|&value| is_plain(value))?)?;
    }
    Some(room)
}
