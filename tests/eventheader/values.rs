//! What each encoding and format makes of literal bytes.

use tracewire::eventheader::{Item, Value};

use crate::{event, items, parse};

#[track_caller]
fn assert_value(encoding: u8, format: u8, payload: &[u8], want: Value<'_>) {
    let bytes = event(&[b'E', 0, b'v', 0, 0x80 | encoding, format], payload);
    let [Item::Value(_, datum)] = items(&parse(&bytes).unwrap()).unwrap()[..] else { panic!() };
    assert_eq!(datum.value(), want, "encoding {encoding}, format {format}");
}

fn text(text: &str) -> Value<'_> {
    Value::String(text.into())
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8, 0], bytes].concat()
}

const SIXTEEN: [u8; 16] = *b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01";

/// Each format of fixed size, at each size that it takes.
fn fixed_size_values() -> Vec<(u8, &'static [u8], Value<'static>)> {
    let ones = |len| &[0xff; 8][..len];
    let mut values = vec![
        (4, ones(4), Value::Errno(-1)),
        (5, ones(4), Value::Pid(-1)),
        (6, ones(4), Value::Time(-1)),
        (6, ones(8), Value::Time(-1)),
        (7, ones(1), Value::Bool(255)),
        (7, ones(2), Value::Bool(65535)),
        (7, ones(4), Value::Bool(-1)),
        (8, b"\0\0\xc0\x3f", Value::F32(1.5)),
        (8, b"\0\0\0\0\0\0\xf8\xbf", Value::F64(-1.5)),
        (15, &SIXTEEN, Value::Uuid(SIXTEEN)),
        (16, b"\0\x50", Value::Port(80)),
    ];
    for format in [17, 18] {
        values.push((format, b"\x7f\0\0\x01", Value::Ip("127.0.0.1".parse().unwrap())));
        values.push((format, &SIXTEEN, Value::Ip("::1".parse().unwrap())));
    }
    for len in [1, 2, 4, 8] {
        let max = u64::MAX >> (64 - 8 * len);
        let by_format = [(1, Value::Unsigned(max)), (2, Value::Signed(-1)), (3, Value::Hex(max))];
        values.extend(by_format.map(|(format, value)| (format, ones(len), value)));
    }
    values
}

#[test]
fn fixed_size_formats_plain_and_nullable() {
    for (format, bytes, want) in fixed_size_values() {
        assert_value(2 + bytes.len().ilog2() as u8, format, bytes, want);
        for encoding in [10, 13] {
            assert_value(encoding, format, &counted(bytes), want);
            assert_value(encoding, format, &counted(b""), Value::Null);
        }
    }
}

#[test]
fn a_format_that_does_not_fit_means_the_default() {
    let fits = fixed_size_values();
    for format in (0..=8).chain(15..128) {
        for len in [1usize, 2, 3, 4, 8, 16] {
            if fits.iter().any(|(own, bytes, _)| (*own, bytes.len()) == (format, len)) {
                continue;
            }
            let string = "a".repeat(len);
            let bytes = string.as_bytes();
            assert_value(10, format, &counted(bytes), text(&string));
            assert_value(13, format, &counted(bytes), Value::Bytes(bytes));
            match len {
                3 => {}
                16 => assert_value(6, format, bytes, Value::Bytes(bytes)),
                _ => {
                    let number = 0x6161_6161_6161_6161 >> (64 - 8 * len);
                    assert_value(2 + len.ilog2() as u8, format, bytes, Value::Unsigned(number));
                }
            }
        }
        // Only 8-bit counted values are nullable.
        assert_value(7, format, b"abcd\0", text("abcd"));
        assert_value(11, format, b"\0\0", text(""));
    }
    assert_value(10, 0, b"\0\0", text(""));
    assert_value(13, 19, b"\0\0", Value::Bytes(b""));
    assert_value(2, 11, b"a", Value::Unsigned(97));
    assert_value(3, 10, b"a\0", Value::Unsigned(97));
    assert_value(4, 12, b"a\0\0\0", Value::Unsigned(97));
    assert_value(8, 10, b"\xac\x20\0\0", text("€"));
}

#[test]
fn strings_and_characters() {
    assert_value(2, 10, b"\xfe", text("þ"));
    assert_value(3, 11, b"\xac\x20", text("€"));
    assert_value(4, 11, b"\0\0\x02\0", text("\u{20000}"));
    assert_value(7, 10, "é\0".as_bytes(), text("Ã©"));
    assert_value(13, 11, &counted("é€😀".as_bytes()), text("é€😀"));
    assert_value(8, 0, b"a\0\0\x01\x40\xd8\0\xdc\0\0", text("a\u{100}\u{20000}"));
    assert_value(9, 9, b"a\0\0\0\0\0\0\0", Value::Bytes(b"a\0\0\0"));
    assert_value(12, 0, b"\x02\0a\0\0\0\0\0\0\0", text("a\0"));
}

#[test]
fn broken_text_is_kept_where_it_can_be() {
    assert_value(7, 0, b"\xe9\xc3\xa9\xc0\x80\xe2\x82\0", text("ééÀ\u{80}â\u{82}"));
    assert_value(8, 0, b"\0\xd8a\0\0\xdc\0\xd8\0\0", text("\u{fffd}a\u{fffd}\u{fffd}"));
    assert_value(4, 11, b"\0\0\x11\0", text("\u{fffd}"));
    assert_value(10, 12, &counted(b"\xff\xfea\0b"), text("a\u{fffd}"));
    assert_value(10, 12, &counted(b"\xff\xfe\0\0a"), text("\u{fffd}"));
}

#[test]
fn a_byte_order_mark_overrides_width_and_order() {
    let marked: [&[u8]; 5] = [
        b"\xef\xbb\xbfa",
        b"\xff\xfea\0",
        b"\xfe\xff\0a",
        b"\xff\xfe\0\0a\0\0\0",
        b"\0\0\xfe\xff\0\0\0a",
    ];
    for format in [12, 13, 14] {
        for bytes in marked {
            assert_value(10, format, &counted(bytes), text("a"));
            assert_value(12, format, &[&[bytes.len() as u8 / 4, 0], bytes].concat(), text("a"));
        }
        assert_value(11, format, b"\x01\0a\0", text("a"));
    }
    assert_value(10, 11, &counted(marked[0]), text("\u{feff}a"));
}

#[test]
fn debug_escapes_for_a_terminal() {
    let bytes = event(b"\x1b[2J\x9b\0", b"");
    assert_eq!(format!("{:?}", parse(&bytes).unwrap().name().unwrap()), r#""\u{1b}[2J\u{9b}""#);
}
