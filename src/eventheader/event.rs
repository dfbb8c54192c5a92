//! One event: its header, its extension blocks and its payload.

use super::{ByteOrder, Fields, Items, Name, TracepointName};
use crate::wire::c_string::until_nul;
use crate::wire::read::{Parsed, array, cause, fail, take};
use crate::{Error, ErrorKind, EventHeaderErrorKind, Limits, Sink};

const POINTER_64: u8 = 1;
const LITTLE_ENDIAN: u8 = 2;
const HAS_BLOCKS: u8 = 4;

pub(super) const METADATA_BLOCK: u16 = 1;
pub(super) const ACTIVITY_BLOCK: u16 = 2;
pub(super) const ANOTHER_BLOCK: u16 = 0x8000;

/// The fixed start of an event. Its level is the [tracepoint's](TracepointName::level).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Header {
    /// Of every number in the event but ports, IP addresses and UUIDs.
    pub byte_order: ByteOrder,
    /// Whether the writer has 64-bit pointers. It has no effect on decoding.
    pub pointer_64: bool,
    /// The version of the event with this `id`.
    pub version: u8,
    /// The provider's stable id for the event; 0 if there is none.
    pub id: u16,
    /// The provider's own value; 0 if there is none.
    pub tag: u16,
    /// 0 for information, 1 and 2 for the start and stop of an activity, and so on.
    pub opcode: u8,
}

impl Header {
    /// Little-endian, and otherwise all zeros. Set its fields from there.
    pub const fn new() -> Self {
        Self {
            byte_order: ByteOrder::Little,
            pointer_64: false,
            version: 0,
            id: 0,
            tag: 0,
            opcode: 0,
        }
    }

    /// The header, and whether blocks follow it.
    #[inline]
    fn parse(input: &[u8], named_level: u8) -> Parsed<'_, (Self, bool)> {
        let (input, [flags, version, id_and_tag @ .., opcode, level]) = array::<8>(input)?;
        if flags & !(POINTER_64 | LITTLE_ENDIAN | HAS_BLOCKS) != 0 {
            return Err(fail(ErrorKind::EventHeader(EventHeaderErrorKind::UnknownEventFlags)));
        }
        if level != named_level {
            return Err(fail(ErrorKind::EventHeader(EventHeaderErrorKind::LevelMismatch)));
        }
        let byte_order =
            if flags & LITTLE_ENDIAN == 0 { ByteOrder::Big } else { ByteOrder::Little };
        let (tag, id) = byte_order.u16(&id_and_tag)?;
        let (_, tag) = byte_order.u16(tag)?;
        let pointer_64 = flags & POINTER_64 != 0;
        let header = Self { byte_order, pointer_64, version, id, tag, opcode };
        Ok((input, (header, flags & HAS_BLOCKS != 0)))
    }

    /// Writes a header that blocks follow.
    pub(super) fn write(&self, sink: &mut (impl Sink + ?Sized), level: u8) {
        let pointers = if self.pointer_64 { POINTER_64 } else { 0 };
        let order = if self.byte_order == ByteOrder::Little { LITTLE_ENDIAN } else { 0 };
        sink.put(&[pointers | order | HAS_BLOCKS, self.version]);
        self.byte_order.put_u16(sink, self.id);
        self.byte_order.put_u16(sink, self.tag);
        sink.put(&[self.opcode, level]);
    }
}

/// The extension blocks that have a meaning.
#[derive(Clone, Copy, Debug, Default)]
struct Blocks<'a> {
    name: &'a [u8],
    definitions: Option<&'a [u8]>,
    /// No id, one, or one and its parent's.
    activities: &'a [u8],
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    fn parse(mut input: &'a [u8], order: ByteOrder, mut more: bool) -> Parsed<'a, Self> {
        let mut blocks = Self::default();
        while more {
            let (rest, head) = take(input, 4)?;
            let (head, len) = order.u16(head)?;
            let (_, kind) = order.u16(head)?;
            let (rest, data) = take(rest, len.into())?;
            match kind & !ANOTHER_BLOCK {
                METADATA_BLOCK if blocks.definitions.is_none() => {
                    let (definitions, name) = until_nul(data).map_err(|_| {
                        fail(ErrorKind::EventHeader(EventHeaderErrorKind::BadMetadata))
                    })?;
                    (blocks.name, blocks.definitions) = (name, Some(definitions));
                }
                ACTIVITY_BLOCK if blocks.activities.is_empty() && matches!(len, 16 | 32) => {
                    blocks.activities = data;
                }
                0 | METADATA_BLOCK | ACTIVITY_BLOCK => {
                    return Err(fail(ErrorKind::EventHeader(EventHeaderErrorKind::BadEventHeader)));
                }
                _ => {}
            }
            (input, more) = (rest, kind & ANOTHER_BLOCK != 0);
        }
        Ok((input, blocks))
    }
}

