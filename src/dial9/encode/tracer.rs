//! Traces into a fixed queue that may fill up, for a reader that may attach at any time.

use super::{Arg, Encoder, FieldDef, SchemaDef};
use crate::dial9::storage::Storage;
use crate::dial9::vocabulary::FieldType;
use crate::invariant::Bounded;
use crate::sink::QueueSink;
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Limits};

static DROPPED: SchemaDef<'_> = SchemaDef::new(
    Tracer::DROPPED_EVENT,
    &[FieldDef::new("count", FieldType::Varint), FieldDef::new("total", FieldType::Varint)],
);

/// An [`Encoder`] behind a fixed queue. It never waits, so an interrupt handler can use it.
///
/// When an event does not fit it is dropped whole, and so are the next ones until half of the queue
/// is free. Then a [`DROPPED_EVENT`](Self::DROPPED_EVENT) marks the gap. A new batch begins every
/// so many bytes, where a reader that attaches late can join, and whenever the storage is full.
///
/// It has no lock of its own: share it through a critical section or your framework's mutex.
///
/// ```
/// use tracewire::dial9::{Arg, FieldDef, FieldType, FixedStorage, SchemaDef, Tracer};
///
/// static LEVEL: SchemaDef = SchemaDef::new("Level", &[FieldDef::new("mv", FieldType::U16)]);
///
/// let (mut queue, mut storage) = ([0; 128], FixedStorage::<2, 0, 0, 0, 0>::new());
/// let mut tracer = Tracer::new(&mut queue, &mut storage);
/// for now in 0..20 {
///     tracer.write_event(&LEVEL, now, &[Arg::U16(3300)])?;
/// }
/// assert_eq!(tracer.dropped(), 7);
/// while let Some(_byte) = tracer.queue_mut().pop() { /* send it */ }
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Tracer<'s> {
    encoder: Encoder<'s, QueueSink<'s>>,
    batch_len: usize,
    /// The offset from which the next event begins a new batch.
    batch_end: u64,
    dropped: u64,
    /// How many of the dropped events the stream has told of.
    reported: u64,
}

impl<'s> Tracer<'s> {
    /// The name of the event that marks a gap. Its field `count` is the number of events missing
    /// there, and `total` the number since the tracer was made.
    pub const DROPPED_EVENT: &'static str = "DroppedEvents";

    /// A tracer that begins a batch every 4 KiB.
    ///
    /// `queue` should hold at least twice the longest schema. `storage` needs a schema slot for
    /// each of your types and one more.
    pub fn new(queue: &'s mut [u8], storage: impl Into<Storage<'s>>) -> Self {
        let encoder = Encoder::new(QueueSink::new(queue), storage);
        Self { encoder, batch_len: 4096, batch_end: 0, dropped: 0, reported: 0 }
    }

    /// The same tracer with batches of about this many bytes. Each batch repeats the schemas and
    /// pool entries that it uses; a late reader loses one batch at most.
    #[must_use]
    pub fn with_batch_len(self, bytes: usize) -> Self {
        Self { batch_len: bytes, ..self }
    }

    /// The same tracer with other limits. Give it those of the decoder that will read the trace.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { encoder: self.encoder.with_limits(limits), ..self }
    }

    /// Queues an event or counts it as dropped, and says whether it was queued. An error means
    /// that the call itself is wrong, or that the storage is too small for this one event.
    pub fn write_event(
        &mut self,
        schema: &'s SchemaDef<'s>,
        now_ns: u64,
        values: &[Arg<'_>],
    ) -> Result<bool, Error> {
        let timestamp = schema.has_timestamp.then_some(now_ns);
        self.write_with(now_ns, |encoder| encoder.write_event(schema, timestamp, values))
    }

    /// As [`write_event`](Self::write_event), for an event that has pooled values.
    ///
    /// `write` interns what it needs and then writes one event. Ids must not outlive the call, as
    /// a batch can end between any two. If the storage is full, `write` runs again in a new batch.
    ///
    /// ```
    /// # use tracewire::dial9::{Arg, FieldDef, FieldType, FixedStorage, SchemaDef, Tracer};
    /// static STATE: SchemaDef = SchemaDef::new("State", &[FieldDef::new("name", FieldType::PooledString)]);
    /// # let (mut queue, mut storage) = ([0; 128], FixedStorage::<2, 1, 0, 8, 0>::new());
    /// # let (mut tracer, now) = (Tracer::new(&mut queue, &mut storage), 0);
    /// tracer.write_with(now, |encoder| {
    ///     let name = encoder.intern_string("charging")?;
    ///     encoder.write_event(&STATE, Some(now), &[Arg::PooledString(name)])
    /// })?;
    /// # Ok::<(), tracewire::Error>(())
    /// ```
    pub fn write_with(
        &mut self,
        now_ns: u64,
        mut write: impl FnMut(&mut Encoder<'s, QueueSink<'s>>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let queued = self.report_drops(now_ns)? && self.try_write(&mut write)?;
        self.dropped = self.dropped.plus((!queued).into());
        Ok(queued)
    }

    /// Marks a gap in the stream now, and says whether none is left unmarked. The next event does
    /// this by itself; call it when none may come, as before sleep.
    pub fn report_drops(&mut self, now_ns: u64) -> Result<bool, Error> {
        let count = self.dropped.minus(self.reported);
        if count == 0 {
            return Ok(true);
        }
        // Sooner, the reports would take each byte as it came free, and no event would get through.
        if self.queue().len() > self.queue().capacity() / 2 {
            return Ok(false);
        }
        let values = [Arg::Varint(count), Arg::Varint(self.dropped)];
        let queued =
            self.try_write(&mut |encoder| encoder.write_event(&DROPPED, Some(now_ns), &values))?;
        if queued {
            self.reported = self.dropped;
        }
        Ok(queued)
    }

    /// Has the next event begin a new batch. Call it from a timer if events are rare, or when a
    /// host connects.
    pub const fn end_batch(&mut self) {
        self.batch_end = 0;
    }

    /// How many events have been dropped so far.
    pub const fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The bytes that wait to be sent.
    pub fn queue(&self) -> &QueueSink<'s> {
        self.encoder.sink()
    }

    /// The queue, to drain it.
    pub fn queue_mut(&mut self) -> &mut QueueSink<'s> {
        self.encoder.sink_mut()
    }

    /// Says whether the queue had room.
    fn try_write(&mut self, write: &mut WriteEvent<'_, 's>) -> Result<bool, Error> {
        loop {
            let fresh = self.encoder.offset() >= self.batch_end;
            let begun = if fresh { self.start_batch() } else { Ok(()) };
            let Err(error) = begun.and_then(|()| write(&mut self.encoder)) else { return Ok(true) };
            match error.kind() {
                ErrorKind::SinkFull => return Ok(false),
                ErrorKind::StorageFull(_) if !fresh => self.end_batch(),
                _ => return Err(error),
            }
        }
    }

    fn start_batch(&mut self) -> Result<(), Error> {
        self.encoder.start_batch()?;
        self.batch_end = self.encoder.offset().saturating_add(to_offset(self.batch_len));
        Ok(())
    }
}

type WriteEvent<'a, 's> = dyn FnMut(&mut Encoder<'s, QueueSink<'s>>) -> Result<(), Error> + 'a;
