//! The clock rate and the UART of QEMU's `microbit` (Cortex-M0) and `mps2-an386` (Cortex-M4).

/// The core's clock.
pub const HERTZ: u32 = if cfg!(microbit) { 16_000_000 } else { 25_000_000 };

/// The sending half of UART 0.
pub struct Uart(());

#[cfg(microbit)]
impl Uart {
    const BASE: usize = 0x4000_2000;

    pub fn open() -> Self {
        const START_TX: usize = 0x008;
        const ENABLE: usize = 0x500;
        Self::set(ENABLE, 4);
        Self::set(START_TX, 1);
        Self(())
    }

    pub fn send(&mut self, byte: u8) {
        const SENT: usize = 0x11c;
        const DATA: usize = 0x51c;
        Self::set(SENT, 0);
        Self::set(DATA, byte.into());
        while Self::get(SENT) == 0 {}
    }
}

#[cfg(not(microbit))]
impl Uart {
    const BASE: usize = 0x4000_4000;

    pub fn open() -> Self {
        const CONTROL: usize = 0x08;
        const BAUD_DIVIDER: usize = 0x10;
        Self::set(BAUD_DIVIDER, 217);
        Self::set(CONTROL, 1);
        Self(())
    }

    pub fn send(&mut self, byte: u8) {
        const DATA: usize = 0x00;
        const STATE: usize = 0x04;
        Self::set(DATA, byte.into());
        while Self::get(STATE) & 1 != 0 {}
    }
}

impl embedded_io::ErrorType for Uart {
    type Error = core::convert::Infallible;
}

/// It takes at most a few bytes at a time, as a FIFO would.
impl embedded_io::Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        Ok(bytes.iter().take(16).map(|&byte| self.send(byte)).count())
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// Starts SysTick as a clock of 16 bits, which fires as it wraps if it is to `interrupt`.
pub fn start_clock(interrupt: bool) {
    // SAFETY: no program takes the peripherals.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(cortex_m::peripheral::syst::SystClkSource::Core);
    timer.set_reload(0xffff);
    timer.clear_current();
    if interrupt {
        timer.enable_interrupt();
    }
    timer.enable_counter();
}

/// The DWT's count of cycles, which only the programs that are measured read. A Cortex-M0 has none.
#[inline(always)]
pub fn cycles() -> u32 {
    // SAFETY: reading this register has no effect.
    unsafe { (0xe000_1004 as *const u32).read_volatile() }
}

/// SysTick counts down, and a recorder's clock must count up.
pub fn clock() -> u16 {
    !(cortex_m::peripheral::SYST::get_current() as u16)
}

impl Uart {
    fn get(register: usize) -> u32 {
        // SAFETY: every caller names one of this UART's registers.
        unsafe { ((Self::BASE + register) as *const u32).read_volatile() }
    }

    fn set(register: usize, value: u32) {
        // SAFETY: as in `get`, and none of these registers starts a transfer from memory.
        unsafe { ((Self::BASE + register) as *mut u32).write_volatile(value) }
    }

    /// Sends text. Nothing here uses `core::fmt`, which has panic paths.
    pub fn print(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.send(byte));
    }

    /// Sends `label`, a number in sixteen hex digits, and a space.
    pub fn print_number(&mut self, label: &str, number: u64) {
        self.print(label);
        self.print(" ");
        for digit in (0..16).rev() {
            self.send(b"0123456789abcdef"[(number >> (digit * 4)) as usize & 15]);
        }
        self.print(" ");
    }
}
