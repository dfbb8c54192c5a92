//! Brings the bytes of one stream to the machine, and finds the packet after each.

use super::machine::{Machine, Stage};
use super::scan::Stop;
use super::table::{MAGIC, Table};
use super::view::{Event, Frame, Packet};
use crate::memory::Memory;
use crate::skipped::Skipped;
use crate::stream::assembler::Assembler;
use crate::wire::{clip, consume, to_len, to_offset};
use crate::{CtfErrorKind, Error, ErrorKind, Limits};

/// The most bytes that are looked at twice, which keeps a search linear. So it is also the longest
/// header that a search finds.
const MAX_LOOK_BACK: usize = 512;

/// The magic begins with this in either byte order.
const MAGIC_START: u8 = MAGIC.to_le_bytes()[0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// In a frame that must be there.
    Scanning,
    /// In what may be a packet, where none is due.
    Probing,
    /// In padding, or behind damage.
    Searching,
    /// At a frame that is whole.
    Whole,
    /// After it, while the caller may still look at it. Its bytes are in the buffer if there is a count.
    Taken(Option<usize>),
    Failed(Error),
}

/// Reads one stream of a trace from chunks of any size.
///
/// ```
/// # #[cfg(feature = "alloc")] {
/// use tracewire::ctf::{Metadata, StreamDecoder, Value};
///
/// let metadata = Metadata::new(b"
///     trace { byte_order = le; };
///     event { name = reading; fields := struct { integer { size = 16; } millivolts; }; };
/// ")?;
/// let mut buffer = [0; 64];
/// let mut decoder = StreamDecoder::new(metadata.table(), &mut buffer);
/// for mut chunk in b"\xe4\x0c\xe4\x0c".chunks(3) {
///     while let Some(event) = decoder.next_event(&mut chunk)? {
///         assert_eq!((event.name(), event.get("millivolts")), ("reading", Some(Value::Unsigned(3300))));
///     }
/// }
/// decoder.finish()?;
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s> {
    machine: Machine<'s>,
    assembler: Assembler<'s>,
    state: State,
    /// Of the first byte at hand, which has the first bit of any frame.
    offset: u64,
    /// Where the next packet is due, if that is known.
    next_packet: Option<u64>,
    recovers: bool,
    /// The first fault since the last packet began.
    damage: Option<Error>,
}

impl<'s> StreamDecoder<'s> {
    /// A decoder that puts split frames together in `buffer`. That must hold the longest event, and
    /// the header and the context of a packet, but not a whole packet.
    pub fn new(table: Table<'s>, buffer: &'s mut [u8]) -> Self {
        Self::with_buffer(table, Memory::Borrowed(buffer))
    }

    /// A decoder whose buffer grows on the heap, as far as the limit on frames allows.
    #[cfg(feature = "alloc")]
    pub fn heap(table: Table<'s>) -> Self {
        Self::with_buffer(table, Memory::Heap(alloc::vec::Vec::new()))
    }

    fn with_buffer(table: Table<'s>, buffer: Memory<'s, u8>) -> Self {
        let (machine, assembler) = (Machine::new(table), Assembler::new(buffer));
        Self {
            machine,
            assembler,
            state: State::Scanning,
            offset: 0,
            next_packet: None,
            recovers: false,
            damage: None,
        }
    }

