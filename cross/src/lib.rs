//! Decodes a dial9 trace or a CTF stream, and prints each event and how the trace ended.
//!
//! Each program in `bin/` runs this with the input and output of one kind of machine.

#![no_std]

mod ctf;

use core::fmt::{self, Write};

use tracewire::Error;
use tracewire::dial9::{Decoder, Event, FixedStorage, StreamDecoder};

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

/// Fills a part of the buffer with input and returns its length, which is 0 at the end.
pub type Read = fn(&mut [u8]) -> usize;

/// Sends all of the bytes to the output.
pub struct Output(pub fn(&[u8]));

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0(text.as_bytes());
        Ok(())
    }
}

/// Decodes the input, whose first byte is `s` for the slice decoder or `c` for the stream decoder,
/// which gets the trace in chunks, or `t` for CTF.
///
/// # Safety
///
/// Call it only once, as it works in static memory.
pub unsafe fn run(read: Read, mut output: Output) {
    static mut STORAGE: memory::Storage = memory::Storage::new();
    static mut BUFFER: [u8; memory::BUFFER_LEN] = [0; memory::BUFFER_LEN];
    // SAFETY: These are the only references, as the function runs once.
    #[expect(static_mut_refs)]
    let (storage, buffer) = unsafe { (&mut STORAGE, &mut BUFFER) };

    let mut choice = [0];
    read(&mut choice);
    let end = match &choice {
        b"s" => decode_slice(Decoder::new(read_to_end(read, buffer), storage), &mut output),
        b"c" => decode_chunks(StreamDecoder::new(buffer, storage), read, &mut output),
        b"t" => ctf::decode(read, buffer, &mut output),
        _ => panic!("the first byte names no decoder"),
    };
    match end {
        Ok(len) => writeln!(output, "{len} ok"),
        Err(error) => writeln!(output, "{} {}", error.offset(), error.kind().name()),
    }
    .unwrap();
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
