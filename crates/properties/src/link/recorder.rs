//! A device, its link and a host, together.

use std::cell::RefCell;
use std::iter::repeat_n;

use arbitrary::Arbitrary;
use proptest::collection::vec;
use proptest::prelude::any;
use tracewire::link::write::{Drain, MIN_WORDS, Ring, Settings, build_id};
use tracewire::link::{Decoder, Gap, GapCause, Item, PacketSlot, Storage};

use super::device::{DEFINITIONS, Device, Event, Shared};
use super::framing::{frame, unframe};

/// What [`recorder`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    spare_words: u8,
    clock_bits: u8,
    overwrites: bool,
    #[proptest(strategy = "vec(any::<Step>(), 0..40)")]
    steps: Vec<Step>,
    #[proptest(strategy = "vec(any::<(u16, Fault)>(), 0..3)")]
    faults: Vec<(u16, Fault)>,
}

#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Step {
    /// A few of one event, and the ticks between them.
    #[proptest(weight = 8)]
    Record(Event, u8, u8),
    /// The same while the drain is at work.
    Interrupt(Event, u8),
    /// Up to a whole turn of the clock, after which the drain finds the link stalled.
    #[proptest(weight = 2)]
    Sleep(u64, u8),
    /// The link takes so many bytes.
    #[proptest(weight = 3)]
    Send(u8),
    #[proptest(weight = 2)]
    SendRound,
    Describe,
    Reset,
}

#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Fault {
    Drop(u8),
    Flip(u8),
    Insert(u8, u8),
    /// The host joins here.
    Join,
}

/// Whatever the device and the link do, each event that the host gives was recorded, with those values
/// and at that time. Each that it does not give is counted in its place.
pub fn recorder(case: Case) {
    let (capture, log) = run(&case);
    crate::keep(&capture);
    // Every packet can wait, so the definitions at the end are in time for all.
    let (mut index, mut bytes) = ([0; DEFINITIONS.len()], [0; 512]);
    let mut packets = vec![PacketSlot::EMPTY; capture.len() / 16 + 1];
    let mut decoder = Decoder::new(Storage::new(&mut index, &mut bytes, &mut packets));

    let is_sound = case.faults.is_empty() && log.len() == 1;
    let (mut boot, mut next) = (None, 0);
    let mut check = |item: Item<'_>| match item {
        Item::Boot { boot: new, .. } => {
            assert!(boot < Some(usize::from(new.id)));
            (boot, next) = (Some(usize::from(new.id)), 0);
        }
        Item::Event(event) => {
            let values = format!("{:?}", Vec::from_iter(event.values()));
            assert_eq!((event.ticks(), values), log[boot.unwrap()][next]);
            next += 1;
        }
        Item::Gap(Gap { count: Some(count), cause, .. }) => {
            assert!(
                count > 0 && (cause == GapCause::Dropped || cause == GapCause::Lost && !is_sound)
            );
            next += count as usize;
        }
        other => assert!(!is_sound, "{other:?}"),
    };
    let mut chunk = &capture[..];
    while let Some(found) = decoder.next_item(&mut chunk) {
        check(found.item);
    }
    while let Some(found) = decoder.finish() {
        check(found.item);
    }
    assert_eq!((boot, next), (Some(log.len() - 1), log[log.len() - 1].len()));
}

/// What reaches the host.
pub fn capture(case: &Case) -> Vec<u8> {
    run(case).0
}

