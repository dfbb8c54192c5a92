//! What firmware reaches of the recorder: its start, an event, a task's turn and its name, a handler,
//! and the drain.

#![no_std]
#![no_main]

use core::hint::black_box;

use tracewire_firmware::board::cycles;
use tracewire_recorder::{Settings, event, interrupt, name, recorder};

recorder!(bytes: 4096, clock: cycles(), clock_bits: 32);

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut drain = loop {
        if let Some(drain) = tracewire_recorder::start(Settings::new(64_000_000)) {
            break drain;
        }
    };
    tracewire_recorder::task_name(1, name!("main"));
    loop {
        let _handler = interrupt!("Timer");
        tracewire_recorder::task_run(1);
        event!("Sample", a: u32 = cycles(), b: u32 = cycles());
        tracewire_recorder::task_block(1);
        while let Some(packet) = drain.next_packet() {
            black_box(packet);
        }
    }
}
