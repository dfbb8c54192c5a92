//! dial9, on literal bytes and real traces. The properties are in `crates/properties`.

mod conformance;
mod encoder;
mod kit;
mod limits;
mod peer;
mod reader;
mod recovery;
mod rewrite;
mod spec;
mod storage;
mod typed;

use std::io::Read;
use std::path::PathBuf;

use tracewire::dial9::{Decoder, Storage};
use tracewire::{ErrorKind, Limits};

fn data(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/data", name].iter().collect()
}

/// A file of `tests/data`, decompressed as far as it goes.
fn read(name: &str) -> Vec<u8> {
    let file = std::fs::read(data(name)).unwrap();
    if !name.ends_with(".gz") {
        return file;
    }
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(&file[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

/// Each event as a line, and what stopped the decoder.
fn lines_under(trace: &[u8], limits: Limits) -> (Vec<String>, Option<ErrorKind>) {
    let (mut decoder, mut lines) =
        (Decoder::new(trace, Storage::heap()).with_limits(limits), Vec::new());
    loop {
        match decoder.next_event() {
            Ok(Some(event)) => lines.push(event.to_string()),
            end => return (lines, end.err().map(|error| error.kind())),
        }
    }
}

/// Each event of a sound trace as a line.
fn lines(trace: &[u8]) -> Vec<String> {
    let (lines, error) = lines_under(trace, Limits::new());
    assert_eq!(error, None);
    lines
}
