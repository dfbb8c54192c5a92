//! Writes streams that a table describes.

use super::table::{Kind, MAGIC, Op, Role, StreamRecord, Table};
use super::view::Value;
use super::walk::{Registers, after, align, extend, mask, put_number};
use crate::wire::c_string::until_nul;
use crate::wire::output::{Output, encoder_methods};
use crate::wire::{clip, copy, to_len, to_offset};
use crate::{CtfErrorKind, Error, ErrorKind, Resource, Sink};

/// Puts a packet together in a buffer, and writes it whole.
///
/// It takes the values of all fields in order, as [`Items`](super::Items) gives them, with or without
/// the starts and ends of what nests. So the caller chooses ids, timestamps, lengths and tags. Only the
/// values for a packet's magic, UUID and sizes are replaced by the right ones.
///
/// ```
/// # #[cfg(feature = "alloc")] {
/// use tracewire::ctf::{Encoder, Metadata, Value};
///
/// let metadata = Metadata::new(b"
///     typealias integer { size = 8; } := u8;
///     trace { byte_order = le; };
///     stream { packet.context := struct { u8 packet_size; }; };
///     event { name = log; fields := struct { string text; }; };
/// ")?;
/// let mut buffer = [0; 31];
/// let mut encoder = Encoder::new(metadata.table(), &mut buffer, Vec::new());
/// encoder.begin_packet([Value::Unsigned(0)])?;
/// encoder.write_event([Value::Text("hi".into())])?;
/// encoder.end_packet(0)?;
/// assert_eq!(encoder.into_sink(), b"\x20hi\0");
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Encoder<'s, S> {
    output: Output<S>,
    draft: Draft<'s>,
    /// That of the packet that is open.
    stream: Option<StreamRecord>,
}

/// The packet so far. All bits past its end are zero.
#[derive(Debug)]
struct Draft<'s> {
    table: Table<'s>,
    buffer: &'s mut [u8],
    position: u64,
    registers: Registers,
    /// The last id of a stream or an event.
    id: Option<u64>,
    /// The positions and the ops of the sizes, which are filled in last.
    packet_size: Option<(u64, Op)>,
    content_size: Option<(u64, Op)>,
    steps: usize,
}

const MISMATCH: ErrorKind = ErrorKind::ValueMismatch;

impl<'s, S: Sink> Encoder<'s, S> {
    /// An encoder whose packets can be as long as `buffer`.
    pub fn new(table: Table<'s>, buffer: &'s mut [u8], sink: S) -> Self {
        buffer.fill(0);
        let (registers, packet_size, content_size) = (Registers::EMPTY, None, None);
        let draft = Draft {
            table,
            buffer,
            position: 0,
            registers,
            id: None,
            packet_size,
            content_size,
            steps: 0,
        };
        Self { output: Output::new(sink), draft, stream: None }
    }

    encoder_methods!(output);

