//! One file or more for each ruling of SPEC.md.

use tracewire::ErrorKind;
use tracewire::dial9::{Decoder, Storage, StreamDecoder};

use crate::{lines, read};

#[test]
fn each_ruling_has_its_verdict_from_both_decoders() {
    let cases: serde_json::Map<_, _> =
        serde_json::from_slice(&read("conformance/expected.json")).unwrap();
    assert!(cases.len() > 50);
    // The long runs of tiny frames are left to the command line's tests, as is the cut gzip stream.
    for (name, expected) in
        cases.iter().filter(|(name, _)| !name.starts_with("many-") && !name.starts_with("gzip-"))
    {
        let trace = read(&format!("conformance/{name}"));
        let (mut slice, mut stream) =
            (Decoder::new(&trace, Storage::heap()), StreamDecoder::heap(Storage::heap()));
        let mut events = 0;
        for mut chunk in trace.chunks(7) {
            while let Ok(Some(event)) = stream.next_event(&mut chunk) {
                assert_eq!(
                    slice.next_event().unwrap().unwrap().to_string(),
                    event.to_string(),
                    "{name}"
                );
                assert_eq!(
                    event.timestamp_ns(),
                    expected["events"][events]["timestamp_ns"].as_u64(),
                    "{name}"
                );
                events += 1;
            }
        }
        let error = stream.finish().err();
        assert_eq!(slice.next_event().map(|end| assert!(end.is_none())).err(), error, "{name}");
        assert_eq!(events, expected["events"].as_array().unwrap().len(), "{name}");
        assert_eq!(
            error.map_or(trace.len() as u64, |error| error.offset()),
            expected["offset"],
            "{name}"
        );
        let cause = match expected["status"][0].as_str().unwrap() {
            "ok" => None,
            "truncated" => Some("truncated"),
            _ => expected["error"].as_str().or(Some("frame_too_large")),
        };
        assert_eq!(error.map(|error| error.kind().name()), cause, "{name}");
    }
}

#[test]
fn errors_name_what_is_to_blame() {
    for (name, detail, message) in [
        (
            "erased-flash-tail.bin",
            Some(0xff),
            "at byte 33: unknown frame tag (0xff); the producer may be newer than this decoder",
        ),
        (
            "version-2-later.bin",
            Some(2),
            "at byte 33: unsupported format version (2); the producer may be newer than this decoder",
        ),
        (
            "schema-conflict.bin",
            Some(0),
            "at byte 33: a type id is given a second, different schema (0)",
        ),
        (
            "batch-forgets-schemas.bin",
            Some(0),
            "at byte 38: no schema in this batch has the event's type id (0)",
        ),
        ("bad-magic.bin", None, "at byte 0: the input does not begin with the format's magic"),
    ] {
        let trace = read(&format!("conformance/{name}"));
        let mut decoder = Decoder::new(&trace, Storage::heap());
        while let Ok(Some(_)) = decoder.next_frame() {}
        let error = decoder.next_frame().unwrap_err();
        assert_eq!((error.detail(), error.to_string().as_str()), (detail, message));
    }
}

#[test]
fn an_unknown_type_is_named_in_a_schema_and_in_a_list() {
    let schema = b"TRC\0\x01\x01\x01\0\0\0\0\x01\0\0\0";
    for rest in [&b"\x90"[..], b"\x0e\x02\x01\0\x01\0\0\0\x90\0"] {
        let trace = [schema, rest].concat();
        let error = Decoder::new(&trace, Storage::heap()).next_event().unwrap_err();
        let message = "unknown field type (0x90); the producer may be newer than this decoder";
        assert!(error.detail() == Some(0x90) && error.to_string().ends_with(message), "{error}");
    }
}

#[test]
fn the_retired_magic_is_named_only_when_it_is_whole() {
    let error = |input: &[u8]| Decoder::new(input, Storage::heap()).next_frame().unwrap_err();
    assert!(error(b"TOKIOTRC").to_string().contains("retired format"));
    assert_eq!(error(b"TOKIOTR").kind(), ErrorKind::Truncated);
    assert_eq!(
        (error(b"TOKIOTRX").kind(), error(b"TOKIOTRX").detail()),
        (ErrorKind::BadMagic, None)
    );
    assert_eq!(error(b"TX").kind(), ErrorKind::BadMagic);
}

#[test]
fn gzip_is_named() {
    let file = std::fs::read(crate::data("dial9/cpu.bin.gz")).unwrap();
    let error = Decoder::new(&file, Storage::heap()).next_frame().unwrap_err();
    assert!(error.kind() == ErrorKind::BadMagic && error.to_string().contains("gzipped"));
}

#[test]
fn a_repeated_schema_must_agree_in_every_part() {
    let first = b"TRC\0\x01\x01\x01\0\x01\0E\x01\x01\0\x01\0v\x09";
    let verdict = |again: &[u8]| crate::lines_under(&[first, again].concat(), Default::default()).1;
    assert_eq!(verdict(b"\x01\x01\0\x01\0E\x02\x01\0\x01\0v\x09"), None);
    for different in [
        &b"\x01\x01\0\x01\0F\x01\x01\0\x01\0v\x09"[..],
        b"\x01\x01\0\x01\0E\x00\x01\0\x01\0v\x09",
        b"\x01\x01\0\x01\0E\x01\x00\0",
        b"\x01\x01\0\x01\0E\x01\x02\0\x01\0v\x09\x01\0v\x09",
        b"\x01\x01\0\x01\0E\x01\x01\0\x01\0w\x09",
        b"\x01\x01\0\x01\0E\x01\x01\0\x01\0v\x0b",
        b"\x01\x01\0\x01\0E\x01\x01\0\x01\0v\x89",
    ] {
        assert_eq!(verdict(different), Some(ErrorKind::ConflictingSchema), "{different:?}");
    }
}

#[test]
fn soft_faults_are_shown_and_reading_goes_on() {
    assert_eq!(
        lines(&read("conformance/invalid-utf8.bin")),
        [r#""E" @1 "v"=b"a\xffb""#, r#""E" @2 "v"="next""#]
    );
    assert_eq!(
        lines(&read("conformance/batch-forgets-pools.bin")),
        [r#""E" @1 "s"=<unresolved pool#1> "k"=<unresolved stack#1>"#]
    );
    assert_eq!(
        lines(&read("conformance/pooled-in-list.bin")),
        [r#""E" @1 "v"=["pooled", [0xffffffff81000000, 0x401000]]"#]
    );
}

#[test]
fn no_frame_can_come_before_the_first_header() {
    for tag in 1..=6 {
        let input = [tag, 0, 0, 0, 0, 0, 0, 0, 0];
        let error = Decoder::new(&input, Storage::heap()).next_frame().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadMagic);
    }
}