/// An event whose name, header and blocks are sound. Its fields are checked as they are read.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    tracepoint: TracepointName<'a>,
    header: Header,
    blocks: Blocks<'a>,
    payload: &'a [u8],
    offset: u64,
    max_depth: usize,
    budget: usize,
}

impl<'a> Event<'a> {
    /// Reads an event that came in no container of ours. `bytes` run from its header to its end,
    /// and errors have offset 0.
    #[inline]
    pub fn parse(tracepoint: &'a [u8], bytes: &'a [u8], limits: Limits) -> Result<Self, Error> {
        if bytes.len() > limits.max_frame_len() {
            return Err(Error::new(ErrorKind::FrameTooLarge, 0).under(&limits, bytes.len()));
        }
        Self::parse_at(0, tracepoint, bytes, limits)
    }

    #[inline(always)]
    pub(crate) fn parse_at(
        offset: u64,
        tracepoint: &'a [u8],
        bytes: &'a [u8],
        limits: Limits,
    ) -> Result<Self, Error> {
        let error = |stop| {
            Error::new(
                cause(stop, ErrorKind::EventHeader(EventHeaderErrorKind::BadEventHeader)),
                offset,
            )
        };
        let tracepoint = TracepointName::parse(tracepoint).ok_or(Error::new(
            ErrorKind::EventHeader(EventHeaderErrorKind::BadTracepointName),
            offset,
        ))?;
        let (rest, (header, more)) = Header::parse(bytes, tracepoint.level()).map_err(error)?;
        let (payload, blocks) = Blocks::parse(rest, header.byte_order, more).map_err(error)?;
        let (max_depth, budget) = (limits.max_depth(), limits.work_for(bytes.len()));
        Ok(Self { tracepoint, header, blocks, payload, offset, max_depth, budget })
    }

    /// The provider, level, keyword and options.
    #[inline]
    pub const fn tracepoint(&self) -> TracepointName<'a> {
        self.tracepoint
    }

    /// The id, version, tag, opcode and byte order.
    #[inline]
    pub const fn header(&self) -> Header {
        self.header
    }

    /// The name. An event without metadata has none: only an outside schema can explain its
    /// [`payload`](Self::payload), and asking for its fields gives [`EventHeaderErrorKind::NoMetadata`](crate::EventHeaderErrorKind::NoMetadata).
    #[inline]
    pub fn name(&self) -> Option<Name<'a>> {
        self.blocks.definitions.map(|_| Name(self.blocks.name))
    }

    /// The activity that the event belongs to.
    #[inline]
    pub fn activity_id(&self) -> Option<[u8; 16]> {
        self.blocks.activities.first_chunk().copied()
    }

    /// The parent of that activity.
    #[inline]
    pub fn related_activity_id(&self) -> Option<[u8; 16]> {
        self.blocks.activities.get(16..)?.first_chunk().copied()
    }

    /// The values, and any padding after them.
    #[inline]
    pub const fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// The definitions alone, members of empty arrays included.
    #[inline]
    pub const fn fields(&self) -> Fields<'a> {
        let (order, offset) = (self.header.byte_order, self.offset);
        Fields { unread: self.blocks.definitions, order, offset }
    }

    /// The fields with their values, in one pass.
    #[inline]
    pub fn items(&self) -> Items<'a> {
        Items::new(self.fields(), self.payload, self.max_depth, self.budget)
    }

    /// Reads every item and keeps none. If this succeeds, [`items`](Self::items) will not fail.
    pub fn check(&self) -> Result<(), Error> {
        let mut items = self.items();
        while items.next_item()?.is_some() {}
        Ok(())
    }
}
