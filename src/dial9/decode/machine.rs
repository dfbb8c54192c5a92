//! The state of a stream, and the step that applies one frame to it.

use super::progress::Progress;
use super::shortcut::{Read, Shortcut};
use crate::dial9::definition::{Definition, checked_entries};
use crate::dial9::grammar;
use crate::dial9::storage::{Part, Storage};
use crate::dial9::view::{Annotations, Event, Frame, FrameKind, Schema, StackPool, StringPool};
use crate::dial9::vocabulary::tag;
use crate::invariant::{Assumed, Bounded};
use crate::wire::read::{self, Fault, Parsed, Stop};
use crate::wire::{clip, offset_in, to_len, to_offset};
use crate::{Error, ErrorKind, Limits};

/// Holds no input. A step either applies a whole frame or changes nothing that a caller can see.
#[derive(Debug)]
// Large fields come last, so that a small core reaches the others with short instructions.
#[repr(C)]
pub(crate) struct Machine<'s> {
    /// Where the next frame begins.
    pub(crate) offset: u64,
    /// What the next timestamp counts from.
    pub(crate) time_base: u64,
    /// Whether a header has been seen.
    pub(crate) started: bool,
    /// The least length of the last frame that was incomplete.
    needed_len: usize,
    pub(crate) storage: Storage<'s>,
    pub(crate) limits: Limits,
    progress: Progress,
    shortcut: Shortcut,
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

/// An event that the shortcut has applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct QuickEvent<'a> {
    pub(super) step: Step,
    pub(super) bytes: &'a [u8],
    /// Having it at hand spares a look at the schema.
    field_count: usize,
}

/// Why a step applied no frame.
#[derive(Clone, Copy, Debug)]
pub(super) enum Halt {
    /// The frame has at least this many bytes.
    Need(usize),
    Fault(Fault),
}

impl<'s> Machine<'s> {
    #[inline]
    pub(super) fn new(storage: Storage<'s>) -> Self {
        let limits = Limits::new();
        Self {
            storage,
            limits,
            offset: 0,
            time_base: 0,
            started: false,
            needed_len: 0,
            shortcut: Shortcut::new(),
            progress: Progress::new(),
        }
    }

