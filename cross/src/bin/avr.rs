//! For an ATmega1284P, under `runners/avr.c`, which gives meaning to three spare registers.

#![no_std]
#![no_main]

use core::fmt::Write;

use tracewire_cross::{Output, run};

/// GPIOR0. Reading it takes a byte of input, and writing it sends a byte of output.
const DATA: *mut u8 = 0x3e as _;
/// GPIOR1. It reads as 1 while there is more input.
const HAS_INPUT: *mut u8 = 0x4a as _;
/// GPIOR2. Writing it ends the run with that status.
const EXIT: *mut u8 = 0x4b as _;

fn read(buffer: &mut [u8]) -> usize {
    // SAFETY: The chip has these registers.
    let next = || unsafe { (HAS_INPUT.read_volatile() == 1).then(|| DATA.read_volatile()) };
    let mut len = 0;
    for (slot, byte) in buffer.iter_mut().zip(core::iter::from_fn(next)) {
        *slot = byte;
        len += 1;
    }
    len
}

fn write(bytes: &[u8]) {
    // SAFETY: The chip has this register.
    bytes.iter().for_each(|&byte| unsafe { DATA.write_volatile(byte) });
}

fn exit(status: u8) -> ! {
    loop {
        // SAFETY: The chip has this register.
        unsafe { EXIT.write_volatile(status) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    // SAFETY: This is the only call.
    unsafe { run(read, Output(write)) };
    exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    _ = writeln!(Output(write), "{info}");
    exit(1)
}
