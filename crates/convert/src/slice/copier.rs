//! Copies events, each after the frames that it depends on and no others.

use std::collections::HashSet;
use std::io::{BufWriter, Write};

use tracewire::Limits;
use tracewire::dial9::{Event, FrameEncoder, FrameKind, Stack, StackId, StringId, TypeId, Value};
use tracewire::sink::IoSink;

use crate::Error;
use crate::export::blame;

/// Shadows a trace that is being decoded. A batch from which nothing is copied leaves no mark.
#[derive(Debug)]
pub(super) struct Copier<W: Write> {
    encoder: FrameEncoder<IoSink<BufWriter<W>>>,
    /// What the output has of the input's current batch.
    batch: Option<Written>,
    batches: u64,
}

#[derive(Debug, Default)]
struct Written {
    types: HashSet<TypeId>,
    strings: HashSet<StringId>,
    stacks: HashSet<StackId>,
}

impl<W: Write> Copier<W> {
    pub(super) fn new(out: W) -> Self {
        // The decoder has held each frame to the user's limit already.
        let limits = Limits::new().with_max_frame_len(Limits::FRAME_LEN_CEILING);
        let encoder = FrameEncoder::new(IoSink::new(BufWriter::new(out))).with_limits(limits);
        Self { encoder, batch: None, batches: 0 }
    }

    /// How many batches have been begun.
    pub(super) fn batches(&self) -> u64 {
        self.batches
    }

    /// Takes note of a frame of the input. It must see all but the events.
    pub(super) fn observe(&mut self, frame: &FrameKind<'_>) -> Result<(), Error> {
        let Some(written) = &mut self.batch else { return Ok(()) };
        match frame {
            FrameKind::Header => self.batch = None,
            // An id that is defined again is written again when it is next used.
            FrameKind::StringPool(pool) => {
                pool.iter().for_each(|(id, _)| _ = written.strings.remove(&id));
            }
            FrameKind::StackPool(pool) => {
                pool.iter().for_each(|(id, _)| _ = written.stacks.remove(&id));
            }
            FrameKind::Annotations(annotations) => {
                let id = u16::try_from(annotations.type_id()).ok().map(TypeId);
                if let Some(id) = id.filter(|id| written.types.contains(id)) {
                    let outcome =
                        self.encoder.write_annotations(id, &Vec::from_iter(annotations.iter()));
                    return outcome.map_err(|error| blame(self.encoder.sink_mut(), error));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Copies an event, and shows `on_stack` each stack that this adds to the output.
    pub(super) fn copy(
        &mut self,
        event: &Event<'_>,
        on_stack: impl FnMut(Stack<'_>),
    ) -> Result<(), Error> {
        self.encode(event, on_stack).map_err(|error| blame(self.encoder.sink_mut(), error))
    }

    fn encode(
        &mut self,
        event: &Event<'_>,
        mut on_stack: impl FnMut(Stack<'_>),
    ) -> Result<(), tracewire::Error> {
        if self.batch.is_none() {
            self.begin_batch()?;
        }
        let encoder = &mut self.encoder;
        let written = self.batch.get_or_insert_default();
        if written.types.insert(event.schema().type_id()) {
            encoder.copy_schema(&event.schema())?;
        }
        for value in event.values().flat_map(|value| value.walk()) {
            match value {
                Value::PooledString(id, Some(text)) if written.strings.insert(id) => {
                    encoder.write_string_pool(&[(id, text)])?;
                }
                Value::PooledStack(id, Some(stack)) if written.stacks.insert(id) => {
                    encoder.copy_stack(id, &stack)?;
                    on_stack(stack);
                }
                Value::Stack(stack) => on_stack(stack),
                _ => {}
            }
        }
        encoder.copy_event(event)
    }

    fn begin_batch(&mut self) -> Result<(), tracewire::Error> {
        self.encoder.write_header()?;
        self.batches += 1;
        if self.batches == 1 {
            // See `Slice::OPENING`.
            self.encoder.write_timestamp_reset(u64::from_le_bytes(*b"tracewir"))?;
        }
        Ok(())
    }

    /// Ends a trace that is valid even if nothing was copied.
    pub(super) fn finish(mut self) -> Result<W, Error> {
        if self.batches == 0 {
            self.begin_batch().map_err(|error| blame(self.encoder.sink_mut(), error))?;
        }
        let buffer = self.encoder.into_sink().into_inner();
        buffer.into_inner().map_err(|error| Error::Write(error.into_error()))
    }
}
