//! Writes events, and sees to their schemas, ids and pools.

use core::ops::Range;

use super::free_ids::free_run;
use super::intern::{self, Content};
use super::layout::Layout;
use super::{Arg, FrameEncoder, SchemaDef};
use crate::dial9::decode::{Decoder, Machine};
use crate::dial9::storage::{InternedSlot, Part, Room, Storage, TypeSlot, Usage};
use crate::dial9::view::Stack;
use crate::dial9::vocabulary::{StackId, StringId, TypeId};
use crate::invariant::Assumed;

use crate::wire::to_offset;
use crate::{Error, ErrorKind, Limits, Resource, Sink};

/// Writes events, and whatever a reader needs before them.
///
/// A type's schema is written before its first event in each batch. Values are checked against the
/// schema and the [`Limits`]; a frame is written whole or not at all, and the clock moves only when
/// it is. So after any error but [`ErrorKind::SinkFailed`] the stream is sound and can go on. After
/// that one, start a new batch.
///
/// The storage holds one slot for each type, string and stack of the batch, with the text of the
/// strings and the bytes of the stacks. When it is full, a new batch empties it.
///
/// ```
/// use tracewire::dial9::{Arg, Encoder, FieldDef, FieldType, FixedStorage, SchemaDef};
///
/// static LOG: SchemaDef = SchemaDef::new("Log", &[FieldDef::new("message", FieldType::PooledString)]);
///
/// let mut storage = FixedStorage::<4, 16, 0, 256, 0>::new();
/// let mut encoder = Encoder::new(tracewire::heapless::Vec::<u8, 128>::new(), &mut storage);
/// let booted = encoder.intern_string("booted")?;
/// encoder.write_event(&LOG, Some(1_000), &[Arg::PooledString(booted)])?;
/// assert!(encoder.sink().starts_with(b"TRC\0"));
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Encoder<'s, S> {
    pub(super) frames: FrameEncoder<S>,
    storage: Storage<'s>,
    free: FreeIds,
}

/// The ids that are still to be given out in the batch.
#[derive(Debug)]
struct FreeIds {
    types: Range<u32>,
    strings: Range<u32>,
    stacks: Range<u32>,
}

impl FreeIds {
    /// The last `u32` is never given out.
    const ALL: Self = Self { types: 0..1 << u16::BITS, strings: 0..u32::MAX, stacks: 0..u32::MAX };

    #[inline]
    fn of(&mut self, part: Part) -> &mut Range<u32> {
        match part {
            Part::Schemas => &mut self.types,
            Part::Strings => &mut self.strings,
            Part::Stacks => &mut self.stacks,
        }
    }

    /// The next id, which stays free until it is taken with `next`.
    #[inline]
    fn peek(&mut self, part: Part) -> Result<u32, ErrorKind> {
        self.of(part).clone().next().ok_or(ErrorKind::StorageFull(part.resource()))
    }
}

impl<'s, S: Sink> Encoder<'s, S> {
    /// An encoder with the default [`Limits`]. The header is written with the first frame, or by
    /// [`start_batch`](Self::start_batch).
    #[inline]
    pub fn new(sink: S, storage: impl Into<Storage<'s>>) -> Self {
        Self { frames: FrameEncoder::new(sink), storage: storage.into(), free: FreeIds::ALL }
    }

