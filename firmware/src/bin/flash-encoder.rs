//! The encoder that is given its ids, writing frames of every kind and values of every type.

#![no_std]
#![no_main]

use core::hint::black_box;

use tracewire::dial9::FrameEncoder;
use tracewire::sink::SliceSink;
use tracewire_firmware::footprint::{keep, measure};

#[cortex_m_rt::entry]
fn main() -> ! {
    measure(|inputs| {
        let mut encoder = FrameEncoder::new(SliceSink::new(inputs.buffer));
        let encoder = black_box(&mut encoder);
        keep(&encoder.write_header());
        keep(&encoder.write_schema(inputs.type_id, inputs.schema));
        keep(&encoder.write_string_pool(inputs.strings));
        keep(&encoder.write_stack_pool(inputs.stacks));
        keep(&encoder.write_event(
            inputs.type_id,
            inputs.schema,
            inputs.timestamp_ns,
            inputs.values,
        ));
    })
}
