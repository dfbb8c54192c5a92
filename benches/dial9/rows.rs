//! The jobs that both sides do, on the trace that `TRACEWIRE_TRACE` names or else on our own.

mod decode;
mod typed;

use std::io::Read;
use std::path::PathBuf;
use std::rc::Rc;

/// Does a job and returns a checksum of the result.
pub(crate) type Side<'a> = Box<dyn Fn() -> u64 + 'a>;

pub(crate) struct Row<'a> {
    pub(crate) name: &'static str,
    /// How many events the job reads or writes.
    pub(crate) events: u64,
    pub(crate) ours: Side<'a>,
    pub(crate) peers: Side<'a>,
}

/// The rows, after a check that both sides of each give the same result.
pub(crate) fn rows(trace: &[u8]) -> Vec<Row<'_>> {
    type Job = fn(&[u8]) -> u64;
    let events = decode::validate(trace);
    let row = |name, ours: Job, peers: Job| Row {
        name,
        events,
        ours: Box::new(move || ours(trace)),
        peers: Box::new(move || peers(trace)),
    };
    let mut rows = vec![
        row("decode", decode::slice, decode::peer),
        row("stream", decode::stream, decode::peer),
        row("validate", decode::validate, decode::peer_validate),
        row("serde", typed::deserialize, typed::peer_deserialize),
    ];

    // The two sides pick other ids, so their traces are compared by what they hold.
    let events = Rc::new(typed::record(trace));
    assert_eq!(decode::peer(&typed::encode(&events)), decode::slice(&typed::peer_encode(&events)));
    let side = |encode: fn(&[typed::Recorded]) -> Vec<u8>| -> Side<'_> {
        let events = Rc::clone(&events);
        Box::new(move || encode(&events).len() as u64)
    };
    rows.push(Row {
        name: "encode",
        events: events.len() as u64,
        ours: side(typed::encode),
        peers: side(typed::peer_encode),
    });

    for Row { name, ours, peers, .. } in &rows {
        assert_eq!(ours(), peers(), "the two sides of `{name}` differ");
    }
    rows
}

pub(crate) fn trace() -> Vec<u8> {
    let ours = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/dial9/cpu.bin.gz");
    let path = PathBuf::from(std::env::var_os("TRACEWIRE_TRACE").unwrap_or(ours.into()));
    let file = std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    if !file.starts_with(&[0x1f, 0x8b]) {
        return file;
    }
    let mut trace = Vec::new();
    flate2::read::MultiGzDecoder::new(&file[..]).read_to_end(&mut trace).expect("sound gzip data");
    trace
}
