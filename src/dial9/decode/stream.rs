//! Decodes a trace that arrives in pieces.

use super::machine::{Halt, Machine, QuickEvent, Step};
use super::shortcut::Shortcut;
use crate::dial9::storage::{Storage, Usage};
use crate::dial9::view::{Event, Frame};
use crate::invariant::Bounded;
use crate::memory::Memory;
use crate::wire::read::Fault;
use crate::wire::{clip, consume};
use crate::{Error, ErrorKind, Limits, Resource, wire};

/// Decodes a trace that arrives in chunks of any size.
///
/// A frame that lies within one chunk is read where it is. Only one that spans chunks is copied,
/// to a buffer that must hold the longest frame. The results never depend on how the input is split.
///
/// After an error every call gives that error again, unless [`grow_storage`](Self::grow_storage),
/// [`grow_buffer`](Self::grow_buffer) or [`set_limits`](Self::set_limits) cures it. Then go on
/// with what is left of the chunk.
///
/// ```
/// use tracewire::dial9::{FixedStorage, StreamDecoder};
///
/// let trace = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
/// let (mut buffer, mut storage) = ([0; 32], FixedStorage::<2, 0, 0, 16, 0>::new());
/// let mut decoder = StreamDecoder::new(&mut buffer, &mut storage);
///
/// let mut events = 0;
/// for mut chunk in trace.chunks(3) {
///     while let Some(event) = decoder.next_event(&mut chunk)? {
///         assert_eq!(event.name(), "Tick");
///         events += 1;
///     }
/// }
/// decoder.finish()?;
/// assert_eq!(events, 1);
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
// The machine comes last, so that a small core reaches the rest with short instructions.
#[repr(C)]
pub struct StreamDecoder<'s> {
    buffer: Memory<'s, u8>,
    /// How much of the current frame is in the buffer.
    held: usize,
    /// The longest frame that the shortcut may take. It is within `longest_frame` and the limits, and
    /// 0 while anything else must happen first, which spares the shortcut every other test.
    window: usize,
    longest_frame: usize,
    failure: Option<Fault>,
    machine: Machine<'s>,
}

/// A step, and whether its frame lies in the buffer or was the last thing taken from the chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Located {
    pub(super) step: Step,
    buffered: bool,
}

/// Each copy of a split frame adds this much more than is held, so the held part about doubles and
/// most frames end within the first copy. What belongs to the next frame is left in the chunk.
const READ_AHEAD: usize = 64;

impl<'s> StreamDecoder<'s> {
    /// A decoder that puts split frames together in `buffer`, with the default [`Limits`].
    #[inline]
    pub fn new(buffer: &'s mut [u8], storage: impl Into<Storage<'s>>) -> Self {
        Self::over(Memory::Borrowed(buffer), storage.into())
    }

    /// A decoder whose buffer grows on the heap, as far as [`Limits::max_frame_len`] allows.
    #[cfg(feature = "alloc")]
    pub fn heap(storage: impl Into<Storage<'s>>) -> Self {
        Self::over(Memory::Heap(alloc::vec::Vec::new()), storage.into())
    }

    #[inline]
    fn over(buffer: Memory<'s, u8>, storage: Storage<'s>) -> Self {
        Self {
            machine: Machine::new(storage),
            buffer,
            held: 0,
            window: 0,
            longest_frame: 0,
            failure: None,
        }
    }

