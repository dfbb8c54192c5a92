//! The stream decoder.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use tracewire::Limits;
use tracewire::dial9::{self, RecoveringDecoder, StreamDecoder};

use crate::memory::{Block, StorageSizes, room, total};
use crate::pointer::{self, Bytes, given};
use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_GAP, TW_NEED_MORE, TW_NONE};
use crate::status::run;
use crate::stream::{Found, Stream};
use crate::value::Value;

/// A decoder, which lies in the memory that it was given. That memory must not move.
#[derive(Debug)]
pub struct Decoder {
    /// A pointer, so that a `&mut Decoder` does not claim what `last` borrows.
    stream: *mut Stream,
    /// It borrows from `stream` and from the caller's chunk, and is dropped before `stream` changes.
    last: Option<Found>,
}

impl Decoder {
    fn stream(&self) -> &Stream {
        // SAFETY: `init` put it in the same memory as `self`, and only `stream_mut` changes it.
        unsafe { &*self.stream }
    }

    /// # Safety
    ///
    /// Whatever borrows from the result is kept in `last` or not at all.
    unsafe fn stream_mut(&mut self) -> &'static mut Stream {
        self.last = None;
        // SAFETY: it is valid as in `stream`, and the one thing that borrowed from it is gone.
        unsafe { &mut *self.stream }
    }

    /// Calls `next` until it gives an event or a gap. If it runs out first, the status is `end`.
    fn advance(
        &mut self,
        mut next: impl FnMut(&'static mut Stream) -> Result<Option<Found>, Status>,
        end: Status,
    ) -> Result<Event, Status> {
        loop {
            // SAFETY: what is found is kept in `last`.
            let found = next(unsafe { self.stream_mut() })?.ok_or(end)?;
            match self.last.insert(found) {
                Found::Event(event) => return Ok(Event::from(*event)),
                Found::Gap(_) => return Err(TW_GAP),
                Found::OtherFrame => {}
            }
        }
    }
}

/// How much a decoder can hold of one batch. `tracewire stats` prints these for a trace.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DecoderSizes {
    /// One for each type, one for each field and two for each annotation.
    pub schema_slots: usize,
    /// One for each pooled string.
    pub string_slots: usize,
    /// One for each pooled stack.
    pub stack_slots: usize,
    /// Bytes of names, annotations and pooled strings.
    pub text: usize,
    /// Bytes of pooled stacks, and of text that is not UTF-8.
    pub bytes: usize,
    /// The longest frame.
    pub buffer: usize,
}

impl DecoderSizes {
    fn storage(&self) -> StorageSizes {
        let slots = [self.schema_slots, self.string_slots, self.stack_slots];
        StorageSizes { slots, text: self.text, bytes: self.bytes }
    }

    fn room(&self) -> Result<usize, Status> {
        let state = [room::<Decoder>(1), room::<Stream>(1)];
        total(&[total(&state)?, self.storage().room()?, room::<u8>(self.buffer)])
    }
}

/// A decoded event. It is good until its decoder or its chunk next changes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Event {
    /// The name of its type.
    pub name: Bytes,
    /// Its time, or 0 if it has none.
    pub timestamp_ns: u64,
    /// Where it begins in the stream.
    pub offset: u64,
    /// The number of its fields.
    pub field_count: usize,
    /// Its type's id, which can differ from batch to batch.
    pub type_id: u16,
    /// Whether it has a time.
    pub has_timestamp: bool,
}

impl From<dial9::Event<'_>> for Event {
    fn from(event: dial9::Event<'_>) -> Self {
        Self {
            name: event.name().as_bytes().into(),
            timestamp_ns: event.timestamp_ns().unwrap_or(0),
            offset: event.offset(),
            field_count: event.values().len(),
            type_id: event.schema().type_id().0,
            has_timestamp: event.timestamp_ns().is_some(),
        }
    }
}

/// Why decoding stopped, and where.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Error {
    /// A stable name, such as `unknown_type_id`. It lasts for good.
    pub name: Bytes,
    /// Where in the stream the frame at fault begins.
    pub offset: u64,
}

