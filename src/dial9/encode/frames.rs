//! Writes frames one by one, with the ids that it is given.

use super::layout::{Frame, Layout, RESET_LEN};
use super::{Arg, SchemaDef};
use crate::dial9::view::{Annotation, Event, Schema, Stack};
use crate::dial9::vocabulary::{StackId, StringId, TypeId, tag};
use crate::invariant::Bounded;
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

/// All that does not depend on the sink's type.
#[derive(Debug)]
pub(super) struct State {
    pub(super) limits: Limits,
    pub(super) offset: u64,
    /// What the next timestamp counts from.
    pub(super) time: u64,
    pub(super) started: bool,
}

impl State {
    /// Writes what `frame` lays out, after a header if there has been none.
    pub(super) fn emit(
        &mut self,
        sink: &mut impl Sink,
        frame: &dyn Frame,
    ) -> Result<(), ErrorKind> {
        let (max_len, max_depth) = (self.limits.max_frame_len(), self.limits.max_depth());
        // Headers and resets are not measured against the limit, so it must allow for them.
        let fault = (max_len < RESET_LEN).then_some(ErrorKind::FrameTooLarge);
        let mut layout = Layout { sink: None, len: 0, max_len, max_depth, time: 0, fault };
        let lay_out = |layout: &mut Layout<'_>| {
            layout.time = self.time;
            if !self.started {
                layout.header();
            }
            frame.lay_out(layout);
        };
        lay_out(&mut layout);
        if let Some(fault) = layout.fault {
            return Err(fault);
        }
        sink.reserve(layout.len)?;
        layout.sink = Some(&mut *sink);
        lay_out(&mut layout);
        let Layout { len, time, .. } = layout;
        sink.commit()?;
        self.offset = self.offset.plus(to_offset(len));
        (self.time, self.started) = (time, true);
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
        let started = self.state.started;
        self.emit(move |out| {
            if started {
                out.header();
            }
        })
    }

    /// Writes a schema and its annotations, which count together against the frame limit.
    pub fn write_schema(&mut self, type_id: TypeId, schema: &SchemaDef<'_>) -> Result<(), Error> {
        self.emit(move |out| out.schema_def(type_id, schema))
    }

    /// Writes an event of the type that was written as `schema` under `type_id`.
    pub fn write_event(
        &mut self,
        type_id: TypeId,
        schema: &SchemaDef<'_>,
        timestamp_ns: Option<u64>,
        values: &[Arg<'_>],
    ) -> Result<(), Error> {
        self.emit(move |out| out.event(type_id, schema, timestamp_ns, values))
    }

    /// Writes one string pool frame.
    pub fn write_string_pool(&mut self, entries: &[(StringId, Text<'_>)]) -> Result<(), Error> {
        self.emit(move |out| {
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
        self.emit(move |out| {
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
        self.emit(move |out| {
            out.annotations_head(type_id, annotations.len());
            for Annotation { field, key, value } in annotations {
                out.annotation((*field).into(), key.as_bytes(), value.as_bytes());
            }
        })
    }

    /// Sets the time base. Events do so themselves when they need to.
    pub fn write_timestamp_reset(&mut self, timestamp_ns: u64) -> Result<(), Error> {
        self.emit(move |out| out.timestamp_reset(timestamp_ns))
    }

    /// Writes a decoded schema under its own id, with the annotations that it has so far. They
    /// count together against the limit on a frame.
    ///
    /// The schema of a [frame](crate::dial9::FrameKind::Schema) is written without any. They come in
    /// frames of their own, and would otherwise be written again each time that it is repeated.
    pub fn copy_schema(&mut self, schema: &Schema<'_>) -> Result<(), Error> {
        self.emit(move |out| {
            let fields = schema.fields().map(|field| (field.name().as_bytes(), field.declared()));
            out.schema(schema.type_id(), schema.name().as_bytes(), schema.has_timestamp(), fields);
            if schema.is_frame {
                return;
            }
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
        self.emit(move |out| {
            out.lone_entry(tag::STACK_POOL, id.0);
            out.count(stack.len());
            out.put(stack.as_bytes());
        })
    }

    /// Writes a decoded event, timed from this encoder's clock. Its type id and its pool ids stay,
    /// and its nesting is not checked again.
    pub fn copy_event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.copy_event_with(event, event.value_bytes())
    }

    /// Writes the head of a decoded event, and then `values`.
    pub(super) fn copy_event_with(
        &mut self,
        event: &Event<'_>,
        values: &[u8],
    ) -> Result<(), Error> {
        self.emit(move |out| {
            out.event_head(event.schema().type_id(), event.timestamp_ns());
            out.put(values);
        })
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

    #[inline]
    pub(super) fn emit(&mut self, frame: impl Fn(&mut Layout<'_>)) -> Result<(), Error> {
        self.emit_any(&frame)
    }

    fn emit_any(&mut self, frame: &dyn Frame) -> Result<(), Error> {
        let outcome = self.state.emit(&mut self.sink, frame);
        self.report(outcome)
    }

    #[inline]
    pub(super) fn report<T>(&self, outcome: Result<T, ErrorKind>) -> Result<T, Error> {
        outcome.map_err(|kind| Error::new(kind, self.state.offset).under(&self.state.limits, 0))
    }
}
