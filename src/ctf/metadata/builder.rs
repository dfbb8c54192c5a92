//! Gathers the records of a table, within the limits.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::error::Fault;
use super::types::Labels;
use crate::ctf::record::Stored;
use crate::ctf::table::{
    EventRecord, Header, Kind, Op, Range, Role, Span, StreamRecord, TABLE_MAGIC, TABLE_VERSION,
};
use crate::ctf::walk::{after, align};
use crate::memory::to_u32;
use crate::wire::{to_len, to_offset};
use crate::{CtfErrorKind, ErrorKind, Limits, Resource};

/// While it is built, a table takes so many times its size.
const OVERHEAD: usize = 8;

#[derive(Debug)]
pub(super) struct Builder {
    pub(super) header: Header,
    pub(super) ops: Vec<Op>,
    pub(super) ranges: Vec<Range>,
    pub(super) streams: Vec<StreamRecord>,
    pub(super) events: Vec<EventRecord>,
    text: String,
    /// The first range of each enumeration, by its id.
    labels: BTreeMap<usize, u32>,
    /// The bytes that may yet be added, and the fault if there are more.
    room: u64,
    refusal: (ErrorKind, &'static str),
}

impl Builder {
    /// Aliases can multiply a short text without end, so the table is bounded by the length of that.
    pub(super) fn new(text_len: usize, limits: &Limits) -> Self {
        let (by_text, by_storage) =
            (limits.work_for(text_len), (limits.max_storage() / OVERHEAD).min(to_len(u32::MAX)));
        let refusal = match by_text < by_storage {
            true => (
                ErrorKind::Ctf(CtfErrorKind::TooMuchWork),
                "the types expand to more than the limit allows for their text",
            ),
            false => (
                ErrorKind::StorageFull(Resource::Buffer),
                "the types take more than the storage limit",
            ),
        };
        Self {
            header: Header::default(),
            ops: alloc::vec![Op::default()],
            ranges: Vec::new(),
            streams: Vec::new(),
            events: Vec::new(),
            text: String::new(),
            labels: BTreeMap::new(),
            room: to_offset(by_text.min(by_storage)),
            refusal,
        }
    }

    /// Takes room for so many records of type `T`, or for as much work.
    pub(super) fn reserve<'a, T: Stored>(
        &mut self,
        at: &'a str,
        count: u64,
    ) -> Result<(), Fault<'a>> {
        let (kind, message) = self.refusal;
        let room = self.room.checked_sub(count.saturating_mul(to_offset(T::LEN)));
        self.room = room.ok_or(Fault::new(at, message).of_kind(kind))?;
        Ok(())
    }

    pub(super) fn next_op(&self) -> u32 {
        to_u32(self.ops.len())
    }

    pub(super) fn op(&self, index: u32) -> Op {
        self.ops.get(to_len(index)).copied().unwrap_or_default()
    }

    pub(super) fn change(&mut self, index: u32, change: impl FnOnce(&mut Op)) {
        self.ops.get_mut(to_len(index)).map(change);
    }

    pub(super) fn text<'a>(&mut self, at: &'a str, text: &str) -> Result<Span, Fault<'a>> {
        self.reserve::<u8>(at, to_offset(text.len()))?;
        let start = to_u32(self.text.len());
        self.text.push_str(text);
        Ok(Span { start, end: to_u32(self.text.len()) })
    }

    /// The first range of an enumeration, which all its fields share.
    pub(super) fn labels<'a>(&mut self, at: &'a str, labels: &Labels) -> Result<u32, Fault<'a>> {
        if let Some(&first) = self.labels.get(&labels.id) {
            return Ok(first);
        }
        self.reserve::<Range>(at, to_offset(labels.all.len()))?;
        let first = to_u32(self.ranges.len());
        for (label, low, high) in &labels.all {
            let label = self.text(at, label)?;
            self.ranges.push(Range {
                low: low_bits(*low),
                high: low_bits(*high),
                label,
                option: 0,
            });
        }
        self.labels.insert(labels.id, first);
        Ok(first)
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.find_runs();
        let header = Header {
            magic: TABLE_MAGIC,
            version: TABLE_VERSION,
            ops: to_u32(self.ops.len()),
            ranges: to_u32(self.ranges.len()),
            streams: to_u32(self.streams.len()),
            events: to_u32(self.events.len()),
            text_len: to_u32(self.text.len()),
            ..self.header
        };
        let mut out = Vec::new();
        header.write(&mut out);
        self.ops.iter().for_each(|op| op.write(&mut out));
        self.ranges.iter().for_each(|range| range.write(&mut out));
        self.streams.iter().for_each(|stream| stream.write(&mut out));
        self.events.iter().for_each(|event| event.write(&mut out));
        out.extend(self.text.bytes());
        out.shrink_to_fit();
        out
    }

    /// Lets the scanner step over fields of fixed sizes at once. No op in a run may need more alignment
    /// than its first, or the padding would depend on where that lies.
    fn find_runs(&mut self) {
        let mut first = 0;
        while first < self.next_op() {
            let (alignment, mut next, mut run) = (self.op(first).alignment, first, (0, 0));
            while let Some((end, longer)) =
                self.extend_run(first, next, run.1).filter(|_| self.op(next).alignment <= alignment)
            {
                (next, run) = (end, longer);
            }
            self.change(first, |op| (op.run_len, op.run_bits) = run);
            first = next.max(first.saturating_add(1));
        }
    }

    /// The op after the one at `index`, and the length and the bits of the run up to there, if it can be in one.
    fn extend_run(&self, first: u32, index: u32, bits: u32) -> Option<(u32, (u8, u32))> {
        let (op, next) = (self.op(index), index.saturating_add(1));
        let (end, count, each) = match op.kind {
            _ if op.role != Role::None || op.source != 0 => return None,
            Kind::Unsigned | Kind::Signed | Kind::Float if op.register == 0 => (next, 1, op.bits),
            Kind::Text | Kind::Bytes => (next, op.count, 8),
            Kind::Array if op.bits > 0 => (op.end, op.count, op.bits),
            Kind::Struct => (next, 0, 0),
            // That of a variant's option jumps.
            Kind::Close if op.end == next => (next, 0, 0),
            _ => return None,
        };
        let bits = after(align(bits.into(), op.alignment), count.into(), each);
        Some((end, (end.saturating_sub(first).try_into().ok()?, bits.try_into().ok()?)))
    }
}

/// A value of an enumeration as a register has it.
pub(super) fn low_bits(value: i128) -> u64 {
    u64::try_from(value).unwrap_or_else(|_| i64::try_from(value).unwrap_or(0).cast_unsigned())
}
