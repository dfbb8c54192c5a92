//! A sensor is read every 4 ms, and its readings are filtered in a handler of low priority, which the
//! timer's interrupt breaks into. The program records one second of that, and ends the emulator.

#![no_std]
#![no_main]

use cortex_m::peripheral::SCB;
use cortex_m_rt::exception;
use embassy_executor::{SpawnError, SpawnToken, Spawner};
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embassy_time::{Duration, Instant, Ticker, Timer};
use mps2_board as board;
use tracewire_recorder::{Name, Settings, counter, event, interrupt, log, name, span, task_name};

tracewire_recorder::recorder!(bytes: 4096, clock: board::cycles(), clock_bits: 32);
tracewire_recorder::embassy_hooks!();

static READINGS: Channel<CriticalSectionRawMutex, u16, 8> = Channel::new();

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let mut uart = board::init();
    let mut drain = tracewire_recorder::start(Settings::new(board::HERTZ)).unwrap();
    log!(Info, "started", version: &str = env!("CARGO_PKG_VERSION"));

    spawn(spawner, sensor(), name!("sensor"));
    spawn(spawner, logger(), name!("logger"));
    // This one has no name but that which `tracewire record --elf` finds.
    spawner.spawn(blink().unwrap());

    while Instant::now().as_secs() < 1 {
        Timer::after_millis(10).await;
        let Ok(()) = drain.send_async(&mut uart).await;
    }
    // A host that has only just joined can then read what it has got.
    drain.describe();
    let Ok(()) = drain.send_async(&mut uart).await;
    board::exit();
}

fn spawn<S>(spawner: Spawner, task: Result<SpawnToken<S>, SpawnError>, name: Name) {
    let task = task.unwrap();
    task_name(task.id(), name);
    spawner.spawn(task);
}

#[embassy_executor::task]
async fn sensor() {
    let mut ticker = Ticker::every(Duration::from_millis(4));
    for serial in 0..=u32::MAX {
        ticker.next().await;
        let level = 3300 - (serial * 7 % 500) as u16;
        event!("Reading", serial: u32 = serial, #[unit = "mV"] level: u16 = level);
        if level < 2810 {
            log!(Warn, "the battery is low", level: u16 = level);
        }
        if serial % 10 == 0 {
            SCB::set_pendsv();
        }
        READINGS.send(level).await;
    }
}

#[embassy_executor::task]
async fn logger() {
    for sector in (0..4).cycle() {
        for _ in 0..5 {
            READINGS.receive().await;
            counter!("Queue", readings: usize = READINGS.len());
        }
        let _span = span!("write flash", sector: u8 = sector);
        Timer::after_millis(10).await;
    }
}

#[embassy_executor::task]
async fn blink() {
    for state in [name!("on"), name!("off")].into_iter().cycle() {
        event!("Led", state: Name = state);
        Timer::after_millis(100).await;
    }
}

#[exception]
fn PendSV() {
    let _handler = interrupt!("filter");
    board::spin(1500);
}

#[exception]
fn SysTick() {
    let _handler = interrupt!("SysTick");
    board::tick();
}
