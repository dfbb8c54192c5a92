//! The feature that ties a recording's clock to the wall clock.

use nom::Parser;

use crate::Sink;
use crate::wire::order::ByteOrder;
use crate::wire::read::Parsed;

/// One moment on both the recording's clock and the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Clock {
    /// The recording's clock, as a Linux `clockid_t`: 1 is `CLOCK_MONOTONIC`.
    pub id: u32,
    /// Nanoseconds since 1970, UTC.
    pub wall_ns: u64,
    /// Nanoseconds on the recording's clock.
    pub clock_ns: u64,
}

impl Clock {
    const VERSION: u32 = 1;
    const NO_CLOCK: u32 = u32::MAX;

    /// The moment at which the clock with this `id` read `clock_ns`.
    pub const fn new(id: u32, wall_ns: u64, clock_ns: u64) -> Self {
        Self { id, wall_ns, clock_ns }
    }

    /// A sample's time as nanoseconds since 1970, if 64 unsigned bits hold that.
    pub const fn to_wall_ns(&self, time: u64) -> Option<u64> {
        let distance = time.abs_diff(self.clock_ns);
        if time < self.clock_ns {
            self.wall_ns.checked_sub(distance)
        } else {
            self.wall_ns.checked_add(distance)
        }
    }

    pub(super) fn parse(input: &[u8], order: ByteOrder) -> Parsed<'_, Option<Self>> {
        let (input, Self::VERSION) = order.u32(input)? else { return Ok((input, None)) };
        let word = |input| order.u64(input);
        (|input| order.u32(input), word, word)
            .map(|(id, wall_ns, clock_ns)| Self { id, wall_ns, clock_ns })
            .map(|clock| (clock.id != Self::NO_CLOCK).then_some(clock))
            .parse(input)
    }

    pub(super) fn write(&self, sink: &mut dyn Sink, order: ByteOrder) {
        order.put_u32(sink, Self::VERSION);
        order.put_u32(sink, self.id);
        order.put_u64(sink, self.wall_ns);
        order.put_u64(sink, self.clock_ns);
    }
}
