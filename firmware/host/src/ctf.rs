//! The CTF decoder, with tables that are compiled here.

use anyhow::{Result, ensure};
use tracewire::ctf::{Metadata, StreamDecoder};

use crate::board::Board;
use crate::digest::Digest;
use crate::test_data;

pub fn check(board: &Board) -> Result<()> {
    let mut total = 0;
    for (trace, file) in
        [("zephyr-shaped", "channel0_0"), ("barectf-bits", "stream"), ("lttng-threads", "c_0")]
    {
        let metadata = Metadata::new(&test_data(&format!("ctf/{trace}/metadata"))?)?;
        let (table, whole) = (metadata.table_bytes(), test_data(&format!("ctf/{trace}/{file}"))?);
        for stream in [&whole[..], &[&whole[..300], &whole[303..]].concat()] {
            let (mut decoder, mut rest) =
                (StreamDecoder::heap(metadata.table()).recovering(), stream);
            let mut digest = Digest::default();
            while let Ok(Some(event)) = decoder.next_event(&mut rest) {
                digest.add_ctf(&event);
            }
            let end = decoder.finish().map_or_else(|error| error.kind().name(), |()| "ok");
            let Digest { events, checksum } = digest;
            let host = format!("events {events:016x} checksum {checksum:016x} {end}");
            let input = [&u16::try_from(table.len())?.to_le_bytes(), table, stream].concat();
            let printed = String::from_utf8(board.run("ctf", &input)?)?;
            ensure!(
                events > 0 && printed == host,
                "{trace}: {} printed {printed}, and the host {host}",
                board.name
            );
            total += events;
        }
    }
    println!(
        "{}: {total} CTF events, of whole and of damaged streams, are as on the host",
        board.name
    );
    Ok(())
}
