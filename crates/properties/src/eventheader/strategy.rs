//! Strategies for the parts of an event. A field that is dropped takes its values with it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use tracewire::Limits;
use tracewire::eventheader::{Arity, ByteOrder, Encoding, Format, Header};

use super::model::{Body, NAMES, OwnedArg, OwnedField, ValueSource};
use crate::strategy::bytes;

pub(super) fn body() -> impl Strategy<Value = Body> {
    vec(Union::new(encodings().map(field)), 0..8).prop_map(|fields| {
        let (fields, mut values): (_, Vec<_>) = fields.into_iter().unzip();
        Body::new(fields, &mut values)
    })
}

pub(super) fn limits() -> impl Strategy<Value = Limits> {
    let low = (1..=8usize, 1..=8usize, 4..=1024usize).prop_map(|(depth, expansion, len)| {
        Limits::new().with_max_depth(depth).with_max_expansion(expansion).with_max_frame_len(len)
    });
    prop_oneof![Just(Limits::new()), low]
}

pub(super) fn header() -> impl Strategy<Value = Header> {
    (byte_order(), any::<(bool, u8, u16, u16, u8)>()).prop_map(|(byte_order, rest)| {
        let mut header = Header::new();
        (header.pointer_64, header.version, header.id, header.tag, header.opcode) = rest;
        header.byte_order = byte_order;
        header
    })
}

pub(crate) fn byte_order() -> impl Strategy<Value = ByteOrder> {
    select(&[ByteOrder::Little, ByteOrder::Big])
}

/// Most often one that a writer may use.
pub(super) fn provider() -> impl Strategy<Value = String> {
    prop_oneof![14 => "[A-Za-z_0-9]{1,12}", 1 => name(), 1 => "P{230,250}"]
}

pub(super) fn name() -> impl Strategy<Value = String> {
    prop_oneof![15 => select(&NAMES).prop_map(String::from), 1 => "[a;=é\0]{0,8}"]
}

/// What one field has to give: the length of its arrays, and values that are used in turn.
#[derive(Debug)]
struct FieldValues {
    array_len: u16,
    values: Vec<OwnedArg>,
}

impl ValueSource for Vec<FieldValues> {
    fn array_len(&mut self, index: usize) -> u16 {
        self[index].array_len
    }

    fn value(&mut self, index: usize, _: Encoding) -> OwnedArg {
        let values = &mut self[index].values;
        values.rotate_left(1);
        values[0].clone()
    }
}

fn encodings() -> impl Iterator<Item = Encoding> {
    (0..32).filter_map(Encoding::from_code)
}

fn field(encoding: Encoding) -> impl Strategy<Value = (OwnedField, FieldValues)> {
    let members = if encoding == Encoding::Struct { 1..=3u8 } else { 0..=0 };
    let format = select(Vec::from_iter((0..20).filter_map(Format::from_code)));
    let arity = prop_oneof![
        6 => Just(Arity::Scalar),
        1 => Just(Arity::Variable),
        1 => (0..8u16).prop_map(Arity::Fixed),
    ];
    let field = (name(), members, format, arity, prop_oneof![Just(0), any::<u16>()]).prop_map(
        move |(name, members, format, arity, tag)| OwnedField {
            name,
            encoding,
            members,
            format,
            arity,
            tag,
        },
    );
    // Now and then a value is of another encoding, which the encoder may have to refuse.
    let value = prop_oneof![31 => value(encoding), 1 => Union::new(encodings().map(value))];
    let values = (0..4u16, vec(value, 1..=3))
        .prop_map(|(array_len, values)| FieldValues { array_len, values });
    (field, values)
}

fn value(encoding: Encoding) -> BoxedStrategy<OwnedArg> {
    use Encoding::*;
    match encoding {
        Value8 => any::<u8>().prop_map(OwnedArg::number).boxed(),
        Value16 => any::<u16>().prop_map(OwnedArg::number).boxed(),
        Value32 => any::<u32>().prop_map(OwnedArg::number).boxed(),
        Value64 => any::<u64>().prop_map(OwnedArg::number).boxed(),
        Value128 => vec(any::<u8>(), 16).prop_map(OwnedArg::Bytes).boxed(),
        ZString16 | String16 => vec(any::<u16>(), 0..5).prop_map(OwnedArg::Units16).boxed(),
        ZString32 | String32 => vec(any::<u32>(), 0..5).prop_map(OwnedArg::Units32).boxed(),
        _ => bytes().prop_map(OwnedArg::Bytes).boxed(),
    }
}
