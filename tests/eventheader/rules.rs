//! Literal bytes for each rule of structure, since our encoder and decoder could share a mistake.

use tracewire::ErrorKind::EventHeader;
use tracewire::EventHeaderErrorKind::*;
use tracewire::eventheader::{
    ByteOrder, Decoder, Event, Header, Item, Name, TracepointName, Value,
};
use tracewire::{ErrorKind, Limits};

use crate::{event, items, parse};

/// The items in brief: `name=hex`, `name[len` and `]`, `name{` and `}`.
fn outline(bytes: &[u8]) -> Result<String, ErrorKind> {
    let items = items(&parse(bytes)?).map_err(|error| error.kind())?;
    let words = items.iter().map(|item| match item {
        Item::Value(field, datum) => format!("{}={:x?}", field.name().full(), datum.bytes()),
        Item::ArrayStart(field, len) => format!("{}[{len}", field.name().full()),
        Item::StructStart(field) => format!("{}{{", field.name().full()),
        Item::ArrayEnd => "]".to_owned(),
        Item::StructEnd => "}".to_owned(),
    });
    Ok(words.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_big_endian_event_with_every_kind_of_block() {
    let header = b"\x04\x09\x01\x02\x03\x04\xf0\x05";
    let unknown = b"\x00\x01\x80\x77?";
    let activity = [&b"\x00\x20\x80\x02"[..], &[1; 16], &[2; 16]].concat();
    let metadata = b"\x00\x0d\x00\x01E\0a\0\xa3\x82\x0a\x0b\x00\x01w\0\x0b";
    let bytes = [header, &unknown[..], &activity, metadata, b"\xff\xfe\0\x01\0Apadding"].concat();

    let event = parse(&bytes).unwrap();
    let mut want = Header::new();
    (want.byte_order, want.version, want.id, want.tag, want.opcode) =
        (ByteOrder::Big, 9, 0x102, 0x304, 240);
    assert_eq!(event.header(), want);
    assert_eq!((event.activity_id(), event.related_activity_id()), (Some([1; 16]), Some([2; 16])));
    let [Item::ArrayStart(a, 1), Item::Value(_, number), Item::ArrayEnd, Item::Value(_, text)] =
        items(&event).unwrap()[..]
    else {
        panic!("{:?}", items(&event));
    };
    assert_eq!((a.tag(), number.value()), (0xa0b, Value::Signed(-2)));
    assert_eq!(text.value(), Value::String("A".into()));
}

#[test]
fn bad_headers_and_blocks_are_named() {
    let with_blocks = |blocks: &[u8]| [b"\x07\0\0\0\0\0\0\x05", blocks].concat();
    let activity = [&b"\x10\0\x02\x80"[..], &[0; 16]].concat();
    for (bytes, want) in [
        (b"\x07\0\0\0\0\0\0".to_vec(), EventHeader(BadEventHeader)),
        (b"\x0a\0\0\0\0\0\0\x05".to_vec(), EventHeader(UnknownEventFlags)),
        (b"\x02\0\0\0\0\0\0\x04".to_vec(), EventHeader(LevelMismatch)),
        (with_blocks(b""), EventHeader(BadEventHeader)),
        (with_blocks(b"\0\0\0\0"), EventHeader(BadEventHeader)),
        (with_blocks(b"\x03\0\x01\0E\0"), EventHeader(BadEventHeader)),
        (with_blocks(b"\x02\0\x01\x80E\0\x02\0\x01\0E\0"), EventHeader(BadEventHeader)),
        (with_blocks(b"\x01\0\x02\0?"), EventHeader(BadEventHeader)),
        (
            with_blocks(&[&activity[..], &activity, b"\x02\0\x01\0E\0"].concat()),
            EventHeader(BadEventHeader),
        ),
        (with_blocks(b"\x01\0\x01\0E"), EventHeader(BadMetadata)),
    ] {
        assert_eq!(parse(&bytes).unwrap_err(), want, "{bytes:x?}");
    }
}

#[test]
fn an_event_without_metadata_has_a_payload_and_no_fields() {
    let event = parse(b"\x03\0\x07\0\0\0\0\x05data").unwrap();
    assert_eq!((event.name(), event.header().id, event.payload()), (None, 7, &b"data"[..]));
    assert_eq!(event.check().unwrap_err().kind(), EventHeader(NoMetadata));
}

#[test]
fn bad_definitions_are_named() {
    use ErrorKind::UnknownFieldType;
    for (definition, want) in [
        (&b"a"[..], EventHeader(BadMetadata)),
        (b"a\0", EventHeader(BadMetadata)),
        (b"a\0\x82", EventHeader(BadMetadata)),
        (b"a\0\x82\x80\x01", EventHeader(BadMetadata)),
        (b"a\0\x22\x01", EventHeader(BadMetadata)),
        (b"a\0\x22\0\0", EventHeader(BadMetadata)),
        (b"a\0\x01", EventHeader(BadMetadata)),
        (b"a\0\x00", UnknownFieldType),
        (b"a\0\x0e", UnknownFieldType),
        (b"a\0\x62\x01\0", UnknownFieldType),
        (b"a\0\x05", EventHeader(ValueOverrun)),
        (b"a\0\x07", EventHeader(ValueOverrun)),
        (b"a\0\x08", EventHeader(ValueOverrun)),
        (b"a\0\x0a", EventHeader(ValueOverrun)),
    ] {
        let bytes = event(&[b"E\0", definition].concat(), b"\x09\x01\x01");
        assert_eq!(outline(&bytes), Err(want), "{definition:x?}");
    }
}

#[test]
fn structs_replay_skip_and_end_early() {
    let nested = b"E\0s\0\xc1\x02t\0\x81\x01a\0\x02b\0\x02z\0\x02";
    assert_eq!(
        outline(&event(nested, b"\x02\0\x01\x02\x03\x04\x05")).unwrap(),
        "s[2 s{ t{ a=[1] } b=[2] } s{ t{ a=[3] } b=[4] } ] z=[5]"
    );
    assert_eq!(outline(&event(nested, b"\0\0\x05")).unwrap(), "s[0 ] z=[5]");
    let short = b"E\0s\0\xa1\x09\x02\0a\0\x02";
    assert_eq!(outline(&event(short, b"\x01\x02")).unwrap(), "s[2 s{ a=[1] } s{ a=[2] } ]");
}

#[test]
fn there_is_no_limit_on_fields_or_on_plain_elements() {
    let many = event(&[&b"E\0"[..], &b"a\0\x02".repeat(300)].concat(), &[0; 300]);
    assert_eq!(items(&parse(&many).unwrap()).unwrap().len(), 300);
    let long = event(b"E\0a\0\x22\xff\xff", &[0; 0xffff]);
    let event = Event::parse(b"P_L5K0", &long, Limits::new().with_max_expansion(0)).unwrap();
    assert_eq!(items(&event).unwrap().len(), 0xffff + 2);
}

fn check(bytes: &[u8], limits: Limits) -> Result<(), ErrorKind> {
    Event::parse(b"P_L5K0", bytes, limits).and_then(|event| event.check()).map_err(|e| e.kind())
}

#[test]
fn each_limit_holds_at_its_edge() {
    let nested = |depth| event(&[&b"E\0"[..], &b"\0\x81\x01".repeat(depth)].concat(), &[]);
    assert_eq!(check(&nested(32), Limits::new()), Ok(()));
    assert_eq!(check(&nested(33), Limits::new()), Err(ErrorKind::TooDeep));
    assert_eq!(check(&nested(64), Limits::new().with_max_depth(usize::MAX)), Ok(()));
    assert_eq!(
        check(&nested(65), Limits::new().with_max_depth(usize::MAX)),
        Err(ErrorKind::TooDeep)
    );

    // The event has 20 bytes, and each element reads the 6 of the definition again.
    let empty_structs = |count| event(&[b"E\0s\0\xa1\x01", &[count, 0][..]].concat(), &[]);
    let limits = Limits::new().with_max_expansion(3);
    assert_eq!(check(&empty_structs(10), limits), Ok(()));
    assert_eq!(check(&empty_structs(11), limits), Err(EventHeader(TooMuchWork)));
    assert_eq!(check(&empty_structs(1), limits.with_max_frame_len(20)), Ok(()));
    assert_eq!(
        check(&empty_structs(1), limits.with_max_frame_len(19)),
        Err(ErrorKind::FrameTooLarge)
    );
}

#[test]
fn nested_arrays_cannot_multiply_work() {
    let bomb = event(&[&b"E\0"[..], &b"\0\xa1\x01\xff\xff".repeat(8)].concat(), &[]);
    let mut items = parse(&bomb).unwrap().items();
    let steps = std::iter::from_fn(|| items.next_item().ok()?).count();
    assert!(steps <= 256 * bomb.len(), "{steps}");
    assert_eq!(items.next_item().unwrap_err().kind(), EventHeader(TooMuchWork));

    // Few items, but each scans a long name.
    let metadata = [&b"E\0s\0\xa1\x01\0\x10"[..], &[b'n'; 30_000], b"\0\x02"].concat();
    assert_eq!(
        check(&event(&metadata, &[0; 0x1000]), Limits::new()),
        Err(EventHeader(TooMuchWork))
    );
}

#[test]
fn bad_records_are_named_and_a_bad_event_can_be_stepped_over() {
    let kind = |bytes| Decoder::new(bytes).next_record().unwrap_err().kind();
    assert_eq!(kind(b"\0\0\0\0"), EventHeader(BadRecord));
    assert_eq!(kind(b"\x04\0\0\0\0"), EventHeader(BadRecord));
    assert_eq!(kind(b"\x06\0\0\0ab\0"), EventHeader(BadRecord));
    assert_eq!(kind(b"\x01\0\0\x04"), ErrorKind::FrameTooLarge);
    assert_eq!(kind(b"\0\0\0\x04"), ErrorKind::Truncated);

    let file = [&b"\x06\0\0\0?\0\x19\0\0\0P_L5K0\0"[..], &event(b"E\0", b"")].concat();
    let mut decoder = Decoder::new(&file);
    for _again in 0..2 {
        assert_eq!(decoder.next_event().unwrap_err().kind(), EventHeader(BadTracepointName));
    }
    assert_eq!(decoder.next_record().unwrap().unwrap().tracepoint_bytes(), b"?");
    assert_eq!(decoder.next_event().unwrap().unwrap().name(), Some("E".into()));
}

#[test]
fn tracepoint_names() {
    let name = TracepointName::parse(b"A_L1_LffKf123456789abcdefB1GmsftZ").unwrap();
    assert_eq!((name.level(), name.keyword()), (255, 0xf123_4567_89ab_cdef));
    assert_eq!(
        [name.provider(), name.options(), name.group().unwrap()],
        ["A_L1", "B1GmsftZ", "msft"]
    );
    assert_eq!(TracepointName::parse(b"P_L05K00"), Some(TracepointName::new("P", 5, 0)));
    let of_len =
        |len: usize| TracepointName::parse(format!("{:P>len$}", "_L5K0").as_bytes()).is_some();
    assert!(of_len(255) && !of_len(256));
    for bad in ["", "PL5K0", "P_5K0", "P_LK0", "P_L5", "P_L5K", "P_L100K0", "P_L5K0g", "P_L5K0G-"] {
        assert_eq!(TracepointName::parse(bad.as_bytes()), None, "{bad}");
    }
    assert_eq!(TracepointName::parse(b"P_L5K10000000000000000"), None);
}

#[test]
fn attributes() {
    let read = |name| {
        let name = Name::new(name);
        let pairs =
            name.attributes().map(|a| format!("|{}:{}", a.key(), String::from_iter(a.value())));
        format!("{}{}", name.base(), String::from_iter(pairs))
    };
    assert_eq!(read("plain"), "plain");
    assert_eq!(read("n;"), "n");
    assert_eq!(read("n;a=1;b=x=y;flag"), "n|a:1|b:x=y|flag:");
    assert_eq!(read("n;a=;;;;x;;;b="), "n|a:;;x;|b:");
}