impl From<tracewire::Error> for Error {
    fn from(error: tracewire::Error) -> Self {
        Self { name: error.kind().name().as_bytes().into(), offset: error.offset() }
    }
}

/// Bytes that a recovering decoder skipped, from a frame at fault up to the next header or the end.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Gap {
    /// Where they begin, and what was wrong there.
    pub cause: Error,
    /// Where they end.
    pub end: u64,
}

/// A field of the last event.
#[repr(C)]
#[expect(missing_debug_implementations, reason = "it holds a union")]
pub struct Field {
    /// Its name.
    pub name: Bytes,
    /// Its value.
    pub value: Value,
}

/// The bytes of memory that a decoder of these sizes needs.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_size(
    sizes: Option<&DecoderSizes>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    run(|| {
        given(size)?.write(given(sizes)?.room()?);
        Ok(())
    })
}

/// Makes a decoder in the `size` bytes at `memory`. To start again, call it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_decoder_init(
    memory: *mut c_void,
    size: usize,
    sizes: Option<&DecoderSizes>,
    decoder: Option<&mut MaybeUninit<*mut Decoder>>,
) -> Status {
    // SAFETY: by the contract.
    unsafe { init(memory, size, sizes, decoder, Stream::Strict) }
}

/// As `tw_decoder_init`, for a decoder that resumes at the next header after any error.
///
/// It gives `TW_GAP` for the bytes that it skips. End its input with `tw_decoder_flush`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_decoder_init_recovering(
    memory: *mut c_void,
    size: usize,
    sizes: Option<&DecoderSizes>,
    decoder: Option<&mut MaybeUninit<*mut Decoder>>,
) -> Status {
    let recovering = |stream| Stream::Recovering(RecoveringDecoder::new(stream));
    // SAFETY: by the contract.
    unsafe { init(memory, size, sizes, decoder, recovering) }
}

unsafe fn init(
    memory: *mut c_void,
    size: usize,
    sizes: Option<&DecoderSizes>,
    decoder: Option<&mut MaybeUninit<*mut Decoder>>,
    wrap: impl FnOnce(StreamDecoder<'static>) -> Stream,
) -> Status {
    run(|| {
        let (sizes, decoder) = (given(sizes)?, given(decoder)?);
        // SAFETY: by the contract, and the memory is the decoder's for as long as that is used.
        let mut block = unsafe { Block::new(memory, size, sizes.room()?) }?;
        let (storage, buffer) =
            (sizes.storage().place(&mut block)?, block.filled(sizes.buffer, 0)?);
        let stream = block.one()?.write(wrap(StreamDecoder::new(buffer, storage)));
        decoder.write(block.one()?.write(Decoder { stream, last: None }));
        Ok(())
    })
}

/// Sets the longest frame, 64 MiB at first, and the deepest nesting, 32 at first and 64 at most.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_set_limits(
    decoder: Option<&mut Decoder>,
    max_frame_len: usize,
    max_depth: usize,
) -> Status {
    run(|| {
        let limits = Limits::new().with_max_frame_len(max_frame_len).with_max_depth(max_depth);
        // SAFETY: nothing is kept.
        unsafe { given(decoder)?.stream_mut() }.set_limits(limits);
        Ok(())
    })
}

/// Takes the next event off the front of `chunk`, which it shortens, or gives `TW_NEED_MORE`.
///
/// Chunks may be of any size. After an error in the trace, every call gives that error again,
/// but a recovering decoder gives `TW_GAP` once it has found the next header.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_decoder_next(
    decoder: Option<&mut Decoder>,
    chunk: Option<&mut Bytes>,
    event: Option<&mut MaybeUninit<Event>>,
) -> Status {
    run(|| {
        let (decoder, chunk, event) = (given(decoder)?, given(chunk)?, given(event)?);
        // SAFETY: by the contract, and an event is documented to be good only while its chunk is.
        let mut rest = unsafe { pointer::slice(chunk.data, chunk.len) }?;
        let outcome = decoder.advance(|stream| stream.next(&mut rest), TW_NEED_MORE);
        chunk.data = chunk.data.wrapping_add(chunk.len.saturating_sub(rest.len()));
        chunk.len = rest.len();
        event.write(outcome?);
        Ok(())
    })
}

