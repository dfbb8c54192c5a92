//! `dial9-trace-format` on the other side. That it reads what we write is a fuzzed property.

use dial9_trace_format::FieldValue;
use dial9_trace_format::schema::{FieldAnnotation, FieldDef, SchemaEntry};
use dial9_trace_format::types::FieldType;
use tracewire::dial9::{Decoder, Storage};

use crate::{lines, read};

#[path = "../../benches/dial9/decode.rs"]
mod checksums;

#[test]
fn real_traces_read_the_same_through_both() {
    for name in ["plain.bin", "cpu.bin.gz", "spans-custom.bin.gz"] {
        let trace = read(&format!("dial9/{name}"));
        assert_eq!(
            [checksums::slice(&trace), checksums::stream(&trace)],
            [checksums::peer(&trace); 2],
            "{name}"
        );
        assert_eq!(checksums::validate(&trace), checksums::peer_validate(&trace), "{name}");
    }
}

#[test]
fn we_read_every_type_that_the_peer_writes() {
    let mut peer = dial9_trace_format::encoder::Encoder::new();
    let text = FieldValue::PooledString(peer.intern_string("pooled").unwrap());
    let stack = FieldValue::PooledStackFrames(peer.intern_stack_frames(&[1, 2]).unwrap());
    let cases = [
        (FieldType::I64, FieldValue::I64(-1), "-1"),
        (FieldType::F64, FieldValue::F64(0.5), "0.5"),
        (FieldType::Bool, FieldValue::Bool(true), "true"),
        (FieldType::String, FieldValue::string("é"), "\"é\""),
        (FieldType::Bytes, FieldValue::Bytes(vec![0]), r#"b"\x00""#),
        (FieldType::PooledStackFrames, stack, "[0x1, 0x2]"),
        (FieldType::PooledString, text.clone(), "\"pooled\""),
        (FieldType::StackFrames, FieldValue::StackFrames(vec![255].into()), "[0xff]"),
        (FieldType::Varint, FieldValue::Varint(u64::MAX), "18446744073709551615"),
        (
            FieldType::StringMap,
            FieldValue::StringMap(vec![(b"k".into(), b"v".into())]),
            r#"{"k": "v"}"#,
        ),
        (
            FieldType::DynamicList,
            FieldValue::List(vec![text, FieldValue::List(Vec::new())]),
            "[\"pooled\", []]",
        ),
        (
            FieldType::DynamicMap,
            FieldValue::Map(vec![(FieldValue::Varint(1), FieldValue::Bool(false))]),
            "{1: false}",
        ),
        (FieldType::OptionalVarint, FieldValue::None, "null"),
        (FieldType::OptionalVarint, FieldValue::Varint(300), "300"),
    ];
    let entry = SchemaEntry::with_annotations(
        "E",
        cases.iter().map(|case| FieldDef::new("v", case.0)),
        [FieldAnnotation::new(8, "unit", "ns")],
    );
    let schema = dial9_trace_format::encoder::Schema::from_entry(entry);
    peer.write_event(&schema, 1 << 40, &cases.each_ref().map(|case| case.1.clone())).unwrap();

    #[derive(dial9_trace_format::TraceEvent)]
    struct Narrow {
        #[traceevent(timestamp)]
        at: u64,
        a: u8,
        b: u16,
        c: u32,
    }
    peer.write(&Narrow { at: 9, a: u8::MAX, b: u16::MAX, c: u32::MAX }).unwrap();

    let trace = peer.finish();
    let values = String::from_iter(cases.iter().map(|case| format!(" \"v\"={}", case.2)));
    let narrow = r#""Narrow" @9 "a"=255 "b"=65535 "c"=4294967295"#;
    assert_eq!(lines(&trace), [&format!("\"E\" @1099511627776{values}"), narrow]);
    let mut decoder = Decoder::new(&trace, Storage::heap());
    assert_eq!(
        decoder.next_event().unwrap().unwrap().schema().field(8).unwrap().unit().unwrap(),
        "ns"
    );
}
