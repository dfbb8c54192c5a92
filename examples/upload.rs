//! A service: an upload from a stranger is read in bounded memory, and gets a verdict.
//!
//! `cargo run --example upload --features std < tests/data/dial9/plain.bin`

use std::io;

use tracewire::dial9::{ReadError, Reader};
use tracewire::{ErrorClass, Limits};

const LIMITS: Limits = Limits::new().with_max_frame_len(1 << 20).with_max_storage(8 << 20);

fn main() -> io::Result<()> {
    let (mut reader, mut events) = (Reader::new(io::stdin()).with_limits(LIMITS), 0);
    let verdict = loop {
        match reader.next_event() {
            Ok(Some(_)) => events += 1,
            Ok(None) => break "accepted".to_owned(),
            Err(ReadError::Decode(error)) if error.kind().class() == ErrorClass::Truncated => {
                break format!("accepted up to byte {}", error.offset());
            }
            Err(ReadError::Decode(error)) => break format!("refused {error}"),
            Err(ReadError::Io(error)) => return Err(error),
        }
    };
    println!("{events} events, {verdict}");
    Ok(())
}
