//! Profiles from Go's runtime, beside what Google's `profile` package reads in them.

use std::fs::File;
use std::io::Read;

use prost::Message;
use serde_json::{Map, Value, json};
use tracewire::pprof::{Decoder, Frame, LabelValue, Slot, slots_needed};

use crate::mirror::{as_go_reads, read};

pub(crate) const NAMES: [&str; 4] = ["go-cpu", "go-cpu-unpacked-unknown", "go-heap", "edge-cases"];

pub(crate) fn gunzip(name: &str) -> Vec<u8> {
    let file = File::open(format!("{}/tests/data/pprof/{name}.gz", env!("CARGO_MANIFEST_DIR")));
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file.unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn resolved_samples(input: &[u8]) -> Vec<Value> {
    let mut slots = vec![Slot::EMPTY; slots_needed(input)];
    let mut decoder = Decoder::new(input, &mut slots).unwrap();
    let profile = decoder.profile();
    let text = |id| profile.string(id).unwrap().to_string();
    let name = |frame: Frame<'_>| match frame.name.filter(|name| *name != "") {
        Some(name) => name.to_string(),
        None => format!("{:#x}", frame.location.address),
    };
    let samples = std::iter::from_fn(|| decoder.next_sample().unwrap()).map(|sample| {
        let types = profile.sample_types().map(|sample_type| text(sample_type.name));
        let values: Map<_, _> = types.zip(sample.values().map(Value::from)).collect();
        let mut labels = Map::new();
        for label in sample.labels() {
            let list = labels.entry(text(label.key)).or_insert(json!([])).as_array_mut().unwrap();
            list.push(match label.value {
                LabelValue::Text(id) => text(id).into(),
                LabelValue::Number(number, _) => number.into(),
            });
        }
        let stack: Vec<_> = profile.frames(&sample).map(name).collect();
        let outermost = profile.frames(&sample).filter(|frame| !frame.is_inlined);
        assert_eq!(outermost.count(), sample.locations().count());
        json!({"values": values, "stack": stack, "labels": labels})
    });
    samples.collect()
}

#[test]
fn samples_resolve_as_in_go() {
    for name in NAMES {
        let expected = gunzip(&format!("{name}.expected.jsonl"));
        let lines = serde_json::Deserializer::from_slice(&expected).into_iter::<Value>();
        let expected: Vec<_> = lines.map(|line| line.unwrap()["fields"].take()).collect();
        assert_eq!(resolved_samples(&gunzip(&format!("{name}.pb"))), expected, "{name}");
    }
}

#[test]
fn every_field_is_as_prost_reads_it() {
    for name in NAMES {
        let input = gunzip(&format!("{name}.pb"));
        let theirs = as_go_reads(Message::decode(&*input).unwrap());
        assert_eq!(read(&input).unwrap(), theirs.unwrap(), "{name}");
    }
}