    /// The same decoder with other limits.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.machine.limits = limits;
        self
    }

    /// The same decoder, going on after a fault at the next packet, which says what it has
    /// [skipped](Packet::skipped). It finds that by its magic, or else by the size of the one before.
    /// With neither, the fault is an error as before.
    #[must_use]
    pub fn recovering(self) -> Self {
        Self { recovers: true, ..self }
    }

    /// The next event, taken off the front of `chunk`.
    ///
    /// `None` means that the chunk is used up and more is needed. An error repeats.
    #[inline]
    pub fn next_event<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Event<'a>>, Error> {
        while self.advance(chunk)? {
            let bytes = self.take(chunk);
            if self.machine.stage == Stage::Event {
                return Ok(Some(Event::new(
                    &self.machine,
                    self.assembler.window(bytes),
                    self.offset,
                )));
            }
        }
        Ok(None)
    }

    /// The same, but it gives the start of each packet too. A stream that has no packets begins with one.
    #[inline]
    pub fn next_frame<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Frame<'a>>, Error> {
        let bytes = self.advance(chunk)?.then(|| self.take(chunk));
        Ok(bytes.map(|bytes| self.view(bytes)))
    }

    /// The same, but the frame is left to be taken, as when streams are merged by time. The next call
    /// must be given what is left of this `chunk`.
    #[inline]
    #[doc(hidden)]
    pub fn peek_frame<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Frame<'a>>, Error> {
        Ok(self.advance(chunk)?.then(|| self.view(chunk)))
    }

    /// The verdict if the stream ends here: [`Truncated`](ErrorKind::Truncated) inside a packet that
    /// has a size or inside an event, or the fault after which recovery has found nothing. It changes
    /// nothing, so a file that is still being written can go on.
    pub fn finish(&self) -> Result<(), Error> {
        let (machine, held) = (&self.machine, self.assembler.held());
        let is_clean = match self.state {
            State::Failed(error) => return Err(error),
            State::Searching | State::Probing => {
                self.next_packet == Some(self.offset.saturating_add(to_offset(held.len())))
            }
            // The last byte of a stream is filled up with padding.
            _ if machine.is_in_event() => {
                machine.content_end.is_none()
                    && machine.window(held).end().saturating_sub(machine.start) < 8
            }
            _ => held.is_empty(),
        };
        let truncation = (!is_clean).then_some(Error::new(ErrorKind::Truncated, self.offset));
        self.damage.or(truncation).map_or(Ok(()), Err)
    }

    /// Where the frame begins that was given last or is yet to be whole.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// What has come of a frame that is not whole yet.
    pub fn unfinished(&self) -> &[u8] {
        self.assembler.held()
    }

    /// Goes on to a frame that is whole, unless the chunk is used up first.
    #[inline]
    fn advance(&mut self, chunk: &mut &[u8]) -> Result<bool, Error> {
        #[cfg(target_pointer_width = "64")]
        if self.state == State::Whole
            || self.state == State::Taken(None) && self.take_shortcut(chunk)
        {
            return Ok(true);
        }
        self.advance_stepwise(chunk)
    }

    /// Leaves a frame that lay in its chunk, and says whether the next is an event that is whole.
    #[cfg(target_pointer_width = "64")]
    #[inline(never)]
    fn take_shortcut(&mut self, chunk: &[u8]) -> bool {
        self.leave_frame(None);
        let bytes = clip(self.assembler.window(chunk), self.machine.limits.max_frame_len());
        let is_whole = self.state == State::Scanning && self.machine.take_shortcut(bytes).is_some();
        if is_whole {
            self.state = State::Whole;
        }
        is_whole
    }

    fn advance_stepwise(&mut self, chunk: &mut &[u8]) -> Result<bool, Error> {
        loop {
            match self.state {
                State::Whole => return Ok(true),
                State::Failed(error) => return Err(error),
                State::Taken(buffered) => self.leave_frame(buffered),
                State::Searching => {
                    if !self.search(chunk) {
                        return Ok(false);
                    }
                }
                State::Scanning | State::Probing => {
                    let bytes = clip(self.assembler.window(chunk), self.max_frame_len());
                    match self.machine.scan(bytes) {
                        Ok(()) if self.machine.stage == Stage::Event => self.state = State::Whole,
                        Ok(()) => self.accept_packet(),
                        Err(stop) => {
                            if !self.gather_or_fail(stop, chunk) {
                                return Ok(false);
                            }
                        }
                    }
                }
            }
        }
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn max_frame_len(&self) -> usize {
        let most = self.machine.limits.max_frame_len();
        if self.state == State::Probing { most.min(MAX_LOOK_BACK) } else { most }
    }

    /// The bytes of the frame but for a last one that it shares with the next.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn own_len(&self) -> usize {
        to_len((self.machine.progress.position / 8).wrapping_sub(self.machine.start / 8))
    }

    /// Returns the chunk as it was.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn take<'c>(&mut self, chunk: &mut &'c [u8]) -> &'c [u8] {
        let (before, is_buffered) = (*chunk, !self.assembler.held().is_empty());
        if !is_buffered {
            *chunk = chunk.get(self.own_len()..).unwrap_or_default();
        }
        self.state = State::Taken(is_buffered.then(|| self.own_len()));
        before
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn view<'a>(&'a self, chunk: &'a [u8]) -> Frame<'a> {
        let (bytes, offset) = (self.assembler.window(chunk), self.offset);
        if self.machine.stage == Stage::Event {
            return Frame::Event(Event::new(&self.machine, bytes, offset));
        }
        let skipped =
            self.damage.map(|error| Skipped { error, len: offset.saturating_sub(error.offset()) });
        Frame::Packet(Packet::new(&self.machine, bytes, offset, skipped))
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn leave_frame(&mut self, buffered: Option<usize>) {
        buffered.into_iter().for_each(|len| self.assembler.discard(len));
        (self.offset, self.damage) = (self.offset.saturating_add(to_offset(self.own_len())), None);
        self.state = if self.machine.begin_event() { State::Scanning } else { State::Searching };
    }

    fn accept_packet(&mut self) {
        if self.state == State::Probing && self.damage.is_none() {
            let error = Error::new(ErrorKind::Ctf(CtfErrorKind::PacketInPadding), self.offset);
            if !self.recovers {
                self.state = State::Failed(error);
                return;
            }
            self.damage = Some(error);
        }
        self.next_packet = self.machine.packet_len.map(|len| self.offset.saturating_add(len));
        self.state = State::Whole;
    }

    /// Gathers what the machine needs, or deals with its fault. Says whether there is more to do.
    #[inline(never)]
    fn gather_or_fail(&mut self, stop: Stop, chunk: &mut &[u8]) -> bool {
        let (machine, offset, most) = (&self.machine, self.offset, self.max_frame_len());
        let error = match (stop, machine.content_end) {
            (Stop::Fault(kind, None), _) => Error::new(kind, offset),
            (Stop::Fault(kind, Some(id)), _) => Error::new(kind, offset).with_detail(id),
            (Stop::Need(position), Some(end)) if position > end => {
                // With no size of its own, the content is filled up to a whole byte.
                if machine.findings.packet.content_size.is_none()
                    && end.wrapping_sub(machine.start) < 8
                {
                    self.state = State::Searching;
                    return true;
                }
                Error::new(ErrorKind::Ctf(CtfErrorKind::EventOverrun), offset)
            }
            (Stop::Need(position), _) => {
                match to_len(position.div_ceil(8).wrapping_sub(machine.start / 8)) {
                    len if len > most => {
                        Error::new(ErrorKind::FrameTooLarge, offset).under(&machine.limits, len)
                    }
                    len => match self.assembler.gather_part(len, most, chunk) {
                        Ok(has_more) => return has_more,
                        Err(kind) => Error::new(kind, offset),
                    },
                }
            }
        };
        self.fail(error, chunk)
    }

    fn fail(&mut self, error: Error, chunk: &mut &[u8]) -> bool {
        let is_in_event = self.machine.is_in_event();
        if self.state == State::Scanning {
            self.next_packet = self.next_packet.filter(|_| is_in_event);
            let has_magic = self.machine.table.header.has_magic;
            if !self.recovers || self.next_packet.is_none() && !has_magic {
                self.state = State::Failed(self.damage.unwrap_or(error));
                return true;
            }
            self.damage.get_or_insert(error);
        }
        let progress = &self.machine.progress;
        let seen = to_len(
            (progress.position.max(progress.searched) / 8).wrapping_sub(self.machine.start / 8),
        );
        // If bytes were lost, a packet may begin where an event should. But not where this one has begun.
        let len = if seen > MAX_LOOK_BACK { seen } else { usize::from(self.machine.start < 8) };
        self.skip(len.min(self.at_hand(chunk).len()), chunk);
        self.state = State::Searching;
        true
    }

    /// Goes on to where a packet is due or may be, unless the chunk is used up first.
    #[inline(never)]
    fn search(&mut self, chunk: &mut &[u8]) -> bool {
        let left =
            self.next_packet.map_or(usize::MAX, |next| to_len(next.saturating_sub(self.offset)));
        let bytes = clip(self.at_hand(chunk), left);
        let may_begin = |&byte: &u8| byte == MAGIC_START && self.machine.table.header.has_magic;
        let (found, len) = (bytes.iter().position(may_begin), bytes.len());
        self.skip(found.unwrap_or(len), chunk);
        if left == 0 || found.is_some() {
            self.machine.begin_packet();
            self.state = if left == 0 { State::Scanning } else { State::Probing };
        }
        left == 0 || len > 0
    }

    fn at_hand<'a>(&'a self, chunk: &'a [u8]) -> &'a [u8] {
        Some(self.assembler.held()).filter(|held| !held.is_empty()).unwrap_or(chunk)
    }

    fn skip(&mut self, len: usize, chunk: &mut &[u8]) {
        match self.assembler.held() {
            [] => _ = consume(chunk, len),
            _ => self.assembler.discard(len),
        }
        self.offset = self.offset.saturating_add(to_offset(len));
    }
}
