//! Ordinary tracepoints, read by their format text.

use tracewire::eventheader::{
    ByteOrder, Draft, Encoder, Encoding, Field, Item, TracepointName, Value,
};
use tracewire::perf::{Attr, Parts, Recording, Sample, Source};
use tracewire::{ErrorKind, EventHeaderErrorKind, Limits};

use crate::generate::encode;
use crate::{format_text, read, read_with};

pub(crate) fn file(
    system: &str,
    text: &str,
    raw: &[u8],
    adjust: fn(Recording<'_>) -> Recording<'_>,
) -> Vec<u8> {
    let attr = Attr::new(Attr::TRACEPOINT, 7, Attr::RAW);
    let sources = [Source::new("s:e", attr, &[]).with_format(system, text)];
    let mut parts = Parts::default();
    parts.raw = Some(raw);
    encode(&adjust(Recording::new(&sources)), &[parts], true)
}

/// The fields in brief, or `None` if the sample has no format.
fn outline(sample: &Sample<'_>) -> Option<Result<String, ErrorKind>> {
    let mut items = sample.tracepoint()?.items();
    let mut words = Vec::new();
    loop {
        words.push(match items.next_item() {
            Ok(Some(Item::Value(f, datum))) => format!("{}={:x?}", f.name().full(), datum.value()),
            Ok(Some(Item::ArrayStart(_, len))) => format!("[{len}"),
            Ok(Some(_)) => "]".to_owned(),
            Ok(None) => return Some(Ok(words.join(" "))),
            Err(error) => {
                assert_eq!(items.next_item(), Err(error));
                return Some(Err(error.kind()));
            }
        });
    }
}

fn field(
    line: &str,
    raw: &[u8],
    adjust: fn(Recording<'_>) -> Recording<'_>,
) -> Option<Result<String, ErrorKind>> {
    let text = format_text("e", 7, &format!("\tfield:{line}\n"));
    read(&file("s", &text, raw, adjust), outline).0.remove(0)
}

const RAW: &[u8; 12] = b"\xfe\xffab\0c\x01\0\x02\0\x02\0";

#[test]
fn each_kind_of_declaration() {
    for (line, want) in [
        ("s8 x; offset:0; size:1;", "x=Signed(fffffffffffffffe)"),
        ("short x; offset:0; size:2; signed:0;", "x=Unsigned(fffe)"),
        ("const __u16 x; offset:0; size:2; signed:1;", "x=Signed(fffffffffffffffe)"),
        ("unsigned int x; offset:6; size:2;", "x=Unsigned(1)"),
        ("unsigned char x; offset:2; size:1;", "x=Unsigned(61)"),
        ("pid_t x; offset:0; size:2; signed:1;", "x=Signed(fffffffffffffffe)"),
        ("gfp_t x; offset:0; size:2; signed:0;", "x=Hex(fffe)"),
        ("__data_loc __le16[] x; offset:8; size:4;", "[1 x=Hex(6261) ]"),
        ("unsigned long x; offset:8; size:4;", "x=Hex(20002)"),
        ("unsigned long long x; offset:8; size:4;", "x=Unsigned(20002)"),
        ("const char * x; offset:8; size:4;", "x=Hex(20002)"),
        ("struct a * x; offset:8; size:4;", "x=Hex(20002)"),
        ("struct a x; offset:2; size:2;", "x=Bytes([61, 62])"),
        ("u32 x; offset:0; size:3;", "x=Bytes([fe, ff, 61])"),
        ("u8 __attribute__((aligned(8))) x; offset:2; size:1;", "x=Unsigned(61)"),
        ("char x; offset:0; size:1; signed:0;", "x=Unsigned(fe)"),
        ("char x[2]; offset:0; size:2;", "x=Bytes([fe, ff])"),
        ("char x[3]; offset:6; size:3;", "x=Bytes([1, 0, 2])"),
        ("char x[5]; offset:2; size:5;", "x=Bytes([61, 62, 0, 63, 1])"),
        ("char comm[5]; offset:2; size:5;", "comm=String(\"ab\")"),
        ("char x[TASK_COMM_LEN]; offset:2; size:4; signed:1;", "x=String(\"ab\")"),
        ("char x[2]; offset:2; size:2;", "x=String(\"ab\")"),
        ("char x[]; offset:5; size:0;", "x=Bytes([63, 1, 0, 2, 0, 2, 0])"),
        ("uint16_t x[1][2]; offset:6; size:4;", "[2 x=Unsigned(1) x=Unsigned(2) ]"),
        ("own_t x[2]; offset:6; size:4;", "[2 x=Hex(1) x=Hex(2) ]"),
        ("own_t x[N]; offset:6; size:2;", "[2 x=Hex(1) x=Hex(0) ]"),
        ("u16 x[2]; offset:6; size:3;", "x=Bytes([1, 0, 2])"),
        ("int32_t x[]; offset:6; size:0;", "[1 x=Signed(20001) ]"),
        ("__data_loc char[] x; offset:8; size:4;", "x=String(\"ab\")"),
        ("__data_loc u8[] x; offset:8; size:4;", "[2 x=Unsigned(61) x=Unsigned(62) ]"),
        ("__data_loc char[] x; offset:8; size:2;", "x=String(\"ab\")"),
        ("__rel_loc u8[] x; offset:6; size:2;", "[0 ]"),
    ] {
        assert_eq!(field(line, RAW, |s| s), Some(Ok(want.to_owned())), "{line}");
    }
}

#[test]
fn text_is_utf8() {
    let got = field("char x[8]; offset:0; size:8;", "größe\0".as_bytes(), |s| s);
    assert_eq!(got, Some(Ok("x=String(\"größe\")".to_owned())));
}

#[test]
fn byte_order_and_long_size_come_from_the_tracing_data() {
    let line = "__rel_loc long[] x; offset:0; size:4;";
    let raw = b"\0\x04\0\x01?\0\0\x01\x02";
    let got = field(line, raw, |s| s.with_byte_order(ByteOrder::Big).with_32_bit_long());
    assert_eq!(got, Some(Ok("[1 x=Signed(102) ]".to_owned())));
}

#[test]
fn a_field_outside_the_raw_data_is_an_error() {
    for line in [
        "u8 x; offset:12; size:1;",
        "u8 x[]; offset:13; size:0;",
        "__data_loc char[] x; offset:0; size:4;",
        "__rel_loc char[] x; offset:8; size:4;",
        "__rel_loc char[] x; offset:10; size:2;",
    ] {
        assert_eq!(
            field(line, RAW, |s| s),
            Some(Err(ErrorKind::EventHeader(EventHeaderErrorKind::ValueOverrun))),
            "{line}"
        );
    }
}

#[test]
fn a_text_that_makes_no_sense_leaves_the_sample_without_fields() {
    for line in [
        "u8 x; size:1;",
        "u8 x; offset:65536; size:1;",
        "; offset:0; size:1;",
        "u8 x[; offset:0; size:1;",
    ] {
        assert_eq!(field(line, RAW, |s| s), None, "{line}");
    }
    for text in ["", "name: e\nformat:\n\n", "ID: 7\nformat:\n\n"] {
        assert_eq!(read(&file("s", text, RAW, |s| s), outline), (vec![None], Ok(())));
    }
}

#[test]
fn overlapping_fields_cannot_multiply_work() {
    let overlapping = |count| {
        let text =
            format_text("e", 7, &"\tfield:char name_len8[12]; offset:0; size:11;\n".repeat(count));
        let limits = Limits::new().with_max_expansion(2);
        read_with(&file("s", &text, RAW, |s| s), limits, outline).0.remove(0).unwrap().map(|_| ())
    };
    // Each costs its name and its bytes, 20 in all, against twice the 12 bytes and a header of 8.
    assert_eq!(
        (overlapping(2), overlapping(3)),
        (Ok(()), Err(ErrorKind::EventHeader(EventHeaderErrorKind::TooMuchWork)))
    );
}

#[test]
fn eventheader_events_are_found_by_their_first_field() {
    let mut encoder = Encoder::new(vec![0; 8]);
    let fields = [Field::new("n", Encoding::Value8)];
    encoder
        .write_event(&Draft::new(TracepointName::new("P", 4, 1), "E", &fields), &[9u8.into()])
        .unwrap();
    let raw = encoder.into_sink();

    let first_value = |system, name, lines| {
        let view = |sample: &Sample<'_>| {
            let event = sample.tracepoint().unwrap().event().map_err(|error| error.kind())?;
            let item = event.map(|event| event.items().next_item().unwrap());
            Ok(matches!(item, Some(Some(Item::Value(_, n))) if n.value() == Value::Unsigned(9)))
        };
        read(&file(system, &format_text(name, 7, lines), &raw, |s| s), view).0.remove(0)
    };
    let flags = "\tfield:u8 eventheader_flags;\toffset:8;\tsize:1;\n";
    let flags_second = format!("\tfield:u8 a;\toffset:2;\tsize:1;\n{flags}");
    assert_eq!(first_value("user_events", "P_L4K1", flags), Ok(true));
    assert_eq!(first_value("user_events_multi", "P_L4K1.2f", flags), Ok(true));
    assert_eq!(first_value("user_events", "P_L4K1", &flags_second), Ok(false));
    assert_eq!(
        first_value("user_events", "P_L3K1", flags),
        Err(ErrorKind::EventHeader(EventHeaderErrorKind::LevelMismatch))
    );
}
