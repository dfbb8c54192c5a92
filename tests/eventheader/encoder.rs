use tracewire::ErrorKind::EventHeader;
use tracewire::EventHeaderErrorKind::*;
use tracewire::eventheader::{
    Arg, Arity, ByteOrder, Draft, Encoder, Encoding, Field, Format, Header, TracepointName,
};
use tracewire::{ErrorKind, Limits};

const TRACEPOINT: TracepointName<'static> = TracepointName::new("P", 5, 0);

fn write(draft: &Draft<'_>, values: &[Arg<'_>]) -> Result<Vec<u8>, ErrorKind> {
    let mut encoder = Encoder::new(Vec::new());
    let written = encoder.write_event(draft, values).map_err(|error| error.kind());
    let bytes = encoder.into_sink();
    assert_eq!(written.is_err(), bytes.is_empty());
    written.map(|()| bytes)
}

fn payload(field: Field<'_>, value: Arg<'_>, byte_order: ByteOrder) -> Result<Vec<u8>, ErrorKind> {
    let mut header = Header::new();
    header.byte_order = byte_order;
    let bytes = write(&Draft::new(TRACEPOINT, "E", &[field]).with_header(header), &[value])?;
    Ok(crate::parse(&bytes)?.payload().to_vec())
}

#[test]
fn a_record_byte_for_byte() {
    let mut header = Header::new();
    header.pointer_64 = true;
    let fields = [Field::new("enabled", Encoding::Value8).with_format(Format::BOOLEAN)];
    let draft =
        Draft::new(TracepointName::new("Net", 5, 0x2a).with_options("Gx"), "EventCG", &fields)
            .with_header(header);
    let mut encoder = Encoder::new(Vec::new());
    encoder.write_record(&draft, &[true.into()]).unwrap();
    let want =
        b"\x2f\0\0\0Net_L5K2aGx\0\x07\0\0\0\0\0\0\x05\x12\0\x01\0EventCG\0enabled\0\x82\x07\x01";
    assert_eq!(encoder.sink_mut(), want);
    assert_eq!(encoder.write_record(&draft, &[]).unwrap_err().offset(), 0x2f);
}

