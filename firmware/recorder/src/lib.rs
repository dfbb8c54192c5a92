//! Events with serial numbers, from which a host can tell which are missing.

#![no_std]

use core::sync::atomic::{AtomicU32, Ordering};

use tracewire_recorder::event;

static SERIAL: AtomicU32 = AtomicU32::new(0);

/// Records the next.
pub fn record_step(is_interrupt: bool) {
    cortex_m::interrupt::free(|_| {
        let serial = SERIAL.load(Ordering::Relaxed);
        SERIAL.store(serial.wrapping_add(1), Ordering::Relaxed);
        event!("Step", serial: u32 = serial, is_interrupt: bool = is_interrupt);
    });
}
