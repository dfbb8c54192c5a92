//! The stream decoder with fixed storage.

#![no_std]
#![no_main]

use tracewire_firmware::footprint::{decode, keep, unknown};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        // SAFETY: this program is only measured.
        unsafe {
            keep(&decode(unknown(), unknown(), unknown()));
        }
    }
}
