//! Traces from the main loop and from an interrupt into one queue, which drains to the UART.
//!
//! Now and then the link stalls, so that the queue fills up. Every event carries a serial number,
//! by which the host checks that the stream owns up to exactly the events that are missing.

#![no_std]
#![no_main]

use core::cell::RefCell;

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m::peripheral::{SCB, SYST};
use critical_section::Mutex;
use tracewire::Error;
use tracewire::dial9::{Arg, FieldDef, FieldType, FixedStorage, SchemaDef, Tracer};
use tracewire_firmware::board::{MEGAHERTZ, Uart};
use tracewire_firmware::semihosting::exit;

const SERIAL: FieldDef = FieldDef::new("serial", FieldType::U32);
static TICK: SchemaDef = SchemaDef::new("Tick", &[SERIAL]);
static DONE: SchemaDef = SchemaDef::new("Done", &[SERIAL]);
static STEP: SchemaDef = SchemaDef::new(
    "Step",
    &[
        SERIAL,
        FieldDef::new("link", FieldType::PooledString),
        FieldDef::new("queued", FieldType::Varint).annotated(&[("unit", "bytes")]),
    ],
);

const CYCLES_PER_TICK: u32 = 50_000;

struct Shared {
    tracer: Tracer<'static>,
    serial: u32,
    ticks: u64,
}

static SHARED: Mutex<RefCell<Option<Shared>>> = Mutex::new(RefCell::new(None));

impl Shared {
    /// Runs `action` with interrupts off.
    fn with<T>(action: impl FnOnce(&mut Self) -> Result<T, Error>) -> T {
        critical_section::with(|section| {
            action(SHARED.borrow(section).try_borrow_mut().ok()?.as_mut()?).ok()
        })
        .unwrap_or_else(|| exit(false))
    }

    fn now_ns(&self) -> u64 {
        let (mut ticks, mut left) = (self.ticks, SYST::get_current());
        if SCB::is_pendst_pending() {
            (ticks, left) = (ticks + 1, SYST::get_current());
        }
        ((ticks + 1) * u64::from(CYCLES_PER_TICK) - u64::from(left)) * 1000 / MEGAHERTZ
    }

    fn next_serial(&mut self) -> Arg<'static> {
        self.serial += 1;
        Arg::U32(self.serial)
    }

    fn write_serial(&mut self, schema: &'static SchemaDef) -> Result<bool, Error> {
        let serial = self.next_serial();
        self.tracer.write_event(schema, self.now_ns(), &[serial])
    }

    fn write_step(&mut self, link: &str) -> Result<bool, Error> {
        let (serial, now) = (self.next_serial(), self.now_ns());
        let queued = Arg::Varint(self.tracer.queue().len() as u64);
        self.tracer.write_with(now, |encoder| {
            let link = Arg::PooledString(encoder.intern_string(link)?);
            encoder.write_event(&STEP, Some(now), &[serial, link, queued])
        })
    }
}

#[cortex_m_rt::exception]
fn SysTick() {
    Shared::with(|shared| {
        shared.ticks += 1;
        shared.write_serial(&TICK)
    });
}

/// Sends up to `budget` bytes, with interrupts on while it waits for the UART.
fn drain(uart: &mut Uart, budget: usize) {
    let pop = || Shared::with(|shared| Ok(shared.tracer.queue_mut().pop()));
    core::iter::from_fn(pop).take(budget).for_each(|byte| uart.send(byte));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut QUEUE: [u8; 512] = [0; 512];
    static mut STORAGE: FixedStorage<4, 2, 0, 16, 0> = FixedStorage::new();

    let tracer = Tracer::new(QUEUE, STORAGE).with_batch_len(1024);
    critical_section::with(|section| {
        if let Ok(mut shared) = SHARED.borrow(section).try_borrow_mut() {
            *shared = Some(Shared { tracer, serial: 0, ticks: 0 });
        }
    });

    let Some(cortex_m::Peripherals { SYST: mut timer, .. }) = cortex_m::Peripherals::take() else {
        exit(false)
    };
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CYCLES_PER_TICK - 1);
    timer.clear_current();
    timer.enable_counter();
    timer.enable_interrupt();

    let mut uart = Uart::open();
    for step in 0..1024 {
        let (link, budget) = match step % 256 {
            64..128 => ("stalled", 0),
            128..192 => ("slow", 8),
            _ => ("fast", 64),
        };
        Shared::with(|shared| shared.write_step(link));
        drain(&mut uart, budget);
    }

    timer.disable_interrupt();
    drain(&mut uart, usize::MAX);
    let done = Shared::with(|shared| shared.write_serial(&DONE));
    drain(&mut uart, usize::MAX);
    exit(done)
}
