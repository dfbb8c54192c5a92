//! What metadata compiles to.
//!
//! Each scope, such as an event's payload, is a list of **ops** that ends in a stop. Structs, arrays
//! and variants are laid out in line, with jumps, so it takes no stack to follow them. A length or a
//! tag is kept in a **register** from where it is read to where it is used.

use super::record::{Stored, code, record};
use crate::wire::to_len;
use crate::{Error, ErrorKind};

/// How a packet begins, if its header has a field `magic`.
pub(super) const MAGIC: u32 = 0xc1fc_1fc1;

/// How a table begins. The version rises with any change to this file's records.
pub(super) const TABLE_MAGIC: u32 = u32::from_le_bytes(*b"twCT");
pub(super) const TABLE_VERSION: u8 = 1;

code! {
    /// What an op does, once it has aligned.
    enum Kind {
        /// Ends a scope. Op 0 is one, and stands for any scope that is not declared.
        Stop,
        /// Each of these reads `bits` bits into its `register`. An enumeration has `count` labels from the range `first` on.
        Unsigned,
        Signed,
        Float,
        /// Reads up to a NUL.
        String,
        /// Each of these reads as many bytes as an array would read elements.
        Text,
        Bytes,
        /// Opens a struct or a scope, whose members follow.
        Struct,
        /// Opens an array of `count` elements, or of as many as the register `source` says, and counts
        /// them down in its `register`. If they are numbers with no space between, each has `bits` bits.
        Array,
        /// Ends an element, and goes back to `first` unless its `register` says that it was the last.
        Repeat,
        /// Goes to the option that the register `source` chooses, by `count` ranges from `first` on.
        Variant,
        /// Ends a struct or a variant's option, and goes to `end`.
        Close,
    }
}

code! {
    /// What the decoder itself needs a field for.
    enum Role {
        None,
        Magic,
        Uuid,
        StreamId,
        InstanceId,
        PacketSize,
        ContentSize,
        SequenceNumber,
        EventsDiscarded,
        BeginTime,
        EndTime,
        /// A scheme of compression or encryption.
        Scheme,
        EventId,
        Timestamp,
    }
}

record! {
    /// One step of a scope.
    struct Op {
        kind: Kind,
        role: Role,
        /// As a power of two.
        alignment: u8,
        bits: u8,
        is_big_endian: bool,
        /// 0 stands for none in both.
        register: u8,
        source: u8,
        /// So many ops from here on take `run_bits` whatever the stream holds, and have nothing to check.
        run_len: u8,
        run_bits: u32,
        name: Span,
        /// The op after all that belong to this one.
        end: u32,
        first: u32,
        count: u32,
    }
}

record! {
    /// A part of the table's text.
    struct Span {
        start: u32,
        end: u32,
    }
}

record! {
    /// Values, and either their label or the op that they choose. A variant's are in order and apart.
    struct Range {
        low: u64,
        high: u64,
        label: Span,
        option: u32,
    }
}

record! {
    /// A class of streams. They are in order of `id`.
    struct StreamRecord {
        id: u64,
        packet_context: u32,
        event_header: u32,
        event_context: u32,
        first_event: u32,
        event_count: u32,
        /// Of its clock, or 0 if it has none.
        frequency: u64,
        offset_ns: i64,
    }
}

record! {
    /// A class of events. Those of one stream are in order of `id`.
    struct EventRecord {
        id: u64,
        name: Span,
        context: u32,
        payload: u32,
    }
}

record! {
    /// What a table begins with. The records follow in this order, and then the text.
    struct Header {
        magic: u32,
        version: u8,
        ops: u32,
        ranges: u32,
        streams: u32,
        events: u32,
        text_len: u32,
        packet_header: u32,
        /// Whether each packet begins with [`MAGIC`], and so can be searched for.
        has_magic: bool,
        has_uuid: bool,
        uuid: u128,
    }
}

/// A trace's metadata, compiled. It is plain bytes, which are the same for every target.
#[derive(Clone, Copy, Debug)]
pub struct Table<'t> {
    pub(super) header: Header,
    ops: &'t [[u8; Op::LEN]],
    ranges: &'t [[u8; Range::LEN]],
    streams: &'t [[u8; StreamRecord::LEN]],
    events: &'t [[u8; EventRecord::LEN]],
    text: &'t str,
}

impl<'t> Table<'t> {
    /// Takes what `Metadata::table_bytes` gave. Compile it in a build script, as a table of another
    /// version of this library may be refused. A damaged one gives wrong events, but does no other harm.
    pub fn new(mut bytes: &'t [u8]) -> Result<Self, Error> {
        if bytes.len() < Header::LEN {
            return Err(Error::new(ErrorKind::Truncated, 0));
        }
        let header = Header::read(&mut bytes);
        let table = match (header.magic, header.version) {
            (TABLE_MAGIC, TABLE_VERSION) => {
                Self::with_header(header, bytes).ok_or(ErrorKind::Truncated)
            }
            (TABLE_MAGIC, _) => Err(ErrorKind::UnsupportedVersion),
            _ => Err(ErrorKind::BadMagic),
        };
        table.map_err(|kind| Error::new(kind, 0))
    }

