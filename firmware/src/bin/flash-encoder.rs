//! The encoder that sees to ids, schemas and pools, writing frames of every kind.

#![no_std]
#![no_main]

use tracewire::dial9::{Encoder, FixedStorage};
use tracewire::sink::SliceSink;
use tracewire_firmware::footprint::{keep, unknown};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        // SAFETY: this program is only measured.
        unsafe {
            let storage = unknown::<&mut FixedStorage<8, 8, 8, 256, 256>>();
            let mut encoder = Encoder::new(SliceSink::new(unknown()), storage);
            let encoder = core::hint::black_box(&mut encoder);
            keep(&encoder.start_batch());
            keep(&encoder.intern_string(unknown()));
            keep(&encoder.intern_stack(unknown()));
            keep(&encoder.write_event(unknown(), unknown(), unknown()));
        }
    }
}
