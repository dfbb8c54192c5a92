use tracewire::protobuf::{Decoder, Encoder, Field, Fields, Value, Varints};
use tracewire::{Error, Limits};

use crate::{Bytes, stored_and_fresh};

#[test]
fn every_kind_of_field() -> Result<(), Error> {
    let mut encoder = Encoder::new(Bytes::default()).with_limits(Limits::new());
    encoder.write_fields(|fields: &mut Fields<'_>| {
        fields.uint64(1, 1);
        fields.int64(2, -2);
        fields.bool(3, true);
        fields.fixed64(4, 4);
        fields.fixed32(5, 5);
        fields.double(6, 6.5);
        fields.bytes(7, "seven");
        fields.message(8, |inner| inner.int64s(1, [-8]));
        fields.uint64s(9, [9, 9, 9]);
    })?;
    assert!(encoder.offset() == encoder.sink().0.len() as u64 && !encoder.sink_mut().0.is_empty());

    for message in stored_and_fresh("message.pb", encoder.into_sink()) {
        let mut decoder = Decoder::new(&[]).with_limits(Limits::new()).resume(&message);
        let all: Vec<Field<'_>> = std::iter::from_fn(|| decoder.next_field().unwrap()).collect();
        assert!(all.iter().map(Field::number).eq(1..=9) && all[1].offset() == 2);
        assert_eq!(decoder.offset(), message.len() as u64);
        assert_eq!((all[0].uint64()?, all[1].int64()?, all[2].bool()?), (1, -2, true));
        assert_eq!((all[5].double()?, all[6].bytes()?), (6.5, &b"seven"[..]));
        assert_eq!(
            [0, 3, 4, 6].map(|position| all[position].value()),
            [Value::Varint(1), Value::Fixed64(4), Value::Fixed32(5), Value::Bytes(b"seven")]
        );
        assert_eq!(all[7].message()?.next_field()?.unwrap().int64()?, -8);
        let packed: Varints<'_> = all[8].varints()?;
        assert!(packed.eq([9; 3]));
    }
    Ok(())
}
