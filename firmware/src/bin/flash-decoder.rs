//! The stream decoder with fixed storage, reading values of every type.

#![no_std]
#![no_main]

use tracewire_firmware::footprint::{decode, measure, read_values};

#[cortex_m_rt::entry]
fn main() -> ! {
    measure(|inputs| decode(inputs.source, inputs.buffer, inputs.storage, read_values))
}
