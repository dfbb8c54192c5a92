//! The words in which events wait for the drain.
//!
//! A record is its head, the low half of its time, and its own words. It never runs over the end.
//! All state is plain numbers beside the words, so both can outlive a reset, or be read from a dump.
//! A record is in the ring from the one store that moves the head to the one that moves the tail, so
//! a reset at any instruction leaves whole records.

use core::sync::atomic::{Ordering, compiler_fence};

use super::packet::PacketWriter;
use super::record::{Id, Name, Record, RecordHead};
use super::settings::Settings;
use crate::invariant::Bounded;
use crate::link::{Boot, Builtin, Header};
use crate::wire::{high_half, join_halves, low_half, to_len, to_offset, unlikely};

/// The least that a ring can have, so that any record fits behind the mark of a gap.
pub const MIN_WORDS: usize = 128;

/// It ends in the version of the layout.
pub(super) const MAGIC: [u8; 8] = *b"\xd9TWRING\x01";

/// The ids of the ring's own records.
mod own {
    /// The next record is at the start.
    pub(super) const WRAP: u16 = u16::MAX;
    /// A boot begins. Its numbers are the build, the boot's id and the clock's rate.
    pub(super) const BOOT: u16 = u16::MAX - 1;
    /// Its numbers are the high half of the time, and the two halves of a count of dropped events.
    pub(super) const SYNC: u16 = u16::MAX - 2;
}

/// Before a record's own words.
const PREFIX_WORDS: usize = 2;
const SYNC_WORDS: usize = PREFIX_WORDS + 3;

/// How many tasks' names are remembered.
pub(super) const NAMES: usize = 8;

/// All of a ring but its words. Any bytes are a value of it, and it has no padding.
///
/// Dumps hold it as it is, so a change of its layout needs a new version in its magic.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct State {
    pub(super) magic: [u8; 8],
    /// The number of words.
    pub(super) size: u32,
    /// Where the next record goes.
    pub(super) head: u32,
    /// How far the head may move before the ring must look at its tail, or mark a gap.
    pub(super) limit: u32,
    /// The high half of the time that the newest record has.
    pub(super) synced_half: u32,
    /// When the clock was last read, with its wraps added.
    pub(super) ticks: u64,
    /// The events that were dropped since the newest record.
    pub(super) dropped: u64,
    /// Where the oldest record is. The ring is empty if the head is there too.
    pub(super) tail: u32,
    /// The numbers of the last record before the tail that began a boot.
    pub(super) tail_boot: [u32; 3],
    /// The events of that boot before the tail.
    pub(super) tail_sequence: u64,
    /// How many of those were not sent, and are in no packet's count yet.
    pub(super) tail_dropped: u64,
    /// The time of the last record before the tail.
    pub(super) tail_ticks: u64,
    pub(super) boot_id: u32,
    /// 1 for a flight recorder.
    pub(super) overwrites: u16,
    /// 1 while the oldest event follows straight on from the last one in the open packet.
    pub(super) is_in_packet: u16,
    /// The words of an event that names a task, or zeros.
    pub(super) names: [[u32; 2]; NAMES],
}

impl State {
    /// All zeros.
    pub const EMPTY: Self = Self {
        magic: [0; 8],
        size: 0,
        head: 0,
        limit: 0,
        synced_half: 0,
        ticks: 0,
        dropped: 0,
        tail: 0,
        tail_boot: [0; 3],
        tail_sequence: 0,
        tail_dropped: 0,
        tail_ticks: 0,
        boot_id: 0,
        overwrites: 0,
        is_in_packet: 0,
        names: [[0; 2]; NAMES],
    };
}

/// What has come of an attempt to move an event into a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moved {
    /// There may be more for this packet.
    GoOn,
    PacketEnds,
    RingIsEmpty,
}

/// A queue of records in `Words`, which are an array or a slice. [`start`](Self::start) it first.
#[derive(Debug)]
#[repr(C)]
pub struct Ring<Words: ?Sized> {
    pub(super) state: State,
    pub(super) words: Words,
}

impl<Words> Ring<Words> {
    /// A ring with no state.
    pub const fn new(words: Words) -> Self {
        Self { state: State::EMPTY, words }
    }
}

