//! A device with a ring and a clock, which keeps a log of all that it is asked to record.

use std::cell::RefCell;

use arbitrary::Arbitrary;
use tracewire::dial9::SchemaDef;
use tracewire::link::write::{Id, MAX_BYTES, Name, Record, RecordHead, Ring, Source};
use tracewire::link::{FIRST_DEFINED_ID, Kind, Value, ValueType, describe, described_len};

macro_rules! definition {
    ($kind:ident $name:expr, $($type:ident)*) => {{
        const SCHEMA: SchemaDef<'_> = SchemaDef::new($name, &[$(ValueType::$type.field(stringify!($type))),*]);
        &describe::<{ described_len(&SCHEMA) }>(Kind::$kind, &SCHEMA).unwrap()
    }};
}
pub(super) use definition;

const LONG_NAME: &str = match str::from_utf8(&[b'n'; 253]) {
    Ok(name) => name,
    Err(_) => unreachable!(),
};

/// The first four are those of [`Event`]. They take two packets.
pub(super) const DEFINITIONS: [&[u8]; 5] = [
    definition!(Event "Empty",),
    definition!(Event "Narrow", Bool U8 U16 U32 Id I32 F32 Name),
    definition!(Event "Wide", U64 I64 F64),
    definition!(Event "Long", Text U32 Bytes),
    definition!(Name LONG_NAME,),
];

#[derive(Arbitrary, Clone, Copy, Debug, proptest_derive::Arbitrary)]
pub enum Event {
    Empty,
    Narrow(u32, u8),
    Wide(u64, u8),
    /// How many characters of text, how many bytes, and which.
    Long(u8, u8, u8),
}

pub(super) struct Device {
    pub(super) ring: Ring<Vec<u32>>,
    /// The true time. The clock shows the bits of `mask`.
    pub(super) ticks: u64,
    pub(super) mask: u64,
    /// For each boot, its events' times and values.
    pub(super) log: Vec<Vec<(u64, String)>>,
    /// Each is recorded when the drain next lets go of the ring.
    pub(super) interrupts: Vec<Event>,
}

impl Device {
    pub(super) fn new(ring: Ring<Vec<u32>>, mask: u64) -> Self {
        Self { ring, ticks: 0, mask, log: Vec::new(), interrupts: Vec::new() }
    }

    pub(super) fn read_clock(&mut self) {
        self.ring.set_clock(self.ticks & self.mask, self.mask);
    }

    pub(super) fn record(&mut self, event: Event) {
        let (position, numbers) = match event {
            Event::Empty => (0, 0),
            Event::Narrow(..) => (1, 8),
            Event::Wide(..) => (2, 6),
            Event::Long(..) => (3, 3),
        };
        let mut words = vec![0; numbers + MAX_BYTES / 4];
        let mut record =
            Record::new(RecordHead::new(FIRST_DEFINED_ID + position, numbers), &mut words);
        let values = put(event, &mut record);
        self.read_clock();
        self.ring.push(record.head(), record.words());
        self.log.last_mut().unwrap().push((self.ticks, values));
    }
}

/// Gives the values as a reader should find them.
fn put(event: Event, record: &mut Record<'_>) -> String {
    macro_rules! put {
        ($($value:expr => $expected:expr),*) => {{
            $(record.put($value);)*
            format!("{:?}", [$($expected),*])
        }};
    }
    match event {
        Event::Empty => "[]".to_owned(),
        Event::Narrow(bits, shift) => {
            let (number, signed) = (bits >> (shift % 32), bits.cast_signed() >> (shift % 32));
            let name = FIRST_DEFINED_ID + 4;
            put!(
                signed < 0 => Value::Bool(signed < 0),
                number as u8 => Value::UInt(u64::from(number) & 0xff),
                number as u16 => Value::UInt(u64::from(number) & 0xffff),
                number => Value::UInt(number.into()),
                Id(number) => Value::UInt(number.into()),
                signed => Value::Int(signed.into()),
                f32::from_bits(bits) => Value::F32(f32::from_bits(bits)),
                Name(name) => Value::Name(name, LONG_NAME.into())
            )
        }
        Event::Wide(bits, shift) => {
            let (number, signed) = (bits >> (shift % 64), bits.cast_signed() >> (shift % 64));
            put!(
                number => Value::UInt(number),
                signed => Value::Int(signed),
                f64::from_bits(bits) => Value::F64(f64::from_bits(bits))
            )
        }
        Event::Long(characters, len, byte) => {
            // Each takes three bytes, so a cut at the limit would fall inside one.
            let (text, bytes) = ("€".repeat(usize::from(characters % 50)), vec![byte; len.into()]);
            let kept_text = &text[..text.len().min(MAX_BYTES / 3 * 3)];
            let kept_bytes = &bytes[..bytes.len().min(MAX_BYTES - kept_text.len())];
            put!(
                &*text => Value::Text { text: kept_text.into(), is_cut: kept_text != text },
                7u32 => Value::UInt(7),
                &*bytes => Value::Bytes { bytes: kept_bytes, is_cut: kept_bytes != bytes }
            )
        }
    }
}

/// A drain's view of a device, and of its firmware's definitions.
pub(super) struct Shared<'a>(pub(super) &'a RefCell<Device>, pub(super) &'a [&'a [u8]]);

impl Source for Shared<'_> {
    type Words = Vec<u32>;

    fn with_ring<T>(&mut self, work: impl FnOnce(&mut Ring<Vec<u32>>) -> T) -> Option<T> {
        let device = &mut *self.0.borrow_mut();
        let done = work(&mut device.ring);
        device.interrupts.pop().into_iter().for_each(|event| device.record(event));
        Some(done)
    }

    fn with_ring_and_clock<T>(&mut self, work: impl FnOnce(&mut Ring<Vec<u32>>) -> T) -> Option<T> {
        self.0.borrow_mut().read_clock();
        self.with_ring(work)
    }

    fn definition(&self, position: u16) -> Option<&[u8]> {
        self.1.get(usize::from(position)).copied()
    }
}
