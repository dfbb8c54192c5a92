//! What the fields that have a role say, of a packet and of the clock.

use super::table::Role;
use super::walk::mask;

/// The low bits of a number that goes on counting past them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reading {
    pub(super) value: u64,
    pub(super) bits: u8,
}

impl Reading {
    /// The first number from `earlier` on that has these low bits. With all 64, it may be a smaller one.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn after(self, earlier: u64) -> u64 {
        earlier.wrapping_add(self.since(earlier))
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn since(self, earlier: u64) -> u64 {
        self.value.wrapping_sub(earlier) & mask(self.bits)
    }

    /// A narrow counter wraps all the time. A wide one that seems to have gone half its way round has not.
    fn is_before(self, earlier: Self) -> bool {
        self.bits >= 32 && self.since(earlier.value) > mask(self.bits) / 2
    }
}

/// The fields of a packet's header and context that have a role.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PacketFields {
    pub(super) stream_id: Option<u64>,
    pub(super) instance_id: Option<u64>,
    pub(super) packet_size: Option<u64>,
    pub(super) content_size: Option<u64>,
    pub(super) end_time: Option<Reading>,
    pub(super) counters: Counters,
}

impl PacketFields {
    pub(super) fn set(&mut self, role: Role, reading: Reading) {
        match role {
            Role::StreamId => self.stream_id = Some(reading.value),
            Role::InstanceId => self.instance_id = Some(reading.value),
            Role::PacketSize => self.packet_size = Some(reading.value),
            Role::ContentSize => self.content_size = Some(reading.value),
            Role::EndTime => self.end_time = Some(reading),
            Role::BeginTime => self.counters.begin_time = Some(reading),
            Role::SequenceNumber => self.counters.sequence_number = Some(reading),
            Role::EventsDiscarded => self.counters.events_discarded = Some(reading),
            _ => {}
        }
    }
}

/// How far a stream had come at one packet. Those of two packets tell what is missing between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    sequence_number: Option<Reading>,
    events_discarded: Option<Reading>,
    pub(super) begin_time: Option<Reading>,
}

/// What a stream lacks, up to the end of a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The events that the tracer had no room for. They may be from before this packet's events, or
    /// from among or after them.
    pub events: u64,
    /// The whole packets before this one.
    pub packets: u64,
    /// Whether the counters or the clock have gone back, as they do when a tracer starts again.
    pub is_restart: bool,
}

impl Counters {
    /// The packet's place in its stream, if the tracer numbers them.
    pub fn sequence_number(&self) -> Option<u64> {
        self.sequence_number.map(|number| number.value)
    }

    /// What is missing since the packet that had the `previous` counters. What was lost before the first
    /// packet at hand counts only if that may be the first of all.
    pub fn loss_since(&self, previous: Option<&Self>) -> Loss {
        let pair =
            |counter: fn(&Self) -> Option<Reading>| counter(self).zip(previous.and_then(counter));
        let (numbers, discarded) = (pair(|it| it.sequence_number), pair(|it| it.events_discarded));
        let is_restart = numbers
            .is_some_and(|(now, before)| now.is_before(before) || now == before)
            || discarded.is_some_and(|(now, before)| now.is_before(before))
            || pair(|it| it.begin_time)
                .is_some_and(|(now, before)| now.bits == 64 && now.value < before.value);
        if previous.is_none() || is_restart {
            let discarded =
                self.events_discarded.filter(|_| self.sequence_number().unwrap_or(0) == 0);
            return Loss {
                events: discarded.map_or(0, |count| count.value),
                packets: 0,
                is_restart,
            };
        }
        let step = |pair: Option<(Reading, Reading)>| {
            pair.map_or(0, |(now, before)| now.since(before.value))
        };
        Loss { events: step(discarded), packets: step(numbers).saturating_sub(1), is_restart }
    }
}
