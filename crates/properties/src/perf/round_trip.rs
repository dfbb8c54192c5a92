use std::fmt::Write;

use arbitrary::Unstructured;
use bumpalo::Bump;
use tracewire::eventheader::ByteOrder;
use tracewire::perf::{Attr, Clock, Decoder, Encoder, Parts, Recording, Source, Storage, Words};
use tracewire::{ErrorClass, ErrorKind, Limits};

use crate::draw;
use crate::eventheader::{byte_order, damage};

const DECLARATION_WORDS: &[&str] = &[
    "u8 ",
    "__s16 ",
    "uint32_t ",
    "int64_t ",
    "u7 ",
    "int ",
    "char ",
    "long ",
    "short ",
    "unsigned ",
    "signed ",
    "struct ",
    "pid_t ",
    "* ",
    "[] ",
    "[2] ",
    "[",
    "__data_loc ",
    "__rel_loc ",
    "const ",
    "(a(b)) ",
];

/// The encoder writes nothing, or what reads back part for part, and a cut file gives a prefix of
/// that. The file then gains records and damage, and goes to [`raw`](super::raw).
pub fn round_trip(data: &[u8]) {
    round_trip_with(data, &mut |_| {});
}

/// The same, showing `take` what the encoder wrote.
pub fn round_trip_with(data: &[u8], take: &mut dyn FnMut(&[u8])) {
    let (noise, arena) = (&mut Unstructured::new(data), Bump::new());
    let (order, is_pipe) = (byte_order(noise), draw(noise));
    let limits = Limits::new().with_max_frame_len(4096 - usize::from(draw::<u8>(noise)) * 16);
    let attrs = Vec::from_iter((0..=draw::<u8>(noise) % 3).map(|index| attr(index.into(), noise)));
    let sources = Vec::from_iter(attrs.iter().map(|&attr| {
        let ids =
            arena.alloc([attr.config, attr.config + 4 + u64::from(draw::<u8>(noise) == 255) * 3]);
        let system = if draw(noise) { "user_events_multi" } else { "s" };
        let source = Source::new("s:e", attr, ids);
        if attr.kind == Attr::TRACEPOINT {
            source.with_format(system, arena.alloc_str(&format_text(attr.config, noise)))
        } else {
            source
        }
    }));
    let clock = draw::<Option<(u8, _, _)>>(noise)
        .map(|(id, wall_ns, clock_ns)| Clock::new(id.into(), wall_ns, clock_ns));
    let recording = Recording::new(&sources).with_byte_order(order);
    let recording = clock.map_or(recording, |clock| recording.with_clock(clock));
    let recording = if draw(noise) { recording.with_32_bit_long() } else { recording };
    let owners = Vec::from_iter((0..draw::<u8>(noise) % 4).map(|_| *noise.choose(&attrs).unwrap()));
    let samples = Vec::from_iter(owners.iter().map(|attr| parts(attr, noise, &arena)));

    let mut encoder = Encoder::new(Vec::new()).with_limits(limits);
    let mut whole = 0;
    let written = if is_pipe {
        encoder.write_pipe_header(&recording).and_then(|()| {
            samples.iter().try_for_each(|parts| {
                whole = encoder.sink_mut().len();
                encoder.write_sample(&recording, parts)
            })
        })
    } else {
        encoder.write_file(&recording, &samples)
    };
    let mut file = encoder.into_sink();
    if let Err(error) = written {
        assert!(matches!(error.kind().class(), ErrorClass::Refused | ErrorClass::Limit));
        return assert_eq!((file.len(), error.offset()), (whole, whole as u64));
    }

    take(&file);
    let cut = usize::from(draw::<u16>(noise)) % file.len();
    for len in [file.len(), cut] {
        let mut decoder = Decoder::new(&file[..len], Storage::heap()).with_limits(limits);
        let mut want = owners.iter().zip(&samples);
        let end = loop {
            match decoder.next_sample() {
                Ok(Some(sample)) => assert_eq!(Some((sample.attr(), sample.parts())), want.next()),
                end => break end.map(|_| ()).map_err(|error| error.kind()),
            }
        };
        if len == file.len() {
            assert_eq!((end, want.next(), decoder.parser().clock()), (Ok(()), None, clock));
        } else {
            assert!(end == Err(ErrorKind::Truncated) || (is_pipe && end.is_ok()));
        }
    }

    if is_pipe {
        (0..draw::<u8>(noise) % 3).for_each(|_| append_record(&mut file, order, noise));
    }
    if draw(noise) {
        file.extend_from_within(..cut);
    }
    damage(&mut file, noise);
    super::raw(&file);
}

