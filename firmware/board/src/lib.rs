//! What a chip's HAL would give an Embassy program, for QEMU's `mps2-an386`: its memory, a UART, a
//! counter of cycles, a driver for `embassy-time` and a panic handler.

#![no_std]

use core::cell::{Cell, RefCell};
use core::convert::Infallible;
use core::task::Waker;

use cortex_m::peripheral::scb::SystemHandler;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::debug;
use critical_section::Mutex;
use embassy_time_driver::{Driver, TICK_HZ};
use embassy_time_queue_utils::Queue;

/// The rate of [`cycles`].
pub const HERTZ: u32 = 25_000_000;

/// The counter wraps after half a second, so that even a short run crosses a wrap.
const FIRST_READING: u32 = u32::MAX - HERTZ / 2;

const TIMER_CONTROL: usize = 0x4000_0000;
const TIMER_VALUE: usize = 0x4000_0004;
const TIMER_RELOAD: usize = 0x4000_0008;
const UART_DATA: usize = 0x4000_4000;
const UART_STATE: usize = 0x4000_4004;
const UART_CONTROL: usize = 0x4000_4008;
const UART_BAUD_DIVIDER: usize = 0x4000_4010;

/// Starts the UART and the clocks. SysTick then fires each millisecond, and must call [`tick`].
pub fn init() -> Uart {
    set(TIMER_RELOAD, u32::MAX);
    set(TIMER_VALUE, !FIRST_READING);
    set(TIMER_CONTROL, 1);
    set(UART_BAUD_DIVIDER, HERTZ / 115_200);
    set(UART_CONTROL, 1);

    let mut core = cortex_m::Peripherals::take().unwrap();
    // SAFETY: no lock here depends on priorities. This lets SysTick break into PendSV.
    unsafe { core.SCB.set_priority(SystemHandler::PendSV, 0xff) };
    core.SYST.set_clock_source(SystClkSource::Core);
    core.SYST.set_reload(HERTZ / 1000 - 1);
    core.SYST.clear_current();
    core.SYST.enable_interrupt();
    core.SYST.enable_counter();
    Uart(())
}

/// A count of cycles that wraps. It stands in for the DWT's, which QEMU lacks.
pub fn cycles() -> u32 {
    !get(TIMER_VALUE)
}

/// Keeps the CPU busy.
pub fn spin(microseconds: u32) {
    let start = cycles();
    while cycles().wrapping_sub(start) < microseconds * (HERTZ / 1_000_000) {}
}

/// Wakes the tasks whose timers are due.
pub fn tick() {
    critical_section::with(|section| {
        CLOCK.timers.borrow_ref_mut(section).next_expiration(CLOCK.now())
    });
}

/// Ends the emulator.
pub fn exit() -> ! {
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        debug::exit(debug::EXIT_FAILURE);
    }
}

struct Clock {
    /// The last reading of the counter, and the cycles up to that.
    last: Mutex<Cell<(u32, u64)>>,
    timers: Mutex<RefCell<Queue>>,
}

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock {
    last: Mutex::new(Cell::new((FIRST_READING, 0))),
    timers: Mutex::new(RefCell::new(Queue::new())),
});

impl Driver for Clock {
    fn now(&self) -> u64 {
        critical_section::with(|section| {
            let (last, reading) = (self.last.borrow(section), cycles());
            let total = last.get().1 + u64::from(reading.wrapping_sub(last.get().0));
            last.set((reading, total));
            total / (u64::from(HERTZ) / TICK_HZ)
        })
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|section| {
            self.timers.borrow_ref_mut(section).schedule_wake(at, waker)
        });
    }
}

/// The sending half of UART 0.
pub struct Uart(());

impl embedded_io_async::ErrorType for Uart {
    type Error = Infallible;
}

impl embedded_io_async::Write for Uart {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        for &byte in bytes {
            set(UART_DATA, byte.into());
            while get(UART_STATE) & 1 != 0 {}
        }
        Ok(bytes.len())
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

fn get(register: usize) -> u32 {
    // SAFETY: every caller names one of the registers above.
    unsafe { (register as *const u32).read_volatile() }
}

fn set(register: usize, value: u32) {
    // SAFETY: as in `get`, and none of these registers starts a transfer from memory.
    unsafe { (register as *mut u32).write_volatile(value) }
}
