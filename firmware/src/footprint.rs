//! The uses of the library whose flash and stack are measured.
//!
//! Arguments and results pass through `black_box`, so the optimizer can drop no frame kind, field
//! type or check.

use core::hint::black_box;

use tracewire::Text;
use tracewire::dial9::{
    Arg, Event, FixedStorage, SchemaDef, StackId, StreamDecoder, StringId, TypeId, Value,
};

/// Enough for `tests/data/dial9/plain.bin`, and for all but two of the conformance cases.
pub type DecoderStorage = FixedStorage<96, 16, 8, 1024, 256>;

/// Holds the longest frame of those traces.
pub type FrameBuffer = [u8; 512];

/// Keeps the code that computes `value`.
#[inline(always)]
pub fn keep<T>(value: &T) {
    black_box(value);
}

/// Where chunks come from. An empty one is the end.
pub trait Source {
    fn next_chunk(&mut self) -> &[u8];
}

/// Makes a decoder on the stack, applies frames of every kind, and hands each event to `read`.
#[inline(never)]
pub fn decode(
    source: &mut dyn Source,
    buffer: &mut [u8],
    storage: &mut DecoderStorage,
    read: fn(&Event<'_>),
) {
    let mut decoder = StreamDecoder::new(buffer, storage);
    'stream: while let mut chunk @ [_, ..] = source.next_chunk() {
        loop {
            match decoder.next_event(&mut chunk) {
                Ok(Some(event)) => read(&event),
                Ok(None) => break,
                Err(_) => break 'stream,
            }
        }
    }
    keep(&decoder.finish());
}

/// Reads an event's name, its time, and the value of each field, whatever its type.
pub fn read_values(event: &Event<'_>) {
    keep(&event.name());
    keep(&event.timestamp_ns());
    event.values().for_each(|value| keep(&value));
}

/// Also reads each field's name, and what containers hold, down to the innermost element.
pub fn read_all(event: &Event<'_>) {
    keep(&event.name());
    keep(&event.timestamp_ns());
    for (field, value) in event.fields() {
        keep(&field.name());
        for value in value.walk() {
            keep(&value);
            if let Value::StringMap(map) = value {
                map.iter().for_each(|pair| keep(&pair));
            }
        }
    }
}

/// What the `flash-` programs work on.
pub struct Inputs<'a> {
    pub source: &'a mut dyn Source,
    pub buffer: &'a mut [u8],
    pub storage: &'a mut DecoderStorage,
    pub type_id: TypeId,
    pub schema: &'a SchemaDef<'a>,
    pub timestamp_ns: Option<u64>,
    pub values: &'a [Arg<'a>],
    pub strings: &'a [(StringId, Text<'a>)],
    pub stacks: &'a [(StackId, &'a [u64])],
    pub text: &'a str,
    pub addresses: &'a [u64],
}

/// The `main` of a program that is measured and never run.
///
/// It links `memcpy`, `memset` and `memcmp`, as nearly any firmware does. So they are not counted,
/// which keeps the figures apart from how the toolchain's copies were built.
#[inline(always)]
pub fn measure(program: fn(&'static mut Inputs<'static>)) -> ! {
    unsafe extern "C" {
        fn __aeabi_memcpy();
        fn __aeabi_memclr8();
        fn memcmp();
    }
    keep(&[__aeabi_memcpy as unsafe extern "C" fn(), __aeabi_memclr8, memcmp]);
    loop {
        if let Some(inputs) = black_box(None) {
            black_box(program)(inputs);
        }
    }
}
