use tracewire::dial9::{
    Annotation, Arg, Decoder, Encoder, Event, FieldDef, FieldType, FixedStorage, FrameEncoder,
    FrameKind, HEADER, Recovered, RecoveringDecoder, SchemaDef, Slot, StackId, Storage,
    StreamDecoder, StringId, Tracer, TypeId, Usage, Value,
};
use tracewire::{Error, ErrorKind, Limits, Resource};

use crate::{Bytes, stored_and_fresh};

pub(crate) type Ample = FixedStorage<32, 4, 4, 256, 64>;

static EVERYTHING: SchemaDef = SchemaDef::new(
    "Everything",
    &[
        FieldDef::new("i64", FieldType::I64).annotated(&[("unit", "ns"), ("kind", "gauge")]),
        FieldDef::new("f64", FieldType::F64),
        FieldDef::new("bool", FieldType::Bool),
        FieldDef::new("string", FieldType::String),
        FieldDef::new("bytes", FieldType::Bytes),
        FieldDef::new("pooled_stack", FieldType::PooledStack),
        FieldDef::new("pooled_string", FieldType::PooledString),
        FieldDef::new("stack", FieldType::Stack),
        FieldDef::new("varint", FieldType::Varint),
        FieldDef::new("string_map", FieldType::StringMap),
        FieldDef::new("u8", FieldType::U8),
        FieldDef::new("u16", FieldType::U16),
        FieldDef::new("u32", FieldType::U32),
        FieldDef::new("list", FieldType::List),
        FieldDef::new("map", FieldType::Map),
        FieldDef::new("absent", FieldType::U8).optional(),
    ],
);
static MARK: SchemaDef = SchemaDef::new("Mark", &[]).without_timestamp();

/// Two batches, each of an event with every type of field and then one with nothing.
pub(crate) fn traces() -> [Vec<u8>; 2] {
    let mut storage = Ample::new();
    let mut encoder = Encoder::new(Bytes::default(), &mut storage).with_limits(Limits::new());
    for _ in 0..2 {
        encoder.start_batch().unwrap();
        let stack: StackId = encoder.intern_stack(&[6, 7]).unwrap();
        let string: StringId = encoder.intern_string("pooled").unwrap();
        #[rustfmt::skip]
        let values = [
            Arg::I64(-1), Arg::F64(2.5), Arg::Bool(true), Arg::String("four"), Arg::Bytes(&[5]),
            Arg::PooledStack(stack), Arg::PooledString(string), Arg::Stack(&[8]), Arg::Varint(u64::MAX),
            Arg::StringMap(&[["k", "v"]]), Arg::U8(11), Arg::U16(12), Arg::U32(13),
            Arg::List(&[Arg::List(&[Arg::U8(14)])]), Arg::Map(&[[Arg::U8(15), Arg::Absent]]), Arg::Absent,
        ];
        encoder.write_event(&EVERYTHING, Some(1 << 40), &values).unwrap();
        encoder.write_event(&MARK, None, &[]).unwrap();
    }
    assert_eq!(
        (encoder.offset(), encoder.usage().schema_slots),
        (encoder.sink().0.len() as u64, 2)
    );
    encoder.sink_mut().0.shrink_to_fit();
    stored_and_fresh("dial9.bin", encoder.into_sink())
}