#[test]
fn typed_values_follow_the_byte_order_but_addresses_do_not() {
    use Encoding::{Binary, String32, Value16, Value32, Value64, ZString16};
    let cases: [(_, _, Arg<'_>, &[u8], &[u8]); 9] = [
        (Value16, Format::SIGNED, (-2i16).into(), b"\xfe\xff", b"\xff\xfe"),
        (Value32, Format::FLOAT, 1.5f32.into(), b"\0\0\xc0\x3f", b"\x3f\xc0\0\0"),
        (Value64, Format::HEX, 1u64.into(), b"\x01\0\0\0\0\0\0\0", b"\0\0\0\0\0\0\0\x01"),
        (Value16, Format::PORT, 80u16.into(), b"\0\x50", b"\0\x50"),
        (Value32, Format::IP_ADDRESS, 0x7f00_0001u32.into(), b"\x7f\0\0\x01", b"\x7f\0\0\x01"),
        (Binary, Format::SIGNED, (-1i8).into(), b"\x01\0\xff", b"\0\x01\xff"),
        (Binary, Format::SIGNED, Arg::NULL, b"\0\0", b"\0\0"),
        (ZString16, Format::UTF, Arg::Units16(&[0x61]), b"a\0\0\0", b"\0a\0\0"),
        (String32, Format::UTF, Arg::Units32(&[0x61]), b"\x01\0a\0\0\0", b"\0\x01\0\0\0a"),
    ];
    for (encoding, format, value, little, big) in cases {
        let field = Field::new("v", encoding).with_format(format);
        assert_eq!(payload(field, value, ByteOrder::Little).unwrap(), little);
        assert_eq!(payload(field, value, ByteOrder::Big).unwrap(), big);
    }
}

#[test]
fn the_obsolete_address_format_is_written_as_its_twin() {
    let fields = [Field::new("v", Encoding::Value32).with_format(Format::from_code(18).unwrap())];
    let bytes = write(&Draft::new(TRACEPOINT, "E", &fields), &[1u32.into()]).unwrap();
    assert!(bytes.ends_with(b"\x84\x11\0\0\0\x01"));
}

#[test]
fn values_that_do_not_suit_their_field_are_refused() {
    use Encoding::{Binary, String16, Value8, Value16, Value128, ZString8, ZString16, ZString32};
    use ErrorKind::{Unrepresentable, ValueMismatch};
    let too_long = vec![0; 0x10000];
    for (encoding, value, want) in [
        (Value8, Arg::U16(1), ValueMismatch),
        (Value16, Arg::Count(1), ValueMismatch),
        (Value16, Arg::Units16(&[1]), ValueMismatch),
        (Value128, Arg::Bytes(&[0; 15]), ValueMismatch),
        (ZString8, Arg::U8(1), ValueMismatch),
        (String16, Arg::Bytes(b"odd"), ValueMismatch),
        (String16, Arg::Units32(&[1]), ValueMismatch),
        (ZString8, "a\0b".into(), Unrepresentable),
        (ZString16, Arg::Bytes(b"a\0\0\0"), Unrepresentable),
        (ZString16, Arg::Units16(&[0]), Unrepresentable),
        (ZString32, Arg::Units32(&[0]), Unrepresentable),
        (Binary, Arg::Bytes(&too_long), Unrepresentable),
    ] {
        assert_eq!(payload(Field::new("v", encoding), value, ByteOrder::Little), Err(want));
    }
    let fields = [Field::new("v", Value8).with_arity(Arity::Variable)];
    let (one, byte) = (Arg::Count(1), Arg::U8(0));
    for values in [&[byte][..], &[one], &[one, byte, byte]] {
        assert_eq!(write(&Draft::new(TRACEPOINT, "E", &fields), values), Err(ValueMismatch));
    }
}

#[test]
fn names_and_definitions_that_the_format_lacks_are_refused() {
    let (long, huge) = ("P".repeat(251), "n".repeat(0xffff));
    for tracepoint in [
        TracepointName::new("a b", 5, 0),
        TracepointName::new("a:b", 5, 0),
        TracepointName::new(&long, 5, 0),
        TracepointName::new("P", 0, 0),
        TRACEPOINT.with_options("g"),
        TRACEPOINT.with_options("GaAb"),
    ] {
        assert_eq!(write(&Draft::new(tracepoint, "E", &[]), &[]), Err(ErrorKind::Unrepresentable));
    }
    for field in [
        Field::structure("a\0b", 1),
        Field::structure(&huge, 1),
        Field::structure("s", 0),
        Field::structure("s", 128),
        Field::structure("s", 1).with_arity(Arity::Fixed(0)),
    ] {
        let written = write(&Draft::new(TRACEPOINT, "E", &[field]), &[]);
        assert_eq!(written, Err(ErrorKind::Unrepresentable));
    }
}

#[test]
fn work_is_bounded_as_the_decoder_bounds_it() {
    let bomb = [Field::structure("", 1).with_arity(Arity::Fixed(0xffff)); 8];
    assert_eq!(write(&Draft::new(TRACEPOINT, "E", &bomb), &[]), Err(EventHeader(TooMuchWork)));

    let mut encoder = Encoder::new(Vec::new()).with_limits(Limits::new().with_max_expansion(3));
    let mut write = |count| {
        let fields = [Field::structure("s", 1).with_arity(Arity::Variable)];
        encoder.write_event(&Draft::new(TRACEPOINT, "E", &fields), &[Arg::Count(count)]).is_ok()
    };
    // The event has 20 bytes, and its definition 4.
    assert!(write(15) && !write(16));
}
