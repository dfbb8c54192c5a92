//! Compiles CTF metadata from standard input to a table on standard output.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let mut file = Vec::new();
    stdin().read_to_end(&mut file)?;
    Ok(stdout().write_all(tracewire::ctf::Metadata::new(&file)?.table_bytes())?)
}
