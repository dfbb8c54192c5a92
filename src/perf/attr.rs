//! `perf_event_attr`: what was recorded, and which parts its samples have.

use super::Words;
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, take};
use crate::{Sink, wire};

// The bits of `read_format`.
const TIMES: u64 = 1 | 2;
const COUNTER_ID: u64 = 4;
const GROUP: u64 = 8;
const PER_COUNTER: u64 = COUNTER_ID | 16;

/// The part of a `perf_event_attr` that decides how samples are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Attr {
    /// The kernel's `type`: 0 hardware, 1 software, 2 tracepoint, and so on.
    pub kind: u32,
    /// Which event of that kind. For a tracepoint, the `ID` in its format text.
    pub config: u64,
    /// A bit for each part that its samples have, such as [`TIME`](Self::TIME).
    pub sample_type: u64,
    /// The layout of the [`READ`](Self::READ) part.
    pub read_format: u64,
    /// The events between two samples or, with [`FREQUENCY`](Self::FREQUENCY), the samples in a second.
    pub period: u64,
    /// Its flags, such as [`INHERIT`](Self::INHERIT), numbered from the first in either byte order.
    pub flags: u64,
}

impl Attr {
    /// The `kind` of a tracepoint.
    pub const TRACEPOINT: u32 = 2;

    /// Samples have an instruction pointer.
    pub const IP: u64 = 0x1;
    /// Samples have a process id and a thread id.
    pub const TID: u64 = 0x2;
    /// Samples have a time.
    pub const TIME: u64 = 0x4;
    /// Samples have a data address.
    pub const ADDR: u64 = 0x8;
    /// Samples have counter values.
    pub const READ: u64 = 0x10;
    /// Samples have a call chain.
    pub const CALLCHAIN: u64 = 0x20;
    /// Samples have an id, after their address.
    pub const ID: u64 = 0x40;
    /// Samples have a CPU number.
    pub const CPU: u64 = 0x80;
    /// Samples have a period.
    pub const PERIOD: u64 = 0x100;
    /// Samples have the id of the event that theirs was inherited from.
    pub const STREAM_ID: u64 = 0x200;
    /// Samples have raw data: for a tracepoint, its fields.
    pub const RAW: u64 = 0x400;
    /// Samples begin with an id.
    pub const IDENTIFIER: u64 = 0x10000;

    /// Samples have a branch stack, which is not read.
    pub const BRANCH_STACK: u64 = 0x800;
    /// Samples have a copy of the user's stack to unwind, which is not read.
    pub const USER_STACK: u64 = 0x2000;

    /// The flag that has a task's children counted too.
    pub const INHERIT: u64 = 1 << 1;
    /// The flag that makes `period` a frequency.
    pub const FREQUENCY: u64 = 1 << 10;
    /// The flag that has records other than samples end in a time and a thread.
    pub const SAMPLE_ID_ALL: u64 = 1 << 18;
    /// The flag that has context switches recorded.
    pub const CONTEXT_SWITCHES: u64 = 1 << 26;

    /// The parts up to `IDENTIFIER` above. Any others follow them in a sample, and are not read.
    pub(super) const KNOWN_PARTS: u64 = 0x7ff | Self::IDENTIFIER;

    /// The size of the first version, which has all that we read.
    pub(super) const MIN_SIZE: u16 = 64;

    /// An attr that samples every event, with a `read_format` of 0 and no flags.
    pub const fn new(kind: u32, config: u64, sample_type: u64) -> Self {
        Self { kind, config, sample_type, read_format: 0, period: 1, flags: 0 }
    }

    pub(super) const fn has(&self, parts: u64) -> bool {
        self.sample_type & parts != 0
    }

    /// How many words come before a sample's id, if it has one.
    pub(super) const fn words_before_id(&self) -> Option<u32> {
        if self.has(Self::IDENTIFIER) {
            Some(0)
        } else if self.has(Self::ID) {
            Some((self.sample_type & (Self::IP | Self::TID | Self::TIME | Self::ADDR)).count_ones())
        } else {
            None
        }
    }

    /// The ids and the values in a READ part. There are none if it has no ids.
    pub(super) fn counters<'a>(
        &self,
        read: Words<'a>,
    ) -> impl Iterator<Item = (u64, u64)> + use<'a> {
        let words = |bits: u64| wire::to_len((self.read_format & bits).count_ones());
        let (times, stride) = (words(TIMES), words(PER_COUNTER).saturating_add(1));
        // The times follow a lone value, and come before the values of a group.
        let (first_value, first_id) =
            if self.read_format & GROUP == 0 { (0, 1) } else { (times.saturating_add(1), 2) };
        let count = if self.read_format & COUNTER_ID == 0 { 0 } else { usize::MAX };
        let at = move |first: usize, index: usize| {
            read.get(first.checked_add(index.checked_mul(stride)?)?)
        };
        (0..count).map_while(move |index| {
            at(times.saturating_add(first_id), index).zip(at(first_value, index))
        })
    }

    /// How many words the READ part has, given its first, which counts the members of a group.
    pub(super) fn read_words(&self, first: u64) -> u64 {
        let words = |bits: u64| u64::from((self.read_format & bits).count_ones());
        let counters = if self.read_format & GROUP == 0 { 1 } else { first };
        counters
            .saturating_mul(words(PER_COUNTER).saturating_add(1))
            .saturating_add(words(TIMES | GROUP))
    }

    /// An attr, and what follows its own stated size.
    pub(super) fn parse(input: &[u8], order: ByteOrder) -> Parsed<'_, Self> {
        let (_, size) = order.u32(take(input, 4)?.0)?;
        // The first version did not state its size.
        let (rest, attr) = take(input, wire::to_len(size).max(Self::MIN_SIZE.into()))?;
        Ok((rest, Self::parse_prefix(attr, order)?.1))
    }

    /// An attr whose size the container states.
    pub(super) fn parse_prefix(input: &[u8], order: ByteOrder) -> Parsed<'_, Self> {
        use nom::Parser;
        let (half, word) = (|input| order.u32(input), |input| order.u64(input));
        (half, half, word, word, word, word, word)
            .map(|(kind, _size, config, period, sample_type, read_format, flags)| Self {
                kind,
                config,
                sample_type,
                read_format,
                period,
                flags: numbered(flags, order),
            })
            .parse(input)
    }

    pub(super) fn write(&self, sink: &mut dyn Sink, order: ByteOrder) {
        order.put_u32(sink, self.kind);
        order.put_u32(sink, Self::MIN_SIZE.into());
        let flags = numbered(self.flags, order);
        for word in [self.config, self.period, self.sample_type, self.read_format, flags, 0, 0] {
            order.put_u64(sink, word);
        }
    }
}

/// A big-endian compiler lays out bit fields from the highest bit. This is its own inverse.
const fn numbered(flags: u64, order: ByteOrder) -> u64 {
    if matches!(order, ByteOrder::Big) { flags.reverse_bits() } else { flags }
}
