//! The body of a sample record.

use nom::Parser;
use nom::combinator::cond;

use super::{Attr, Words};
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, take};
use crate::wire::write::narrow;
use crate::{ErrorKind, Sink, wire};

/// What a sample holds. A part is there exactly when its [`Attr`] has the bit for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts<'a> {
    /// Tells which attr the sample belongs to.
    pub id: Option<u64>,
    /// The instruction pointer.
    pub ip: Option<u64>,
    /// The process.
    pub pid: Option<u32>,
    /// The thread.
    pub tid: Option<u32>,
    /// Nanoseconds on the recording's clock.
    pub time: Option<u64>,
    /// The data address.
    pub addr: Option<u64>,
    /// The id of the event that this one was inherited from.
    pub stream_id: Option<u64>,
    /// The CPU.
    pub cpu: Option<u32>,
    /// How many events the sample stands for.
    pub period: Option<u64>,
    /// Counter values, laid out by the attr's `read_format`.
    pub read: Option<Words<'a>>,
    /// Return addresses, leaf first, with the kernel's context markers among them. See
    /// [`frames`](Words::frames).
    pub callchain: Option<Words<'a>>,
    /// A tracepoint's fields, and up to 7 bytes of padding.
    pub raw: Option<&'a [u8]>,
}

impl<'a> Parts<'a> {
    #[inline]
    pub(super) fn parse(input: &'a [u8], attr: &Attr, order: ByteOrder) -> Parsed<'a, Self> {
        let half = |input| order.u32(input);
        let word = |part| cond(attr.has(part), |input| order.u64(input));
        let halves = |part| cond(attr.has(part), (half, half));
        let read = |input| Words::parse(input, attr.read_words(order.u64(input)?.1), order);
        let callchain = |input| order.u64(input).and_then(|(rest, n)| Words::parse(rest, n, order));
        let raw = |input| half(input).and_then(|(rest, len)| take(rest, wire::to_len(len)));

        let (input, (identifier, ip, thread, time, addr, id)) = (
            word(Attr::IDENTIFIER),
            word(Attr::IP),
            halves(Attr::TID),
            word(Attr::TIME),
            word(Attr::ADDR),
            word(Attr::ID),
        )
            .parse(input)?;
        let (input, (stream_id, cpu, period, read, callchain, raw)) = (
            word(Attr::STREAM_ID),
            halves(Attr::CPU).map(|cpu| cpu.map(|(cpu, _spare)| cpu)),
            word(Attr::PERIOD),
            cond(attr.has(Attr::READ), read),
            cond(attr.has(Attr::CALLCHAIN), callchain),
            cond(attr.has(Attr::RAW), raw),
        )
            .parse(input)?;
        let (id, (pid, tid)) = (identifier.or(id), thread.unzip());
        let parts =
            Self { id, ip, pid, tid, time, addr, stream_id, cpu, period, read, callchain, raw };
        Ok((input, parts))
    }

    pub(super) fn write(
        &self,
        sink: &mut dyn Sink,
        attr: &Attr,
        order: ByteOrder,
    ) -> Result<(), ErrorKind> {
        if !self.suit(attr) {
            return Err(ErrorKind::ValueMismatch);
        }
        let words = |sink: &mut dyn Sink, words: &[Option<u64>]| {
            words.iter().flatten().for_each(|&word| order.put_u64(sink, word));
        };
        let halves = |sink: &mut dyn Sink, halves: [Option<u32>; 2]| {
            halves.iter().flatten().for_each(|&half| order.put_u32(sink, half));
        };
        let id_as = |part| self.id.filter(|_| attr.has(part));

        words(sink, &[id_as(Attr::IDENTIFIER), self.ip]);
        halves(sink, [self.pid, self.tid]);
        words(sink, &[self.time, self.addr, id_as(Attr::ID), self.stream_id]);
        halves(sink, [self.cpu, self.cpu.and(Some(0))]);
        words(sink, &[self.period]);
        self.read.iter().for_each(|read| read.write(sink, order));
        if let Some(callchain) = self.callchain {
            order.put_u64(sink, wire::to_offset(callchain.len()));
            callchain.write(sink, order);
        }
        if let Some(raw) = self.raw {
            let padding = super::record::padding(raw.len().saturating_add(4));
            order.put_u32(sink, narrow(raw.len().saturating_add(padding.len()))?);
            sink.put(raw);
            sink.put(padding);
        }
        Ok(())
    }

    fn suit(&self, attr: &Attr) -> bool {
        let given = [
            (Attr::IDENTIFIER | Attr::ID, self.id.is_some()),
            (Attr::IP, self.ip.is_some()),
            (Attr::TID, self.pid.is_some()),
            (Attr::TID, self.tid.is_some()),
            (Attr::TIME, self.time.is_some()),
            (Attr::ADDR, self.addr.is_some()),
            (Attr::STREAM_ID, self.stream_id.is_some()),
            (Attr::CPU, self.cpu.is_some()),
            (Attr::PERIOD, self.period.is_some()),
            (Attr::READ, self.read.is_some()),
            (Attr::CALLCHAIN, self.callchain.is_some()),
            (Attr::RAW, self.raw.is_some()),
        ];
        let has_its_length = |read: Words<'_>| {
            attr.read_words(read.iter().next().unwrap_or(0)) == wire::to_offset(read.len())
        };
        given.iter().all(|&(part, is_given)| attr.has(part) == is_given)
            && self.read.is_none_or(has_its_length)
    }
}
