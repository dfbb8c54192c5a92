//! Prints what `dial9-trace-format` reads in a file, for `scripts/find-differences`: the name and
//! the timestamp of each event, and then whether the trace was sound.

use std::{env, fs};

use dial9_trace_format::decoder::Decoder;
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trace = fs::read(env::args_os().nth(1).ok_or("give a file")?)?;
    let mut events = Vec::new();
    let is_sound = Decoder::new(&trace).is_some_and(|mut decoder| {
        decoder.for_each_event(|event| events.push(json!([event.name, event.timestamp_ns]))).is_ok()
    });
    println!("{}", json!({"events": events, "is_sound": is_sound}));
    Ok(())
}