fn attr(index: u64, noise: &mut Unstructured<'_>) -> Attr {
    let (parts, read_format, quirk): (u16, u8, u8) = draw(noise);
    let odd_bits = match quirk {
        250.. => 0x1000,
        230.. => Attr::IDENTIFIER,
        _ => 0,
    };
    let sample_type = (u64::from(parts) & 0x7ff | Attr::IDENTIFIER) ^ Attr::RAW ^ odd_bits;
    let mut attr = Attr::new(if quirk % 4 == 3 { 1 } else { Attr::TRACEPOINT }, index, sample_type);
    attr.read_format = read_format.into();
    attr
}

fn format_text(id: u64, noise: &mut Unstructured<'_>) -> String {
    let mut text =
        format!("name: P_L5K0{}\nID: {id}\nformat:\n\n", if draw(noise) { ".1" } else { "" });
    for _ in 0..draw::<u8>(noise) % 4 {
        let [words, offset, size, signed]: [u8; 4] = draw(noise);
        let name = if words >= 224 { "eventheader_flags" } else { "x" };
        let words =
            String::from_iter((0..words % 4).map(|_| *noise.choose(DECLARATION_WORDS).unwrap()));
        let signed = ["", "signed:0;", "signed:1;"][usize::from(signed % 3)];
        writeln!(
            text,
            "\tfield:{words}{name}; offset:{}; size:{}; {signed}",
            offset % 16,
            size % 10
        )
        .unwrap();
    }
    text + "print fmt: \"\"\n"
}

fn parts<'a>(attr: &Attr, noise: &mut Unstructured<'_>, arena: &'a Bump) -> Parts<'a> {
    let (number, quirk): (u64, u8) = draw(noise);
    let given = if quirk < 250 { attr.sample_type } else { number };
    let has = |part| given & part != 0;
    let word = |part: u64| has(part).then_some(number ^ part);
    let words =
        |len: u32| Words::from(&*arena.alloc_slice_fill_iter((0..len).map(|at| u64::from(at) + 2)));
    let bits = |mask: u64| (attr.read_format & mask).count_ones();

    let mut parts = Parts::default();
    parts.id = has(Attr::IDENTIFIER | Attr::ID).then_some(attr.config + u64::from(quirk % 2) * 4);
    (parts.ip, parts.time, parts.addr) = (word(Attr::IP), word(Attr::TIME), word(Attr::ADDR));
    (parts.stream_id, parts.period) = (word(Attr::STREAM_ID), word(Attr::PERIOD));
    (parts.pid, parts.tid) =
        has(Attr::TID).then_some((number as u32, (number >> 32) as u32)).unzip();
    parts.cpu = has(Attr::CPU).then_some(quirk.into());
    // A group's first word, 2, counts its members.
    parts.read =
        has(Attr::READ).then(|| words(bits(1 | 2 | 8) + (1 + bits(8)) * (1 + bits(4 | 16))));
    parts.callchain = has(Attr::CALLCHAIN).then(|| words((quirk % 3).into()));
    let raw = match quirk % 4 {
        3 => *b"\x07\0\0\0\0\0\0\x05\x05\0\x01\0E\0a\0\x02\x01\0\0",
        _ => draw(noise),
    };
    parts.raw = has(Attr::RAW).then(|| &arena.alloc(raw)[..]);
    parts
}

/// A record of a kind that the encoder does not write, with small numbers for a body.
fn append_record(file: &mut Vec<u8>, order: ByteOrder, noise: &mut Unstructured<'_>) {
    let kind = *noise.choose(&[2, 9, 13, 64, 66, 71, 80, 81, 83]).unwrap();
    let words = Vec::from_iter((0..draw::<u8>(noise) % 4).map(|_| match draw::<u8>(noise) {
        kind @ 128.. => header(u64::from(kind) - 128, 16, order),
        number => number.into(),
    }));
    for word in [&[header(kind, 8 + 8 * words.len() as u64, order)], &words[..]].concat() {
        file.extend(if order == ByteOrder::Big { word.to_be_bytes() } else { word.to_le_bytes() });
    }
}

fn header(kind: u64, size: u64, order: ByteOrder) -> u64 {
    if order == ByteOrder::Big { kind << 32 | size } else { size << 48 | kind }
}
