//! Enumerates every field of a `.dat` file beside `tracepoint_decode`, and of a perf.data file.
//!
//!     TRACEWIRE_DAT=events.dat TRACEWIRE_PERF=perf.data cargo bench --features perf --bench eventheader
//!
//! Without a variable, a file from our encoder stands in. That command leaves out `alloc`, so the library allocates nothing. Times are the thread's CPU time; `scripts/instructions` counts instructions.

#[path = "support/cpu_time.rs"]
mod cpu_time;
#[path = "support/events.rs"]
mod events;

use std::hint::black_box;

use criterion::Criterion;
use tracepoint_decode::{EventHeaderEnumeratorContext, EventHeaderEnumeratorState as State};
use tracewire::eventheader::{self, Arg, Arity, Draft, Encoding, Field, Item, TracepointName};
use tracewire::perf::{self, Attr, Parts, Recording, Slot, Source, Storage};
use tracewire::sink::SliceSink;

/// Depends on where every name and value lies, on their lengths and types, and on their order.
#[derive(Debug, Default, PartialEq)]
struct Digest {
    events: u64,
    hash: u64,
}

fn place(bytes: &[u8]) -> u64 {
    (bytes.as_ptr().addr() + 2 * bytes.len()) as u64
}

impl Digest {
    fn add(&mut self, number: u64) {
        self.hash = self.hash.rotate_left(5).wrapping_add(number);
    }

    fn add_event(&mut self, name: &[u8], keyword: u64, id: u16) {
        self.events += 1;
        self.add(place(name) ^ keyword ^ u64::from(id));
    }

    fn add_value(&mut self, name: &[u8], encoding: u8, format: u8, tag: u16, bytes: &[u8]) {
        self.add((place(name) ^ place(bytes)) + u64::from(encoding ^ format) + u64::from(tag));
    }

    #[inline(always)]
    fn add_item(&mut self, item: Item<'_>) {
        match item {
            Item::Value(field, datum) => {
                let (encoding, format) = (field.encoding().code(), field.format().code());
                let name = field.name().full().as_bytes();
                self.add_value(name, encoding, format, field.tag(), datum.bytes());
            }
            Item::ArrayStart(field, _) | Item::StructStart(field) => {
                self.add(place(field.name().full().as_bytes()));
            }
            Item::ArrayEnd | Item::StructEnd => self.add(1),
        }
    }
}

#[inline(never)]
fn enumerate_with_tracewire(file: &[u8]) -> Digest {
    let (mut decoder, mut digest) = (eventheader::Decoder::new(file), Digest::default());
    while let Some(event) = decoder.next_event().unwrap() {
        let name = event.name().unwrap().full().as_bytes();
        digest.add_event(name, event.tracepoint().keyword(), event.header().id);
        let mut items = event.items();
        while let Some(item) = items.next_item().unwrap() {
            digest.add_item(item);
        }
    }
    digest
}

/// The peer has no reader for the records, and wants each tracepoint's name as a `str`.
#[inline(never)]
fn enumerate_with_peer(mut file: &[u8]) -> Digest {
    let (mut context, mut digest) = (EventHeaderEnumeratorContext::new(), Digest::default());
    while let Some(size) = file.first_chunk() {
        let record;
        (record, file) = file.split_at(u32::from_le_bytes(*size) as usize);
        let name = std::ffi::CStr::from_bytes_until_nul(&record[4..]).unwrap().to_str().unwrap();
        let bytes = &record[4 + name.len() + 1..];
        let mut fields = context.enumerate_with_name_and_data(name, bytes, 4096).unwrap();
        let event = fields.event_info();
        digest.add_event(event.name_bytes(), event.keyword(), event.header().id);
        while fields.move_next() {
            let item = fields.item_info();
            match fields.state() {
                State::Value => {
                    let of = item.metadata();
                    let (encoding, format) = (of.encoding().as_int(), of.format().as_int());
                    let bytes = item.value().bytes();
                    digest.add_value(item.name_bytes(), encoding, format, of.field_tag(), bytes);
                }
                State::ArrayBegin | State::StructBegin => digest.add(place(item.name_bytes())),
                _ => digest.add(1),
            }
        }
    }
    digest
}