impl<Words: AsRef<[u32]> + AsMut<[u32]> + ?Sized> Ring<Words> {
    /// Begins a boot of this `build` at the time `ticks`. It fails if the clock's rate is 0, or if
    /// the ring has fewer than [`MIN_WORDS`].
    #[inline(always)]
    pub fn start(&mut self, settings: Settings, build: u32, ticks: u64) -> bool {
        if self.words.as_ref().len() < MIN_WORDS || settings.ticks_per_second == 0 {
            return false;
        }
        let id = settings.boot_id.map_or(self.state.boot_id.wrapping_add(1) & 0xffff, u32::from);
        if settings.overwrites && self.is_sound() {
            self.end_boot();
        } else {
            self.state = State::EMPTY;
            compiler_fence(Ordering::Release);
            (self.state.magic, self.state.size) = (MAGIC, self.size());
        }
        (self.state.boot_id, self.state.overwrites) = (id, settings.overwrites.into());
        self.push_slowly(RecordHead::new(own::BOOT, 3), &[build, id, settings.ticks_per_second]);
        (self.state.ticks, self.state.synced_half) = (ticks, !high_half(ticks));
        self.make_room(0);
        true
    }

    /// Takes a reading of a clock that counts up in the bits of `mask`. It must be read at least
    /// once between two wraps.
    #[inline(always)]
    pub fn set_clock(&mut self, reading: u64, mask: u64) {
        let ticks = self.state.ticks;
        self.state.ticks = ticks.wrapping_add(reading.wrapping_sub(ticks) & mask);
    }

    /// Adds an event at the time of the last reading, or counts it as dropped. `words` must be as
    /// many as `head` says.
    #[inline(always)]
    pub fn push(&mut self, head: RecordHead, words: &[u32]) {
        let len = PREFIX_WORDS.plus(words.len());
        if self.is_synced() && advance(self.state.head, len) <= self.state.limit
            || self.make_room(len)
        {
            self.write(head, words);
        }
    }

    /// Counts events that could not be pushed.
    #[inline(always)]
    pub fn count_dropped(&mut self, count: u32) {
        (self.state.dropped, self.state.limit) = (self.state.dropped.wrapping_add(count.into()), 0);
    }

    /// Records a task's name. Those of the first eight tasks are also remembered, and repeated for a
    /// reader that comes late.
    #[inline]
    pub fn name_task(&mut self, task: u32, name: Name) {
        let mut words = [0; 2];
        let mut record = Record::new(task_name_head(), &mut words);
        record.put(Id(task));
        record.put(name);
        if let Some(entry) =
            self.state.names.iter_mut().find(|[task, name]| *task == words[0] || *name == 0)
        {
            *entry = words;
        }
        self.push_slowly(task_name_head(), &words);
    }

    #[inline]
    pub(super) fn repeat_names(&mut self) {
        for index in 0..NAMES {
            if let Some(&words @ [_, 1..=u32::MAX]) = self.state.names.get(index) {
                self.push_slowly(task_name_head(), &words);
            }
        }
    }

    /// Stores what the records of a boot may lack when no more will come, in place of the oldest.
    pub(super) fn end_boot(&mut self) {
        (self.state.overwrites, self.state.is_in_packet) = (1, 0);
        // A reset may have come between a record and the state that tells of it.
        self.state.synced_half = !high_half(self.state.ticks);
        self.make_room(0);
        self.repeat_names();
        self.state.names = [[0; 2]; NAMES];
    }

    /// Marks a gap at the head if there is one, though no event has come after it.
    #[inline(always)]
    pub(super) fn mark_gap(&mut self) {
        if self.state.dropped > 0 {
            self.make_room(0);
        }
    }

