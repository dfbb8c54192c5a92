//! The decoder's results and its stack.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use tracewire::dial9::{Decoder, Storage};

use crate::board::Board;
use crate::digest::Digest;
use crate::test_data;

/// The cases that need more memory than the firmware has, and must say so.
const TOO_LARGE: [&str; 2] = ["colliding-pool-ids.bin.gz", "wide-schema.bin"];

/// How a trace decodes on the host, as one slice with heap storage.
struct Outcome {
    digest: Digest,
    offset: u64,
    end: &'static str,
}

impl Outcome {
    fn of(trace: &[u8]) -> Self {
        let (mut decoder, mut digest) = (Decoder::new(trace, Storage::heap()), Digest::default());
        let end = loop {
            match decoder.next_event() {
                Ok(Some(event)) => digest.add(&event),
                Ok(None) => break "ok",
                Err(error) => break error.kind().name(),
            }
        };
        Self { digest, offset: decoder.offset(), end }
    }

    /// Checks that the board gets the same, both ways that it reads a trace.
    fn compare(&self, board: &Board, trace: &[u8]) -> Result<()> {
        let Self { digest: Digest { events, checksum }, offset, end } = self;
        let host =
            format!("events {events:016x} checksum {checksum:016x} offset {offset:016x} {end}\n");
        let printed = String::from_utf8(board.run("decoder", trace)?)?;
        ensure!(printed == host.repeat(2), "{} printed\n{printed}and the host\n{host}", board.name);
        Ok(())
    }
}

pub fn real_trace(board: &Board) -> Result<()> {
    let trace = test_data("dial9/plain.bin")?;
    let outcome = Outcome::of(&trace);
    let Digest { events, checksum } = outcome.digest;
    ensure!(outcome.end == "ok" && events > 0, "plain.bin does not decode on the host");
    outcome.compare(board, &trace)?;
    println!(
        "{}: plain.bin has {events} events with checksum {checksum:016x}, as on the host",
        board.name
    );
    Ok(())
}

pub fn conformance(board: &Board) -> Result<()> {
    let cases: Map<String, Value> =
        serde_json::from_slice(&test_data("conformance/expected.json")?)?;
    for (name, expected) in &cases {
        let trace = test_data(&format!("conformance/{name}"))?;
        if TOO_LARGE.contains(&name.as_str()) {
            let printed = String::from_utf8(board.run("decoder", &trace)?)?;
            ensure!(printed.matches("storage_full").count() == 2, "{name}: {printed}");
            continue;
        }
        let outcome = Outcome::of(&trace);
        let events = expected["events"].as_array().context("a case has no events")?.len();
        ensure!(
            outcome.digest.events == events as u64
                && expected["offset"] == outcome.offset
                && expected["error"].as_str().is_none_or(|kind| kind == outcome.end),
            "{name}: the host disagrees with expected.json"
        );
        outcome.compare(board, &trace).context(name.clone())?;
    }
    let (all, refused) = (cases.len(), TOO_LARGE.len());
    println!(
        "{}: {} conformance cases agree, and {refused} are refused as too large",
        board.name,
        all - refused
    );
    Ok(())
}

/// The peak over the deepest legal input, and inputs with every frame kind and field type.
pub fn stack(board: &Board) -> Result<()> {
    let (mut peak, mut state) = (0, 0);
    for name in [
        "conformance/depth-32.bin",
        "conformance/depth-33.bin",
        "conformance/every-type.bin",
        "conformance/every-type-optional.bin",
        "conformance/invalid-utf8-pooled.bin",
        "conformance/pooled-in-list.bin",
        "conformance/schema-repeated.bin",
        "conformance/sparse-ids.bin",
        "dial9/plain.bin",
    ] {
        let printed = String::from_utf8(board.run("stack", &test_data(name)?)?)?;
        let number = |position| -> Result<u32> {
            let word = printed.split(' ').nth(position).context("no figure was printed")?;
            Ok(u32::from_str_radix(word, 16)?)
        };
        (peak, state) = (number(1)?.max(peak), number(3)?);
    }
    ensure!(peak > state, "the paint shows less than the decoder's own {state} bytes");
    println!(
        "{}: the decoder takes {peak} bytes of stack, of which {state} are its state",
        board.name
    );
    Ok(())
}
