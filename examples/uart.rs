//! Firmware: all memory is static, and bytes come from a UART a few at a time.
//!
//! Standard input plays the UART: `cargo run --example uart < tests/data/dial9/plain.bin`

use std::io::Read;
use std::sync::Mutex;

use tracewire::dial9::{FixedStorage, StreamDecoder};

// `tracewire stats` prints these sizes.
static BUFFER: Mutex<[u8; 290]> = Mutex::new([0; 290]);
static STORAGE: Mutex<FixedStorage<48, 9, 0, 488, 0>> = Mutex::new(FixedStorage::new());

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut buffer, mut storage) = (BUFFER.lock()?, STORAGE.lock()?);
    let mut decoder = StreamDecoder::new(&mut *buffer, &mut *storage);
    let (mut fifo, mut spawns) = ([0; 16], 0);
    while let received @ 1.. = std::io::stdin().read(&mut fifo)? {
        let mut chunk = &fifo[..received];
        while let Some(event) = decoder.next_event(&mut chunk)? {
            spawns += u32::from(event.name() == "TaskSpawnEvent");
        }
    }
    decoder.finish()?;
    println!("{spawns} tasks were spawned");
    Ok(())
}
