//! The state of a stream, and the step that applies one frame to it.

use super::progress::{Progress, place};
use super::shortcut::Shortcut;
use crate::dial9::grammar;
use crate::dial9::storage::{Pool, Storage};
use crate::dial9::view::{Annotations, Event, Frame, FrameKind, Schema, StackPool, StringPool};
use crate::dial9::vocabulary::tag;
use crate::wire::read::{self, Fault, Parsed, Stop, fail};
use crate::wire::{self, to_len, to_offset};
use crate::{Error, ErrorKind, Limits};

/// Holds no input. A step either applies a whole frame or changes nothing that a caller can see.
#[derive(Debug)]
pub(crate) struct Machine<'s> {
    pub(crate) storage: Storage<'s>,
    pub(crate) limits: Limits,
    /// Where the next frame begins.
    pub(crate) offset: u64,
    /// What the next timestamp counts from.
    pub(crate) time: u64,
    /// Whether a header has been seen.
    pub(crate) started: bool,
    shortcut: Shortcut,
    progress: Progress,
}

/// A frame that has been applied. It borrows nothing, so callers can loop before they take a view.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) tag: u8,
    pub(super) len: usize,
    /// Of a schema or an event, the schema's position in storage.
    schema: usize,
}

impl Step {
    #[inline]
    pub(super) fn is_event(&self) -> bool {
        self.tag == tag::EVENT
    }
}

/// Why a step applied no frame.
#[derive(Clone, Copy, Debug)]
pub(super) enum Halt {
    /// The frame has at least this many bytes.
    Need(usize),
    Fault(ErrorKind),
}

impl<'s> Machine<'s> {
    #[inline]
    pub(super) fn new(storage: Storage<'s>) -> Self {
        let limits = Limits::new();
        Self {
            storage,
            limits,
            offset: 0,
            time: 0,
            started: false,
            shortcut: Shortcut::new(),
            progress: Progress::new(),
        }
    }

