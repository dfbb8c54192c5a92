use tracewire::eventheader::{ByteOrder, Item, Value};
use tracewire::perf::{
    Attr, Clock, Decoder, Encoder, Parser, Parts, Recording, Sample, Slot, Source, Step, Storage,
    Usage, Words, has_magic,
};
use tracewire::{Error, Limits};

use crate::{Bytes, stored_and_fresh};

const CLOCK: Clock = Clock::new(1, 1000, 1);
#[rustfmt::skip]
const ATTR: Attr = Attr::new(
    Attr::TRACEPOINT,
    7,
    Attr::IDENTIFIER | Attr::IP | Attr::TID | Attr::TIME | Attr::ADDR | Attr::ID | Attr::STREAM_ID
        | Attr::CPU | Attr::PERIOD | Attr::READ | Attr::CALLCHAIN | Attr::RAW,
);

fn parts() -> Parts<'static> {
    let mut parts = Parts::default();
    [parts.id, parts.ip, parts.time, parts.addr, parts.stream_id, parts.period] =
        [1, 2, 3, 4, 5, 6].map(Some);
    [parts.pid, parts.tid, parts.cpu] = [7, 8, 9].map(Some);
    (parts.read, parts.callchain) =
        (Some(Words::from(&[10][..])), Some(Words::from(&[11, 12][..])));
    parts.raw = Some(&[13, 0, 0, 0]);
    parts
}

/// One sample in file mode and in pipe mode, and whether a parser seeks in each.
fn files() -> Result<impl Iterator<Item = (Vec<u8>, bool)>, Error> {
    let format = "name: tick\nID: 7\nformat:\n\n\tfield:u32 count;\toffset:0;\tsize:4;\n";
    let sources = [Source::new("demo:tick", ATTR, &[1]).with_format("demo", format)];
    let recording = Recording::new(&sources)
        .with_byte_order(ByteOrder::Little)
        .with_clock(CLOCK)
        .with_32_bit_long();
    let mut encoder = Encoder::new(Bytes::default()).with_limits(Limits::new());
    encoder.write_file(&recording, &[parts()])?;
    assert_eq!(encoder.offset(), encoder.sink().0.len() as u64);
    let file = stored_and_fresh("perf-file.data", std::mem::take(encoder.sink_mut()));
    encoder.write_pipe_header(&recording)?;
    encoder.write_sample(&recording, &parts())?;
    let pipe = stored_and_fresh("perf-pipe.data", encoder.into_sink());
    Ok(file.into_iter().chain(pipe).zip([true, true, false, false]))
}

fn check(sample: Sample<'_>) -> Result<(), Error> {
    let Attr { kind: 2u32, config: 7u64, sample_type, read_format: 0u64, .. } = *sample.attr()
    else {
        panic!("{sample:?}")
    };
    assert_eq!((sample_type, *sample.parts(), sample.wall_ns()), (0x107ff, parts(), Some(1002)));
    let callchain = sample.parts().callchain.unwrap();
    assert!(callchain.iter().eq([11, 12]) && callchain.len() == 2 && !callchain.is_empty());
    assert!(sample.name().unwrap() == "demo:tick" && sample.offset() > 0 && sample.size() == 120);

    let tracepoint = sample.tracepoint().unwrap();
    assert!(
        tracepoint.system() == "demo"
            && tracepoint.name() == "tick"
            && tracepoint.event()?.is_none()
    );
    let first = tracepoint.items().next_item()?;
    assert!(matches!(first, Some(Item::Value(_, count)) if count.value() == Value::Unsigned(13)));
    Ok(())
}

#[test]
fn from_a_slice() -> Result<(), Error> {
    for (file, _) in files()? {
        let (mut slots, mut text) = ([Slot::EMPTY; 8], [0; 64]);
        let mut decoder =
            Decoder::new(&file, Storage::new(&mut slots, &mut text)).with_limits(Limits::new());
        check(decoder.next_sample()?.unwrap())?;
        assert!(has_magic(&file) && decoder.next_sample()?.is_none());
        let Usage { slots, text, .. } = decoder.parser().usage();
        assert!(slots > 0 && text > 0);
        #[cfg(feature = "alloc")]
        check(Decoder::new(&file, Storage::heap()).next_sample()?.unwrap())?;
    }
    Ok(())
}

#[test]
fn from_windows() -> Result<(), Error> {
    for (file, seeks) in files()? {
        let (mut slots, mut text) = ([Slot::default(); 8], [0; 64]);
        let mut parser =
            Parser::new(Storage::new(&mut slots, &mut text)).with_limits(Limits::new());
        let (mut len, mut samples) = (0, Vec::new());
        loop {
            let rest = &file[parser.offset() as usize..];
            match parser.step(&rest[..len.min(rest.len())], len >= rest.len())? {
                Step::Need(needed) => len = needed,
                Step::Sample(record) => {
                    samples.push(check(parser.sample(record)?).map(|()| parser.record_offset())?)
                }
                Step::Compressed(_) => panic!("nothing was compressed"),
                Step::End => break,
                Step::Header | Step::Progress => len = 0,
                _ => {}
            }
        }
        assert!(matches!(parser.step_unpacked(&mut &[][..], true)?, Step::End));
        assert_eq!(
            (samples.len(), parser.seeks(), parser.lost_samples(), parser.aux_bytes()),
            (1, seeks, 0, 0)
        );
        let Clock { id: 1, wall_ns: 1000, clock_ns: 1, .. } = parser.clock().unwrap() else {
            panic!()
        };
        assert_eq!(CLOCK.to_wall_ns(2), Some(1001));
    }
    Ok(())
}