    fn with_header(header: Header, mut bytes: &'t [u8]) -> Option<Self> {
        Some(Self {
            header,
            ops: records(&mut bytes, header.ops)?,
            ranges: records(&mut bytes, header.ranges)?,
            streams: records(&mut bytes, header.streams)?,
            events: records(&mut bytes, header.events)?,
            text: str::from_utf8(bytes.get(..to_len(header.text_len))?).ok()?,
        })
    }

    #[cfg(feature = "alloc")]
    pub(super) fn empty() -> Self {
        Self {
            header: Header::default(),
            ops: &[],
            ranges: &[],
            streams: &[],
            events: &[],
            text: "",
        }
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn op(&self, index: u32) -> Op {
        read(self.ops.get(to_len(index)).unwrap_or(&[0; Op::LEN]))
    }

    #[cfg(target_pointer_width = "64")]
    #[inline(always)]
    pub(super) fn stored_op(&self, index: u32) -> Option<&'t [u8; Op::LEN]> {
        self.ops.get(to_len(index))
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &'t str {
        self.text.get(to_len(span.start)..to_len(span.end)).unwrap_or_default()
    }

    pub(super) fn ranges(&self, op: &Op) -> impl Iterator<Item = Range> + use<'t> {
        part(self.ranges, op.first, op.count).iter().map(read)
    }

    /// The op that a `tag` chooses.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn option(&self, variant: &Op, tag: u64) -> Option<u32> {
        let ranges = part(self.ranges, variant.first, variant.count);
        let is_below = |range: &[u8; Range::LEN]| read::<Range, _>(range).high < tag;
        // The first is the usual one in an event's header.
        let index = if is_below(ranges.first()?) { ranges.partition_point(is_below) } else { 0 };
        let range: Range = read(ranges.get(index)?);
        (range.low <= tag).then_some(range.option)
    }

    /// With no `id`, it is the only one.
    pub(super) fn stream(&self, id: Option<u64>) -> Option<StreamRecord> {
        let index = match id {
            Some(id) => self
                .streams
                .binary_search_by_key(&id, |stream| read::<StreamRecord, _>(stream).id)
                .ok()?,
            None => 0,
        };
        self.streams.get(index).map(read)
    }

    /// A class, and its index among those of all streams. With no `id`, it is the stream's only one.
    #[inline]
    pub(super) fn event(
        &self,
        stream: &StreamRecord,
        id: Option<u64>,
    ) -> Option<(usize, EventRecord)> {
        let events = part(self.events, stream.first_event, stream.event_count);
        let id_of = |event| read::<EventRecord, _>(event).id;
        // Most ids count up from the first.
        let first = id_of(events.first()?);
        let id = id.unwrap_or(first);
        let guess = Some(to_len(id.wrapping_sub(first)))
            .filter(|&index| events.get(index).map(id_of) == Some(id));
        let index = guess.or_else(|| events.binary_search_by_key(&id, id_of).ok())?;
        Some((to_len(stream.first_event).saturating_add(index), read(events.get(index)?)))
    }
}

fn records<'t, const N: usize>(bytes: &mut &'t [u8], count: u32) -> Option<&'t [[u8; N]]> {
    Some(bytes.split_off(..to_len(count).checked_mul(N)?)?.as_chunks().0)
}

#[cfg_attr(target_pointer_width = "64", inline(always))]
fn read<T: Stored, const N: usize>(record: &[u8; N]) -> T {
    T::read(&mut record.as_slice())
}

#[cfg_attr(target_pointer_width = "64", inline(always))]
fn part<T>(records: &[T], first: u32, count: u32) -> &[T] {
    records.get(to_len(first)..).and_then(|rest| rest.get(..to_len(count))).unwrap_or_default()
}

const GIGA: u64 = 1_000_000_000;

/// Cycles as nanoseconds, by long division in base 1,000. On AVR, a division of 128 bits gives wrong results.
fn scale(cycles: u64, frequency: u64) -> Option<u64> {
    let divide = |number: u64| number.checked_div(frequency).zip(number.checked_rem(frequency));
    let (mut scaled, mut rest) = divide(cycles)?;
    for _ in 0..3 {
        let digit;
        (digit, rest) = divide(rest.checked_mul(1000)?)?;
        scaled = scaled.checked_mul(1000)?.checked_add(digit)?;
    }
    Some(scaled)
}

impl StreamRecord {
    /// Nanoseconds from the clock's origin.
    #[inline]
    pub(super) fn time_ns(&self, cycles: u64) -> Result<Option<u64>, ErrorKind> {
        let elapsed_ns = match self.frequency {
            0 => return Ok(None),
            GIGA => Some(cycles),
            frequency => scale(cycles, frequency),
        };
        let time_ns =
            elapsed_ns.and_then(|elapsed_ns| elapsed_ns.checked_add_signed(self.offset_ns));
        time_ns.map(Some).ok_or(ErrorKind::TimestampOverflow)
    }
}
