//! Streams CTF through the decoder in small chunks, and prints what it held and how it ended. The
//! input is the length of a table in two bytes, the table, and then the stream.

#![no_std]
#![no_main]

use tracewire::Error;
use tracewire::ctf::{StreamDecoder, Table};
use tracewire_firmware::board::Uart;
use tracewire_firmware::digest::Digest;
use tracewire_firmware::semihosting::{TraceFile, exit};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut TABLE: [u8; 4096] = [0; 4096];

    let (mut uart, mut file, mut len) = (Uart::open(), TraceFile::open(), [0; 2]);
    file.receive(&mut len);
    let table = TABLE.get_mut(..u16::from_le_bytes(len).into()).unwrap_or_default();
    file.receive(table);
    let mut digest = Digest::default();
    let end = decode(table, file, &mut digest);
    uart.print_number("events", digest.events);
    uart.print_number("checksum", digest.checksum);
    uart.print(end.map_or_else(|error| error.kind().name(), |()| "ok"));
    exit(true)
}

fn decode(table: &[u8], mut file: TraceFile, digest: &mut Digest) -> Result<(), Error> {
    let (mut buffer, mut block) = ([0; 256], [0; 13]);
    let mut decoder = StreamDecoder::new(Table::new(table)?, &mut buffer).recovering();
    while let len @ 1.. = file.receive(&mut block) {
        let mut chunk = block.get(..len).unwrap_or_default();
        while let Some(event) = decoder.next_event(&mut chunk)? {
            digest.add_ctf(&event);
        }
    }
    decoder.finish()
}
