//! Captures of a recorder's link. They are unwrapped to dial9 as they are read, so each command gives
//! the same for a capture as for its slice.

mod unwrap;

use std::ops::Range;

use tracewire::link::{Decoder, Found, Item, PacketSlot, Skipped, Storage, has_packet};
use tracewire::{ErrorClass, ErrorKind};

use super::dial9::{self, Extent, FrameConsumer, FrameSource};
use super::run::{REST_LOST, with_tail};
use super::{Format, Run};
use crate::input::Input;
use crate::model::{Error, Sign, Status};
use unwrap::Unwrapper;

pub(super) static FORMAT: Format = Format {
    has_late_marks: |input| has_packet(input.peek(0)),
    ..dial9::format_of::<Capture>("link")
};

/// Enough for any firmware, and for 4,096 packets to wait for their definitions. With a small budget,
/// each part gets a share of that.
const MAX_DEFINITIONS: usize = 1 << 16;
const MAX_DEFINITION_BYTES: usize = 4 << 20;
const MAX_WAITING_PACKETS: usize = 4096;
const SHARE: usize = 16;

struct Capture;

impl FrameSource for Capture {
    fn for_each(
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        consumer: &mut (impl FrameConsumer + ?Sized),
    ) -> Result<(), Error> {
        let mut charge = run.options.budget().charge("a capture's definitions and waiting packets");
        let share = charge.ceiling() / SHARE;
        let mut index = vec![0; MAX_DEFINITIONS.min(share / size_of::<u32>())];
        let mut bytes = vec![0; MAX_DEFINITION_BYTES.min(share)];
        let mut packets = vec![
            PacketSlot::EMPTY;
            (share / size_of::<PacketSlot>()).clamp(1, MAX_WAITING_PACKETS)
        ];
        charge.add(size_of_val(&*index) + bytes.len() + size_of_val(&*packets))?;
        let mut decoder = Decoder::new(Storage::new(&mut index, &mut bytes, &mut packets));

        let mut reading =
            Reading { unwrapper: Unwrapper::new(run), run, consumer, boots: 0, tail: None };
        let mut has_stopped = false;
        let outcome = input.for_each_chunk(|mut chunk, _| {
            has_stopped = true;
            while let Some(found) = decoder.next_item(&mut chunk) {
                reading.take(found)?;
            }
            reading.consumer.flush().inspect(|()| has_stopped = false)
        });
        // What has waited for definitions is still given if it is the input that has failed.
        while let Some(found) = decoder.finish().filter(|_| !has_stopped) {
            reading.take(found)?;
        }
        let Reading { tail, .. } = reading;
        run.report.offset = tail.map_or(input.offset(), |tail| tail.error.offset());
        let is_of_input = decoder.has_found_packet() && !has_stopped;
        if is_of_input { run.forgive(outcome, REST_LOST) } else { outcome }?;
        if !decoder.has_found_packet() {
            let message = "at byte 0: there is no packet of a recorder in the input";
            return Err(Error::input(Status::Malformed, "not_a_packet", message).cured());
        }
        let cut = tail.map_or(Ok(()), |Skipped { error, len }| Err(with_tail(error.into(), len)));
        run.forgive(cut, "")
    }
}

struct Reading<'a, 'r, C: ?Sized> {
    run: &'a mut Run<'r>,
    consumer: &'a mut C,
    unwrapper: Unwrapper,
    boots: u64,
    /// The bytes at the end, if they are not a whole packet.
    tail: Option<Skipped>,
}

impl<C: FrameConsumer + ?Sized> Reading<'_, '_, C> {
    fn take(
        &mut self,
        Found { item, packet: Range { start, end } }: Found<'_>,
    ) -> Result<(), Error> {
        let mut extent = Extent { offset: start, len: 0, end };
        match item {
            Item::Event(event) => {
                extent.len = event.size();
                if self.unwrapper.event(&event)? {
                    self.run.warn(format_args!(
                        "at byte {start}: a value was too long for its event, and is cut"
                    ));
                }
            }
            Item::Gap(gap) => self.unwrapper.gap(gap)?,
            Item::Boot { boot, timestamp_ns } => {
                self.boots += 1;
                self.run.sign(Sign::Boot(self.boots))?;
                self.unwrapper.set_build(boot.build)?;
                if self.boots > 1 {
                    self.run.warn(format_args!("at byte {start}: the device has restarted"));
                    self.unwrapper.restart(boot, timestamp_ns)?;
                } else {
                    // A dataset knows the capture by its bytes from here on.
                    extent.offset = 0;
                }
            }
            Item::Skipped(skipped) => self.skip(skipped)?,
            _ => {}
        }
        self.unwrapper
            .for_each_frame(|frame| dial9::deliver(frame, extent, self.run, self.consumer))
    }

    /// Damage is the lot of a link, and only warns. What would be so for any reader is an error.
    fn skip(&mut self, skipped @ Skipped { error, .. }: Skipped) -> Result<(), Error> {
        match error.kind().class() {
            ErrorClass::Truncated => self.tail = Some(skipped),
            ErrorClass::Full => return Err(error.into()),
            _ if error.kind() == ErrorKind::UnsupportedVersion && !self.run.options.recover => {
                return Err(error.into());
            }
            _ => self.run.warn(skipped),
        }
        Ok(())
    }
}
