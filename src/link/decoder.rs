//! Turns the bytes of a link into events, and accounts for those that are missing.

use core::ops::Range;

use super::framer::{Framer, PacketSlot, Run};
use super::grammar::{self, BAD_PACKET, Head};
use super::item::{Found, Gap, GapCause, Item};
use super::storage::Storage;
use super::view::{Event, Layout, Obstacle};
use super::vocabulary::{Boot, FIRST_DEFINED_ID, Header};
use crate::invariant::{Assumed, Bounded};
use crate::skipped::Skipped;
use crate::wire::offset_in;
use crate::wire::read::{Fault, Stop, fail};
use crate::{Error, ErrorKind, LinkErrorKind};

/// Reads a link from any byte on, in chunks of any size.
///
/// Damage does not stop it: it costs the packets that it touches, and comes out as an [`Item`].
/// Events come in the order in which they were recorded. So if one lacks its definition, the packets
/// behind it wait too, until the storage has no room for another.
#[derive(Debug)]
pub struct Decoder<'s> {
    framer: Framer,
    storage: Storage<'s>,
    /// Whether the framer holds a packet that has not been taken in.
    has_packet: bool,
    /// The bytes since the last packet, from the first that is not zero to the last.
    foreign: Option<Range<u64>>,
    /// Whether anything was skipped since the last packet of events.
    is_in_doubt: bool,
    has_ended: bool,
    /// Of the packet at the front of the queue.
    cursor: Option<Cursor>,
    account: Option<Account>,
    /// Where the last item was found.
    extent: Range<u64>,
    has_found_packet: bool,
}

/// How far a packet has been read.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    boot: Boot,
    /// Where the next event begins.
    start: usize,
    /// The time of the event before it.
    ticks: u64,
    events_left: u8,
}

/// How far a boot has been given out.
#[derive(Clone, Copy, Debug)]
struct Account {
    boot: Boot,
    /// The events that have been given or reported, with all those of the current packet.
    events: u64,
    ticks: u64,
}

impl Account {
    /// Whether a packet goes on from here. A device with no memory of its last boot uses its id
    /// again, and then its count and its clock give it away.
    fn is_continued_by(&self, header: &Header) -> bool {
        let sent_before = header.sequence.minus(header.dropped);
        header.boot == self.boot
            && (sent_before == self.events
                || sent_before > self.events && header.ticks >= self.ticks)
    }

    fn gap(&self, count: Option<u64>, cause: GapCause) -> Step {
        let timestamp_ns = self.boot.to_ns(self.ticks).assumed_or(0);
        Step::Found(Item::Gap(Gap { count, cause, timestamp_ns }))
    }
}

/// It borrows nothing, so that the decoder can loop over its steps.
enum Step {
    Event(Boot, Layout),
    Found(Item<'static>),
    /// The state has changed, and there is nothing to give out.
    Again,
}

impl<'s> Decoder<'s> {
    /// A decoder that knows no definitions yet.
    pub fn new(storage: impl Into<Storage<'s>>) -> Self {
        Self {
            framer: Framer::new(),
            storage: storage.into(),
            has_packet: false,
            foreign: None,
            is_in_doubt: false,
            has_ended: false,
            cursor: None,
            account: None,
            extent: 0..0,
            has_found_packet: false,
        }
    }

    /// Takes bytes off `input` until it has an item. `None` means that more are needed.
    pub fn next_item(&mut self, input: &mut &[u8]) -> Option<Found<'_>> {
        let item = loop {
            match self.read_queue().or_else(|| self.read_input(input))? {
                Step::Again => {}
                Step::Found(item) => break item,
                Step::Event(boot, layout) => {
                    let Storage { queue, definitions } = &self.storage;
                    let event = Event::new(queue.front()?.bytes(), boot, layout, definitions);
                    break Item::Event(event.assumed()?);
                }
            }
        };
        Some(Found { item, packet: self.extent.clone() })
    }

