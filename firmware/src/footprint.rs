//! The uses of the library whose flash and stack are measured.
//!
//! Arguments and results pass through `black_box`, so the optimizer can drop no frame kind, field
//! type or check.

use core::hint::black_box;

use tracewire::Error;
use tracewire::dial9::{FixedStorage, StreamDecoder, Value};

/// Enough for `tests/data/dial9/plain.bin`, and for all but two of the conformance cases.
pub type DecoderStorage = FixedStorage<96, 16, 8, 1024, 256>;

/// Holds the longest frame of those traces.
pub type FrameBuffer = [u8; 512];

/// Any value of its type, for programs that are measured and never run.
///
/// # Safety
///
/// The call must never be executed.
#[inline(always)]
pub unsafe fn unknown<T>() -> T {
    // SAFETY: the caller promises that this is never reached.
    unsafe { black_box(core::ptr::dangling::<T>()).read_volatile() }
}

/// Keeps the code that computes `value`.
#[inline(always)]
pub fn keep<T>(value: &T) {
    black_box(value);
}

/// Where chunks come from. An empty one is the end.
pub trait Source {
    fn next_chunk(&mut self) -> &[u8];
}

/// Makes a decoder on the stack, applies frames of every kind, and reads each event's name, its
/// time, and the name and value of each field, down to the innermost element.
#[inline(never)]
pub fn decode(
    source: &mut dyn Source,
    buffer: &mut [u8],
    storage: &mut DecoderStorage,
) -> Result<(), Error> {
    let mut decoder = StreamDecoder::new(buffer, storage);
    while let mut chunk @ [_, ..] = source.next_chunk() {
        while let Some(event) = decoder.next_event(&mut chunk)? {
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
    }
    decoder.finish()
}
