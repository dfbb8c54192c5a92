//! Streams a trace through the decoder in small chunks, and prints what it held and how it ended.

#![no_std]
#![no_main]

use tracewire::Error;
use tracewire::dial9::{EmbeddedReader, ReadError, StreamDecoder};
use tracewire_firmware::board::Uart;
use tracewire_firmware::digest::Digest;
use tracewire_firmware::footprint::{DecoderStorage, FrameBuffer};
use tracewire_firmware::semihosting::{TraceFile, exit};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFER: FrameBuffer = [0; size_of::<FrameBuffer>()];
    static mut STORAGE: DecoderStorage = DecoderStorage::new();

    let mut uart = Uart::open();
    for decode in [in_pieces, through_reader] {
        let mut digest = Digest::default();
        let end = decode(StreamDecoder::new(BUFFER, &mut *STORAGE), &mut digest);
        uart.print_number("events", digest.events);
        uart.print_number("checksum", digest.checksum);
        uart.print_number("offset", end.unwrap_or_else(|error| error.offset()));
        uart.print(end.map_or_else(|error| error.kind().name(), |_| "ok"));
        uart.print("\n");
    }
    exit(true)
}

/// Feeds chunks of 1 to 16 bytes, as a UART's interrupt would. Gives the trace's length.
fn in_pieces(mut decoder: StreamDecoder<'_>, digest: &mut Digest) -> Result<u64, Error> {
    let (mut file, mut block, mut turn) = (TraceFile::open(), [0; 256], 0usize);
    while let len @ 1.. = file.receive(&mut block) {
        let mut rest = block.get(..len).unwrap_or_default();
        while !rest.is_empty() {
            let mut chunk;
            (chunk, rest) = rest.split_at_checked(turn % 16 + 1).unwrap_or((rest, &[]));
            turn = turn.wrapping_add(1);
            while let Some(event) = decoder.next_event(&mut chunk)? {
                digest.add(&event);
            }
        }
    }
    decoder.finish().map(|()| decoder.offset())
}

/// Lets an `embedded-io` reader pull 256 bytes at a time. Gives the trace's length.
fn through_reader(decoder: StreamDecoder<'_>, digest: &mut Digest) -> Result<u64, Error> {
    let mut chunk = [0; 256];
    let mut reader = EmbeddedReader::new(TraceFile::open(), &mut chunk, decoder);
    while let Some(event) = reader.next_event().map_err(|ReadError::Decode(error)| error)? {
        digest.add(&event);
    }
    Ok(reader.decoder().offset())
}
