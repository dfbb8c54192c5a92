//! Makes packets of a ring's events, and now and then of the definitions.

use super::packet::PacketWriter;
use super::ring::{Moved, Ring};
use crate::link::FIRST_DEFINED_ID;
use crate::wire::low_half;

/// A busy device sends a packet of definitions after this many of events, and any sends one each
/// second. So a reader that comes late does not wait long, and they take a twentieth of the link.
const PACKETS_BETWEEN_DEFINITIONS: u8 = 20;

/// A packet may hold only an event of 2 words, behind a time of 5. A power of two spares a division.
const MIN_WORDS_PER_PACKET: usize = 4;

/// What a [`Drain`] takes from.
pub trait Source {
    /// What the ring's words are.
    type Words: AsRef<[u32]> + AsMut<[u32]> + ?Sized;

    /// Has `work` use the ring alone, for a short while. It gives `None` if the ring cannot be had.
    fn with_ring<T>(&mut self, work: impl FnOnce(&mut Ring<Self::Words>) -> T) -> Option<T>;

    /// The same, once the ring has a new reading of the clock.
    fn with_ring_and_clock<T>(
        &mut self,
        work: impl FnOnce(&mut Ring<Self::Words>) -> T,
    ) -> Option<T>;

    /// The firmware's definition at this position, which has an id of [`FIRST_DEFINED_ID`] more.
    fn definition(&self, position: u16) -> Option<&[u8]>;
}

/// Makes the packets to send.
///
/// It works in **rounds**. A round ends when it finds the ring empty, or has sent more than that
/// can hold. So it sends all that had been recorded when it began, and ends even if sending records more.
/// Its last packet is not full, so a round every few milliseconds is a good pace.
#[derive(Debug)]
#[repr(C)]
pub struct Drain<S> {
    source: S,
    build: u32,
    /// The low half of the time at which the last second began.
    second_start: u32,
    /// How many more packets of events the round may have.
    packets_left: usize,
    /// How much of the packet has not been sent.
    unsent: usize,
    next_definition: u16,
    packets_until_definitions: u8,
    /// Whether the definitions go out as fast as the events leave room, until the last.
    is_describing: bool,
    is_in_round: bool,
    packet: PacketWriter,
}

impl<S: Source> Drain<S> {
    /// A drain for a ring that has been started. It begins with all the definitions.
    #[inline(always)]
    #[doc(hidden)]
    pub const fn new(source: S, build: u32) -> Self {
        Self {
            source,
            build,
            second_start: 0,
            packets_left: 0,
            unsent: 0,
            next_definition: 0,
            packets_until_definitions: 0,
            is_describing: true,
            is_in_round: false,
            packet: PacketWriter::new(),
        }
    }

    /// Has all the definitions and the tasks' names sent again, as when a host has connected.
    pub fn describe(&mut self) {
        (self.next_definition, self.packets_until_definitions, self.is_describing) = (0, 0, true);
        self.source.with_ring_and_clock(Ring::repeat_names);
    }

    /// The next bytes of the round, which stay where they are until the next call, as DMA needs.
    /// `None` ends the round.
    pub fn next_packet(&mut self) -> Option<&[u8]> {
        self.fill();
        let unsent = core::mem::take(&mut self.unsent);
        (unsent > 0).then(|| crate::wire::tail(self.packet.sealed(), unsent))
    }

    /// Offers a round to `write`, which says how many bytes it took, as an RTT channel or a FIFO
    /// does. If it takes none, this returns false, and the next call goes on from there.
    pub fn send_with(&mut self, mut write: impl FnMut(&[u8]) -> usize) -> bool {
        while self.fill() {
            let len = write(self.unsent());
            if len == 0 {
                // No round begins while the link is stalled, and the clock must still be read.
                self.source.with_ring_and_clock(|_| {});
                return false;
            }
            self.consume(len);
        }
        true
    }

