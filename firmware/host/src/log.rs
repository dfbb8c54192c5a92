//! The firmware's defmt output, which must read as `Display` does on the host.

use anyhow::{Context, Result, ensure};
use defmt_decoder::Table;
use tracewire::dial9::{Decoder, Storage};

use crate::board::Board;
use crate::test_data;

pub fn check(board: &Board) -> Result<()> {
    let table = Table::parse(&std::fs::read(board.program("log"))?)?.context("no defmt table")?;
    let names = [
        "every-type-optional",
        "depth-32",
        "invalid-utf8",
        "batch-forgets-pools",
        "unknown-type-id",
    ];
    let mut trace = Vec::new();
    for name in names {
        trace.extend(test_data(&format!("conformance/{name}.bin"))?);
    }

    let (mut decoder, mut expected) = (Decoder::new(&trace, Storage::heap()), Vec::new());
    while let Ok(Some(event)) = decoder.next_event() {
        expected.push(event.to_string());
    }
    let error = decoder.next_event().err().context("the last case does not fail")?;
    let id = error.detail().context("the error names no id")?;
    expected.push(format!("Decode(at byte {}: UnknownTypeId ({id}))", error.offset()));

    let mut log = &board.run("log", &trace)?[..];
    for expected in &expected {
        let (frame, len) = table.decode(log)?;
        let line = frame.display_message().to_string();
        ensure!(line == *expected, "defmt gave\n{line}\nand the host\n{expected}");
        log = &log[len..];
    }
    ensure!(log.is_empty(), "the firmware logged more than the host");
    println!("{}: {} defmt messages read as on the host", board.name, expected.len());
    Ok(())
}