fn enumerate_perf(file: &[u8], slots: &mut [Slot], text: &mut [u8]) -> Digest {
    let mut decoder = perf::Decoder::new(file, Storage::new(slots, text));
    let mut digest = Digest::default();
    while let Some(sample) = decoder.next_sample().unwrap() {
        digest.events += 1;
        digest.add(sample.parts().time.unwrap_or_default());
        let Some(tracepoint) = sample.tracepoint() else { continue };
        if let Some(event) = tracepoint.event().unwrap() {
            let mut items = event.items();
            while let Some(item) = items.next_item().unwrap() {
                digest.add_item(item);
            }
        } else {
            let mut items = tracepoint.items();
            while let Some(item) = items.next_item().unwrap() {
                digest.add_item(item);
            }
        }
    }
    digest
}

const FIELDS: &[Field<'_>] = &[
    Field::new("path", Encoding::ZString8),
    Field::structure("ranges", 2).with_arity(Arity::Variable),
    Field::new("start", Encoding::Value64),
    Field::new("len", Encoding::Value32),
];
const DRAFT: Draft<'_> = Draft::new(TracepointName::new("Files", 5, 1), "Read", FIELDS);
const VALUES: &[Arg<'_>] =
    &[Arg::Bytes(b"/etc/hosts"), Arg::Count(1), Arg::U64(4096), Arg::U32(512)];

fn made_dat() -> Vec<u8> {
    let mut buffer = [0; 128];
    let mut encoder = eventheader::Encoder::new(SliceSink::new(&mut buffer));
    encoder.write_record(&DRAFT, VALUES).unwrap();
    encoder.sink_mut().written().repeat(1000)
}

fn made_perf() -> Vec<u8> {
    let (mut raw, mut file) = ([0; 128], vec![0; 1 << 20]);
    let mut event = eventheader::Encoder::new(SliceSink::new(&mut raw));
    event.write_event(&DRAFT, VALUES).unwrap();
    let mut parts = Parts::default();
    (parts.time, parts.raw) = (Some(1), Some(event.sink_mut().written()));

    let format =
        "name: Files_L5K1\nID: 1\nformat:\n\nfield:u8 eventheader_flags; offset:0; size:1;";
    let attr = Attr::new(Attr::TRACEPOINT, 1, Attr::TIME | Attr::RAW);
    let sources = [Source::new("Files", attr, &[]).with_format("user_events", format)];
    let mut encoder = perf::Encoder::new(SliceSink::new(&mut file));
    encoder.write_file(&Recording::new(&sources), &[parts; 1000]).unwrap();
    encoder.sink_mut().written().to_vec()
}

fn input(variable: &str, make: fn() -> Vec<u8>) -> Vec<u8> {
    std::env::var_os(variable).map_or_else(make, |path| std::fs::read(path).unwrap())
}

fn dat(criterion: &mut Criterion) {
    let file = input("TRACEWIRE_DAT", made_dat);
    let digest = enumerate_with_tracewire(&file);
    assert_eq!(digest, enumerate_with_peer(&file));

    let mut group = events::group(criterion, "eventheader", digest.events);
    cpu_time::bench(&mut group, "tracewire", || enumerate_with_tracewire(black_box(&file)));
    cpu_time::bench(&mut group, "tracepoint_decode", || enumerate_with_peer(black_box(&file)));
}

fn perf_data(criterion: &mut Criterion) {
    let file = input("TRACEWIRE_PERF", made_perf);
    let (mut slots, mut text) = (vec![Slot::EMPTY; 1 << 16], vec![0; 1 << 20]);
    let samples = enumerate_perf(&file, &mut slots, &mut text).events;
    let mut group = events::group(criterion, "perf", samples);
    cpu_time::bench(&mut group, "tracewire", || {
        enumerate_perf(black_box(&file), &mut slots, &mut text)
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    dat(&mut criterion);
    perf_data(&mut criterion);
    criterion.final_summary();
}
