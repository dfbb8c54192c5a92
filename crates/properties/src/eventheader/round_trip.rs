use arbitrary::Unstructured;
use bumpalo::Bump;
use tracewire::eventheader::{
    Arg, Arity, ByteOrder, Decoder, Draft, Encoder, Encoding, Field, Format, Header, Item, Name,
    TracepointName,
};
use tracewire::{ErrorClass, Limits};

use crate::draw;

/// The encoder writes nothing, or what a decoder with its limits reads back value for value. What
/// it wrote is then damaged, and goes to [`raw`](super::raw).
pub fn round_trip(data: &[u8]) {
    round_trip_with(data, &mut |_| {});
}

/// The same, showing `take` what the encoder wrote.
pub fn round_trip_with(data: &[u8], take: &mut dyn FnMut(&[u8])) {
    let (noise, arena) = (&mut Unstructured::new(data), Bump::new());
    let limits = Limits::new()
        .with_max_depth(8 - usize::from(draw::<u8>(noise) % 8))
        .with_max_expansion(8 - usize::from(draw::<u8>(noise) % 8))
        .with_max_frame_len(1024 - usize::from(draw::<u8>(noise)) * 4);
    let mut header = Header::new();
    (header.pointer_64, header.version, header.id, header.tag, header.opcode) = draw(noise);
    header.byte_order = byte_order(noise);
    let provider = match draw::<u8>(noise) {
        255 => arena.alloc_str(&"P".repeat(250)),
        _ => name(noise),
    };
    let options = ["", "Gteam", "A1Gb", "GaAb", "g"][usize::from(draw::<u8>(noise) % 5)];
    let tracepoint =
        TracepointName::new(provider, !draw::<u8>(noise), draw(noise)).with_options(options);
    let fields = Vec::from_iter((0..draw::<u8>(noise) % 8).map(|_| field(noise)));
    let (event_name, activity) = (name(noise), draw::<Option<_>>(noise));
    let draft = Draft::new(tracepoint, event_name, &fields).with_header(header);
    let draft = activity.map_or(draft, |(id, related)| draft.with_activity(id, related));

    let mut values = Values { noise, arena: &arena, drawn: Vec::new(), elements_left: 64 };
    values.fill(&fields, usize::MAX, true);
    let values = values.drawn;

    let mut encoder = Encoder::new(Vec::new()).with_limits(limits);
    if let Err(error) = encoder.write_record(&draft, &values) {
        assert!(matches!(error.kind().class(), ErrorClass::Refused | ErrorClass::Limit));
        return assert!(encoder.sink_mut().is_empty());
    }
    let mut file = std::mem::take(encoder.sink_mut());
    take(&file);
    encoder.write_event(&draft, &values).unwrap();
    assert!(
        file.ends_with(&[format!("{tracepoint}\0").into_bytes(), encoder.into_sink()].concat())
    );

    let event = Decoder::new(&file).with_limits(limits).next_event().unwrap().unwrap();
    assert_eq!((event.tracepoint(), event.header()), (tracepoint, header));
    assert_eq!(event.name(), Some(Name::from(event_name)));
    assert_eq!(event.activity_id().map(|id| (id, event.related_activity_id())), activity);
    let (mut items, mut values) = (event.items(), values.iter());
    while let Some(item) = items.next_item().unwrap() {
        match item {
            Item::Value(field, datum) => {
                assert_eq!(
                    datum.bytes(),
                    on_wire(*values.next().unwrap(), &field, header.byte_order)
                );
            }
            Item::ArrayStart(field, len) if field.arity() == Arity::Variable => {
                assert_eq!(values.next(), Some(&Arg::Count(len)));
            }
            _ => {}
        }
    }
    assert_eq!(values.next(), None);

    damage(&mut file, noise);
    super::raw(&file);
}

pub(crate) fn byte_order(noise: &mut Unstructured<'_>) -> ByteOrder {
    if draw(noise) { ByteOrder::Big } else { ByteOrder::Little }
}

/// Overwrites up to three bytes.
pub(crate) fn damage(file: &mut [u8], noise: &mut Unstructured<'_>) {
    for _ in 0..draw::<u8>(noise) % 4 {
        let (at, byte): (u16, u8) = draw(noise);
        file[usize::from(at) % file.len()] = byte;
    }
}

fn name<'a>(noise: &mut Unstructured<'a>) -> &'a str {
    match draw::<u8>(noise) {
        250.. => draw(noise),
        choice => ["a", "", "a_long_name", "é;unit=s", "n;k=a;;b;flag"][usize::from(choice % 5)],
    }
}

