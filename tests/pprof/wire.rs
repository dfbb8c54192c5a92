//! The protobuf layer by itself.

use proptest::prelude::*;
use prost::Message;
use tracewire::protobuf::{Decoder, Encoder, Fields, Value};
use tracewire::{ErrorKind, Limits, ProtobufErrorKind};

fn written(describe: impl Fn(&mut Fields<'_>)) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new());
    encoder.write_fields(describe).unwrap();
    encoder.into_sink()
}

fn first(input: &[u8]) -> Result<Value<'_>, ErrorKind> {
    Decoder::new(input).next_field().map(|field| field.unwrap().value()).map_err(|e| e.kind())
}

#[test]
fn a_run_is_packed_above_two_values() {
    assert_eq!(written(|fields| fields.uint64s(1, [])), b"");
    assert_eq!(written(|fields| fields.uint64s(1, [1, 2])), b"\x08\x01\x08\x02");
    assert_eq!(written(|fields| fields.uint64s(1, [1, 2, 300])), b"\x0a\x04\x01\x02\xac\x02");
}

#[test]
fn a_varint_has_at_most_ten_bytes_and_loses_bits_past_the_64th() {
    let field = |fill, len, last| [&[8][..], &vec![fill; len], &[last]].concat();
    assert_eq!(first(&field(0x80, 9, 0)), Ok(Value::Varint(0)));
    assert_eq!(first(&field(0xff, 9, 1)), Ok(Value::Varint(u64::MAX)));
    assert_eq!(first(&field(0xff, 9, 0x7e)), Ok(Value::Varint(u64::MAX >> 1)));
    assert_eq!(first(&field(0x80, 10, 0)), Err(ErrorKind::VarintOverflow));
    assert_eq!(first(&field(0x80, 8, 0x80)), Err(ErrorKind::Truncated));
}

#[test]
fn groups_and_unknown_wire_types_are_refused() {
    for wire_type in [3, 4, 6, 7] {
        assert_eq!(
            first(&[0x78 | wire_type, 0, 0]),
            Err(ErrorKind::Protobuf(ProtobufErrorKind::UnknownWireType))
        );
    }
}

#[test]
fn a_length_past_the_limit_is_refused_before_its_bytes_come() {
    assert_eq!(
        first(b"\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
        Err(ErrorKind::FrameTooLarge)
    );
    for (max, kind) in [(11, ErrorKind::FrameTooLarge), (12, ErrorKind::Truncated)] {
        let mut decoder =
            Decoder::new(b"\x0a\x0a").with_limits(Limits::new().with_max_frame_len(max));
        assert_eq!(decoder.next_field().unwrap_err().kind(), kind);
    }
}

#[derive(Clone, PartialEq, Message)]
struct EveryType {
    #[prost(uint64, required, tag = "1")]
    unsigned: u64,
    #[prost(int64, required, tag = "2")]
    signed: i64,
    #[prost(bool, required, tag = "3")]
    flag: bool,
    #[prost(fixed32, required, tag = "4")]
    narrow: u32,
    #[prost(double, required, tag = "5")]
    float: f64,
    #[prost(bytes, required, tag = "6")]
    bytes: Vec<u8>,
    #[prost(int64, repeated, tag = "7")]
    run: Vec<i64>,
    #[prost(message, optional, boxed, tag = "536870911")]
    inner: Option<Box<EveryType>>,
}

const INNER: u32 = (1 << 29) - 1;

impl EveryType {
    fn write(&self, fields: &mut Fields<'_>) {
        fields.uint64(1, self.unsigned);
        fields.int64(2, self.signed);
        fields.bool(3, self.flag);
        fields.fixed32(4, self.narrow);
        fields.double(5, self.float);
        fields.bytes(6, &self.bytes);
        fields.int64s(7, self.run.iter().copied());
        if let Some(inner) = &self.inner {
            fields.message(INNER, |fields| inner.write(fields));
        }
    }

    fn read(mut fields: Decoder<'_>) -> Result<Self, tracewire::Error> {
        let mut all = Self::default();
        while let Some(field) = fields.next_field()? {
            match (field.number(), field.value()) {
                (1, _) => all.unsigned = field.uint64()?,
                (2, _) => all.signed = field.int64()?,
                (3, _) => all.flag = field.bool()?,
                (4, Value::Fixed32(narrow)) => all.narrow = narrow,
                (5, _) => all.float = field.double()?,
                (6, _) => all.bytes = field.bytes()?.into(),
                (7, _) => all.run.extend(field.varints()?.map(u64::cast_signed)),
                _ => all.inner = Some(Box::new(Self::read(field.message()?)?)),
            }
        }
        Ok(all)
    }
}

prop_compose! {
    fn every_type()(
        (wide, shift, signed, flag, narrow) in any::<(u64, u32, i64, bool, u32)>(),
        float: f64,
        bytes in prop::collection::vec(any::<u8>(), 0..200),
        run in prop::collection::vec(any::<i64>(), 0..5),
    ) -> EveryType {
        EveryType { unsigned: wide >> (shift % 64), signed, flag, narrow, float, bytes, run, inner: None }
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn we_and_prost_read_each_other(levels in prop::collection::vec(every_type(), 1..4)) {
        let nest = |inner, outer| EveryType { inner: Some(Box::new(inner)), ..outer };
        let message = levels.into_iter().reduce(nest).unwrap();
        prop_assert_eq!(&EveryType::decode(&*written(|fields| message.write(fields)))?, &message);
        prop_assert_eq!(EveryType::read(Decoder::new(&message.encode_to_vec()))?, message);
    }
}