    /// Sends a round, and flushes the port. After an error, the next call goes on from there.
    #[cfg(feature = "embedded-io")]
    pub fn send<W: embedded_io::Write>(&mut self, port: &mut W) -> Result<(), W::Error> {
        let mut failure = None;
        self.send_with(|bytes| {
            port.write(bytes).map_err(|error| failure = Some(error)).unwrap_or(0)
        });
        failure.map_or_else(|| port.flush(), Err)
    }

    /// Sends a round, and flushes the port. It is cancel-safe if the port is.
    #[cfg(feature = "embedded-io-async")]
    pub async fn send_async<W: embedded_io_async::Write>(
        &mut self,
        port: &mut W,
    ) -> Result<(), W::Error> {
        self.source.with_ring_and_clock(|_| {});
        while self.fill() {
            match port.write(self.unsent()).await? {
                0 => break,
                len => self.consume(len),
            }
        }
        port.flush().await
    }

    fn unsent(&self) -> &[u8] {
        crate::wire::tail(self.packet.sealed(), self.unsent)
    }

    fn consume(&mut self, len: usize) {
        self.unsent = self.unsent.saturating_sub(len);
    }

    /// Makes the next packet if the last has been sent. Returns false at the end of the round.
    #[inline(never)]
    fn fill(&mut self) -> bool {
        if self.unsent > 0 {
            return true;
        }
        if !self.is_in_round {
            self.begin_round();
        }
        // Definitions that are due go first. While all are being sent, they also fill any pause.
        self.is_in_round = self.packets_until_definitions == 0 && self.pack_definitions()
            || self.pack_events()
            || self.is_describing && self.pack_definitions();
        if self.is_in_round {
            self.unsent = self.packet.seal().len();
        }
        self.is_in_round
    }

    #[inline(always)]
    fn begin_round(&mut self) {
        self.source.with_ring_and_clock(
            #[inline(always)]
            |ring| {
                let now = low_half(ring.state.ticks);
                let [.., ticks_per_second] = ring.state.tail_boot;
                if now.wrapping_sub(self.second_start) > ticks_per_second {
                    (self.second_start, self.packets_until_definitions) = (now, 0);
                    ring.repeat_names();
                }
                ring.mark_gap();
                self.packets_left = ring.words.as_ref().len() / MIN_WORDS_PER_PACKET;
            },
        );
    }

    #[inline(always)]
    fn pack_events(&mut self) -> bool {
        let Some(packets_left) = self.packets_left.checked_sub(1) else { return false };
        if self.source.with_ring_and_clock(|ring| ring.begin_packet(&mut self.packet)) != Some(true)
        {
            return false;
        }
        self.packets_left =
            if self.move_events() == Some(Moved::PacketEnds) { packets_left } else { 0 };
        self.packets_until_definitions = self.packets_until_definitions.saturating_sub(1);
        true
    }

    /// It takes the ring anew for each event, so that no interrupt waits for a whole packet.
    #[inline(always)]
    fn move_events(&mut self) -> Option<Moved> {
        loop {
            let moved = self.source.with_ring(
                #[inline(always)]
                |ring| ring.move_event(&mut self.packet),
            );
            if moved != Some(Moved::GoOn) {
                return moved;
            }
        }
    }

    #[inline(never)]
    fn pack_definitions(&mut self) -> bool {
        let first = self.next_definition;
        self.packet.begin_definitions(self.build, first.wrapping_add(FIRST_DEFINED_ID));
        self.packets_until_definitions = PACKETS_BETWEEN_DEFINITIONS;
        while let Some(definition) = self.source.definition(self.next_definition) {
            if !self.packet.add_definition(definition) {
                if self.is_describing {
                    self.packets_until_definitions = 1;
                }
                return self.next_definition > first;
            }
            self.next_definition = self.next_definition.wrapping_add(1);
        }
        self.is_describing = false;
        core::mem::take(&mut self.next_definition) > first
    }
}
