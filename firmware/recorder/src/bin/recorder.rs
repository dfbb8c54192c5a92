//! Records from the main loop and from an interrupt, on a clock of 16 bits, and drains through
//! `embedded-io`. Now and then the link stalls, so that the ring fills up.

#![no_std]
#![no_main]

use cortex_m_rt::{entry, exception};
use tracewire_firmware::board::{self, Uart};
use tracewire_firmware::semihosting;
use tracewire_firmware_recorder::record_step;
use tracewire_recorder::{Settings, recorder};

recorder!(bytes: 1024, clock: board::clock(), clock_bits: 16);

#[exception]
fn SysTick() {
    record_step(true);
}

#[entry]
fn main() -> ! {
    let mut uart = Uart::open();
    board::start_clock(true);
    let Some(mut drain) = tracewire_recorder::start(Settings::new(board::HERTZ)) else {
        semihosting::exit(false)
    };
    for step in 0..3000 {
        record_step(false);
        if step % 20 == 0 && step % 500 < 350 {
            let Ok(()) = drain.send(&mut uart);
        }
    }
    cortex_m::interrupt::disable();
    // The first round makes room for the mark of the last gap.
    let Ok(()) = drain.send(&mut uart).and_then(|()| drain.send(&mut uart));
    semihosting::exit(true)
}