pub(crate) fn check(event: Event<'_>) {
    if event.name() == "Mark" {
        assert!(event.timestamp_ns().is_none() && !event.schema().has_timestamp());
        return;
    }
    use Value::*;
    #[rustfmt::skip]
    let [
        I64(-1), F64(2.5), Bool(true), String(string), Bytes([5]), PooledStack(StackId(_), Some(pooled)),
        PooledString(StringId(_), Some(text)), Stack(stack), Varint(u64::MAX), StringMap(strings),
        U8(11), U16(12), U32(13), List(list), Map(map), Absent,
    ] = Vec::from_iter(event.values())[..] else { panic!("{event}") };

    assert!(string == "four" && text == "pooled" && event.timestamp_ns() == Some(1 << 40));
    assert!(pooled.iter().rev().eq([7, 6]) && pooled.get(0) == Some(6) && pooled.len() == 2);
    assert!(stack.as_bytes() == 8u64.to_le_bytes() && !stack.is_empty());
    assert!(
        strings.iter().eq([("k".into(), "v".into())])
            && strings.split_first().unwrap().1.is_empty()
    );
    assert!(
        matches!(list.iter().next(), Some(List(_))) && list.split_first().unwrap().1.is_empty()
    );
    assert!(map.iter().eq([(U8(15), Absent)]) && map.split_first().unwrap().1.is_empty());
    assert_eq!(
        ([strings.len(), list.len(), map.len()], List(list).walk().last()),
        ([1; 3], Some(U8(14)))
    );

    let get = |name| event.get(name).unwrap();
    assert_eq!((get("i64").as_i64(), get("u16").as_u64()), (Some(-1), Some(12)));
    assert_eq!((get("f64").as_f64(), get("bool").as_bool()), (Some(2.5), Some(true)));
    assert_eq!(
        (get("pooled_string").as_str(), get("string").as_text()),
        (Some("pooled"), Some(string))
    );
    assert_eq!((get("pooled_stack").as_stack(), event.value(15)), (Some(pooled), Some(Absent)));

    let schema = event.schema();
    let first = schema.field(0).unwrap();
    assert!(schema.name() == "Everything" && schema.position("absent") == Some(15));
    assert!(first.name() == "i64" && first.annotations().count() == 2);
    assert_eq!(
        [first.unit(), first.kind(), first.annotation("unit")],
        ["ns", "gauge", "ns"].map(|text| Some(text.into()))
    );
    assert_eq!(schema.fields().position(|field| field.is_optional()), Some(15));
    for (code, (field, _)) in (1..=15).zip(event.fields()) {
        assert_eq!(
            (field.field_type().code(), FieldType::from_code(code)),
            (code, Some(field.field_type()))
        );
    }
}

#[test]
fn from_a_slice() -> Result<(), Error> {
    for trace in traces() {
        let (mut schemas, mut text) = ([Slot::EMPTY; 1], tracewire::heapless::String::<1>::new());
        let (small, mut ample) =
            (Storage::new(&mut schemas, &mut [], &mut [], &mut text, &mut []), Ample::default());
        let mut decoder = Decoder::new(&trace, small).with_limits(Limits::new());
        assert!(matches!(decoder.next_event().unwrap_err().kind(), ErrorKind::StorageFull(_)));
        decoder.grow_storage(&mut ample)?;
        decoder.set_limits(Limits::new());

        let mut offsets: Vec<u64> = Vec::new();
        while let Some(event) = decoder.next_event()? {
            check(event);
            offsets.push(event.offset());
        }
        assert_eq!((offsets.len(), decoder.offset()), (4, trace.len() as u64));

        // Sizes that held a trace must hold it in later releases too.
        let Usage { schema_slots, string_slots, stack_slots, text, bytes, buffer, .. } =
            decoder.usage().max(Usage::default());
        let needs = [schema_slots, string_slots, stack_slots, text, bytes, buffer];
        assert!(
            needs.iter().zip([22, 1, 1, 128, 0, 0]).all(|(&needs, had)| needs <= had),
            "{needs:?}"
        );

        let mut storage = Ample::new();
        let mut encoder = Encoder::appending(&decoder, Bytes::default(), &mut storage)?;
        encoder.intern_string("pooled")?;
        assert!(encoder.into_sink().0.is_empty());
    }
    Ok(())
}

#[test]
fn from_chunks() -> Result<(), Error> {
    for trace in traces() {
        let (mut no_buffer, mut buffer, mut storage, mut more) =
            ([0; 0], [0; 256], Ample::new(), Ample::new());
        let mut decoder =
            StreamDecoder::new(&mut no_buffer, &mut storage).with_limits(Limits::new());
        let full = decoder.next_frame(&mut &trace[..]).unwrap_err();
        assert_eq!(full.kind(), ErrorKind::StorageFull(Resource::Buffer));
        decoder.grow_buffer(&mut buffer)?;
        decoder.grow_storage(&mut more)?;
        decoder.set_limits(Limits::new());

        let mut events = 0;
        for mut chunk in trace.chunks(7) {
            while let Some(event) = decoder.next_event(&mut chunk)? {
                check(event);
                events += 1;
            }
        }
        decoder.finish()?;
        assert!(
            events == 4 && decoder.offset() == trace.len() as u64 && decoder.usage().buffer > 0
        );
    }
    Ok(())
}

