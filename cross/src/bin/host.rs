//! For the host, whose output the other machines must match.

use std::io::{Read, Write, stdin, stdout};

use tracewire_cross::{Output, run};

fn main() {
    let output = Output(|bytes| stdout().write_all(bytes).unwrap());
    // SAFETY: This is the only call.
    unsafe { run(|buffer| stdin().read(buffer).unwrap(), output) }
}
