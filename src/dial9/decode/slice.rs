//! Decodes a trace that is all in memory.

use super::machine::{Halt, Machine, QuickEvent, Step};
use crate::dial9::storage::{Storage, Usage};
use crate::dial9::view::{Event, Frame};
use crate::wire::consume;
use crate::{Error, ErrorKind, Limits};

/// Decodes a trace that is all in memory.
///
/// Values and pooled stacks borrow from the slice. Names and pooled strings are checked for UTF-8
/// once, and kept in the storage's text arena.
///
/// After an error the decoder stays at the frame at fault, and every call gives that error again,
/// unless [`grow_storage`](Self::grow_storage) or [`set_limits`](Self::set_limits) cures it.
///
/// ```
/// use tracewire::dial9::{Decoder, FixedStorage};
///
/// let trace = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";
/// let mut storage = FixedStorage::<2, 0, 0, 16, 0>::new();
/// let mut decoder = Decoder::new(trace, &mut storage);
///
/// let event = decoder.next_event()?.unwrap();
/// assert_eq!(event.name(), "Tick");
/// assert_eq!(event.timestamp_ns(), Some(100));
/// assert_eq!(event.get("n").and_then(|n| n.as_u64()), Some(42));
/// assert!(decoder.next_event()?.is_none());
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    pub(crate) machine: Machine<'a>,
}

impl<'a> Decoder<'a> {
    /// A decoder at the start of `input`, with the default [`Limits`].
    #[inline]
    pub fn new(input: &'a [u8], storage: impl Into<Storage<'a>>) -> Self {
        let mut storage = storage.into();
        storage.input = input;
        Self { rest: input, machine: Machine::new(storage) }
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
    }

    /// The next event, or `None` at a clean end. Other frames take effect unseen.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        loop {
            if let Some(event) = self.try_shortcut() {
                return Ok(Some(self.machine.view_quick_event(event)));
            }
            match self.any_step()? {
                Some((step, bytes)) if step.is_event() => {
                    return Ok(Some(self.machine.view_event(step, bytes)));
                }
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }

    /// The next header or frame, or `None` at a clean end.
    #[inline]
    pub fn next_frame(&mut self) -> Result<Option<Frame<'_>>, Error> {
        let found = match self.try_shortcut() {
            Some(QuickEvent { step, bytes, .. }) => Some((step, bytes)),
            None => self.any_step()?,
        };
        Ok(found.map(|(step, bytes)| self.machine.view(step, bytes)))
    }

    /// Where the next frame begins.
    pub fn offset(&self) -> u64 {
        self.machine.offset
    }

    /// The most storage that has been needed so far.
    pub fn usage(&self) -> Usage {
        self.machine.storage.usage()
    }

    /// Gives back heap storage, emptied, so that the next decoder need not grow its own. If the
    /// storage was borrowed, it gives new heap storage.
    #[cfg(feature = "alloc")]
    pub fn into_storage(self) -> Storage<'static> {
        self.machine.storage.into_heap()
    }

    /// Moves to other storage, to go on after [`ErrorKind::StorageFull`]. If `larger` cannot hold
    /// what is in use, nothing changes.
    pub fn grow_storage(&mut self, larger: impl Into<Storage<'a>>) -> Result<(), Error> {
        self.machine.grow_storage(larger.into())
    }

    #[inline(always)]
    pub(super) fn try_shortcut(&mut self) -> Option<QuickEvent<'a>> {
        self.machine.try_shortcut(&mut self.rest, self.machine.limits.max_frame_len())
    }

    #[inline(never)]
    fn any_step(&mut self) -> Result<Option<(Step, &'a [u8])>, Error> {
        if let Some(step) =
            self.machine.try_small_frame(self.rest, self.machine.limits.max_frame_len())
        {
            return Ok(Some((step, consume(&mut self.rest, step.len))));
        }
        if self.rest.is_empty() {
            let cut = self.machine.error(ErrorKind::Truncated);
            return if self.machine.started { Ok(None) } else { Err(cut) };
        }
        let halt = match self.machine.step(self.rest) {
            Ok(step) => return Ok(Some((step, consume(&mut self.rest, step.len)))),
            Err(halt) => halt,
        };
        self.machine.restart(self.machine.offset);
        Err(match halt {
            Halt::Need(_) => self.machine.error(ErrorKind::Truncated),
            Halt::Fault(fault) => self.machine.explain(fault),
        })
    }
}