    #[inline]
    pub(super) fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
        self.storage.set_limits(&limits);
    }

    pub(super) fn grow_storage(&mut self, mut larger: Storage<'s>) -> Result<(), Error> {
        larger.set_limits(&self.limits);
        self.storage
            .move_into(larger)
            .map_err(|resource| self.error(ErrorKind::StorageFull(resource)))
    }

    /// Forgets what was parsed of the current frame, to go on at `offset`.
    pub(super) fn restart(&mut self, offset: u64) {
        self.progress.clear();
        self.offset = offset;
    }

    /// Applies an event of at most `max_len` bytes and takes it off `input`, if the shortcut reads
    /// it, as it does nearly all. No frame may have been left half parsed.
    #[inline(always)]
    pub(super) fn try_shortcut<'a>(
        &mut self,
        input: &mut &'a [u8],
        max_len: usize,
    ) -> Option<QuickEvent<'a>> {
        let Read { rest, schema, field_count, timestamp } = self.shortcut.event(
            input,
            self.time_base,
            self.storage.schemas_mut().slots.all_mut(),
        )?;
        let len = offset_in(input, rest);
        if len > max_len {
            return None;
        }
        let bytes = clip(input, len);
        (*input, self.time_base) = (rest, timestamp);
        Some(QuickEvent { step: self.advance(tag::EVENT, len, schema), bytes, field_count })
    }

    /// As [`try_shortcut`](Self::try_shortcut), for the frames that dial9 writes between events: a
    /// timestamp reset, or a pool frame with one entry, which can be stored in one pass.
    #[inline(always)]
    pub(super) fn try_small_frame(&mut self, input: &[u8], max_len: usize) -> Option<Step> {
        let frame = clip(input, max_len);
        let (&tag, body) = frame.split_first().filter(|_| Shortcut::EXISTS && self.started)?;
        let rest = match (tag, read::le_u32(body).ok()?) {
            (tag::TIMESTAMP_RESET, _) => {
                let rest;
                (rest, self.time_base) = grammar::timestamp_reset(body).ok()?;
                rest
            }
            (tag::STRING_POOL, (input, 1)) => {
                let (rest, entry) = grammar::string_pool_entry(input).ok()?;
                self.storage.define_pool_entry(Part::Strings, entry).ok().map(|()| rest)?
            }
            (tag::STACK_POOL, (input, 1)) => {
                let (rest, entry) = grammar::stack_pool_entry(input).ok()?;
                self.storage.define_pool_entry(Part::Stacks, entry).ok().map(|()| rest)?
            }
            _ => return None,
        };
        Some(self.advance(tag, offset_in(frame, rest), 0))
    }

    /// Applies the frame at the start of `input`.
    #[inline(never)]
    pub(super) fn step(&mut self, input: &[u8]) -> Result<Step, Halt> {
        let input = clip(input, self.limits.max_frame_len());
        match self.frame(input) {
            Ok((rest, (tag, schema))) => {
                self.progress.clear();
                Ok(self.advance(tag, offset_in(input, rest), schema))
            }
            Err(nom::Err::Incomplete(needed)) => {
                self.needed_len = read::needed_len(input, needed);
                if self.needed_len > self.limits.max_frame_len() {
                    return Err(Halt::Fault(Fault::new(ErrorKind::FrameTooLarge)));
                }
                Err(Halt::Need(self.needed_len))
            }
            Err(nom::Err::Error(fault) | nom::Err::Failure(fault)) => Err(Halt::Fault(fault)),
        }
    }

    #[inline(always)]
    fn advance(&mut self, tag: u8, len: usize, schema: usize) -> Step {
        // No stream lasts for 2^64 bytes.
        self.offset = self.offset.plus(to_offset(len));
        Step { tag, len, schema }
    }

    /// Gives the frame's tag and, if it has one, its schema's position.
    #[inline(always)]
    fn frame<'a>(&mut self, frame: &'a [u8]) -> Parsed<'a, (u8, usize)> {
        let (body, tag) = read::byte(frame)?;
        let (rest, schema) = match (tag, Definition::from_tag(tag)) {
            (tag::EVENT, _) if self.started => self.event(frame, body)?,
            (_, Some(definition)) if self.started => self.define(frame, definition, body)?,
            (tag::TIMESTAMP_RESET, _) if self.started => {
                let rest;
                (rest, self.time_base) = grammar::timestamp_reset(body)?;
                (rest, 0)
            }
            // Anything else must be a header, whose parser reports an unknown tag.
            _ => (self.header(frame)?, 0),
        };
        Ok((rest, (tag, schema)))
    }

    fn header<'a>(&mut self, frame: &'a [u8]) -> Result<&'a [u8], Stop> {
        let (rest, ()) = grammar::header(frame, !self.started)?;
        self.storage.clear();
        self.shortcut = Shortcut::new();
        (self.time_base, self.started) = (0, true);
        Ok(rest)
    }

    #[inline]
    fn event<'a>(&mut self, frame: &'a [u8], body: &'a [u8]) -> Parsed<'a, usize> {
        let (rest, type_id) = grammar::type_id(body)?;
        let unknown = Fault::with_detail(ErrorKind::UnknownTypeId, type_id.0);
        let position = self.storage.find_schema(type_id).ok_or(unknown)?;
        let (schema, fields) = self.storage.schema_at_mut(position).ok_or(unknown)?;
        let (rest, time) = if schema.has_timestamp() {
            grammar::timestamp(rest, self.time_base)?
        } else {
            (rest, self.time_base)
        };
        let rest = self.progress.values(frame, rest, fields, self.limits.max_depth())?;
        self.shortcut.learn(position, schema, fields);
        self.time_base = time;
        Ok((rest, position))
    }

    fn define<'a>(
        &mut self,
        frame: &'a [u8],
        definition: Definition,
        body: &'a [u8],
    ) -> Parsed<'a, usize> {
        let (input, (head, count)) = definition.head(body)?;
        let (rest, bytes) = self.progress.entries(frame, input, definition, to_len(count))?;
        let entries = checked_entries(bytes, move |input| definition.entry(input));
        Ok((rest, self.storage.define(&head, entries)?))
    }

    /// The error for a fault of the last step, with the figures of any limit that it passed.
    #[inline]
    pub(super) fn explain(&self, fault: Fault) -> Error {
        self.storage.budget.explain(fault.at(self.offset).under(&self.limits, self.needed_len))
    }

    /// An error at the current frame.
    #[inline]
    pub(super) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(kind, self.offset)
    }

    /// The event that the last step applied, whose frame is `bytes`.
    #[inline(always)]
    pub(super) fn view_event<'a>(&'a self, step: Step, bytes: &'a [u8]) -> Event<'a> {
        let offset = self.offset.minus(to_offset(step.len));
        let schema = Schema::at(&self.storage, step.schema);
        let timestamp = schema.has_timestamp().then_some(self.time_base);
        Event { schema, pools: &self.storage, bytes, offset, timestamp }
    }

    /// The event that the shortcut last applied.
    #[inline(always)]
    pub(super) fn view_quick_event<'a>(&'a self, event: QuickEvent<'a>) -> Event<'a> {
        let QuickEvent { step, bytes, field_count } = event;
        let schema = Schema::with_field_count(&self.storage, step.schema, field_count);
        let offset = self.offset.minus(to_offset(step.len));
        Event { schema, pools: &self.storage, bytes, offset, timestamp: Some(self.time_base) }
    }

    /// The frame that the last step applied, which is `bytes`.
    #[inline]
    pub(super) fn view<'a>(&'a self, step: Step, bytes: &'a [u8]) -> Frame<'a> {
        let body = bytes.get(1..).assumed_or(&[]);
        let pool_entries = || grammar::pool_head(body).assumed_or((&[], 0)).0;
        let kind = match step.tag {
            tag::SCHEMA => FrameKind::Schema(Schema::at(&self.storage, step.schema).of_frame()),
            tag::EVENT => FrameKind::Event(self.view_event(step, bytes)),
            tag::STRING_POOL => FrameKind::StringPool(StringPool(pool_entries())),
            tag::STACK_POOL => FrameKind::StackPool(StackPool(pool_entries())),
            tag::TIMESTAMP_RESET => FrameKind::TimestampReset(self.time_base),
            tag::ANNOTATIONS => {
                let (entries, head) =
                    grammar::annotations_head(body).assumed_or(Default::default());
                FrameKind::Annotations(Annotations { type_id: head.type_id, entries })
            }
            _ => FrameKind::Header,
        };
        Frame { kind, bytes, offset: self.offset.minus(to_offset(step.len)) }
    }
}
