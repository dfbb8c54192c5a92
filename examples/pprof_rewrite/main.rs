//! Decodes the uncompressed profile on standard input, and encodes it again on standard output.
//!
//!     gunzip < cpu.pb.gz | cargo run --features std,pprof --example pprof_rewrite | gzip > copy.pb.gz

use std::io::{self, Read, Write};

mod rewrite;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut input, mut output) = (Vec::new(), Vec::new());
    io::stdin().read_to_end(&mut input)?;
    rewrite::rewrite(&input, &mut output)?;
    Ok(io::stdout().write_all(&output)?)
}
