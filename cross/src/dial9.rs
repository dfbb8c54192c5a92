//! Decodes a dial9 trace. A first byte `s` before it asks for the slice decoder, and `c` for the
//! stream decoder, which gets it in chunks.

use core::fmt::{self, Write};

use tracewire::Error;
use tracewire::dial9::{Decoder, Event, FixedStorage, StreamDecoder};

use crate::{Output, Read};

/// The AVR has 16 KiB of RAM in all.
#[cfg(target_pointer_width = "16")]
mod memory {
    pub(crate) type Storage = super::FixedStorage<64, 16, 4, 640, 128>;
    pub(crate) const BUFFER_LEN: usize = 1024;
}

/// Enough for every conformance case.
#[cfg(not(target_pointer_width = "16"))]
mod memory {
    pub(crate) type Storage = super::FixedStorage<4096, { 1 << 17 }, 16, { 1 << 17 }, 1024>;
    pub(crate) const BUFFER_LEN: usize = 10 << 20;
}

/// Returns the trace's length.
///
/// # Safety
///
/// Call it only once, as it works in static memory.
pub(crate) unsafe fn decode(read: Read, output: &mut Output) -> Result<u64, Error> {
    static mut STORAGE: memory::Storage = memory::Storage::new();
    static mut BUFFER: [u8; memory::BUFFER_LEN] = [0; memory::BUFFER_LEN];
    // SAFETY: These are the only references, as the function runs once.
    #[expect(static_mut_refs)]
    let (storage, buffer) = unsafe { (&mut STORAGE, &mut BUFFER) };

    let mut choice = [0];
    read(&mut choice);
    match &choice {
        b"s" => decode_slice(Decoder::new(read_to_end(read, buffer), storage), output),
        b"c" => decode_chunks(StreamDecoder::new(buffer, storage), read, output),
        _ => panic!("the first byte names no decoder"),
    }
}

fn read_to_end(read: Read, buffer: &mut [u8]) -> &[u8] {
    let mut len = 0;
    while let more @ 1.. = read(&mut buffer[len..]) {
        len += more;
    }
    assert!(len < buffer.len(), "the trace does not fit the buffer");
    &buffer[..len]
}

/// Returns the trace's length.
fn decode_slice(mut decoder: Decoder<'_>, output: &mut Output) -> Result<u64, Error> {
    while let Some(event) = decoder.next_event()? {
        print(&event, output).unwrap();
    }
    Ok(decoder.offset())
}

/// Returns the trace's length.
fn decode_chunks(
    mut decoder: StreamDecoder<'_>,
    read: Read,
    output: &mut Output,
) -> Result<u64, Error> {
    let mut block = [0; 512];
    while let len @ 1.. = read(&mut block) {
        for mut chunk in block[..len].chunks(7) {
            while let Some(event) = decoder.next_event(&mut chunk)? {
                print(&event, output).unwrap();
            }
        }
    }
    decoder.finish().map(|()| decoder.offset())
}

fn print(event: &Event<'_>, output: &mut Output) -> fmt::Result {
    write!(output, "{} {event}", event.offset())?;
    for (key, value) in event.fields().flat_map(|(field, _)| field.annotations()) {
        write!(output, " [{key:?}={value:?}]")?;
    }
    writeln!(output)
}
