//! Decodes a dial9 trace or, with the feature `ctf`, a CTF stream, and prints each event and how the trace ended.
//!
//! Each program in `bin/` runs this with the input and output of one kind of machine.

#![no_std]

#[cfg_attr(feature = "ctf", path = "ctf.rs")]
#[cfg_attr(not(feature = "ctf"), path = "dial9.rs")]
mod format;

use core::fmt::{self, Write};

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

/// Decodes the input.
///
/// # Safety
///
/// Call it only once, as it works in static memory.
pub unsafe fn run(read: Read, mut output: Output) {
    // SAFETY: The caller has promised the same.
    match unsafe { format::decode(read, &mut output) } {
        Ok(len) => writeln!(output, "{len} ok"),
        Err(error) => writeln!(output, "{} {}", error.offset(), error.kind().name()),
    }
    .unwrap();
}