/// Ends the input of a recovering decoder, which may still hold an event and a last gap.
///
/// Call it until it gives `TW_NONE`. Before that, it gives `TW_OK` or `TW_GAP` as `tw_decoder_next` does.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_flush(
    decoder: Option<&mut Decoder>,
    event: Option<&mut MaybeUninit<Event>>,
) -> Status {
    run(|| {
        let (decoder, event) = (given(decoder)?, given(event)?);
        event.write(decoder.advance(Stream::flush, TW_NONE)?);
        Ok(())
    })
}

/// The gap for which the decoder has just given `TW_GAP`.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_gap(
    decoder: Option<&Decoder>,
    gap: Option<&mut MaybeUninit<Gap>>,
) -> Status {
    run(|| {
        let gap = given(gap)?;
        let Some(Found::Gap(last)) = given(decoder)?.last else { return Err(TW_BAD_ARGUMENT) };
        gap.write(Gap { cause: last.cause().into(), end: last.range().end });
        Ok(())
    })
}

/// The verdict if the input ends here. It changes nothing. If it is an error, `error` says more.
///
/// A recovering decoder has no verdict, and gives `TW_BAD_ARGUMENT`.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_finish(
    decoder: Option<&Decoder>,
    error: Option<&mut MaybeUninit<Error>>,
) -> Status {
    run(|| {
        let error = given(error)?;
        let Stream::Strict(stream) = given(decoder)?.stream() else { return Err(TW_BAD_ARGUMENT) };
        Ok(stream.finish().inspect_err(|&cause| _ = error.write(cause.into()))?)
    })
}

/// The largest sizes that have been needed so far. After `TW_STORAGE_FULL`, one of them is above
/// what was given.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_usage(
    decoder: Option<&Decoder>,
    usage: Option<&mut MaybeUninit<DecoderSizes>>,
) -> Status {
    run(|| {
        let dial9::Usage { schema_slots, string_slots, stack_slots, text, bytes, buffer, .. } =
            given(decoder)?.stream().usage();
        given(usage)?.write(DecoderSizes {
            schema_slots,
            string_slots,
            stack_slots,
            text,
            bytes,
            buffer,
        });
        Ok(())
    })
}

fn last_event(decoder: Option<&Decoder>) -> Result<dial9::Event<'_>, Status> {
    match given(decoder)?.last {
        Some(Found::Event(event)) => Ok(event),
        _ => Err(TW_BAD_ARGUMENT),
    }
}

/// The field at `position` of the event that `tw_decoder_next` has just given.
#[unsafe(no_mangle)]
pub extern "C" fn tw_decoder_field(
    decoder: Option<&Decoder>,
    position: usize,
    field: Option<&mut MaybeUninit<Field>>,
) -> Status {
    run(|| {
        let (field, event) = (given(field)?, last_event(decoder)?);
        let found = event.schema().field(position).zip(event.value(position));
        let (declared, value) = found.ok_or(TW_BAD_ARGUMENT)?;
        field.write(Field { name: declared.name().as_bytes().into(), value: value.into() });
        Ok(())
    })
}

/// The value of that event's first field with this name, or `TW_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_decoder_get(
    decoder: Option<&Decoder>,
    name: *const c_char,
    value: Option<&mut MaybeUninit<Value>>,
) -> Status {
    run(|| {
        // SAFETY: by the contract.
        let (name, value) = (unsafe { pointer::name(name) }?, given(value)?);
        value.write(last_event(decoder)?.get(name).ok_or(TW_NONE)?.into());
        Ok(())
    })
}

/// The latest annotation with this key, such as `unit`, on that event's field at `position`, or
/// `TW_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_decoder_annotation(
    decoder: Option<&Decoder>,
    position: usize,
    key: *const c_char,
    value: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    run(|| {
        // SAFETY: by the contract.
        let (key, value) = (unsafe { pointer::name(key) }?, given(value)?);
        let field = last_event(decoder)?.schema().field(position).ok_or(TW_BAD_ARGUMENT)?;
        value.write(field.annotation(key).ok_or(TW_NONE)?.as_bytes().into());
        Ok(())
    })
}
