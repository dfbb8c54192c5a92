//! Decodes a CTF stream, which comes behind the length of its table in two bytes and that table.

use core::fmt::Write;

use tracewire::Error;
use tracewire::ctf::{StreamDecoder, Table, Value};

use crate::{Output, Read};

/// Returns the stream's length.
///
/// # Safety
///
/// It asks for nothing, and is `unsafe` only to be like that of dial9.
pub(crate) unsafe fn decode(read: Read, output: &mut Output) -> Result<u64, Error> {
    let (mut len, mut table, mut block, mut buffer) = ([0; 2], [0; 3072], [0; 64], [0; 256]);
    fill(read, &mut len);
    let table = &mut table[..u16::from_le_bytes(len).into()];
    fill(read, table);
    let mut decoder = StreamDecoder::new(Table::new(table)?, &mut buffer);
    while let len @ 1.. = read(&mut block) {
        let mut chunk = &block[..len];
        while let Some(event) = decoder.next_event(&mut chunk)? {
            write!(output, "{} {:?}", event.name(), event.timestamp_ns()).unwrap();
            for item in event.context().chain(event.fields()) {
                match item.value {
                    Value::F32(number) => write!(output, " {}", number.to_bits()),
                    Value::F64(number) => write!(output, " {}", number.to_bits()),
                    value => write!(output, " {value:?}"),
                }
                .unwrap();
            }
            writeln!(output).unwrap();
        }
    }
    decoder.finish().map(|()| decoder.offset())
}

fn fill(read: Read, mut room: &mut [u8]) {
    while !room.is_empty() {
        let len = read(room);
        assert!(len > 0, "the input ends in its table");
        room = &mut room[len..];
    }
}
