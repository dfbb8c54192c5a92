//! What the recorder sends, as `tracewire` reads it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::board::Board;

/// The flight recorder's ring, and what one of its events takes of that.
const RING_BYTES: u64 = 4096;
const EVENT_BYTES: u64 = 16;

/// The events of one boot, whose serial numbers have been checked against its gaps.
#[derive(Default)]
struct Boot {
    events: u64,
    interrupts: u64,
    missing: u64,
    names: Vec<String>,
}

pub fn check(board: &Board, cli: &Path) -> Result<()> {
    let read =
        |capture: &[u8]| boots(&run(Command::new(cli).arg("cat").arg(board.load(capture)?))?);

    let capture = board.run("recorder", &[])?;
    let [Boot { events, interrupts, missing, .. }] = read(&capture)?[..] else {
        anyhow::bail!("it restarted")
    };
    ensure!(interrupts > 5 && missing > 100 && events + missing >= 3000 + interrupts);
    let late = &read(&capture[capture.len() / 3..])?[0];
    ensure!(late.events > events / 2 && late.events + late.missing == events + missing);
    println!(
        "{}: the recorder sent {events} events, {interrupts} of them from an interrupt, and counted {missing} \
         that it dropped; a late host read {}",
        board.name, late.events
    );

    let over_rtt = &read(&board.run("rtt", &[])?)?[0];
    ensure!((over_rtt.events, over_rtt.missing) == (3000, 0));
    println!("{}: all {} events came over RTT", board.name, over_rtt.events);

    let after_reset = read(&board.run("flight", &[])?)?;
    ensure!(after_reset.len() == 2 && after_reset[1].events == 1);
    let mut unload = Command::new(cli);
    unload
        .args(["record", "--memory", "-o", "-", "--elf"])
        .arg(board.program("flight"))
        .arg(board.path("ram.bin"));
    let from_dump = read(&run(&mut unload)?)?;
    for (how, boot) in [("after a reset", &after_reset[0]), ("from a dump", &from_dump[0])] {
        let percent = boot.events * EVENT_BYTES * 100 / RING_BYTES;
        // The task's name was the first event, and has been overwritten.
        ensure!(percent >= 90 && boot.events + boot.missing == 5001 && boot.names == ["main"]);
        println!("{}: {percent}% of the flight recorder's ring came back {how}", board.name);
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

fn boots(lines: &[u8]) -> Result<Vec<Boot>> {
    let (mut boots, mut latest_ns, mut offset) = (vec![Boot::default()], 0, None);
    for event in serde_json::Deserializer::from_slice(lines).into_iter::<Value>() {
        let (event, boot) = (event?, boots.last_mut().context("there is a boot")?);
        let (fields, time_ns) =
            (&event["fields"], event["timestamp_ns"].as_u64().context("no time")?);
        match event["event"].as_str().context("no name")? {
            "TraceRestart" => {
                boots.push(Boot::default());
                (latest_ns, offset) = (0, None);
            }
            "TraceGap" => boot.missing += fields["count"].as_u64().context("a gap has no count")?,
            "TaskName" => boot.names.push(fields["name"].as_str().context("no name")?.into()),
            _ => {
                // Only a name can come before the numbered events.
                let before =
                    boot.events + boot.missing - fields["serial"].as_u64().context("no serial")?;
                ensure!(
                    *offset.get_or_insert(before) == before && before <= 1,
                    "{event} is out of place"
                );
                boot.events += 1;
                boot.interrupts += u64::from(fields["is_interrupt"] == true);
            }
        }
        ensure!(std::mem::replace(&mut latest_ns, time_ns) <= time_ns, "{event} goes back in time");
    }
    Ok(boots)
}
