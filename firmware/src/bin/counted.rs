//! The functions whose instructions `count/count.py` counts.

#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m::peripheral::DWT;
use tracewire_firmware as _;
use tracewire_recorder::{Drain, Settings, event, recorder};

recorder!(bytes: 4096, clock: DWT::cycle_count(), clock_bits: 32);

static mut DRAIN: Option<Drain> = None;

#[unsafe(no_mangle)]
extern "C" fn setup() {
    // SAFETY: the harness calls one function at a time.
    unsafe { DRAIN = tracewire_recorder::start(Settings::new(64_000_000)) };
}

#[unsafe(no_mangle)]
extern "C" fn record(a: u32, b: u32) {
    event!("Sample", a: u32 = a, b: u32 = b);
}

#[unsafe(no_mangle)]
extern "C" fn drain() {
    // SAFETY: as in `setup`.
    let Some(drain) = (unsafe { (&raw mut DRAIN).as_mut() }).and_then(Option::as_mut) else { return };
    while let Some(packet) = drain.next_packet() {
        transmit(packet.as_ptr(), packet.len());
    }
}

/// Stands for the start of a transfer by DMA. The harness reads the bytes.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn transmit(bytes: *const u8, len: usize) {
    // SAFETY: it has no instruction.
    unsafe { core::arch::asm!("", in("r0") bytes, in("r1") len, options(nostack, readonly)) };
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        // With events of one shape alone, the compiler would fit the recorder to that shape.
        event!("Other", text: &str = black_box(""));
        black_box([setup as *const (), record as *const (), drain as *const ()]);
    }
}
