//! A flight recorder. Its first boot sends nothing, goes round its ring many times, dumps its memory
//! and resets. The second sends what the first has left, and then an event of its own.

#![no_std]
#![no_main]

use core::mem::MaybeUninit;

use cortex_m::peripheral::SCB;
use tracewire_firmware::board::{self, Uart};
use tracewire_firmware::semihosting;
use tracewire_firmware_recorder::record_step;
use tracewire_recorder::{Settings, name, recorder};

recorder!(bytes: 4096, clock: board::clock(), clock_bits: 16, section: ".uninit.tracewire");

const HAS_RUN: u32 = 0x600d_b007;

#[unsafe(link_section = ".uninit.boot")]
static mut MARK: MaybeUninit<u32> = MaybeUninit::uninit();

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut uart, mark) = (Uart::open(), (&raw mut MARK).cast::<u32>());
    board::start_clock(false);
    let settings = Settings::new(board::HERTZ).overwriting();
    let Some(mut drain) = tracewire_recorder::start(settings) else { semihosting::exit(false) };
    // SAFETY: nothing else uses the mark, and a volatile read takes whatever the memory holds.
    if unsafe { mark.read_volatile() } != HAS_RUN {
        // SAFETY: as above.
        unsafe { mark.write_volatile(HAS_RUN) };
        tracewire_recorder::task_name(7, name!("main"));
        (0..5000).for_each(|_| record_step(false));
        semihosting::dump(0x2000_0000, 16 << 10);
        SCB::sys_reset();
    }
    record_step(false);
    let Ok(()) = drain.send(&mut uart);
    semihosting::exit(true)
}