fn field<'a>(noise: &mut Unstructured<'a>) -> Field<'a> {
    let (name, (encoding, format, shape)): (_, (u8, u8, u8)) = (name(noise), draw(noise));
    let field = match Encoding::from_code(encoding % 16) {
        None | Some(Encoding::Struct) => {
            Field::structure(name, if format < 248 { 1 + format % 3 } else { format % 4 * 64 })
        }
        Some(encoding) => Field::new(name, encoding),
    };
    let arity = match shape % 8 {
        6 => Arity::Variable,
        7 => Arity::Fixed((shape / 8 % 16).into()),
        _ => Arity::Scalar,
    };
    let format = Format::from_code(format % 20).expect("it has 7 bits");
    field.with_format(format).with_arity(arity).with_tag(if shape < 128 { 0 } else { draw(noise) })
}

/// Draws values that mostly suit their fields, by a recursion that shares nothing with the library.
struct Values<'n, 'a> {
    noise: &'n mut Unstructured<'a>,
    arena: &'a Bump,
    drawn: Vec<Arg<'a>>,
    elements_left: u16,
}

impl<'a> Values<'_, 'a> {
    /// Passes `count` fields, with values if they are `present`, and gives the fields after them.
    fn fill<'f>(
        &mut self,
        mut fields: &'f [Field<'f>],
        count: usize,
        present: bool,
    ) -> &'f [Field<'f>] {
        for _ in 0..count {
            let Some((field, rest)) = fields.split_first() else { break };
            let len = match field.arity() {
                _ if !present => 0,
                Arity::Fixed(len) => len,
                Arity::Variable => {
                    let len = u16::from(draw::<u8>(self.noise) % 4);
                    self.drawn.push(Arg::Count(len));
                    len
                }
                _ => 1,
            };
            let len = len.min(self.elements_left);
            self.elements_left -= len;
            for _ in 0..len {
                if field.encoding() == Encoding::Struct {
                    self.fill(rest, field.members().into(), true);
                } else {
                    let value = self.value(field.encoding());
                    self.drawn.push(value);
                }
            }
            fields = self.fill(rest, field.members().into(), false);
        }
        fields
    }

    fn value(&mut self, encoding: Encoding) -> Arg<'a> {
        let (choice, len): (u8, u8) = draw(self.noise);
        let (noise, len) = (&mut *self.noise, usize::from(len % 20));
        let code = if choice < 224 { encoding.code() } else { choice % 16 };
        match (code, choice % 3) {
            (2, 0) => draw::<bool>(noise).into(),
            (2, _) => draw::<i8>(noise).into(),
            (3, _) => draw::<i16>(noise).into(),
            (4, 0) => draw::<f32>(noise).into(),
            (4, _) | (13, 0) => draw::<i32>(noise).into(),
            (5, 0) => draw::<f64>(noise).into(),
            (5, _) => draw::<i64>(noise).into(),
            (6, _) => Arg::from(&self.arena.alloc(draw::<[u8; 16]>(noise))[..]),
            (8 | 11, _) => {
                Arg::from(&*self.arena.alloc_slice_fill_with(len / 4, |_| !draw::<u16>(noise)))
            }
            (9 | 12, _) => {
                Arg::from(&*self.arena.alloc_slice_fill_with(len / 4, |_| !draw::<u32>(noise)))
            }
            (0, _) => Arg::Count(choice.into()),
            (7, 0) => name(noise).into(),
            _ => Arg::from(&*self.arena.alloc_slice_fill_with(len, |_| !draw::<u8>(noise))),
        }
    }
}

fn on_wire(value: Arg<'_>, field: &Field<'_>, order: ByteOrder) -> Vec<u8> {
    let (little_endian, unit) = match (value, field.format()) {
        (Arg::U16(port), Format::PORT) => return port.to_be_bytes().into(),
        (Arg::U32(address), Format::IP_ADDRESS) => return address.to_be_bytes().into(),
        (Arg::Bytes(bytes), _) => return bytes.into(),
        (Arg::U8(number), _) => return vec![number],
        (Arg::U16(number), _) => (number.to_le_bytes().into(), 2),
        (Arg::U32(number), _) => (number.to_le_bytes().into(), 4),
        (Arg::U64(number), _) => (number.to_le_bytes().into(), 8),
        (Arg::Units16(units), _) => (Vec::from_iter(units.iter().flat_map(|u| u.to_le_bytes())), 2),
        (Arg::Units32(units), _) => (Vec::from_iter(units.iter().flat_map(|u| u.to_le_bytes())), 4),
        _ => panic!("{value:?} was taken for a value"),
    };
    let mut bytes = little_endian;
    if order == ByteOrder::Big {
        bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
    }
    bytes
}
