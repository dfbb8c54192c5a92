//! The encoder that is given its ids, writing frames of every kind.

#![no_std]
#![no_main]

use tracewire::dial9::FrameEncoder;
use tracewire::sink::SliceSink;
use tracewire_firmware::footprint::{keep, unknown};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        // SAFETY: this program is only measured.
        unsafe {
            let mut encoder = FrameEncoder::new(SliceSink::new(unknown()));
            let encoder = core::hint::black_box(&mut encoder);
            keep(&encoder.write_header());
            keep(&encoder.write_schema(unknown(), unknown()));
            keep(&encoder.write_string_pool(unknown()));
            keep(&encoder.write_stack_pool(unknown()));
            keep(&encoder.write_event(unknown(), unknown(), unknown(), unknown()));
        }
    }
}
