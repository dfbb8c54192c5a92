//! The program that the other `flash-` programs are measured against.

#![no_std]
#![no_main]

use tracewire_firmware::footprint::measure;

#[cortex_m_rt::entry]
fn main() -> ! {
    measure(|_| {})
}
