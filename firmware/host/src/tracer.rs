//! The tracer's stream, as `tracewire cat --recover` reads it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tracewire::dial9::{HEADER, Tracer};

use crate::board::Board;

/// The firmware's batch length, and the frames of the one event that may run past it.
const LONGEST_BATCH: usize = 1024 + 128;

pub fn check(board: &Board, cli: &Path) -> Result<()> {
    let cat = |stream: &[u8]| -> Result<Vec<Value>> {
        let output =
            Command::new(cli).args(["cat", "--recover"]).arg(board.load(stream)?).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        Ok(lines.collect::<Result<_, _>>()?)
    };
    let stream = board.run("tracer", &[])?;
    let events = cat(&stream)?;
    let dropped = dropped_events(&events)?;
    let count = |name: &str| events.iter().filter(|event| event["event"] == name).count();
    let (steps, ticks, gaps) = (count("Step"), count("Tick"), count(Tracer::DROPPED_EVENT));
    ensure!(steps > 0 && ticks > 0 && gaps > 0, "{steps} steps, {ticks} ticks and {gaps} gaps");
    ensure!(events.last().is_some_and(|last| last["event"] == "Done"), "the stream is unfinished");

    for late in [1, 700, stream.len() / 3, stream.len() / 2] {
        let header = stream[late..].windows(HEADER.len()).position(|bytes| bytes == HEADER);
        let joined = late + header.filter(|&at| at < LONGEST_BATCH).context("no batch begins")?;
        let missed = cat(&stream[..joined])?.len();
        ensure!(
            cat(&stream[late..])? == events[missed..],
            "a host that attaches at byte {late} does not get every event from byte {joined} on"
        );
    }
    println!(
        "{}: the tracer sent {steps} events from its loop and {ticks} from an interrupt, and \
         counted all {dropped} that it dropped in {gaps} gaps; a late host catches up",
        board.name
    );
    Ok(())
}

/// Checks that serial numbers skip just where the stream says so, and by just as much.
fn dropped_events(events: &[Value]) -> Result<u64> {
    let (mut serial, mut total) = (0, 0);
    for event in events {
        let fields = &event["fields"];
        if event["event"] == Tracer::DROPPED_EVENT {
            let count = fields["count"].as_u64().context("a gap has no count")?;
            (serial, total) = (serial + count, total + count);
            ensure!(count > 0 && fields["total"] == total, "{total} were dropped by {event}");
        } else {
            serial += 1;
            ensure!(fields["serial"] == serial, "serial {serial} was due, not {event}");
        }
    }
    Ok(total)
}