    #[inline]
    pub(super) fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
        self.storage.budget.set_ceiling(limits.max_storage());
    }

    pub(super) fn grow_storage(&mut self, mut larger: Storage<'s>) -> Result<(), Error> {
        larger.budget.set_ceiling(self.limits.max_storage());
        self.storage
            .move_into(larger)
            .map_err(|resource| self.error(ErrorKind::StorageFull(resource)))
    }

    /// Forgets what was parsed of the current frame, to go on at `offset`.
    pub(super) fn restart(&mut self, offset: u64) {
        self.progress.clear();
        self.offset = offset;
    }

    /// Applies the frame at the start of `input` if the shortcut takes it, as it does nearly all.
    /// No frame may have been left half parsed.
    #[inline(always)]
    pub(super) fn try_shortcut(&mut self, input: &[u8]) -> Option<Step> {
        let (len, schema);
        (len, schema, self.time) =
            self.shortcut.event(input, self.time, self.storage.schemas.slots.all_mut())?;
        Some(self.advance(tag::EVENT, len, schema))
    }

    /// Applies the frame at the start of `input`.
    pub(super) fn step(&mut self, input: &[u8]) -> Result<Step, Halt> {
        let input = clip(input, self.limits.max_frame_len());
        match self.frame(input) {
            Ok((rest, (tag, schema))) => Ok(self.advance(tag, place(input, rest), schema)),
            Err(nom::Err::Incomplete(needed)) => {
                let more = if let nom::Needed::Size(more) = needed { more.get() } else { 1 };
                match input.len().saturating_add(more) {
                    len if len > self.limits.max_frame_len() => {
                        Err(Halt::Fault(ErrorKind::FrameTooLarge))
                    }
                    len => Err(Halt::Need(len)),
                }
            }
            Err(nom::Err::Error(Fault(kind)) | nom::Err::Failure(Fault(kind))) => {
                Err(Halt::Fault(kind))
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self, tag: u8, len: usize, schema: usize) -> Step {
        // No stream lasts for 2^64 bytes.
        self.offset = self.offset.wrapping_add(to_offset(len));
        Step { tag, len, schema }
    }

    /// Gives the frame's tag and, if it has one, its schema's position.
    #[inline]
    fn frame<'a>(&mut self, frame: &'a [u8]) -> Parsed<'a, (u8, usize)> {
        let (body, tag) = read::byte(frame)?;
        let no_schema = |rest| (rest, 0);
        let (rest, schema) = match tag {
            _ if !self.started => no_schema(self.header(grammar::first_header(frame))?),
            tag::EVENT => self.event(frame, body)?,
            tag::SCHEMA => self.schema(frame, body)?,
            tag::STRING_POOL => no_schema(self.pool(frame, body, Pool::Strings)?),
            tag::STACK_POOL => no_schema(self.pool(frame, body, Pool::Stacks)?),
            tag::ANNOTATIONS => no_schema(self.annotations(frame, body)?),
            tag::TIMESTAMP_RESET => {
                let rest;
                (rest, self.time) = grammar::timestamp_reset(body)?;
                no_schema(rest)
            }
            _ => no_schema(self.header(grammar::header(frame, ErrorKind::UnknownFrameTag))?),
        };
        Ok((rest, (tag, schema)))
    }

    fn header<'a>(&mut self, header: Parsed<'a, ()>) -> Result<&'a [u8], Stop> {
        let (rest, ()) = header?;
        self.storage.clear();
        self.shortcut = Shortcut::new();
        (self.time, self.started) = (0, true);
        Ok(rest)
    }

    fn event<'a>(&mut self, frame: &'a [u8], body: &'a [u8]) -> Parsed<'a, usize> {
        let (rest, type_id) = grammar::type_id(body)?;
        let position =
            self.storage.schemas.find(Storage::schema_key(type_id)).unwrap_or(usize::MAX);
        let Some([schema, fields @ ..]) = self.storage.schemas.slots.all_mut().get_mut(position..)
        else {
            return Err(fail(ErrorKind::UnknownTypeId));
        };
        let fields = fields.get_mut(..to_len(schema.bits)).unwrap_or_default();
        let (rest, time) =
            if schema.flag { grammar::timestamp(rest, self.time)? } else { (rest, self.time) };
        let rest = self.progress.values(frame, rest, fields, self.limits.max_depth())?;
        self.shortcut.learn(type_id, position, schema, fields);
        self.time = time;
        Ok((rest, position))
    }

    fn schema<'a>(&mut self, frame: &'a [u8], body: &'a [u8]) -> Parsed<'a, usize> {
        let (rest, head) = grammar::schema_head(body)?;
        let skip = |input| Ok(grammar::field_definition(input)?.0);
        let (rest, fields) = self.progress.items(frame, rest, head.field_count.into(), skip)?;
        let fields = grammar::items(fields, grammar::field_definition);
        Ok((rest, self.storage.define_schema(head, fields).map_err(fail)?))
    }

    fn annotations<'a>(&mut self, frame: &'a [u8], body: &'a [u8]) -> Result<&'a [u8], Stop> {
        let (rest, (type_id, count)) = grammar::annotations_head(body)?;
        let (rest, entries) = self
            .progress
            .items(frame, rest, count.into(), |input| Ok(grammar::annotation(input)?.0))?;
        self.storage
            .define_annotations(type_id, grammar::items(entries, grammar::annotation))
            .map_err(full)?;
        Ok(rest)
    }

    fn pool<'a>(&mut self, frame: &'a [u8], body: &'a [u8], pool: Pool) -> Result<&'a [u8], Stop> {
        let entry = move |input| grammar::pool_entry(input, pool.unit_len());
        let (rest, count) = grammar::pool_head(body)?;
        let (rest, entries) =
            self.progress.items(frame, rest, to_len(count), |input| Ok(entry(input)?.0))?;
        self.storage.define_pool(pool, count, grammar::items(entries, entry)).map_err(full)?;
        Ok(rest)
    }

    /// An error at the current frame.
    #[inline]
    pub(super) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(kind, self.offset)
    }

    /// An error at the current frame, with whatever in `frame` is to blame.
    #[cold]
    pub(super) fn blame(&self, kind: ErrorKind, frame: &[u8]) -> Error {
        let detail = match (kind, frame) {
            (ErrorKind::UnknownFrameTag, &[byte, ..])
            | (ErrorKind::UnsupportedVersion, &[_, _, _, _, byte, ..]) => byte.into(),
            (ErrorKind::UnknownTypeId | ErrorKind::ConflictingSchema, &[_, low, high, ..]) => {
                u16::from_le_bytes([low, high]).into()
            }
            (ErrorKind::BadMagic, _)
                if matches!(read::le_u64(frame), Ok((_, Error::RETIRED_MAGIC))) =>
            {
                Error::RETIRED_MAGIC
            }
            _ => return self.error(kind),
        };
        self.error(kind).with_detail(detail)
    }

    /// The event that the last step applied, whose frame is `bytes`.
    #[inline(always)]
    pub(super) fn view_event<'a>(&'a self, step: Step, bytes: &'a [u8]) -> Event<'a> {
        let offset = self.offset.wrapping_sub(to_offset(step.len));
        Event { schema: Schema::at(&self.storage, step.schema), bytes, offset, time: self.time }
    }

    /// The frame that the last step applied, which is `bytes`.
    #[inline]
    pub(super) fn view<'a>(&'a self, step: Step, bytes: &'a [u8]) -> Frame<'a> {
        let event = self.view_event(step, bytes);
        let body = bytes.get(1..).unwrap_or_default();
        let pool_entries =
            || grammar::pool_head(body).map(|(entries, _)| entries).unwrap_or_default();
        let kind = match step.tag {
            tag::EVENT => FrameKind::Event(event),
            tag::SCHEMA => FrameKind::Schema(event.schema),
            tag::STRING_POOL => FrameKind::StringPool(StringPool(pool_entries())),
            tag::STACK_POOL => FrameKind::StackPool(StackPool(pool_entries())),
            tag::TIMESTAMP_RESET => FrameKind::TimestampReset(self.time),
            tag::ANNOTATIONS => {
                let (entries, (type_id, _)) = grammar::annotations_head(body).unwrap_or_default();
                FrameKind::Annotations(Annotations { type_id, entries })
            }
            _ => FrameKind::Header,
        };
        Frame { kind, bytes, offset: event.offset }
    }
}

fn full(resource: crate::Resource) -> Stop {
    fail(ErrorKind::StorageFull(resource))
}

/// The first `len` bytes, or all if there are fewer.
#[inline(always)]
pub(super) fn clip(bytes: &[u8], len: usize) -> &[u8] {
    bytes.get(..len).unwrap_or(bytes)
}

/// Takes the first `len` bytes off `bytes`, or all if there are fewer.
#[inline(always)]
pub(super) fn consume<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at_checked(len).unwrap_or_else(|| {
        wire::unlikely();
        (bytes, &[])
    });
    taken
}
