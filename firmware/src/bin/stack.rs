//! Prints how much stack `footprint::decode` takes for a trace, its decoder included.
//!
//! cortex-m-rt paints the stack at reset. The deepest word that has changed marks the peak.

#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m_rt::STACK_PAINT_VALUE;
use tracewire::dial9::StreamDecoder;
use tracewire_firmware::board::Uart;
use tracewire_firmware::footprint::{DecoderStorage, FrameBuffer, Source, decode, read_all};
use tracewire_firmware::semihosting::{TraceFile, exit};

struct Chunks<'a> {
    file: TraceFile,
    chunk: &'a mut [u8],
}

impl Source for Chunks<'_> {
    fn next_chunk(&mut self) -> &[u8] {
        let len = self.file.receive(self.chunk);
        self.chunk.get(..len).unwrap_or_default()
    }
}

unsafe extern "C" {
    static _stack_end: u32;
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFER: FrameBuffer = [0; size_of::<FrameBuffer>()];
    static mut CHUNK: FrameBuffer = [0; size_of::<FrameBuffer>()];
    static mut STORAGE: DecoderStorage = DecoderStorage::new();

    let top = cortex_m::register::msp::read();
    // Split frames and whole ones take different paths.
    for len in [3, CHUNK.len()] {
        let chunk = CHUNK.get_mut(..len).unwrap_or_default();
        let mut chunks = Chunks { file: TraceFile::open(), chunk };
        decode(
            black_box(&mut chunks),
            black_box(&mut BUFFER[..]),
            black_box(STORAGE),
            black_box(read_all),
        );
    }
    let mut deepest = &raw const _stack_end;
    // SAFETY: these words are the stack's, and the scan ends at the latest in this function's frame.
    while unsafe { deepest.read_volatile() } == STACK_PAINT_VALUE {
        deepest = deepest.wrapping_add(1);
    }

    let mut uart = Uart::open();
    uart.print_number("stack", u64::from(top) - deepest.addr() as u64);
    uart.print_number("state", size_of::<StreamDecoder<'_>>() as u64);
    exit(true)
}
