//! A tool: the whole trace is in a slice, and the answer is which tasks are polled most.
//!
//! `cargo run --example polls --features alloc tests/data/dial9/plain.bin`

use std::collections::BTreeMap;

use tracewire::dial9::{Decoder, Storage};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trace = std::fs::read(std::env::args_os().nth(1).ok_or("usage: polls TRACE")?)?;
    let mut decoder = Decoder::new(&trace, Storage::heap());
    let mut polls = BTreeMap::<String, u64>::new();
    while let Some(event) = decoder.next_event()? {
        if event.name() == "PollStartEvent"
            && let Some(place) = event.get("spawn_loc").and_then(|value| value.as_str())
        {
            *polls.entry(place.to_owned()).or_default() += 1;
        }
    }
    for (place, count) in polls {
        println!("{count:>8} {place:?}");
    }
    Ok(())
}