    /// The same encoder with other limits. Give it those of the decoder that will read the trace.
    #[must_use]
    #[inline]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.frames.state.limits = limits;
        self.storage.set_limits(&limits);
        self
    }

    /// Writes a header. A reader can join here, and the ids of strings and stacks from before mean
    /// nothing any more.
    pub fn start_batch(&mut self) -> Result<(), Error> {
        self.frames.write_header()?;
        self.storage.clear();
        self.free = FreeIds::ALL;
        Ok(())
    }

    /// Writes an event. It has a timestamp if and only if its type does.
    ///
    /// Types are told apart by address, so keep each in one place, such as a `static`.
    pub fn write_event(
        &mut self,
        schema: &'s SchemaDef<'s>,
        timestamp_ns: Option<u64>,
        values: &[Arg<'_>],
    ) -> Result<(), Error> {
        let outcome = self.type_id(schema);
        let type_id = self.frames.report(outcome)?;
        self.frames.write_event(type_id, schema, timestamp_ns, values)
    }

    /// The id of `text` in this batch. The first time, it is written to the pool.
    #[inline]
    pub fn intern_string(&mut self, text: &str) -> Result<StringId, Error> {
        let outcome = self.intern(Content::String(text));
        self.frames.report(outcome).map(StringId)
    }

    /// The id of a stack, leaf first, in this batch. The first time, it is written to the pool.
    #[inline]
    pub fn intern_stack(&mut self, addresses: &[u64]) -> Result<StackId, Error> {
        let outcome = self.intern(Content::Stack(addresses));
        self.frames.report(outcome).map(StackId)
    }

    /// Where the next frame begins.
    pub fn offset(&self) -> u64 {
        self.frames.offset()
    }

    /// The most storage that has been needed so far.
    pub fn usage(&self) -> Usage {
        self.storage.usage()
    }

    /// The sink.
    pub fn sink(&self) -> &S {
        self.frames.sink()
    }

    /// The sink, to drain it.
    pub fn sink_mut(&mut self) -> &mut S {
        self.frames.sink_mut()
    }

    /// Gives the sink back.
    pub fn into_sink(self) -> S {
        self.frames.into_sink()
    }

    /// The borrow for `'s` keeps any other type from taking the same address.
    #[inline]
    pub(super) fn type_id(&mut self, schema: &'s SchemaDef<'s>) -> Result<TypeId, ErrorKind> {
        let address = to_offset(core::ptr::from_ref(schema).addr());
        match self.storage.schemas().get(TypeSlot::key(address)).map(TypeSlot::of) {
            Some(known) if known.address() == address => Ok(known.type_id()),
            other => self.define_type(schema, address, other.is_none()),
        }
    }

    #[cold]
    fn define_type(
        &mut self,
        schema: &SchemaDef<'_>,
        address: u64,
        is_new_key: bool,
    ) -> Result<TypeId, ErrorKind> {
        let id = TypeId(self.free.peek(Part::Schemas)?.try_into().assumed_or(0));
        let room = Room { slots: is_new_key.into(), ..Room::default() };
        self.storage.reserve(Part::Schemas, &room).map_err(ErrorKind::StorageFull)?;
        let frame = move |out: &mut Layout<'_>| out.schema_def(id, schema);
        self.frames.state.emit(&mut self.frames.sink, &frame)?;
        if let Some(slot) = self.storage.schemas_mut().find_or_insert(Some(TypeSlot::key(address)))
        {
            TypeSlot::init(slot, address, id);
        }
        self.free.types.next();
        Ok(id)
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn intern(&mut self, content: Content<'_>) -> Result<u32, ErrorKind> {
        let hash = content.hash();
        match self.storage.index(content.pool()).get(hash).map(InternedSlot::of) {
            Some(known) if content.is(self.storage.content(known.content())) => Ok(known.id()),
            other => self.define_entry(content, hash, other.is_none()),
        }
    }

    fn define_entry(
        &mut self,
        content: Content<'_>,
        hash: u32,
        is_new_key: bool,
    ) -> Result<u32, ErrorKind> {
        let pool = content.pool();
        let id = self.free.peek(pool)?;
        let room = Room { slots: is_new_key.into(), ..content.room() };
        self.storage.reserve(pool, &room).map_err(ErrorKind::StorageFull)?;
        self.frames
            .state
            .emit(&mut self.frames.sink, &move |out: &mut Layout<'_>| content.lay_out(id, out))?;
        content.commit(hash, id, &mut self.storage);
        self.free.of(pool).next();
        Ok(id)
    }
}

impl<'s, S: Sink> Encoder<'s, S> {
    /// An encoder whose output goes right behind what `decoder` has read, in the same batch.
    ///
    /// It takes over the clock, the limits and the pools, so interning what the batch already holds
    /// writes nothing; new types and entries get ids from a free run. A decoder that keeps no pools
    /// cannot say which those are, and then the output begins with a new batch.
    pub fn appending(
        decoder: &Decoder<'_>,
        sink: S,
        storage: impl Into<Storage<'s>>,
    ) -> Result<Self, Error> {
        let Machine { storage: read, limits, offset, time_base, started, .. } = &decoder.machine;
        let mut encoder = Self::new(sink, storage).with_limits(*limits);
        encoder.frames.state.offset = *offset;
        if *started && read.keeps_pools {
            (encoder.frames.state.time, encoder.frames.state.started) = (*time_base, true);
            let outcome = encoder.adopt(read).map_err(ErrorKind::StorageFull);
            encoder.frames.report(outcome)?;
        }
        Ok(encoder)
    }

    fn adopt(&mut self, read: &Storage<'_>) -> Result<(), Resource> {
        self.free.types = free_run(read.type_ids().map(|id| id.0.into()), self.free.types.end);

        for pool in [Part::Strings, Part::Stacks] {
            let free = self.free.of(pool);
            *free = free_run(read.pool_entries(pool).map(|entry| entry.id()), free.end);
            for entry in read.pool_entries(pool) {
                let (id, content) = (entry.id(), read.content(entry.content()));

                let hash = match pool {
                    Part::Stacks => intern::hash_addresses(Stack::new(content.as_bytes()).iter()),
                    _ => intern::hash_bytes(content.as_bytes()),
                };
                if let Some(slot) = self.storage.try_put(pool, hash, content)? {
                    InternedSlot::init(slot, id);
                }
            }
        }
        Ok(())
    }
}
