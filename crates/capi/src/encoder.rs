//! The encoder.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use tracewire::dial9::{self, FieldType, SchemaDef};
use tracewire::sink::QueueSink;

use crate::arg::{Arg, Scratch};
use crate::memory::{Block, StorageSizes, fill, room, total};
use crate::pointer::{self, Bytes, given};
use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_STORAGE_FULL};
use crate::status::run;

/// An encoder, which lies in the memory that it was given. That memory must not move.
#[derive(Debug)]
pub struct Encoder {
    inner: dial9::Encoder<'static, QueueSink<'static>>,
    scratch: Scratch,
    /// By number: the types that are defined, and whether their events have a time.
    types: &'static mut [Option<(&'static SchemaDef<'static>, bool)>],
    // Room for what is not yet defined.
    schemas: &'static mut [MaybeUninit<SchemaDef<'static>>],
    fields: &'static mut [MaybeUninit<dial9::FieldDef<'static>>],
    annotations: &'static mut [Annotations],
}

/// A field's unit and kind.
type Annotations = [(&'static str, &'static str); 2];

/// How much an encoder can hold.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EncoderSizes {
    /// The number of event types.
    pub types: usize,
    /// The number of fields in all of them together.
    pub fields: usize,
    /// The most values in one event, counting those inside lists and maps.
    pub values: usize,
    /// The number of strings interned in one batch.
    pub string_slots: usize,
    /// The number of stacks interned in one batch.
    pub stack_slots: usize,
    /// The bytes of those strings.
    pub text: usize,
    /// The bytes of those stacks, eight for each address.
    pub bytes: usize,
    /// The bytes that can wait for `tw_encoder_read`. It must hold the longest event, and the
    /// longest schema with its annotations, each with 14 bytes to spare.
    pub buffer: usize,
}

impl EncoderSizes {
    fn storage(&self) -> StorageSizes {
        let slots = [self.types, self.string_slots, self.stack_slots];
        StorageSizes { slots, text: self.text, bytes: self.bytes }
    }

    fn room(&self) -> Result<usize, Status> {
        total(&[
            room::<Encoder>(1),
            self.storage().room()?,
            room::<u8>(self.buffer),
            Scratch::room(self.values)?,
            room::<Option<(&SchemaDef<'_>, bool)>>(self.types),
            room::<SchemaDef<'_>>(self.types),
            room::<dial9::FieldDef<'_>>(self.fields),
            room::<Annotations>(self.fields),
        ])
    }
}

/// A field of an event type. Its strings are UTF-8, end in a zero, and must outlive the encoder.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FieldDef {
    /// Its name.
    pub name: *const c_char,
    /// A `tw_type` other than `TW_ABSENT`.
    pub r#type: u8,
    /// Whether an event may give `TW_ABSENT` for it.
    pub is_optional: bool,
    /// Its `unit` annotation, such as `ns` or `bytes`, or NULL.
    pub unit: *const c_char,
    /// Its `kind` annotation, such as `gauge` or `counter`, or NULL.
    pub kind: *const c_char,
}

impl FieldDef {
    /// # Safety
    ///
    /// Each string is null or outlives the result.
    unsafe fn translate<'a>(
        &self,
        room: &'a mut Annotations,
    ) -> Result<dial9::FieldDef<'a>, Status> {
        let mut len = 0usize;
        let annotations = [("unit", self.unit), ("kind", self.kind)];
        let present = annotations.into_iter().filter(|(_, value)| !value.is_null());
        for (place, (key, value)) in room.iter_mut().zip(present) {
            // SAFETY: the caller promises it.
            (*place, len) = ((key, unsafe { pointer::name(value) }?), len.saturating_add(1));
        }
        let field_type = FieldType::from_code(self.r#type).ok_or(TW_BAD_ARGUMENT)?;
        // SAFETY: the caller promises it.
        let field = dial9::FieldDef::new(unsafe { pointer::name(self.name) }?, field_type)
            .annotated(room.get(..len).unwrap_or_default());
        Ok(if self.is_optional { field.optional() } else { field })
    }
}

/// The bytes of memory that an encoder of these sizes needs.
#[unsafe(no_mangle)]
pub extern "C" fn tw_encoder_size(
    sizes: Option<&EncoderSizes>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    run(|| {
        given(size)?.write(given(sizes)?.room()?);
        Ok(())
    })
}

/// Makes an encoder in the `size` bytes at `memory`. A header is written with its first frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_init(
    memory: *mut c_void,
    size: usize,
    sizes: Option<&EncoderSizes>,
    encoder: Option<&mut MaybeUninit<*mut Encoder>>,
) -> Status {
    run(|| {
        let (sizes, encoder) = (given(sizes)?, given(encoder)?);
        // SAFETY: by the contract, and the memory is the encoder's for as long as that is used.
        let mut block = unsafe { Block::new(memory, size, sizes.room()?) }?;
        let queue = QueueSink::new(block.filled(sizes.buffer, 0)?);
        encoder.write(block.one()?.write(Encoder {
            inner: dial9::Encoder::new(queue, sizes.storage().place(&mut block)?),
            scratch: Scratch::place(sizes.values, &mut block)?,
            types: block.filled(sizes.types, None)?,
            schemas: block.uninit(sizes.types)?,
            fields: block.uninit(sizes.fields)?,
            annotations: block.filled(sizes.fields, Annotations::default())?,
        }));
        Ok(())
    })
}

