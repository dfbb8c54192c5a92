use tracewire::eventheader::{
    Arg, Arity, ByteOrder, Datum, Decoder, Draft, Encoder, Encoding, Event, Field, Format, Header,
    Item, Name, TracepointName, Value,
};
use tracewire::{Error, Limits};

use crate::{Bytes, stored_and_fresh};

const TRACEPOINT: TracepointName<'_> = TracepointName::new("Net", 4, 0x2a).with_options("Gteam");

/// Every encoding and format, with a value as it is written and as it is read.
#[rustfmt::skip]
fn scalars() -> [(Encoding, Format, Arg<'static>, Value<'static>); 19] {
    use Encoding::*;
    let text = Value::String("a".into());
    [
        (Value8, Format::DEFAULT, Arg::U8(1), Value::Unsigned(1)),
        (Value16, Format::UNSIGNED, Arg::U16(2), Value::Unsigned(2)),
        (Value64, Format::SIGNED, (-3i64).into(), Value::Signed(-3)),
        (Value64, Format::HEX, Arg::U64(4), Value::Hex(4)),
        (Value32, Format::ERRNO, Arg::U32(5), Value::Errno(5)),
        (Value32, Format::PID, 6i32.into(), Value::Pid(6)),
        (Value32, Format::TIME, 7u32.into(), Value::Time(7)),
        (Value8, Format::BOOLEAN, true.into(), Value::Bool(1)),
        (Value32, Format::FLOAT, 8.5f32.into(), Value::F32(8.5)),
        (Value64, Format::FLOAT, 9.5f64.into(), Value::F64(9.5)),
        (Binary, Format::BYTES, Arg::Bytes(&[10]), Value::Bytes(&[10])),
        (ZString8, Format::LATIN1, "a".into(), text),
        (ZString16, Format::UTF, Arg::Units16(&[0x61]), text),
        (ZString32, Format::UTF_BOM, Arg::Units32(&[0x61]), text),
        (String16, Format::XML, [0x61u16][..].into(), text),
        (String32, Format::JSON, [0x61u32][..].into(), text),
        (Value128, Format::UUID, [11u8; 16][..].into(), Value::Uuid([11; 16])),
        (Value16, Format::PORT, 12u16.into(), Value::Port(12)),
        (Value32, Format::IP_ADDRESS, 13u32.into(), Value::Ip([0, 0, 0, 13].into())),
    ]
}

#[test]
fn an_event_with_every_part() -> Result<(), Error> {
    let structs = Field::structure("structs;unit=kB", 1).with_arity(Arity::Variable).with_tag(14);
    let nullable = Field::new("nullable", Encoding::String8)
        .with_format(Format::SIGNED)
        .with_arity(Arity::Fixed(1));
    let mut fields = vec![structs, nullable];
    fields.extend(
        scalars().map(|(encoding, format, ..)| Field::new("", encoding).with_format(format)),
    );
    let values = Vec::from_iter(
        [Arg::Count(1), Arg::NULL].into_iter().chain(scalars().map(|scalar| scalar.2)),
    );
    let mut header = Header::new();
    (header.byte_order, header.pointer_64, header.version) = (ByteOrder::Big, true, 15);
    (header.id, header.tag, header.opcode) = (16, 17, 18);
    let draft =
        Draft::new(TRACEPOINT, "", &fields).with_name(Name::new("Send")).with_header(header);
    let draft = draft.with_activity([19; 16], Some([20; 16]));

    let mut encoder = Encoder::new(Bytes::default()).with_limits(Limits::new());
    encoder.write_event(&draft, &values)?;
    assert_eq!(encoder.offset(), encoder.sink().0.len() as u64);
    let alone = std::mem::take(&mut encoder.sink_mut().0);
    Event::parse(b"Net_L4K2a", &alone, Limits::new())?.check()?;
    encoder.write_record(&draft, &values)?;

    for file in stored_and_fresh("events.dat", encoder.into_sink()) {
        let record = Decoder::new(&file).next_record()?.unwrap();
        assert_eq!((record.offset(), record.size()), (0, file.len()));
        assert!(TracepointName::parse(record.tracepoint_bytes()) == Some(TRACEPOINT));
        assert!(record.event_bytes().ends_with(record.event()?.payload()));

        let mut decoder = Decoder::new(&[]).with_limits(Limits::new()).resume(&file);
        let event = decoder.next_event()?.unwrap();
        assert!(decoder.offset() == file.len() as u64 && event.header() == header);
        assert_eq!(
            (event.activity_id(), event.related_activity_id()),
            (Some([19; 16]), Some([20; 16]))
        );
        let name = event.name().unwrap().full();
        assert!(
            name.as_str() == Some("Send")
                && name.as_bytes() == b"Send"
                && name.chars().count() == 4
        );
        #[cfg(feature = "alloc")]
        assert_eq!(name.to_string_lossy(), "Send");
        let tracepoint = event.tracepoint();
        assert_eq!(
            (tracepoint.level(), tracepoint.keyword(), TracepointName::MAX_LEN),
            (4, 0x2a, 255)
        );
        assert!(
            tracepoint.provider() == "Net"
                && tracepoint.options() == "Gteam"
                && tracepoint.group().unwrap() == "team"
        );

        let (mut definitions, mut items, mut found) = (event.fields(), event.items(), Vec::new());
        assert_eq!(
            Vec::from_iter(std::iter::from_fn(|| definitions.next_field().unwrap())),
            fields
        );
        while let Some(item) = items.next_item()? {
            match item {
                Item::Value(field, datum) => {
                    assert_eq!(Datum::new(datum.bytes(), &field, ByteOrder::Big), datum);
                    assert_eq!(
                        Encoding::from_code(field.encoding().code()),
                        Some(field.encoding())
                    );
                    assert_eq!(Format::from_code(field.format().code()), Some(field.format()));
                    found.push(datum.value());
                }
                Item::ArrayStart(field, len) => assert!(len == 1 && field.arity() != Arity::Scalar),
                Item::StructStart(field) => {
                    assert_eq!(
                        (field.encoding(), field.members(), field.tag()),
                        (Encoding::Struct, 1, 14)
                    );
                    let unit = field.name().attributes().next().unwrap();
                    assert!(
                        field.name().base() == "structs"
                            && unit.key() == "unit"
                            && unit.value().eq("kB".chars())
                    );
                }
                Item::ArrayEnd | Item::StructEnd => {}
            }
        }
        assert!(found[0] == Value::Null && found[1..] == scalars().map(|scalar| scalar.3));
    }
    Ok(())
}