fn run(case: &Case) -> (Vec<u8>, Vec<Vec<(u64, String)>>) {
    let ring = Ring::new(vec![0; MIN_WORDS + usize::from(case.spare_words)]);
    let mask = u64::MAX >> (64 - [64, 32, 24, 16][usize::from(case.clock_bits % 4)]);
    let device = RefCell::new(Device::new(ring, mask));
    let start = || {
        let device = &mut *device.borrow_mut();
        let settings = Settings::new(64_000_000).with_boot_id(device.log.len() as u16);
        let settings = if case.overwrites { settings.overwriting() } else { settings };
        device.ticks = 1000;
        assert!(device.ring.start(settings, build_id(DEFINITIONS), device.ticks));
        device.log.push(Vec::new());
    };
    let new_drain = || Drain::new(Shared(&device, &DEFINITIONS), build_id(DEFINITIONS));
    let send_round = |drain: &mut Drain<Shared<'_>>, capture: &mut Vec<u8>| {
        // The rest of a packet may be waiting.
        capture.extend(drain.next_packet().unwrap_or_default());
        while let Some(packet) = drain.next_packet() {
            assert_eq!(frame(&unframe(packet)), packet);
            capture.extend(packet);
        }
    };
    start();
    let (mut drain, mut capture) = (new_drain(), Vec::new());
    for step in case.steps.iter().take(500) {
        match *step {
            Step::Record(event, count, ticks) => (0..=count % 32).for_each(|_| {
                device.borrow_mut().ticks += u64::from(ticks);
                device.borrow_mut().record(event);
            }),
            Step::Interrupt(event, count) => {
                device.borrow_mut().interrupts.extend(repeat_n(event, (count % 32).into()))
            }
            Step::Sleep(ticks, shift) => {
                // The bound keeps a long run within 64 bits of nanoseconds.
                device.borrow_mut().ticks += ticks >> (shift % 64) & mask & ((1 << 48) - 1);
                drain.send_with(|_| 0);
            }
            Step::Send(len) => {
                let mut room = usize::from(len);
                drain.send_with(|bytes| {
                    let taken = &bytes[..bytes.len().min(room).min(50)];
                    capture.extend(taken);
                    room -= taken.len();
                    taken.len()
                });
            }
            Step::SendRound => send_round(&mut drain, &mut capture),
            Step::Describe => drain.describe(),
            Step::Reset => {
                start();
                drain = new_drain();
            }
        }
    }
    device.borrow_mut().interrupts.clear();
    (0..2).for_each(|_| send_round(&mut drain, &mut capture));
    for (place, fault) in case.faults.iter().take(8) {
        let at = (capture.len() * usize::from(*place)) >> 16;
        match *fault {
            Fault::Drop(len) => drop(capture.drain(at..capture.len().min(at + usize::from(len)))),
            Fault::Flip(bit) => {
                capture.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << (bit % 8))
            }
            Fault::Insert(byte, len) => drop(capture.splice(at..at, repeat_n(byte, len.into()))),
            Fault::Join => drop(capture.drain(..at)),
        }
    }
    // An end that is spared lets the host count all that it has missed.
    device.borrow_mut().record(Event::Empty);
    drain.describe();
    (0..2).for_each(|_| send_round(&mut drain, &mut capture));
    (capture, std::mem::take(&mut device.borrow_mut().log))
}

#[test]
fn one_round_sends_all_though_each_event_takes_a_packet() {
    let (ring, build) = (Ring::new(vec![0; 128]), build_id(DEFINITIONS));
    let mut device = Device { log: vec![Vec::new()], ..Device::new(ring, u64::MAX) };
    assert!(device.ring.start(Settings::new(64_000_000).overwriting(), build, 0));
    for _ in 0..15 {
        device.ticks += 1 << 32;
        device.record(Event::Empty);
    }
    let device = RefCell::new(device);
    let (mut drain, mut events) = (Drain::new(Shared(&device, &DEFINITIONS), build), 0);
    let (mut index, mut bytes, mut packets) = ([0; 16], [0; 1024], vec![PacketSlot::EMPTY; 32]);
    let mut decoder = Decoder::new(Storage::new(&mut index, &mut bytes, &mut packets));
    while let Some(mut packet) = drain.next_packet() {
        while let Some(found) = decoder.next_item(&mut packet) {
            events += usize::from(matches!(found.item, Item::Event(_)));
        }
    }
    assert_eq!(events, 15);
}
