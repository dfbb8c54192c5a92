//! The encoder that sees to ids, schemas and pools, writing the same.

#![no_std]
#![no_main]

use core::hint::black_box;

use tracewire::dial9::Encoder;
use tracewire::sink::SliceSink;
use tracewire_firmware::footprint::{keep, measure};

#[cortex_m_rt::entry]
fn main() -> ! {
    measure(|inputs| {
        let mut encoder = Encoder::new(SliceSink::new(inputs.buffer), &mut *inputs.storage);
        let encoder = black_box(&mut encoder);
        keep(&encoder.start_batch());
        keep(&encoder.intern_string(inputs.text));
        keep(&encoder.intern_stack(inputs.addresses));
        keep(&encoder.write_event(inputs.schema, inputs.timestamp_ns, inputs.values));
    })
}