    /// Begins a packet, if there is an event or a gap to tell of.
    #[inline(always)]
    pub(super) fn begin_packet(&mut self, packet: &mut PacketWriter) -> bool {
        loop {
            let State { head, tail, tail_dropped, .. } = self.state;
            let oldest = self.words.as_ref().get(to_len(tail)).filter(|_| tail != head);
            match (oldest.map(|&word| RecordHead(word).id()), tail_dropped) {
                (None, 0) => return false,
                // A count of dropped events waits for the next event, unless its boot has no more.
                (Some(own::WRAP | own::SYNC), _) | (Some(own::BOOT), 0) => self.pass_oldest(),
                _ => break,
            }
        }
        let state = &mut self.state;
        let [build, id, ticks_per_second] = state.tail_boot;
        let [low, high, ..] = id.to_le_bytes();
        packet.begin_events(&Header {
            boot: Boot { build, id: u16::from_le_bytes([low, high]), ticks_per_second },
            sequence: state.tail_sequence,
            dropped: core::mem::take(&mut state.tail_dropped),
            ticks: state.tail_ticks,
        });
        state.is_in_packet = 1;
        true
    }

    /// Moves the oldest record into the packet that was begun last, if it belongs there and fits.
    #[inline(always)]
    pub(super) fn move_event(&mut self, packet: &mut PacketWriter) -> Moved {
        let Some((head, ticks, words)) = self.oldest() else { return Moved::RingIsEmpty };
        if head.id() >= own::SYNC || self.state.is_in_packet == 0 {
            unlikely();
            if head.id() != own::WRAP {
                return Moved::PacketEnds;
            }
            self.set_tail(0);
            return Moved::GoOn;
        }
        // A clock that has gone back, which none should, is followed in the next packet's header.
        let Some(delta) = ticks.checked_sub(low_half(self.state.tail_ticks)) else {
            self.set_tail_ticks(ticks);
            return Moved::PacketEnds;
        };
        let next = advance(self.state.tail, PREFIX_WORDS.plus(words.len()));
        if !packet.add_event(head, delta, words) {
            return Moved::PacketEnds;
        }
        self.state.tail_sequence = self.state.tail_sequence.wrapping_add(1);
        self.set_tail_ticks(ticks);
        self.set_tail(next);
        Moved::GoOn
    }

    /// Whether it was started at this size, and its records lead from the tail to the head.
    pub(super) fn is_sound(&self) -> bool {
        let State { magic, size, head, mut tail, .. } = self.state;
        let mut may_wrap = tail > head;
        while tail != head {
            match self.record_at(tail).filter(|(record, ..)| record.is_sound()) {
                Some((record, ..)) if record.id() == own::WRAP && may_wrap => {
                    (tail, may_wrap) = (0, false)
                }
                Some((record, _, words)) if record.id() != own::WRAP => {
                    tail = advance(tail, PREFIX_WORDS.plus(words.len()));
                }
                _ => return false,
            }
        }
        magic == MAGIC
            && size == self.size()
            && to_len(size) >= MIN_WORDS
            && head <= self.last_place()
    }

    /// One copy of `push` for all that need not be fast.
    #[inline(never)]
    fn push_slowly(&mut self, head: RecordHead, words: &[u32]) {
        if self.make_room(PREFIX_WORDS.plus(words.len())) {
            self.write(head, words);
        }
    }

