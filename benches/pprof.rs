//! Indexes a profile and visits every sample, location id, value and label, beside prost.
//!
//!     TRACEWIRE_PPROF=large.pb.gz cargo bench --features pprof --bench pprof
//!
//! That command leaves out `alloc`, so the library allocates nothing. Times are the thread's CPU time.

#[path = "support/cpu_time.rs"]
mod cpu_time;
#[path = "support/events.rs"]
mod events;
#[path = "../tests/pprof/schema.rs"]
mod schema;

use std::fs::File;
use std::hint::black_box;
use std::io::Read;

use criterion::Criterion;
use prost::Message;
use tracewire::pprof::{Decoder, LabelValue, Slot, slots_needed};

/// Depends on every number, and on their order.
#[derive(Debug, Default, PartialEq)]
struct Digest(u64);

impl Digest {
    fn add(&mut self, number: u64) {
        self.0 = self.0.rotate_left(5).wrapping_add(number);
    }
}

fn ours(input: &[u8], slots: &mut [Slot]) -> Digest {
    let (mut decoder, mut digest) = (Decoder::new(input, slots).unwrap(), Digest::default());
    while let Some(sample) = decoder.next_sample().unwrap() {
        sample.locations().for_each(|id| digest.add(id.0));
        sample.values().for_each(|value| digest.add(value.cast_unsigned()));
        for label in sample.labels() {
            digest.add(label.key.0);
            digest.add(match label.value {
                LabelValue::Text(text) => text.0,
                LabelValue::Number(number, unit) => number.cast_unsigned() ^ unit.0,
            });
        }
    }
    digest
}

/// prost checks no reference and, with strings as bytes, no UTF-8.
fn theirs(input: &[u8]) -> Digest {
    let (profile, mut digest) = (schema::Profile::decode(input).unwrap(), Digest::default());
    for sample in &profile.sample {
        sample.location_id.iter().for_each(|&id| digest.add(id));
        sample.value.iter().for_each(|value| digest.add(value.cast_unsigned()));
        for label in sample.label.iter().filter(|l| (l.str, l.num, l.num_unit) != (0, 0, 0)) {
            let value = if label.str == 0 { label.num ^ label.num_unit } else { label.str };
            digest.add(label.key.cast_unsigned());
            digest.add(value.cast_unsigned());
        }
    }
    digest
}

fn visit(criterion: &mut Criterion) {
    let path = std::env::var_os("TRACEWIRE_PPROF");
    let file = File::open(path.unwrap_or("tests/data/pprof/go-cpu.pb.gz".into())).unwrap();
    let mut input = Vec::new();
    flate2::read::MultiGzDecoder::new(file).read_to_end(&mut input).unwrap();
    let mut slots = vec![Slot::EMPTY; slots_needed(&input)];
    assert_eq!(ours(&input, &mut slots), theirs(&input));

    let samples = schema::Profile::decode(&*input).unwrap().sample.len();
    let mut group = events::group(criterion, "pprof", samples as u64);
    cpu_time::bench(&mut group, "tracewire", || ours(black_box(&input), &mut slots));
    cpu_time::bench(&mut group, "prost", || theirs(black_box(&input)));
}

fn main() {
    visit(&mut Criterion::default().configure_from_args());
}
