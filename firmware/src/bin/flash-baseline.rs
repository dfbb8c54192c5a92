//! The program that the other `flash-` programs are measured against: start-up code and a loop.

#![no_std]
#![no_main]

use tracewire_firmware::footprint::{keep, unknown};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        // SAFETY: this program is only measured.
        unsafe {
            keep(&unknown::<usize>());
        }
    }
}
