//! The rulings of docs/ctf.md, and what hostile metadata meets.

use tracewire::ctf::{Metadata, StreamDecoder, Table};
use tracewire::{ErrorKind, Limits};

const START: &str = "typealias integer { size = 8; } := u8; trace { byte_order = le; };";

fn with_fields(fields: &str) -> String {
    format!("{START} event {{ name = e; fields := struct {{ {fields} }}; }};")
}

/// Each event's time and values, and then the name of any error.
fn read(text: &str, mut stream: &[u8]) -> String {
    let metadata = Metadata::new(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    let (mut decoder, mut words) = (StreamDecoder::heap(metadata.table()), Vec::new());
    while let Ok(Some(event)) = decoder.next_event(&mut stream) {
        words.extend(event.timestamp_ns().map(|time| format!("@{time}")));
        let items = event.context().chain(event.fields());
        words.extend(
            items.map(|item| {
                format!("{}={:?}", item.field.name(), item.value).replace("Unsigned", "")
            }),
        );
    }
    words.extend(decoder.finish().err().map(|error| error.kind().name().to_owned()));
    words.join(" ")
}

#[test]
fn bits_fill_a_byte_from_the_end_that_their_order_says() {
    let fields = "integer { size = 3; } a; integer { size = 10; signed = true; } b; integer { size = 3; } c;";
    assert_eq!(read(&with_fields(fields), &[0b1111_0101, 0b0101_1111]), "a=(5) b=Signed(-2) c=(2)");
    assert_eq!(
        read(&with_fields(fields).replace("= le", "= be"), &[0b1011_1111, 0b1111_0010]),
        "a=(5) b=Signed(-2) c=(2)"
    );
    assert_eq!(
        read(&with_fields("integer { size = 12; } a;"), &[0x21, 0x43, 0x65, 0x87, 0x09]),
        "a=(801) a=(1620) a=(2439)"
    );
}

#[test]
fn fields_read_as_ruled() {
    for (fields, stream, wanted) in [
        ("u8 _a, __b, b, _b;", &b"\x01\x02\x03\x04"[..], "a=(1) __b=(2) b=(3) _b=(4)"),
        ("string a; string b;", b"x\0\0", r#"a=Text("x") b=Text("")"#),
        ("integer { size = 8; encoding = ASCII; } a[4];", b"ab\0d", r#"a=Text("ab")"#),
        (
            "u8 a; integer { size = 8; align = 16; } b[0]; u8 c;",
            b"\x01\xee\x03",
            "a=(1) b=Array(0) =End c=(3)",
        ),
        (
            "struct { u8 n; } s; u8 a[s.n], b[event.fields.s.n];",
            b"\x01\x07\x08",
            "s=Struct n=(1) =End a=Bytes([7]) b=Bytes([8])",
        ),
        (
            "u8 n; typedef u8 t[n]; struct { u8 n; t a; } s;",
            b"\x02\x01\x07",
            "n=(2) s=Struct n=(1) a=Bytes([7]) =End",
        ),
        (
            "enum : u8 { _a, a } t; variant <t> { u8 a; string _a; } v;",
            b"\0x\0",
            r#"t=(0) v=Variant _a=Text("x") =End"#,
        ),
        (
            "enum : u8 { a, b } t; variant <t> { u8 a; } v;",
            b"\0\x07\x01",
            "t=(0) v=Variant a=(7) =End unknown_variant_tag",
        ),
        ("typealias u8 := struct page *; const struct page *const p;", b"\x07", "p=(7)"),
        ("struct {} nothing;", b"\0", "empty_event"),
        ("integer { size = 64; } n; struct {} a[n];", &[0xff; 8], "too_much_work"),
        ("integer { size = 64; } n; u8 a[n];", &[0xff; 8], "frame_too_large"),
    ] {
        assert_eq!(read(&with_fields(fields), stream), wanted, "{fields}");
    }
}

#[test]
fn lengths_come_from_any_earlier_scope_or_the_environment() {
    let text = format!(
        "{START} env {{ two = 2; }};
         stream {{ packet.context := struct {{ u8 p; }}; event.header := struct {{ u8 h; }}; }};
         event {{ name = e; context := struct {{ u8 a[p]; }}; fields := struct {{ u8 b[stream.event.header.h], c[env.two]; }}; }};"
    );
    assert_eq!(read(&text, b"\x01\0\x07\x08\x09"), "a=Bytes([7]) b=Bytes([]) c=Bytes([8, 9])");
}

#[test]
fn times_wrap_once_and_are_scaled_exactly() {
    let text = |clock: &str, bits| {
        format!(
            "{START} {clock} stream {{ event.header := struct {{ integer {{ size = {bits}; }} timestamp; }}; }}; event {{ name = e; }};"
        )
    };
    assert_eq!(read(&text("", 8), &[250, 250, 3, 2]), "@250 @250 @259 @514");
    assert_eq!(
        read(&text("clock { name = c; freq = 3; offset_s = -1; offset = 4; };", 8), &[1]),
        "@666666666"
    );
    assert_eq!(
        read(&text("clock { name = c; freq = 2000000000; };", 64), &[0xff; 8]),
        format!("@{}", i64::MAX)
    );
    assert_eq!(read(&text("clock { name = c; offset = -5; };", 8), &[4]), "timestamp_overflow");
}

#[test]
fn packets_are_checked() {
    let text = r#"typealias integer { size = 8; } := u8;
        trace { byte_order = le; uuid = "61616161-6161-6161-6161-616161616161"; packet.header := struct { u8 uuid[16], stream_id; }; };
        struct context { u8 content_size, packet_size, compression_scheme; };
        stream { id = 1; packet.context := struct context; };
        stream { id = 2; packet.context := struct context; };
        event { name = e; stream_id = 1; fields := struct { integer { size = 16; } a; }; };"#;
    let packet = |rest: &[u8]| [b"aaaaaaaaaaaaaaaa", rest].concat();
    for (stream, wanted) in [
        (packet(&[1, 176, 184, 0, 7, 0, 0xee]), "a=(7)"),
        (packet(&[1, 176, 184, 0, 7, 0]), "a=(7) truncated"),
        (packet(&[1, 168, 176, 0, 7, 0]), "event_overrun"),
        (packet(&[1, 184, 176, 0]), "bad_packet_size"),
        (packet(&[1, 8, 176, 0]), "bad_packet_size"),
        (packet(&[1, 160, 160, 1]), "encoded_packet"),
        (packet(&[3]), "unknown_stream_id"),
        ([packet(&[1, 160, 160, 0]), packet(&[2, 160, 160, 0])].concat(), "other_stream"),
        (vec![b'b'; 16], "other_trace"),
    ] {
        assert_eq!(read(text, &stream), wanted, "{stream:?}");
    }
}

#[test]
fn mistakes_are_named_where_they_are() {
    for (text, near, message) in [
        (with_fields("u8 a[b]; u8 b;"), "b]", "no earlier field"),
        (with_fields("string n; u8 a[n];"), "n]", "is no integer"),
        (with_fields("u8 t; variant <t> { u8 a; } v;"), "v;", "no enumeration"),
        (
            with_fields("enum : u8 { a = 0 ... 5, b = 5 } t; variant <t> { u8 a, b; } v;"),
            "v;",
            "two options",
        ),
        (
            with_fields("enum : u8 { a } t; variant <t> { u8 a; } v; u8 b[v.a];"),
            "v.a",
            "no earlier field",
        ),
        (with_fields("u8 a; u8 a;"), "a; }", "has this name"),
        (with_fields("u8 a:3;"), ":3", "bit-fields"),
        (with_fields("integer { size = 128; } a;"), "integer { size = 128", "over 64 bits"),
        (with_fields("integer { size = 8; align = 3; } a;"), "3;", "power of two"),
        (with_fields("enum : u8 { a = -1 } t;"), "a = -1", "do not fit"),
        (with_fields("u8 a[09];"), "09", "no number"),
        (with_fields("/* u8 a;"), "/* u8", "has no end"),
        (
            format!("{START} event {{ name = a; }}; event {{ name = b; id = 1; }};"),
            "event { name = b",
            "no id in their header",
        ),
        (START.replace("byte_order = le", "major = 2"), "trace", "CTF 2"),
    ] {
        let error = Metadata::new(text.as_bytes()).unwrap_err();
        let (line, column) = error.line_and_column().unwrap();
        assert!(
            line == 1
                && text[column - 1..].starts_with(near)
                && error.to_string().contains(message),
            "{text}: {error}"
        );
    }
    for end in ["\n", "\r\n", "\r"] {
        let text = ["\u{feff}// é", "", " é ?"].join(end);
        assert_eq!(Metadata::new(text.as_bytes()).unwrap_err().line_and_column(), Some((3, 2)));
    }
}

#[test]
fn hostile_metadata_is_refused_before_it_is_expanded() {
    let chain = |link: &dyn Fn(usize) -> String, len| {
        format!("typedef u8 t0; {} t{len} a;", String::from_iter((0..len).map(link)))
    };
    let nested = |depth| format!("{}u8 a;{}", "struct { ".repeat(depth), "} a;".repeat(depth));
    for (fields, wanted) in [
        (nested(32), None),
        (nested(33), Some("too_deep")),
        (nested(100_000), Some("too_deep")),
        (format!("u8 a{};", "[1]".repeat(100_000)), Some("too_deep")),
        (chain(&|n| format!("typedef t{n} t{};", n + 1), 20_000), None),
        (chain(&|n| format!("typedef t{n} t{}[1];", n + 1), 20_000), Some("too_deep")),
        (
            chain(
                &|n| format!("typedef struct {{ t{n} a[0], b[0], c[0], d[0]; }} t{};", n + 1),
                15,
            ),
            Some("too_much_work"),
        ),
        ("u8 a[0xffffffffffffffff];".to_owned(), Some("frame_too_large")),
        ("u8 a[0][0x100000000];".to_owned(), Some("frame_too_large")),
        ("u8 b; struct {} a[1000000];".to_owned(), Some("too_much_work")),
        (format!("u8 {};", "a".repeat(2000)), Some("unsupported_ctf_metadata")),
        (format!("u8 a{};", ",a".repeat(1 << 20)), Some("storage_full")),
    ] {
        let refusal = Metadata::new(with_fields(&fields).as_bytes()).err();
        assert_eq!(refusal.map(|error| error.kind().name()), wanted, "{fields:.80}");
    }
    assert!(
        Metadata::new_with_limits(
            with_fields(&nested(64)).as_bytes(),
            Limits::new().with_max_depth(64)
        )
        .is_ok()
    );
}

#[test]
fn a_table_is_refused_unless_it_is_whole_and_of_this_version() {
    let mut table = Metadata::new(with_fields("u8 a;").as_bytes()).unwrap().table_bytes().to_vec();
    assert!((0..table.len()).all(|len| Table::new(&table[..len]).is_err()));
    table[4] += 1;
    assert_eq!(Table::new(&table).unwrap_err().kind(), ErrorKind::UnsupportedVersion);
}

#[test]
fn metadata_tells_its_clocks_its_escaped_text_and_a_scope_that_it_ignores() {
    let text = format!(
        r#"{START} env {{ name = "caf\303\251 \xc3\xa9\u00e9\n"; }}; event {{ name = e; field := struct {{ u8 a; }}; }};
           clock {{ name = c; freq = 4; offset_s = 2; offset = 1; absolute = true; }};"#
    );
    let metadata = Metadata::new(text.as_bytes()).unwrap();
    let clock = metadata.clocks()[0];
    assert_eq!((clock.frequency, clock.offset_ns, clock.is_absolute), (4, 2_250_000_000, true));
    assert_eq!(
        (metadata.env("name"), metadata.unknown_scope()),
        (Some("café éé\n"), Some("field"))
    );
}

#[test]
fn a_decoder_is_as_small_as_the_docs_say() {
    assert!(size_of::<StreamDecoder<'_>>() < 1536);
}
