//! What the encoders of earlier releases wrote still reads, value for value.
//!
//! The files in `tests/data/compat` are only ever added to.

use tracewire::dial9::{self, FrameKind, Storage};
use tracewire::{Error, cells, eventheader, perf, pprof, protobuf};

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/compat/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn dial9_events(name: &str) -> Vec<String> {
    let trace = stored(name);
    let mut decoder = dial9::Decoder::new(&trace, Storage::heap());
    std::iter::from_fn(|| Some(decoder.next_event().unwrap()?.to_string())).collect()
}

#[test]
fn dial9_with_every_type_of_field() {
    let everything = concat!(
        r#""Everything" @1099511627776 "i64"=-1 "f64"=2.5 "bool"=true "string"="four" "#,
        r#""bytes"=b"\x05" "pooled_stack"=[0x6, 0x7] "pooled_string"="pooled" "stack"=[0x8] "#,
        r#""varint"=18446744073709551615 "string_map"={"k": "v"} "u8"=11 "u16"=12 "u32"=13 "#,
        r#""list"=[[14]] "map"={15: null} "absent"=null"#,
    );
    assert_eq!(dial9_events("dial9.bin"), [everything, r#""Mark""#].repeat(2));
}

#[test]
fn dial9_from_the_derive() -> Result<(), Error> {
    let request = r#""Request" @7 "route"="/" "latency"=9"#;
    assert_eq!(dial9_events("dial9-derived.bin"), [request; 2]);

    let trace = stored("dial9-derived.bin");
    let mut decoder = dial9::Decoder::new(&trace, Storage::heap());
    let latency = decoder.next_event()?.unwrap().schema().field(1).unwrap();
    let annotations = ["unit", "kind", "key"].map(|key| latency.annotation(key).unwrap());
    assert_eq!(annotations, ["us", "gauge", "value"]);
    Ok(())
}

#[test]
fn dial9_with_every_kind_of_frame() -> Result<(), Error> {
    let (trace, mut frames) = (stored("dial9-frames.bin"), Vec::new());
    let mut decoder = dial9::Decoder::new(&trace, Storage::heap());
    while let Some(frame) = decoder.next_frame()? {
        frames.push(match frame.kind() {
            FrameKind::Header => "header".to_owned(),
            FrameKind::Schema(schema) => format!("{} is {}", schema.type_id().0, schema.name()),
            FrameKind::StringPool(pool) => {
                pool.iter().map(|(id, text)| format!("{} is {text}", id.0)).collect()
            }
            FrameKind::StackPool(pool) => {
                pool.iter().map(|(id, stack)| format!("{} is {:?}", id.0, stack.get(0))).collect()
            }
            FrameKind::Annotations(all) => all
                .iter()
                .map(|one| format!("{} has {}={}", one.field, one.key, one.value))
                .collect(),
            FrameKind::TimestampReset(time) => format!("time {time}"),
            FrameKind::Event(event) => event.to_string(),
            other => panic!("{other:?}"),
        });
    }
    let wanted = r#"header, 9 is Mark, 3 is three, 4 is Some(4), 5 has key=value, time 6, "Mark""#;
    assert_eq!(frames.join(", "), wanted);
    Ok(())
}

#[test]
fn dial9_from_a_tracer_that_dropped_events() {
    let mut events = dial9_events("dial9-tracer.bin");
    assert_eq!(events.pop().unwrap(), r#""DroppedEvents" @3 "count"=2 "total"=2"#);
    assert_eq!(events, [r#""Mark""#; 37]);
}

#[test]
fn protobuf_with_every_kind_of_field() -> Result<(), Error> {
    use protobuf::Value::{Fixed32, Fixed64};

    let message = stored("message.pb");
    let mut decoder = protobuf::Decoder::new(&message);
    let all = Vec::from_iter(std::iter::from_fn(|| decoder.next_field().unwrap()));
    assert!(all.iter().map(protobuf::Field::number).eq(1..=9));
    assert_eq!((all[0].uint64()?, all[1].int64()?, all[2].bool()?), (1, -2, true));
    assert_eq!((all[3].value(), all[4].value()), (Fixed64(4), Fixed32(5)));
    assert_eq!((all[5].double()?, all[6].bytes()?), (6.5, &b"seven"[..]));
    assert_eq!(all[7].message()?.next_field()?.unwrap().int64()?, -8);
    assert!(all[8].varints()?.eq([9; 3]));
    Ok(())
}

#[test]
fn a_profile() -> Result<(), Error> {
    use pprof::{Label, StringId};

    let bytes = stored("profile.pb");
    let mut slots = vec![pprof::Slot::EMPTY; pprof::slots_needed(&bytes)];
    let mut decoder = pprof::Decoder::new(&bytes, &mut slots)?;
    let (profile, sample) = (decoder.profile(), decoder.next_sample()?.unwrap());
    let (word, unit, header) = (StringId(1), StringId(2), profile.header());
    assert!(profile.strings().eq(["", "word", "unit"]) && profile.comments().eq([word]));
    assert_eq!((header.time_nanos, header.duration_nanos, header.period), (1, 2, 3));
    assert!(profile.sample_types().eq([pprof::ValueType::new(word, unit)]));
    assert!(sample.values().eq([-12]));
    assert!(sample.labels().eq([Label::text(word, unit), Label::number(word, 11, unit)]));

    let frame = profile.frames(&sample).next().unwrap();
    let (function, line) = (frame.function.unwrap(), frame.line.unwrap());
    let mapping = profile.mapping(frame.location.mapping.unwrap()).unwrap();
    assert_eq!((mapping.memory_start, mapping.memory_limit, mapping.file_offset), (4, 5, 6));
    assert_eq!((function.name, function.system_name, function.start_line), (word, unit, 7));
    assert_eq!((frame.location.address, line.line, line.column), (8, 9, 10));
    assert!(decoder.next_sample()?.is_none());
    Ok(())
}

#[test]
fn chunks_of_cells() -> Result<(), Error> {
    use cells::{Cell, Layout};

    // Files do not record their layout, so the default can never change.
    assert_eq!(Some(Layout::DEFAULT), Layout::new(512, 2048));
    let bytes = stored("table.cells");
    let mut decoder = cells::Decoder::new(&bytes).with_layout(Layout::new(16, 32).unwrap());
    let wanted = [Cell::Integer(1), Cell::Float(2.5), Cell::Text("three".into())];
    assert!(decoder.next_chunk()?.unwrap().eq(wanted) && decoder.next_chunk()?.is_none());
    Ok(())
}

#[test]
fn a_query_result() {
    use cells::Cell::{Blob, Float, Integer, Null, Text};
    use cells::query::{Decoder, Item, Note};

    let bytes = stored("result.pb");
    let mut decoder = Decoder::new(&bytes);
    let items = Vec::from_iter(std::iter::from_fn(|| decoder.next_item().unwrap()));
    let [
        Item::Column { index: 0, name, .. },
        Item::Batch(rows),
        Item::Batch(last),
        Item::Note(Note::Statements(5)),
        Item::Note(Note::StatementsWithOutput(6)),
        Item::Note(Note::LastStatement(statement)),
        Item::Note(Note::ElapsedMs(8.5)),
        Item::Note(Note::Error(error)),
    ] = items[..]
    else {
        panic!("{items:?}");
    };
    assert_eq!([name, statement, error], ["column", "seven", "nine"]);
    assert!(rows.cells().eq([Null, Integer(-1), Float(2.5), Text("three".into()), Blob(&[4])]));
    assert!(!rows.is_last() && last.is_last());
}

#[test]
fn an_eventheader_event_with_every_format() -> Result<(), Error> {
    use eventheader::Value::*;

    let file = stored("events.dat");
    let mut decoder = eventheader::Decoder::new(&file);
    let event = decoder.next_event()?.unwrap();
    let (header, tracepoint) = (event.header(), event.tracepoint());
    assert!(tracepoint.provider() == "Net" && event.name().unwrap().full() == "Send");
    assert_eq!((tracepoint.level(), tracepoint.keyword()), (4, 0x2a));
    assert_eq!((header.version, header.id, header.tag, header.opcode), (15, 16, 17, 18));
    assert_eq!([event.activity_id(), event.related_activity_id()], [[19; 16], [20; 16]].map(Some));

    let (mut items, mut values) = (event.items(), Vec::new());
    while let Some(item) = items.next_item()? {
        if let eventheader::Item::Value(_, datum) = item {
            values.push(datum.value());
        }
    }
    let text = String("a".into());
    #[rustfmt::skip]
    assert_eq!(values, [
        Null, Unsigned(1), Unsigned(2), Signed(-3), Hex(4), Errno(5), Pid(6), Time(7), Bool(1),
        F32(8.5), F64(9.5), Bytes(&[10]), text, text, text, text, text, Uuid([11; 16]), Port(12),
        Ip([0, 0, 0, 13].into()),
    ]);
    assert!(decoder.next_event()?.is_none());
    Ok(())
}

#[test]
fn perf_data_in_both_modes() -> Result<(), Error> {
    for file in ["perf-file.data", "perf-pipe.data"].map(stored) {
        let mut decoder = perf::Decoder::new(&file, perf::Storage::heap());
        let sample = decoder.next_sample()?.unwrap();
        let parts = sample.parts();
        assert!(sample.name().unwrap() == "demo:tick" && sample.wall_ns() == Some(1002));
        assert_eq!(
            [parts.id, parts.ip, parts.time, parts.addr, parts.stream_id, parts.period],
            [1, 2, 3, 4, 5, 6].map(Some)
        );
        assert_eq!([parts.pid, parts.tid, parts.cpu], [7, 8, 9].map(Some));
        assert!(parts.read.unwrap().iter().eq([10]));
        assert!(parts.callchain.unwrap().iter().eq([11, 12]));
        let count = sample.tracepoint().unwrap().items().next_item()?;
        let Some(eventheader::Item::Value(_, count)) = count else { panic!("{count:?}") };
        assert_eq!(count.value(), eventheader::Value::Unsigned(13));
        assert!(decoder.next_sample()?.is_none());
    }
    Ok(())
}