    /// The same decoder with other limits.
    #[must_use]
    #[inline]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.set_limits(limits);
        self
    }

    /// Changes the limits from the current frame on.
    #[inline]
    pub fn set_limits(&mut self, limits: Limits) {
        self.machine.set_limits(limits);
        self.retry();
    }

    /// The next event, taken off the front of `chunk`. Other frames take effect unseen.
    ///
    /// `None` means that the chunk is used up and more is needed.
    #[inline(always)]
    pub fn next_event<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Event<'a>>, Error> {
        loop {
            let before = *chunk;
            if let Some(event) = self.try_shortcut(chunk) {
                return Ok(Some(self.machine.view_quick_event(event)));
            }
            match self.any_step(chunk)? {
                Some(at) if at.step.is_event() => {
                    return Ok(Some(self.view_event(at, clip(before, at.step.len))));
                }
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }

    /// The next header or frame, taken off the front of `chunk`.
    ///
    /// `None` means that the chunk is used up and more is needed.
    #[inline]
    pub fn next_frame<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Frame<'a>>, Error> {
        let before = *chunk;
        Ok(self.step(chunk)?.map(|at| self.view(at, clip(before, at.step.len))))
    }

    /// The next frame if it is an ordinary event that is whole in `chunk`, as nearly all are.
    /// Otherwise nothing changes, and [`next_frame`](Self::next_frame) goes on.
    ///
    /// A loop that tries this first is faster, as it keeps those events in registers.
    #[inline(always)]
    #[doc(hidden)]
    pub fn next_quick_event<'a, 'c: 'a>(&'a mut self, chunk: &mut &'c [u8]) -> Option<Event<'a>> {
        let event = self.try_shortcut(chunk)?;
        Some(self.machine.view_quick_event(event))
    }

    /// The verdict if the input ends here: [`ErrorKind::Truncated`] inside a frame, or before the
    /// first header. It changes nothing, so a file that is still being written can go on.
    pub fn finish(&self) -> Result<(), Error> {
        match self.failure {
            Some(fault) => Err(self.machine.explain(fault)),
            None if self.held > 0 || !self.machine.started => {
                Err(self.machine.error(ErrorKind::Truncated))
            }
            None => Ok(()),
        }
    }

    /// Where the next frame begins.
    pub fn offset(&self) -> u64 {
        self.machine.offset
    }

    /// What has come of a frame that is not whole yet.
    ///
    /// If the input ends here, these are its torn tail. A [`HEADER`](crate::dial9::HEADER) among
    /// them shows that it is no tail: a length is damaged, or the writer began again.
    pub fn unfinished(&self) -> &[u8] {
        clip(self.buffer.get(), self.held)
    }

    /// The most storage and buffer that have been needed so far.
    pub fn usage(&self) -> Usage {
        Usage { buffer: self.longest_frame, ..self.machine.storage.usage() }
    }

    /// Gives back heap storage, emptied, so that the next decoder need not grow its own. If the
    /// storage was borrowed, it gives new heap storage.
    #[cfg(feature = "alloc")]
    pub fn into_storage(self) -> Storage<'static> {
        self.machine.storage.into_heap()
    }

    /// Moves to other storage, to go on after [`ErrorKind::StorageFull`]. If `larger` cannot hold
    /// what is in use, nothing changes.
    pub fn grow_storage(&mut self, larger: impl Into<Storage<'s>>) -> Result<(), Error> {
        self.machine.grow_storage(larger.into())?;
        self.retry();
        Ok(())
    }

    /// Moves to another buffer, to go on after running out of [`Resource::Buffer`]. If `larger`
    /// cannot hold what is in use, nothing changes.
    pub fn grow_buffer(&mut self, larger: &'s mut [u8]) -> Result<(), Error> {
        if larger.len() < self.held {
            return Err(self.machine.error(ErrorKind::StorageFull(Resource::Buffer)));
        }
        wire::copy(larger, clip(self.buffer.get(), self.held));
        self.buffer = Memory::Borrowed(larger);
        self.retry();
        Ok(())
    }

    /// Has the next call look at the current frame afresh, if more room might change the verdict.
    #[inline]
    fn retry(&mut self) {
        use crate::ErrorClass::{Full, Limit};
        self.failure = self.failure.filter(|fault| !matches!(fault.kind.class(), Full | Limit));
        self.window = 0;
    }

    /// Gives up the current frame and any error, to go on with a header at `offset`. Batches share
    /// nothing, so those before it may have been left out, or given to another decoder.
    #[doc(hidden)]
    pub fn restart(&mut self, offset: u64) {
        self.machine.restart(offset);
        (self.held, self.window, self.failure, self.machine.started) = (0, 0, None, false);
    }

    /// Changes the limits, and leaves a frame that has failed as it is.
    pub(super) fn set_later_limits(&mut self, limits: Limits) {
        self.machine.set_limits(limits);
        self.window = 0;
    }

    #[inline(always)]
    pub(super) fn step(&mut self, chunk: &mut &[u8]) -> Result<Option<Located>, Error> {
        match self.try_shortcut(chunk) {
            Some(QuickEvent { step, .. }) => Ok(Some(Located { step, buffered: false })),
            None => self.any_step(chunk),
        }
    }

    /// Steps over any other frames to the next event.
    #[cfg(feature = "_readers")]
    #[inline(always)]
    pub(super) fn step_to_event(&mut self, chunk: &mut &[u8]) -> Result<Option<Located>, Error> {
        loop {
            match self.step(chunk)? {
                Some(at) if !at.step.is_event() => {}
                found => return Ok(found),
            }
        }
    }

    #[inline(always)]
    pub(super) fn try_shortcut<'c>(&mut self, chunk: &mut &'c [u8]) -> Option<QuickEvent<'c>> {
        if self.window == 0 {
            return None;
        }
        self.machine.try_shortcut(chunk, self.window)
    }

    #[inline]
    fn any_step(&mut self, chunk: &mut &[u8]) -> Result<Option<Located>, Error> {
        let found = if Shortcut::EXISTS {
            // A copy is lent out, so that the shortcut can keep the caller's chunk in registers.
            let mut rest = *chunk;
            let found = self.assemble(&mut rest);
            *chunk = rest;
            found
        } else {
            self.assemble(chunk)
        };
        match found {
            None => self.failure.map_or(Ok(None), |fault| Err(self.machine.explain(fault))),
            found => Ok(found),
        }
    }

    /// Parses the current frame where it lies or, once it is known to be split, in the buffer.
    /// It gives nothing when the chunk is used up, or when it has set `failure`.
    #[inline(never)]
    fn assemble(&mut self, chunk: &mut &[u8]) -> Option<Located> {
        if Shortcut::EXISTS {
            if let Some(step) = self.machine.try_small_frame(chunk, self.window) {
                consume(chunk, step.len);
                return Some(Located { step, buffered: false });
            }
            self.window = 0;
        }
        let (capacity, mut buffered) = (self.capacity(), self.held > 0);
        while self.failure.is_none() && (buffered || !chunk.is_empty()) {
            let held = self.held;
            let mut frame = clip(chunk, capacity.minus(held));
            if buffered {
                match self.buffer.append(held, clip(frame, held.plus(READ_AHEAD)), capacity) {
                    Ok(joined) => frame = joined,
                    Err(lack) => {
                        self.failure = Some(Fault::new(ErrorKind::StorageFull(lack)));
                        break;
                    }
                }
            }
            let outcome = self.machine.step(frame);
            if let Ok(Step { len, .. }) | Err(Halt::Need(len)) = outcome {
                self.longest_frame = self.longest_frame.max(len);
            }
            match outcome {
                Ok(step) => {
                    consume(chunk, step.len.minus(held));
                    self.held = 0;
                    if Shortcut::EXISTS {
                        self.window = self
                            .longest_frame
                            .min(capacity)
                            .min(self.machine.limits.max_frame_len());
                    }
                    return Some(Located { step, buffered });
                }
                Err(Halt::Need(needed)) if needed > capacity => {
                    self.failure = Some(Fault::new(ErrorKind::StorageFull(Resource::Buffer)));
                }
                Err(Halt::Need(_)) if buffered => {
                    self.held = frame.len();
                    consume(chunk, frame.len().minus(held));
                    if chunk.is_empty() {
                        break;
                    }
                }
                Err(Halt::Need(_)) => buffered = true,
                Err(Halt::Fault(fault)) => self.failure = Some(fault),
            }
        }
        None
    }

    /// The longest frame that the buffer can hold or grow to hold.
    #[inline]
    fn capacity(&self) -> usize {
        match &self.buffer {
            Memory::Borrowed(buffer) => buffer.len(),
            #[cfg(feature = "alloc")]
            Memory::Heap(_) => self.machine.limits.max_frame_len().max(self.held),
        }
    }

    /// The event of the last step. `taken` is its frame, unless that is in the buffer.
    #[inline(always)]
    pub(super) fn view_event<'a>(&'a self, at: Located, taken: &'a [u8]) -> Event<'a> {
        self.machine.view_event(at.step, self.frame_bytes(at, taken))
    }

    /// The frame of the last step, which is `taken` unless it is in the buffer.
    #[inline]
    pub(super) fn view<'a>(&'a self, at: Located, taken: &'a [u8]) -> Frame<'a> {
        self.machine.view(at.step, self.frame_bytes(at, taken))
    }

    #[inline(always)]
    fn frame_bytes<'a>(&'a self, at: Located, taken: &'a [u8]) -> &'a [u8] {
        if at.buffered { clip(self.buffer.get(), at.step.len) } else { taken }
    }
}
