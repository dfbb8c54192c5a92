//! Inputs built to be slow, at one and at ten times their size. It fails if the time per byte grows
//! more than twofold, as it would if any cost were quadratic.

use std::hint::black_box;
use std::io::{Read, Write};
use std::process::ExitCode;

use cpu_time::ThreadTime;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tracewire::dial9::{Annotation, SchemaDef, Storage, StreamDecoder, StringId, TypeId};
use tracewire::dial9::{
    Arg, Decoder, Event, FieldDef, FieldType, FrameEncoder, HEADER, Reader, RecoveringDecoder,
};
use tracewire::{Error, Limits};

const MOST_GROWTH: f64 = 2.0;
const TURNS: usize = 5;

static POOLED: SchemaDef = SchemaDef::new("E", &[FieldDef::new("v", FieldType::PooledString)]);
static LIST: SchemaDef = SchemaDef::new("E", &[FieldDef::new("v", FieldType::List)]);
const ID: TypeId = TypeId(1);

type Frames = FrameEncoder<Vec<u8>>;
/// Writes an input at a scale of 1 or 10.
type Build = fn(&mut Frames, u32) -> Result<(), Error>;
/// Reads an input, and says how many bytes it decoded.
type Run = fn(&[u8]) -> usize;

const CASES: [(&str, Build, Run); 10] = [
    ("colliding pool ids", colliding_pool_ids, slice),
    ("colliding type ids", colliding_type_ids, slice),
    ("a header every five bytes after large tables", headers_after_tables, slice),
    ("one 32 MiB list, a byte at a time", long_list, bytewise),
    ("one large pool frame, a byte at a time", one_pool_frame, bytewise),
    ("deep nesting", deep_nesting, slice),
    ("a large pooled string in every event", large_pooled_string, slice),
    ("annotations piled on one field", piled_annotations, slice),
    ("false starts of headers, in recovery", false_headers, recovering),
    ("a gzip bomb", gzip_bomb, gunzipped),
];

