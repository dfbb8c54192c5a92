//! Copies events, each after the frames that it depends on and no others.

use std::io::{BufWriter, Write};

use tracewire::Limits;
use tracewire::dial9::{
    Arg, Event, FieldDef, FieldType, FrameEncoder, FrameKind, SchemaDef, Stack, StackId, StringId,
    TypeId, Value,
};
use tracewire::sink::IoSink;

use crate::formats::dial9::meaning::METADATA;
use crate::model::{Error, write_error};

/// The first frame of a slice, and its last, which tell it from a recording. It sets a time base that
/// spells `tracewir`, which no event uses.
pub(super) const MARK: &[u8] = b"\x05tracewir";
const MARK_NS: u64 = u64::from_le_bytes(*b"tracewir");

/// Shadows a trace that is being decoded. A batch from which nothing is copied leaves no mark.
#[derive(Debug)]
pub(super) struct Copier<W: Write> {
    encoder: FrameEncoder<IoSink<BufWriter<W>>>,
    /// What the output has of the input's current batch.
    batch: Option<Written>,
    batches: u64,
}

type Set<T> = std::collections::HashSet<T, ahash::RandomState>;

#[derive(Debug, Default)]
struct Written {
    types: Set<TypeId>,
    strings: Set<StringId>,
    stacks: Set<StackId>,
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
                    return outcome.map_err(|error| write_error(self.encoder.sink_mut(), error));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Has the next event begin a batch, in which all that it depends on is written again.
    pub(super) fn end_batch(&mut self) {
        self.batch = None;
    }

    /// Writes metadata in a batch of its own.
    pub(super) fn write_metadata(&mut self, entries: &[[String; 2]]) -> Result<(), Error> {
        const SCHEMA: SchemaDef<'_> =
            SchemaDef::new(METADATA, &[FieldDef::new("entries", FieldType::StringMap)]);
        let entries =
            Vec::from_iter(entries.iter().map(|[key, text]| [key.as_str(), text.as_str()]));
        self.end_batch();
        let written =
            self.begin_batch().and_then(|()| self.encoder.write_schema(TypeId(0), &SCHEMA));
        written
            .and_then(|()| {
                self.encoder.write_event(TypeId(0), &SCHEMA, Some(0), &[Arg::StringMap(&entries)])
            })
            .map_err(|error| write_error(self.encoder.sink_mut(), error))
    }

    /// Copies an event, and shows `on_stack` each stack that this adds to the output.
    pub(super) fn copy(
        &mut self,
        event: &Event<'_>,
        mut on_stack: impl FnMut(Stack<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.batch.is_none() {
            self.begin_batch().map_err(|error| write_error(self.encoder.sink_mut(), error))?;
        }
        let (encoder, written) = (&mut self.encoder, self.batch.get_or_insert_default());
        if written.types.insert(event.schema().type_id()) {
            encoder
                .copy_schema(&event.schema())
                .map_err(|error| write_error(encoder.sink_mut(), error))?;
        }
        for value in event.values().flat_map(|value| value.walk()) {
            let copied = match value {
                Value::PooledString(id, Some(text)) if written.strings.insert(id) => {
                    encoder.write_string_pool(&[(id, text)])
                }
                Value::PooledStack(id, Some(stack)) if written.stacks.insert(id) => {
                    on_stack(stack)?;
                    encoder.copy_stack(id, &stack)
                }
                Value::Stack(stack) => Ok(on_stack(stack)?),
                _ => Ok(()),
            };
            copied.map_err(|error| write_error(encoder.sink_mut(), error))?;
        }
        encoder.copy_event(event).map_err(|error| write_error(encoder.sink_mut(), error))
    }

    fn begin_batch(&mut self) -> Result<(), tracewire::Error> {
        self.encoder.write_header()?;
        self.batches += 1;
        if self.batches == 1 {
            self.encoder.write_timestamp_reset(MARK_NS)?;
        }
        Ok(())
    }

    /// Ends a trace that is valid even if nothing was copied.
    pub(super) fn finish(mut self) -> Result<W, Error> {
        let begun = if self.batches == 0 { self.begin_batch() } else { Ok(()) };
        let ended = begun.and_then(|()| self.encoder.write_timestamp_reset(MARK_NS));
        ended.map_err(|error| write_error(self.encoder.sink_mut(), error))?;
        let buffer = self.encoder.into_sink().into_inner();
        buffer.into_inner().map_err(|error| Error::Write(error.into_error()))
    }
}