    /// Says that the input has ended. Call it until it gives `None`, for what was held back.
    ///
    /// Bytes with no zero behind them are [skipped](Item::Skipped) as
    /// [`Truncated`](ErrorKind::Truncated), unless they are a whole packet.
    pub fn finish(&mut self) -> Option<Found<'_>> {
        self.has_ended = true;
        self.next_item(&mut &[][..])
    }

    /// Whether there has been a packet with a right checksum.
    #[doc(hidden)]
    pub fn has_found_packet(&self) -> bool {
        self.has_found_packet
    }

    /// `None` means that the queue is empty, or waits for a definition.
    fn read_queue(&mut self) -> Option<Step> {
        let packet = self.storage.queue.front()?;
        self.extent = packet.offset..packet.end;
        let Some(Cursor { boot, start, ticks, events_left }) = self.cursor else {
            return self.open_packet();
        };
        if events_left == 0 {
            let has_more = start < packet.bytes().len();
            let step = if has_more { skip(packet, fail(BAD_PACKET)) } else { Step::Again };
            self.close_packet();
            return Some(step);
        }
        let cause = match Layout::of(packet.bytes(), start, boot, ticks, &self.storage.definitions)
        {
            Ok(layout) => {
                let (start, ticks, events_left) = (layout.end, layout.ticks, events_left.minus(1));
                self.cursor = Some(Cursor { boot, start, ticks, events_left });
                self.account.iter_mut().for_each(|account| account.ticks = ticks);
                return Some(Step::Event(boot, layout));
            }
            Err(Obstacle::Undefined) if self.can_wait_for(boot.build) => return None,
            Err(Obstacle::Undefined) => GapCause::Undefined,
            Err(Obstacle::Malformed) => GapCause::Malformed,
        };
        self.close_packet();
        Some(self.account.assumed()?.gap(Some(events_left.into()), cause))
    }

    fn can_wait_for(&self, build: u32) -> bool {
        let is_superseded = self.incoming_build().is_some_and(|incoming| incoming != build);
        let is_over = self.has_ended && !self.has_packet && !self.framer.is_in_run;
        !(is_superseded || is_over || self.storage.queue.is_full())
    }

    /// The build of the definitions that are about to be taken in, if some are.
    fn incoming_build(&self) -> Option<u32> {
        match grammar::head(self.framer.run.bytes()) {
            Ok((_, Head::Definitions { build, .. })) if self.has_packet => Some(build),
            _ => None,
        }
    }

    /// Reports one thing that lies between the last packet and the next. With the last, opens that.
    fn open_packet(&mut self) -> Option<Step> {
        let packet = self.storage.queue.front()?.bytes();
        let (events, head) = grammar::head(packet).assumed()?;
        let start = offset_in(packet, events);
        let (Header { boot, ticks, dropped, .. }, events_left) = match head {
            Head::Events(header, count) => match self.account_for(&header, count) {
                Some(step) => return Some(step),
                None => (header, count),
            },
            Head::Notes(header, count) if self.account.is_some_and(|it| it.boot == header.boot) => {
                (Header { dropped: 0, ..header }, count)
            }
            // Notes on a boot that has not been seen are of no use.
            _ => {
                self.close_packet();
                return Some(Step::Again);
            }
        };
        self.cursor = Some(Cursor { boot, start, ticks, events_left });
        let account = self.account.filter(|_| dropped > 0);
        Some(account.map_or(Step::Again, |it| it.gap(Some(dropped), GapCause::Dropped)))
    }

    /// Reports a boot or lost packets before `header`. If there are none, adds its `count` events.
    fn account_for(&mut self, header: &Header, count: u8) -> Option<Step> {
        let &Header { boot, sequence, dropped, ticks } = header;
        let Some(account) = self.account.as_mut().filter(|it| it.is_continued_by(header)) else {
            self.account = Some(Account { boot, events: 0, ticks });
            let timestamp_ns = boot.to_ns(ticks).assumed_or(0);
            return Some(Step::Found(Item::Boot { boot, timestamp_ns }));
        };
        let lost = sequence.minus(dropped).minus(account.events);
        let events = if lost > 0 { sequence.minus(dropped) } else { sequence.plus(count.into()) };
        *account = Account { boot, events, ticks };
        (lost > 0).then(|| account.gap(Some(lost), GapCause::Lost))
    }

    fn close_packet(&mut self) {
        self.storage.queue.pop();
        self.cursor = None;
    }

    /// `None` means that `input` is used up.
    fn read_input(&mut self, input: &mut &[u8]) -> Option<Step> {
        if self.has_packet {
            return Some(self.report_foreign().unwrap_or_else(|| self.take_packet()));
        }
        match self.framer.next(input) {
            Some(Run::Packet) => self.has_packet = true,
            Some(Run::Other) => {
                let PacketSlot { offset, end, .. } = self.framer.run;
                self.foreign =
                    Some(self.foreign.take().map_or(offset, |earlier| earlier.start)..end);
            }
            None if self.has_ended => return self.report_foreign().or_else(|| self.read_end()),
            None => return None,
        }
        Some(Step::Again)
    }

    fn report_foreign(&mut self) -> Option<Step> {
        self.extent = self.foreign.take()?;
        self.is_in_doubt = true;
        let error = Error::new(ErrorKind::Link(LinkErrorKind::NotAPacket), self.extent.start);
        Some(Step::Found(Item::Skipped(Skipped {
            error,
            len: self.extent.end.minus(self.extent.start),
        })))
    }

    fn read_end(&mut self) -> Option<Step> {
        match self.framer.end_run() {
            Some(Run::Packet) => self.has_packet = true,
            Some(Run::Other) => return Some(self.refuse(fail(ErrorKind::Truncated))),
            None => {
                // No later packet will say whether what was skipped held events.
                core::mem::take(&mut self.is_in_doubt).then_some(())?;
                self.extent = self.framer.offset..self.framer.offset;
                return Some(self.account?.gap(None, GapCause::Lost));
            }
        }
        Some(Step::Again)
    }

    fn take_packet(&mut self) -> Step {
        (self.has_packet, self.has_found_packet) = (false, true);
        let (packet, Storage { queue, definitions }) = (&self.framer.run, &mut self.storage);
        let taken = grammar::head(packet.bytes()).and_then(|(mut entries, head)| {
            let Head::Definitions { build, first_id } = head else {
                self.is_in_doubt &= !matches!(head, Head::Events(..));
                return queue.push(packet).map_err(fail);
            };
            let mut ids = first_id..=u16::MAX;
            while !entries.is_empty() {
                let definition;
                (entries, definition) = grammar::definition(entries)?;
                let id = ids.next().filter(|&id| id >= FIRST_DEFINED_ID).ok_or(fail(BAD_PACKET))?;
                definitions.add(build, id, definition).map_err(fail)?;
            }
            Ok(())
        });
        taken.map_or_else(|stop| self.refuse(stop), |()| Step::Again)
    }

    /// Skips the run that the framer holds.
    fn refuse(&mut self, stop: Stop) -> Step {
        let run = &self.framer.run;
        (self.extent, self.is_in_doubt) = (run.offset..run.end, true);
        skip(run, stop)
    }
}

fn skip(run: &PacketSlot, stop: Stop) -> Step {
    let fault = match stop {
        Stop::Incomplete(_) => Fault::new(BAD_PACKET),
        Stop::Error(fault) | Stop::Failure(fault) => fault,
    };
    Step::Found(Item::Skipped(Skipped { error: fault.at(run.offset), len: run.wire_len() }))
}
