//! Runs the firmware on one emulated board, and holds what it prints against the host.
//!
//! Usage, from the repository's root: `tracewire-firmware-host BOARD PROGRAMS_FOLDER TRACEWIRE`

mod board;
mod ctf;
mod decoder;
#[path = "../../src/digest.rs"]
mod digest;
mod log;
mod recorder;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, programs, cli] = &arguments[..] else {
        bail!("usage: tracewire-firmware-host BOARD PROGRAMS_FOLDER TRACEWIRE");
    };
    let board = board::Board::new(name, Path::new(programs))?;
    decoder::real_trace(&board)?;
    decoder::conformance(&board)?;
    decoder::stack(&board)?;
    ctf::check(&board)?;
    recorder::check(&board, Path::new(cli))?;
    log::check(&board)
}

/// A file under `tests/data`, decompressed as far as it goes.
fn test_data(name: &str) -> Result<Vec<u8>> {
    let bytes = std::fs::read(Path::new("tests/data").join(name)).context(name.to_owned())?;
    if !name.ends_with(".gz") {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    match flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut plain) {
        Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(plain),
    }
}