fn main() -> ExitCode {
    println!("{:<48} {:>9} {:>9} {:>7}", "ns per byte", "1x", "10x", "growth");
    let linear = CASES.map(|(name, build, run)| {
        let inputs = [1, 10].map(|scale| {
            let mut frames = FrameEncoder::new(Vec::new());
            build(&mut frames, scale).expect("a valid trace");
            frames.into_sink()
        });
        // The small input is run ten times over, so that both are as likely to be interrupted.
        let time = |input: &[u8], runs| {
            let start = ThreadTime::now();
            let bytes: usize = (0..runs).map(|_| run(input)).sum();
            start.elapsed().as_nanos() as f64 / bytes as f64
        };
        // A shared machine changes speed, so only runs that are next to each other are compared.
        let mut turns = [(); TURNS].map(|()| [time(&inputs[0], 10), time(&inputs[1], 1)]);
        turns.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
        let [small, large] = turns[TURNS / 2];
        println!("{name:<48} {small:>9.2} {large:>9.2} {:>7.2}", large / small);
        large / small <= MOST_GROWTH
    });
    if linear.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Ids that agree in their low 12 bits, which is where an index or a hash looks first.
fn colliding_pool_ids(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    let mut ids = (1..=4_000 * scale).map(|n| StringId(n << 12));
    frames.write_schema(ID, &POOLED)?;
    ids.clone().try_for_each(|id| frames.write_string_pool(&[(id, "x".into())]))?;
    ids.try_for_each(|id| frames.write_event(ID, &POOLED, Some(0), &[Arg::PooledString(id)]))
}

fn colliding_type_ids(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    let ids = (0..100 * scale as u16).map(|n| TypeId(n << 6));
    ids.clone().try_for_each(|id| frames.write_schema(id, &POOLED))?;
    let value = [Arg::PooledString(StringId(0))];
    ids.cycle()
        .take(50_000 * scale as usize)
        .try_for_each(|id| frames.write_event(id, &POOLED, Some(0), &value))
}

fn one_pool_frame(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    frames.write_string_pool(&Vec::from_iter(
        (0..20_000 * scale).map(|id| (StringId(id), "some text".into())),
    ))
}

fn headers_after_tables(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    one_pool_frame(frames, scale)?;
    (0..200_000 * scale).try_for_each(|_| frames.write_header())
}

/// Its elements are far longer than the count promises, so most of it is parsed as it comes.
fn long_list(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    let elements = vec![Arg::Varint(u64::MAX); (32 << 20) / 11 / 10 * scale as usize];
    frames.write_schema(ID, &LIST)?;
    frames.write_event(ID, &LIST, Some(0), &[Arg::List(&elements)])
}

/// Each list has an element after the inner one, so that an iterator must skip all of that.
fn deep_nesting(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    let mut list: &[Arg<'_>] = vec![Arg::U8(0); 20_000 * scale as usize].leak();
    for _ in 1..Limits::new().max_depth() {
        list = vec![Arg::List(list), Arg::U8(0)].leak();
    }
    frames.write_schema(ID, &LIST)?;
    frames.write_event(ID, &LIST, Some(0), &[Arg::List(list)])
}

fn large_pooled_string(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    frames.write_schema(ID, &POOLED)?;
    frames.write_string_pool(&[(
        StringId(0),
        "é".repeat(250_000 * scale as usize).as_str().into(),
    )])?;
    (0..50_000 * scale).try_for_each(|_| {
        frames.write_event(ID, &POOLED, Some(0), &[Arg::PooledString(StringId(0))])
    })
}

fn piled_annotations(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    frames.write_schema(ID, &POOLED)?;
    (0..10_000 * scale).try_for_each(|n| {
        frames.write_annotations(ID, &[Annotation::new(0, format!("{n:08}").as_str(), "v")])
    })
}

fn false_headers(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    frames.write_string_pool(&[(
        StringId(0),
        "TRC\0".repeat(200_000 * scale as usize).as_str().into(),
    )])
}

fn gzip_bomb(frames: &mut Frames, scale: u32) -> Result<(), Error> {
    let mut gzip = GzEncoder::new(frames.sink_mut(), Compression::best());
    gzip.write_all(&HEADER.repeat(400_000 * scale as usize))
        .and_then(|()| gzip.try_finish())
        .expect("room on the heap");
    Ok(())
}

fn read_values(event: &Event<'_>) {
    fn read(value: tracewire::dial9::Value<'_>) {
        black_box(value.as_str());
        if let tracewire::dial9::Value::List(list) = value {
            list.iter().for_each(read);
        }
    }
    event.values().for_each(read);
}

fn slice(input: &[u8]) -> usize {
    let mut decoder = Decoder::new(input, Storage::heap());
    while let Some(event) = decoder.next_event().expect("a valid trace") {
        read_values(&event);
    }
    input.len()
}

fn bytewise(input: &[u8]) -> usize {
    let mut decoder = StreamDecoder::heap(Storage::heap());
    for mut byte in input.chunks(1) {
        while let Some(event) = decoder.next_event(&mut byte).expect("a valid trace") {
            read_values(&event);
        }
    }
    decoder.finish().expect("a whole trace");
    input.len()
}

fn recovering(mut input: &[u8]) -> usize {
    let (mut decoder, len) =
        (RecoveringDecoder::new(StreamDecoder::heap(Storage::heap())), input.len());
    while black_box(decoder.next_frame(&mut input)).is_some() {}
    while black_box(decoder.finish()).is_some() {}
    len
}

fn gunzipped(input: &[u8]) -> usize {
    let mut reader = Reader::new(MultiGzDecoder::new(input).take(1 << 30));
    while reader.next_event().expect("a valid trace").is_some() {}
    reader.decoder().offset() as usize
}