    /// Begins a packet with the values of its header and its context. The last one must have been ended.
    ///
    /// A stream whose packets have no sizes is one packet.
    pub fn begin_packet<'v>(
        &mut self,
        values: impl IntoIterator<Item = Value<'v>>,
    ) -> Result<(), Error> {
        if self.stream.is_some() {
            return Err(self.output.error(MISMATCH));
        }
        (self.draft.packet_size, self.draft.content_size) = (None, None);
        let stream = self.frame(values, |draft, scope| {
            scope(draft, draft.table.header.packet_header)?;
            let stream = draft
                .table
                .stream(draft.id)
                .ok_or(ErrorKind::Ctf(CtfErrorKind::UnknownStreamId))?;
            scope(draft, stream.packet_context).map(|()| stream)
        })?;
        self.stream = Some(stream);
        Ok(())
    }

    /// Adds an event with the values of its header, its contexts and its payload. After an error, such
    /// as that the buffer is full, the packet is as it was.
    pub fn write_event<'v>(
        &mut self,
        values: impl IntoIterator<Item = Value<'v>>,
    ) -> Result<(), Error> {
        let (stream, start) =
            (self.stream.ok_or(self.output.error(MISMATCH))?, self.draft.position);
        self.frame(values, |draft, scope| {
            scope(draft, stream.event_header)?;
            let (_, event) = draft
                .table
                .event(&stream, draft.id)
                .ok_or(ErrorKind::Ctf(CtfErrorKind::UnknownEventId))?;
            [stream.event_context, event.context, event.payload]
                .into_iter()
                .try_for_each(|first| scope(draft, first))?;
            if draft.position == start {
                Err(ErrorKind::Ctf(CtfErrorKind::EmptyEvent))
            } else {
                Ok(())
            }
        })
    }

    /// Writes the packet, with so many bytes of `padding` if it has a size for its content and another for itself.
    pub fn end_packet(&mut self, padding: usize) -> Result<(), Error> {
        let Draft { position, packet_size, content_size, .. } = self.draft;
        let padding = packet_size.and(content_size).map_or(0, |_| padding);
        let len = to_len(position.div_ceil(8)).saturating_add(padding);
        let sizes = [(packet_size, after(0, to_offset(len), 8)), (content_size, position)];
        let sizes = sizes.into_iter().filter_map(|(field, size)| Some((field?, size)));
        let refusal = match self.stream {
            None => Some(MISMATCH),
            _ if len > self.draft.buffer.len() => Some(ErrorKind::StorageFull(Resource::Buffer)),
            _ => sizes
                .clone()
                .any(|((_, op), size)| size > mask(op.bits))
                .then_some(ErrorKind::Unrepresentable),
        };
        refusal.map_or(Ok(()), |kind| Err(self.output.error(kind)))?;
        let draft = &mut self.draft;
        self.output.write(len, |sink| {
            sizes.for_each(|((start, op), size)| {
                put_number(draft.bytes_from(start), start, &op, size)
            });
            sink.put(clip(draft.buffer, len));
            draft.clear_from(0, 0);
            self.stream = None;
            Ok(())
        })
    }

    /// Has `write` go through the scopes of a frame, and takes all of it back if that fails.
    fn frame<'v, T>(
        &mut self,
        values: impl IntoIterator<Item = Value<'v>>,
        write: impl FnOnce(
            &mut Draft<'s>,
            &mut dyn FnMut(&mut Draft<'s>, u32) -> Result<(), ErrorKind>,
        ) -> Result<T, ErrorKind>,
    ) -> Result<T, Error> {
        let is_leaf = |value: &Value<'_>| {
            !matches!(value, Value::Struct | Value::Array(_) | Value::Variant | Value::End)
        };
        let (mut values, draft, limits) =
            (values.into_iter().filter(is_leaf), &mut self.draft, self.output.limits);
        let (start, shared) =
            (draft.position, draft.bytes_from(draft.position).first().copied().unwrap_or(0));
        (draft.id, draft.steps) = (None, 0);
        let written = write(draft, &mut |draft, mut index| {
            while let Some(next) = draft.step(index, &mut values)? {
                index = next;
                if to_len(draft.position.div_ceil(8).wrapping_sub(start / 8))
                    > limits.max_frame_len()
                {
                    return Err(ErrorKind::FrameTooLarge);
                }
                if draft.steps
                    > limits.work_for(
                        to_len((draft.position / 8).wrapping_sub(start / 8)).saturating_add(1),
                    )
                {
                    return Err(ErrorKind::Ctf(CtfErrorKind::TooMuchWork));
                }
            }
            Ok(())
        });
        let written =
            written.and_then(|written| values.next().map_or(Ok(written), |_| Err(MISMATCH)));
        written
            .inspect_err(|_| draft.clear_from(start, shared))
            .map_err(|kind| self.output.error(kind))
    }
}

