//! Writes frames one by one, with the ids that it is given.

use super::layout::Layout;
use super::{Arg, SchemaDef};
use crate::dial9::view::{Annotation, Event, Schema, Stack};
use crate::dial9::vocabulary::{HEADER, StackId, StringId, TypeId, tag};
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Limits, Sink, Text};

/// Writes exactly the frames that it is told to, with no storage.
///
/// It keeps the clock, adding timestamp resets where they are needed, and begins with a header.
/// Each call writes all that it should or nothing, within the [`Limits`]. Ids are the caller's
/// business: an event's schema must have been written under its id in the same batch. Most writers
/// want an [`Encoder`](super::Encoder), which sees to that.
///
/// The `copy_` methods take decoded views, for tools that filter or join traces.
#[derive(Debug)]
pub struct FrameEncoder<S> {
    pub(super) state: State,
    pub(super) sink: S,
}

/// All that does not depend on the sink's type, so that its code exists once.
#[derive(Debug)]
pub(super) struct State {
    pub(super) limits: Limits,
    pub(super) offset: u64,
    /// What the next timestamp counts from.
    pub(super) time: u64,
    pub(super) started: bool,
}

/// The largest step in time that an event can hold itself.
const MAX_DELTA: u32 = (1 << 24) - 1;

/// A timestamp reset frame: its tag and a `u64`.
const RESET_LEN: usize = 9;