/// Defines an event type, and gives the number to write its events by, in any batch.
///
/// `fields` is copied. `name` is UTF-8, ends in a zero, and must outlive the encoder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_define(
    encoder: Option<&mut Encoder>,
    name: *const c_char,
    has_timestamp: bool,
    fields: *const FieldDef,
    field_count: usize,
    event_type: Option<&mut MaybeUninit<usize>>,
) -> Status {
    run(|| {
        let (encoder, event_type) = (given(encoder)?, given(event_type)?);
        // SAFETY: by the contract, and `name` is documented to outlive the encoder.
        let (name, fields) =
            unsafe { (pointer::name(name)?, pointer::slice(fields, field_count)?) };
        // Room that is taken cannot be given back, so all that can fail is tried first.
        for field in fields {
            let mut room = Annotations::default();
            // SAFETY: by the contract.
            unsafe { field.translate(&mut room) }?;
        }
        let number = encoder.types.len().saturating_sub(encoder.schemas.len());
        let entry = encoder.types.get_mut(number).ok_or(TW_STORAGE_FULL)?;
        let kept = encoder.fields.split_off_mut(..field_count).ok_or(TW_STORAGE_FULL)?;

        let kept = fill(kept, dial9::FieldDef::new("", FieldType::Bool));
        for (kept, field) in kept.iter_mut().zip(fields) {
            let room = encoder.annotations.split_off_first_mut().ok_or(TW_STORAGE_FULL)?;
            // SAFETY: a field's strings are documented to outlive the encoder.
            *kept = unsafe { field.translate(room) }?;
        }
        let schema = SchemaDef::new(name, kept);
        let schema = if has_timestamp { schema } else { schema.without_timestamp() };
        let place = encoder.schemas.split_off_first_mut().ok_or(TW_STORAGE_FULL)?;
        *entry = Some((place.write(schema), has_timestamp));
        event_type.write(number);
        Ok(())
    })
}

/// Writes an event whole or not at all, after its type's schema if the batch lacks that.
///
/// `timestamp_ns` is ignored if the type has no time. After an error the stream can go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_write(
    encoder: Option<&mut Encoder>,
    event_type: usize,
    timestamp_ns: u64,
    values: *const Arg,
    value_count: usize,
) -> Status {
    run(|| {
        let encoder = given(encoder)?;
        let defined = encoder.types.get(event_type).copied().flatten();
        let (schema, has_timestamp) = defined.ok_or(TW_BAD_ARGUMENT)?;
        // SAFETY: by the contract, which covers the pointers inside the values.
        let values = unsafe { encoder.scratch.translate(pointer::slice(values, value_count)?) }?;
        Ok(encoder.inner.write_event(schema, has_timestamp.then_some(timestamp_ns), values)?)
    })
}

/// The id of UTF-8 `text` until the next batch. The first time, it is written to the pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_intern_string(
    encoder: Option<&mut Encoder>,
    text: Bytes,
    id: Option<&mut MaybeUninit<u32>>,
) -> Status {
    run(|| {
        // SAFETY: by the contract.
        let text = unsafe { pointer::text(text) }?;
        given(id)?.write(given(encoder)?.inner.intern_string(text)?.0);
        Ok(())
    })
}

/// The id of a stack, leaf first, until the next batch. The first time, it is written to the pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_intern_stack(
    encoder: Option<&mut Encoder>,
    addresses: *const u64,
    count: usize,
    id: Option<&mut MaybeUninit<u32>>,
) -> Status {
    run(|| {
        // SAFETY: by the contract.
        let addresses = unsafe { pointer::slice(addresses, count) }?;
        given(id)?.write(given(encoder)?.inner.intern_stack(addresses)?.0);
        Ok(())
    })
}

/// Writes a header. A reader can join here, the pools are empty again, and their ids mean nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tw_encoder_start_batch(encoder: Option<&mut Encoder>) -> Status {
    run(|| Ok(given(encoder)?.inner.start_batch()?))
}

/// Moves up to `capacity` bytes of the trace to `bytes`, and gives their number in `len`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_encoder_read(
    encoder: Option<&mut Encoder>,
    bytes: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    run(|| {
        let (queue, len) = (given(encoder)?.inner.sink_mut(), given(len)?);
        if capacity > 0 {
            pointer::check_array(bytes, capacity)?;
        }
        let mut left = capacity.min(queue.len());
        let moved = *len.write(left);
        while left > 0 {
            let (run, done) = (queue.pending(), moved.saturating_sub(left));
            let step = run.len().min(left);
            // SAFETY: `done + step` is at most `capacity`, and by the contract `bytes` has that
            // many and lies outside the encoder.
            unsafe { bytes.add(done).copy_from_nonoverlapping(run.as_ptr(), step) };
            queue.consume(step);
            left = left.saturating_sub(step);
        }
        Ok(())
    })
}