impl Draft<'_> {
    /// Writes what an op stands for, and gives the next unless it is a stop.
    fn step<'v>(
        &mut self,
        index: u32,
        values: &mut dyn Iterator<Item = Value<'v>>,
    ) -> Result<Option<u32>, ErrorKind> {
        let op = self.table.op(index);
        self.reserve(align(self.position, op.alignment))?;
        self.steps = self.steps.saturating_add((op.kind != Kind::Stop).into());
        let (len, mut value) = (self.registers.length(&op), || values.next().ok_or(MISMATCH));
        match op.kind {
            Kind::Stop => return Ok(None),
            Kind::Unsigned | Kind::Signed | Kind::Float => self.number(&op, value()?)?,
            Kind::String | Kind::Text | Kind::Bytes => match (op.kind, value()?) {
                (_, Value::Text(text)) if until_nul(text.as_bytes()).is_ok() => {
                    return Err(ErrorKind::Unrepresentable);
                }
                (Kind::String, Value::Text(text)) => {
                    self.bytes(text.as_bytes(), to_offset(text.as_bytes().len()).saturating_add(1))?
                }
                (Kind::Text, Value::Text(text)) if to_offset(text.as_bytes().len()) <= len => {
                    self.bytes(text.as_bytes(), len)?
                }
                (_, Value::Bytes(_)) if op.role == Role::Uuid && self.table.header.has_uuid => {
                    self.bytes(&self.table.header.uuid.to_be_bytes(), len)?;
                }
                (Kind::Bytes, Value::Bytes(bytes)) if to_offset(bytes.len()) == len => {
                    self.bytes(bytes, len)?
                }
                _ => return Err(MISMATCH),
            },
            _ => {}
        }
        self.registers.follow(&self.table, index, &op).map(Some)
    }

    fn number(&mut self, op: &Op, value: Value<'_>) -> Result<(), ErrorKind> {
        let mut number = match (op.kind, value) {
            (Kind::Unsigned, Value::Unsigned(number)) => number,
            (Kind::Signed, Value::Signed(number)) => number.cast_unsigned(),
            (Kind::Float, Value::F32(number)) if op.bits == 32 => number.to_bits().into(),
            (Kind::Float, Value::F64(number)) if op.bits == 64 => number.to_bits(),
            _ => return Err(MISMATCH),
        };
        let start = self.reserve(after(self.position, 1, op.bits))?;
        match op.role {
            _ if extend(number, op) != number => return Err(ErrorKind::Unrepresentable),
            Role::Magic => number = MAGIC.into(),
            Role::StreamId | Role::EventId => self.id = Some(number),
            Role::PacketSize => (self.packet_size, number) = (Some((start, *op)), 0),
            Role::ContentSize => (self.content_size, number) = (Some((start, *op)), 0),
            _ => {}
        }
        self.registers.set(op.register, number);
        put_number(self.bytes_from(start), start, op, number);
        Ok(())
    }

    /// Zeros follow `bytes`, up to `len`.
    fn bytes(&mut self, bytes: &[u8], len: u64) -> Result<(), ErrorKind> {
        let start = self.reserve(after(self.position, len, 8))?;
        copy(self.bytes_from(start), bytes);
        Ok(())
    }

    /// Moves on to `end`, and gives the position that it had.
    fn reserve(&mut self, end: u64) -> Result<u64, ErrorKind> {
        if to_len(end.div_ceil(8)) > self.buffer.len() {
            return Err(ErrorKind::StorageFull(Resource::Buffer));
        }
        Ok(core::mem::replace(&mut self.position, end))
    }

    fn bytes_from(&mut self, position: u64) -> &mut [u8] {
        self.buffer.get_mut(to_len(position / 8)..).unwrap_or_default()
    }

    /// Goes back to `start`, whose byte was `shared` then.
    fn clear_from(&mut self, start: u64, shared: u8) {
        let len = to_len(self.position.div_ceil(8).wrapping_sub(start / 8));
        self.bytes_from(start).iter_mut().take(len).for_each(|byte| *byte = 0);
        copy(self.bytes_from(start), &[shared]);
        self.position = start;
    }
}
