//! Drains into an RTT channel that is smaller than a packet. QEMU has no probe, so the program plays
//! one: it finds the channel through the control block, and sends what that holds to the UART.

#![no_std]
#![no_main]

use rtt_target::{ChannelMode, rtt_init};
use tracewire_firmware::board::{self, Uart};
use tracewire_firmware::semihosting;
use tracewire_firmware_recorder::record_step;
use tracewire_recorder::{Settings, recorder};

recorder!(bytes: 2048, clock: board::clock(), clock_bits: 16);

/// The start of SEGGER's control block, as far as its first channel to the host.
#[repr(C)]
struct ControlBlock {
    id: [u8; 16],
    channel_counts: [u32; 2],
    name: *const u8,
    buffer: *const u8,
    size: usize,
    write: usize,
    read: usize,
}

unsafe extern "C" {
    static mut _SEGGER_RTT: ControlBlock;
}

/// rtt-target has panic paths, so this program must let them link.
#[unsafe(no_mangle)]
extern "C" fn a_panic_path_survived() -> ! {
    semihosting::exit(false)
}

fn probe(uart: &mut Uart) {
    let block = &raw mut _SEGGER_RTT;
    // SAFETY: `rtt_init!` has filled in the block, whose offsets lie within its buffer, and the offset
    // for reading is the probe's to move.
    unsafe {
        let ControlBlock { buffer, size, write, mut read, .. } = block.read_volatile();
        while read != write {
            uart.send(buffer.add(read).read_volatile());
            read = if read + 1 == size { 0 } else { read + 1 };
        }
        (&raw mut (*block).read).write_volatile(read);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut uart = Uart::open();
    board::start_clock(false);
    let mut channel =
        rtt_init! { up: { 0: { size: 100, mode: ChannelMode::NoBlockTrim, name: "tracewire" } } }
            .up
            .0;
    let Some(mut drain) = tracewire_recorder::start(Settings::new(board::HERTZ)) else {
        semihosting::exit(false)
    };
    for _ in 0..30 {
        (0..100).for_each(|_| record_step(false));
        while !drain.send_with(|bytes| channel.write(bytes)) {
            probe(&mut uart);
        }
    }
    probe(&mut uart);
    semihosting::exit(true)
}