#[test]
fn with_recovery() {
    let (mut buffer, mut storage, [trace, _]) = ([0; 256], Ample::new(), traces());
    let storage = Storage::from(&mut storage).without_pools();
    let mut decoder = RecoveringDecoder::new(StreamDecoder::new(&mut buffer, storage));
    let (mut chunk, mut gaps, mut found) = (&trace[1..], Vec::new(), Vec::<u8>::new());
    while let Some(item) = decoder.next_frame(&mut chunk) {
        match item {
            Recovered::Gap(gap) => gaps.push((gap.cause().kind(), gap.range())),
            Recovered::Frame(frame) => found.extend(frame.bytes()),
        }
    }
    assert_eq!(gaps, [(ErrorKind::BadMagic, 0..trace.len() as u64 / 2 - 1)]);
    assert!(found == trace[trace.len() / 2..] && decoder.finish().is_none());
    assert_eq!(decoder.usage().string_slots, 0);
}

#[test]
fn frame_by_frame() -> Result<(), Error> {
    let mut frames = FrameEncoder::new(Bytes::default()).with_limits(Limits::new());
    frames.write_header()?;
    frames.write_schema(TypeId(9), &MARK)?;
    frames.write_string_pool(&[(StringId(3), "three".into())])?;
    frames.write_stack_pool(&[(StackId(4), &[4])])?;
    frames.write_annotations(TypeId(9), &[Annotation::new(5, "key", "value")])?;
    frames.write_timestamp_reset(6)?;
    frames.write_event(TypeId(9), &MARK, None, &[])?;
    assert!(
        frames.offset() == frames.sink().0.len() as u64 && frames.sink_mut().0.starts_with(&HEADER)
    );

    for trace in stored_and_fresh("dial9-frames.bin", frames.into_sink()) {
        let (mut storage, mut copy) = (Ample::new(), FrameEncoder::new(Bytes::default()));
        let mut decoder = Decoder::new(&trace, &mut storage);
        while let Some(frame) = decoder.next_frame()? {
            assert_eq!(frame.offset(), copy.offset());
            match frame.kind() {
                FrameKind::Header => copy.write_header()?,
                FrameKind::Schema(schema) => {
                    assert_eq!(schema.type_id(), TypeId(9));
                    copy.copy_schema(&schema)?;
                }
                FrameKind::StringPool(pool) => {
                    copy.write_string_pool(&Vec::from_iter(pool.iter()))?
                }
                FrameKind::StackPool(pool) => {
                    pool.iter().try_for_each(|(id, stack)| copy.copy_stack(id, &stack))?
                }
                FrameKind::Annotations(annotations) => {
                    let all = Vec::from_iter(annotations.iter());
                    let [Annotation { field: 5u16, key, value, .. }] = all[..] else {
                        panic!("{all:?}")
                    };
                    assert!(annotations.type_id() == 9u64 && key == "key" && value == "value");
                    copy.write_annotations(TypeId(9), &all)?;
                }
                FrameKind::TimestampReset(time) => copy.write_timestamp_reset(time)?,
                FrameKind::Event(event) => copy.copy_event(&event)?,
                other => panic!("{other:?}"),
            }
        }
        assert_eq!(copy.into_sink().0, trace);
    }
    Ok(())
}

#[test]
fn a_tracer() -> Result<(), Error> {
    let (mut queue, mut storage, mut sent) = ([0; 128], Ample::new(), Bytes::default());
    let mut tracer =
        Tracer::new(&mut queue, &mut storage).with_batch_len(1024).with_limits(Limits::new());
    while tracer.write_event(&MARK, 1, &[])? {}
    assert!(!tracer.write_with(2, |encoder| encoder.write_event(&MARK, None, &[]))?);
    sent.0.extend(std::iter::from_fn(|| tracer.queue_mut().pop()));
    tracer.end_batch();
    assert!(tracer.report_drops(3)? && tracer.dropped() == 2);
    sent.0.extend(std::iter::from_fn(|| tracer.queue_mut().pop()));
    assert!(tracer.queue().is_empty());

    for trace in stored_and_fresh("dial9-tracer.bin", sent) {
        let (mut decoder, mut drops) = (Decoder::new(&trace, &mut storage), Vec::new());
        while let Some(event) = decoder.next_event()? {
            if event.name() == Tracer::DROPPED_EVENT {
                drops.extend(["count", "total"].map(|name| event.get(name)?.as_u64()));
            }
        }
        assert_eq!((Tracer::DROPPED_EVENT, drops), ("DroppedEvents", vec![Some(2); 2]));
    }
    Ok(())
}
