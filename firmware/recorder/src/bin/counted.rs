//! The functions whose instructions `count/count.py` counts.

#![no_std]
#![no_main]

use core::hint::black_box;

use tracewire_firmware::board::cycles;
use tracewire_recorder::{Drain, Settings, event, recorder};

recorder!(bytes: 4096, clock: cycles(), clock_bits: 32);

static mut DRAIN: Option<Drain> = None;

const SETTINGS: Settings = Settings::new(64_000_000);

fn start(settings: Settings) {
    // SAFETY: the harness calls one function at a time.
    unsafe { DRAIN = tracewire_recorder::start(settings) };
}

#[unsafe(no_mangle)]
extern "C" fn setup() {
    start(SETTINGS);
}

#[unsafe(no_mangle)]
extern "C" fn setup_flight_recorder() {
    start(SETTINGS.overwriting());
}

#[unsafe(no_mangle)]
extern "C" fn record(a: u32, b: u32) {
    event!("Sample", a: u32 = a, b: u32 = b);
}

#[unsafe(no_mangle)]
extern "C" fn drain() {
    // SAFETY: as in `start`.
    let Some(drain) = (unsafe { (&raw mut DRAIN).as_mut() }).and_then(Option::as_mut) else {
        return;
    };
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
        black_box([
            setup as *const (),
            setup_flight_recorder as *const (),
            record as *const (),
            drain as *const (),
        ]);
    }
}
