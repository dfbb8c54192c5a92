use tracewire::ErrorClass;
use tracewire::eventheader::{
    Arg, Arity, ByteOrder, Decoder, Draft, Encoder, Field, Format, Item, Name, TracepointName,
};

use super::model::{Case, OwnedArg, OwnedField};

/// The encoder writes nothing, or what a decoder with its limits reads back value for value. What
/// it wrote is then damaged, and goes to [`raw`](super::raw).
pub fn round_trip(case: Case) {
    round_trip_with(case, &mut crate::keep);
}

/// The same, showing `take` what the encoder wrote.
pub fn round_trip_with(case: Case, take: &mut dyn FnMut(&[u8])) {
    let Case { limits, header, activity, .. } = case;
    let tracepoint =
        TracepointName::new(&case.provider, case.level, case.keyword).with_options(case.options);
    let fields = Vec::from_iter(case.body.fields.iter().map(OwnedField::as_field));
    let values = Vec::from_iter(case.body.values.iter().map(OwnedArg::as_arg));
    let draft = Draft::new(tracepoint, &case.name, &fields).with_header(header);
    let draft = activity.map_or(draft, |(id, related)| draft.with_activity(id, related));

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
    assert_eq!(event.name(), Some(Name::from(&*case.name)));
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

    overwrite(&mut file, &case.overwrites);
    super::raw(&file);
}

/// Puts each byte at its offset, which wraps around.
pub(crate) fn overwrite(file: &mut [u8], overwrites: &[(u16, u8)]) {
    for &(at, byte) in overwrites {
        file[usize::from(at) % file.len()] = byte;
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
