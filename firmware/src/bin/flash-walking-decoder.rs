//! The same decoder, also reading field names and all that containers hold.

#![no_std]
#![no_main]

use tracewire_firmware::footprint::{decode, measure, read_all};

#[cortex_m_rt::entry]
fn main() -> ! {
    measure(|inputs| decode(inputs.source, inputs.buffer, inputs.storage, read_all))
}