impl State {
    /// Writes what `frame` lays out, after a timestamp reset if one is given.
    pub(super) fn emit(
        &mut self,
        sink: &mut dyn Sink,
        reset: Option<u64>,
        frame: &dyn Fn(&mut Layout<'_>),
    ) -> Result<(), ErrorKind> {
        let mut layout = Layout { sink: None, limits: &self.limits, len: 0, fault: None };
        frame(&mut layout);
        if let Some(fault) = layout.fault {
            return Err(fault);
        }
        let lead = if self.started { 0 } else { HEADER.len() };
        let len = layout.len.saturating_add(lead).saturating_add(if reset.is_some() {
            RESET_LEN
        } else {
            0
        });
        sink.reserve(len)?;
        sink.put(HEADER.get(..lead).unwrap_or_default());
        layout.sink = Some(&mut *sink);
        if let Some(timestamp) = reset {
            layout.byte(tag::TIMESTAMP_RESET);
            layout.u64(timestamp);
        }
        frame(&mut layout);
        sink.commit()?;
        (self.offset, self.started) = (self.offset.wrapping_add(to_offset(len)), true);
        Ok(())
    }

    /// The step from the last timestamp to this one, if an event can hold it.
    #[inline]
    pub(super) fn delta(&self, timestamp: u64) -> Option<u32> {
        u32::try_from(timestamp.checked_sub(self.time)?).ok().filter(|&delta| delta <= MAX_DELTA)
    }

    pub(super) fn event(
        &mut self,
        sink: &mut dyn Sink,
        type_id: TypeId,
        timestamp: Option<u64>,
        values: &dyn Fn(&mut Layout<'_>),
    ) -> Result<(), ErrorKind> {
        let delta = timestamp.and_then(|timestamp| self.delta(timestamp));
        self.emit(sink, timestamp.filter(|_| delta.is_none()), &|out| {
            out.typed(tag::EVENT, type_id);
            if timestamp.is_some() {
                out.integer(delta.unwrap_or(0), 3);
            }
            values(out);
        })?;
        self.time = timestamp.unwrap_or(self.time);
        Ok(())
    }
}

impl<S: Sink> FrameEncoder<S> {
    /// An encoder with the default [`Limits`]. The header is written with the first frame.
    #[inline]
    pub const fn new(sink: S) -> Self {
        Self { state: State { limits: Limits::new(), offset: 0, time: 0, started: false }, sink }
    }

    /// The same encoder with other limits. Give it those of the decoder that will read the trace.
    #[must_use]
    #[inline]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.state.limits = limits;
        self
    }

    /// Starts a new batch, in which readers know no schemas and no pool entries.
    pub fn write_header(&mut self) -> Result<(), Error> {
        let started = core::mem::replace(&mut self.state.started, false);
        self.emit(&|_| {}).inspect_err(|_| self.state.started = started)?;
        self.state.time = 0;
        Ok(())
    }

    /// Writes a schema and its annotations, which count together against the frame limit.
    pub fn write_schema(&mut self, type_id: TypeId, schema: &SchemaDef<'_>) -> Result<(), Error> {
        let outcome = self.schema(type_id, schema);
        self.report(outcome)
    }

    /// Writes an event of the type that was written as `schema` under `type_id`.
    pub fn write_event(
        &mut self,
        type_id: TypeId,
        schema: &SchemaDef<'_>,
        timestamp_ns: Option<u64>,
        values: &[Arg<'_>],
    ) -> Result<(), Error> {
        let outcome = self.event(type_id, schema, timestamp_ns, values);
        self.report(outcome)
    }

    /// Writes one string pool frame.
    pub fn write_string_pool(&mut self, entries: &[(StringId, Text<'_>)]) -> Result<(), Error> {
        self.emit(&|out| {
            out.byte(tag::STRING_POOL);
            out.count(entries.len());
            for (id, text) in entries {
                out.integer(id.0, 4);
                out.long_bytes(text.as_bytes());
            }
        })
    }

    /// Writes one stack pool frame.
    pub fn write_stack_pool(&mut self, entries: &[(StackId, &[u64])]) -> Result<(), Error> {
        self.emit(&|out| {
            out.byte(tag::STACK_POOL);
            out.count(entries.len());
            for (id, addresses) in entries {
                out.integer(id.0, 4);
                out.addresses(addresses);
            }
        })
    }

    /// Writes one annotations frame.
    pub fn write_annotations(
        &mut self,
        type_id: TypeId,
        annotations: &[Annotation<'_>],
    ) -> Result<(), Error> {
        self.emit(&|out| {
            out.annotations_head(type_id, annotations.len());
            for Annotation { field, key, value } in annotations {
                out.annotation((*field).into(), key.as_bytes(), value.as_bytes());
            }
        })
    }

    /// Sets the time base. Events do so themselves when they need to.
    pub fn write_timestamp_reset(&mut self, timestamp_ns: u64) -> Result<(), Error> {
        let outcome = self.state.emit(&mut self.sink, Some(timestamp_ns), &|_| {});
        self.report(outcome).map(|()| self.state.time = timestamp_ns)
    }

    /// Writes a decoded schema under its own id, with the annotations that it has so far.
    pub fn copy_schema(&mut self, schema: &Schema<'_>) -> Result<(), Error> {
        self.emit(&|out| {
            let fields = schema.fields().map(|field| (field.name().as_bytes(), field.declared()));
            out.schema(schema.type_id(), schema.name().as_bytes(), schema.has_timestamp(), fields);
            let (mut annotations, mut left) = (schema.annotations(), schema.annotations().count());
            while left > 0 {
                let count = left.min(u16::MAX.into());
                out.annotations_head(schema.type_id(), count);
                for Annotation { field, key, value } in annotations.by_ref().take(count) {
                    out.annotation(field.into(), key.as_bytes(), value.as_bytes());
                }
                left = left.saturating_sub(count);
            }
        })
    }

    /// Writes a decoded stack as a pool entry.
    pub fn copy_stack(&mut self, id: StackId, stack: &Stack<'_>) -> Result<(), Error> {
        self.emit(&|out| {
            out.lone_entry(tag::STACK_POOL, id.0);
            out.count(stack.len());
            out.put(stack.as_bytes());
        })
    }

    /// Writes a decoded event, timed from this encoder's clock. Its type id and its pool ids stay,
    /// and its nesting is not checked again.
    pub fn copy_event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let timestamp = event.timestamp_ns();
        let head_len = if timestamp.is_some() { 6 } else { 3 };
        let values = event.bytes.get(head_len..).unwrap_or_default();
        let outcome =
            self.state
                .event(&mut self.sink, event.schema().type_id(), timestamp, &|out| out.put(values));
        self.report(outcome)
    }

    /// Where the next frame begins.
    pub fn offset(&self) -> u64 {
        self.state.offset
    }

    /// The sink.
    pub fn sink(&self) -> &S {
        &self.sink
    }

    /// The sink, to drain it.
    pub fn sink_mut(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Gives the sink back.
    pub fn into_sink(self) -> S {
        self.sink
    }

    pub(super) fn schema(
        &mut self,
        type_id: TypeId,
        schema: &SchemaDef<'_>,
    ) -> Result<(), ErrorKind> {
        self.state.emit(&mut self.sink, None, &|out| {
            let fields = schema.fields.iter().map(|field| (field.name.as_bytes(), field.declared));
            out.schema(type_id, schema.name.as_bytes(), schema.has_timestamp, fields);
            let count = schema
                .fields
                .iter()
                .fold(0usize, |count, field| count.saturating_add(field.annotations.len()));
            if count > 0 {
                out.annotations_head(type_id, count);
            }
            for (position, field) in schema.fields.iter().enumerate() {
                for (key, value) in field.annotations {
                    out.annotation(position, key.as_bytes(), value.as_bytes());
                }
            }
        })
    }

    pub(super) fn event(
        &mut self,
        type_id: TypeId,
        schema: &SchemaDef<'_>,
        timestamp: Option<u64>,
        values: &[Arg<'_>],
    ) -> Result<(), ErrorKind> {
        if schema.has_timestamp != timestamp.is_some() {
            return Err(ErrorKind::ValueMismatch);
        }
        self.state
            .event(&mut self.sink, type_id, timestamp, &|out| out.values(schema.fields, values))
    }

    #[inline]
    fn emit(&mut self, frame: &dyn Fn(&mut Layout<'_>)) -> Result<(), Error> {
        let outcome = self.state.emit(&mut self.sink, None, frame);
        self.report(outcome)
    }

    #[inline]
    pub(super) fn report<T>(&self, outcome: Result<T, ErrorKind>) -> Result<T, Error> {
        outcome.map_err(|kind| Error::new(kind, self.state.offset))
    }
}
