//! Draws an event from a fuzzer's bytes.

use arbitrary::{Arbitrary, Unstructured};
use tracewire::Limits;
use tracewire::eventheader::{Arg, Arity, ByteOrder, Encoding, Format, Header};

use super::model::{Body, Case, NAMES, OPTIONS, OwnedArg, OwnedField, ValueSource};
use crate::draw;

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let limits = Limits::new()
            .with_max_depth(8 - usize::from(draw::<u8>(noise) % 8))
            .with_max_expansion(8 - usize::from(draw::<u8>(noise) % 8))
            .with_max_frame_len(1024 - usize::from(draw::<u8>(noise)) * 4);
        let mut header = Header::new();
        (header.pointer_64, header.version, header.id, header.tag, header.opcode) = draw(noise);
        header.byte_order = byte_order(noise);
        let provider = if draw::<u8>(noise) == 255 { "P".repeat(250) } else { name(noise) };
        let options = OPTIONS[usize::from(draw::<u8>(noise)) % OPTIONS.len()];
        let (level, keyword) = (!draw::<u8>(noise), draw(noise));
        let fields = (0..draw::<u8>(noise) % 8).map(|_| field(noise)).collect();
        let (name, activity) = (name(noise), draw(noise));
        let (body, overwrites) = (Body::new(fields, noise), overwrites(noise));
        Ok(Self {
            body,
            limits,
            header,
            provider,
            options,
            level,
            keyword,
            name,
            activity,
            overwrites,
        })
    }
}

pub(crate) fn byte_order(noise: &mut Unstructured<'_>) -> ByteOrder {
    if draw(noise) { ByteOrder::Big } else { ByteOrder::Little }
}

/// Up to three offsets, and the bytes to put there.
pub(crate) fn overwrites(noise: &mut Unstructured<'_>) -> Vec<(u16, u8)> {
    (0..draw::<u8>(noise) % 4).map(|_| draw(noise)).collect()
}

fn name(noise: &mut Unstructured<'_>) -> String {
    match draw::<u8>(noise) {
        250.. => draw(noise),
        choice => NAMES[usize::from(choice) % NAMES.len()].into(),
    }
}

fn field(noise: &mut Unstructured<'_>) -> OwnedField {
    let (name, (encoding, format, shape)): (_, (u8, u8, u8)) = (name(noise), draw(noise));
    let encoding = Encoding::from_code(encoding % 16).unwrap_or(Encoding::Struct);
    let members = match encoding {
        Encoding::Struct if format < 248 => 1 + format % 3,
        Encoding::Struct => format % 4 * 64,
        _ => 0,
    };
    let arity = match shape % 8 {
        6 => Arity::Variable,
        7 => Arity::Fixed((shape / 8 % 16).into()),
        _ => Arity::Scalar,
    };
    let format = Format::from_code(format % 20).expect("it has 7 bits");
    let tag = if shape < 128 { 0 } else { draw(noise) };
    OwnedField { name, encoding, members, format, arity, tag }
}

impl ValueSource for Unstructured<'_> {
    fn array_len(&mut self, _: usize) -> u16 {
        (draw::<u8>(self) % 4).into()
    }

    fn value(&mut self, _: usize, encoding: Encoding) -> OwnedArg {
        let (choice, len): (u8, u8) = draw(self);
        let len = len % 20;
        let code = if choice < 224 { encoding.code() } else { choice % 16 };
        match (code, choice % 3) {
            (2, 0) => OwnedArg::number(draw::<bool>(self)),
            (2, _) => OwnedArg::number(draw::<i8>(self)),
            (3, _) => OwnedArg::number(draw::<i16>(self)),
            (4, 0) => OwnedArg::number(draw::<f32>(self)),
            (4, _) | (13, 0) => OwnedArg::number(draw::<i32>(self)),
            (5, 0) => OwnedArg::number(draw::<f64>(self)),
            (5, _) => OwnedArg::number(draw::<i64>(self)),
            (6, _) => OwnedArg::Bytes(draw::<[u8; 16]>(self).into()),
            (8 | 11, _) => OwnedArg::Units16((0..len / 4).map(|_| !draw::<u16>(self)).collect()),
            (9 | 12, _) => OwnedArg::Units32((0..len / 4).map(|_| !draw::<u32>(self)).collect()),
            (0, _) => OwnedArg::Number(Arg::Count(choice.into())),
            (7, 0) => OwnedArg::Bytes(name(self).into()),
            _ => OwnedArg::Bytes((0..len).map(|_| !draw::<u8>(self)).collect()),
        }
    }
}