    /// Makes `len` words fit at the head, behind a record of the time and the gap if one is due.
    /// If it cannot, the event that they were for is counted as dropped.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, len: usize) -> bool {
        // After a gap, wait until a quarter is free. Otherwise each freed word would go to the mark of
        // another gap, and few events would get through.
        let (has_gap, overwrites) = (self.state.dropped > 0, self.state.overwrites != 0);
        let margin = if has_gap && !overwrites { self.words.as_ref().len() / 4 } else { 0 };
        let needed = len.plus(SYNC_WORDS).plus(margin);
        loop {
            let State { head, tail, .. } = self.state;
            let limit = if tail > head { tail.minus(1) } else { self.last_place() };
            if advance(head, needed) <= limit {
                self.state.limit = limit;
                break;
            } else if (1..=head).contains(&tail) {
                self.wrap();
            } else if !overwrites || tail == head {
                self.count_dropped((len > 0).into());
                return false;
            } else {
                self.pass_oldest();
            }
        }
        if has_gap || !self.is_synced() {
            self.sync();
        }
        true
    }

    #[inline(always)]
    fn wrap(&mut self) {
        if let Some(word) = self.words.as_mut().get_mut(to_len(self.state.head)) {
            *word = RecordHead::new(own::WRAP, 0).0;
        }
        self.state.limit = 0;
        compiler_fence(Ordering::Release);
        self.state.head = 0;
    }

    /// `make_room` always leaves room for this.
    #[inline(always)]
    fn sync(&mut self) {
        let (half, dropped) =
            (high_half(self.state.ticks), core::mem::take(&mut self.state.dropped));
        let State { head, ticks, .. } = self.state;
        if let Some(slots) =
            self.words.as_mut().get_mut(to_len(head)..).and_then(<[_]>::first_chunk_mut)
        {
            *slots = [
                RecordHead::new(own::SYNC, 3).0,
                low_half(ticks),
                half,
                low_half(dropped),
                high_half(dropped),
            ];
        }
        compiler_fence(Ordering::Release);
        (self.state.head, self.state.synced_half) = (advance(head, SYNC_WORDS), half);
    }

    /// Applies the oldest record if it is the ring's own, or else counts it as dropped.
    #[inline(never)]
    fn pass_oldest(&mut self) {
        let Some((head, ticks, words)) = self.oldest().filter(|(head, ..)| head.id() != own::WRAP)
        else {
            return self.set_tail(0);
        };
        let (next, numbers) = (
            advance(self.state.tail, PREFIX_WORDS.plus(words.len())),
            words.first_chunk().copied(),
        );
        let state = &mut self.state;
        let dropped = match (head.id(), numbers) {
            (own::BOOT, Some(boot)) => {
                (state.tail_boot, state.tail_sequence, state.tail_dropped) = (boot, 0, 0);
                0
            }
            (own::SYNC, Some([half, low, high])) => {
                state.tail_ticks = join_halves(0, half);
                join_halves(low, high)
            }
            _ => 1,
        };
        state.tail_sequence = state.tail_sequence.wrapping_add(dropped);
        state.tail_dropped = state.tail_dropped.wrapping_add(dropped);
        state.is_in_packet = 0;
        self.set_tail_ticks(ticks);
        self.set_tail(next);
    }

    #[inline(always)]
    fn set_tail_ticks(&mut self, low: u32) {
        self.state.tail_ticks = join_halves(low, high_half(self.state.tail_ticks));
    }

    #[inline(always)]
    fn set_tail(&mut self, tail: u32) {
        compiler_fence(Ordering::SeqCst);
        self.state.tail = tail;
        compiler_fence(Ordering::SeqCst);
    }

    /// The record fits.
    #[inline(always)]
    fn write(&mut self, head: RecordHead, words: &[u32]) {
        let (start, end) =
            (self.state.head, advance(self.state.head, PREFIX_WORDS.plus(words.len())));
        let Some([first, second, rest @ ..]) =
            self.words.as_mut().get_mut(to_len(start)..to_len(end))
        else {
            return;
        };
        (*first, *second) = (head.0, low_half(self.state.ticks));
        compiler_fence(Ordering::Release);
        for (slot, &word) in rest.iter_mut().zip(words) {
            *slot = word;
            // A fence for each word also keeps this from becoming a call of `memcpy`, which is slower.
            compiler_fence(Ordering::Release);
        }
        self.state.head = end;
    }

    #[inline(always)]
    fn oldest(&self) -> Option<(RecordHead, u32, &[u32])> {
        if self.state.tail == self.state.head { None } else { self.record_at(self.state.tail) }
    }

    /// A record's head, the low half of its time, and its words.
    #[inline(always)]
    fn record_at(&self, place: u32) -> Option<(RecordHead, u32, &[u32])> {
        let (&[head, ticks], rest) =
            self.words.as_ref().get(to_len(place)..)?.split_first_chunk()?;
        Some((RecordHead(head), ticks, rest.get(..RecordHead(head).words())?))
    }

    #[inline(always)]
    fn is_synced(&self) -> bool {
        high_half(self.state.ticks) == self.state.synced_half
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        low_half(to_offset(self.words.as_ref().len()))
    }

    /// The head goes no further, so that there is always room to wrap.
    #[inline(always)]
    fn last_place(&self) -> u32 {
        self.size().wrapping_sub(2)
    }
}

#[inline(always)]
fn task_name_head() -> RecordHead {
    RecordHead::new(Builtin::TaskName.id(), 2)
}

#[inline(always)]
fn advance(place: u32, words: usize) -> u32 {
    place.wrapping_add(low_half(to_offset(words)))
}
