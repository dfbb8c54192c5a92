//! Logs each event of a trace, and then any error, through defmt to the UART.

#![no_std]
#![no_main]

use tracewire::dial9::{EmbeddedReader, StreamDecoder};
use tracewire_firmware::board::Uart;
use tracewire_firmware::footprint::{DecoderStorage, FrameBuffer};
use tracewire_firmware::semihosting::{TraceFile, exit};

#[defmt::global_logger]
struct Logger;

// SAFETY: this program has no interrupts and never logs while it formats, so frames cannot mix.
unsafe impl defmt::Logger for Logger {
    fn acquire() {}
    unsafe fn flush() {}
    unsafe fn release() {}
    unsafe fn write(bytes: &[u8]) {
        let mut uart = Uart::open();
        bytes.iter().for_each(|&byte| uart.send(byte));
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFER: FrameBuffer = [0; size_of::<FrameBuffer>()];
    static mut CHUNK: [u8; 16] = [0; 16];
    static mut STORAGE: DecoderStorage = DecoderStorage::new();

    let decoder = StreamDecoder::new(BUFFER, STORAGE);
    let mut reader = EmbeddedReader::new(TraceFile::open(), CHUNK, decoder);
    loop {
        match reader.next_event() {
            Ok(Some(event)) => defmt::println!("{}", event),
            Ok(None) => break,
            Err(error) => break defmt::println!("{}", error),
        }
    }
    exit(true)
}
