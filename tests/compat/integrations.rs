//! The features that add to dial9.

#[cfg(any(feature = "tokio", feature = "embedded-io-async"))]
fn at_once<T>(future: impl Future<Output = T>) -> T {
    use std::task::{Context, Poll, Waker};
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("a slice never waits"),
    }
}

/// What every reader does with a stored trace.
#[cfg(any(feature = "std", feature = "embedded-io", feature = "embedded-io-async"))]
macro_rules! read_all {
    ($reader:expr, $wait:path) => {{
        let mut reader = $reader;
        reader.decoder_mut().set_limits(tracewire::Limits::new());
        assert_eq!($wait(reader.next_frame()).unwrap().unwrap().bytes(), tracewire::dial9::HEADER);
        for _ in 0..4 {
            crate::dial9::check($wait(reader.next_event()).unwrap().unwrap());
        }
        match $wait(reader.next_event()) {
            Ok(end) => assert!(end.is_none()),
            Err(tracewire::dial9::ReadError::Decode(error)) => panic!("{error}"),
            Err(tracewire::dial9::ReadError::Io(error)) => panic!("{error}"),
        }
        assert!(reader.decoder().finish().is_ok() && reader.into_inner().is_empty());
    }};
}

#[cfg(feature = "alloc")]
#[test]
fn alloc() {
    use tracewire::dial9::{OwnedEvent, Storage, StreamDecoder};
    let [trace, _] = crate::dial9::traces();
    let mut decoder = StreamDecoder::heap(Storage::heap());
    let event: OwnedEvent =
        decoder.next_event(&mut &trace[..]).unwrap().unwrap().to_owned_event().unwrap();
    std::thread::spawn(move || crate::dial9::check(event.as_event())).join().unwrap();
}

#[cfg(feature = "std")]
#[test]
fn std_readers() {
    use tracewire::dial9::{Reader, Storage, StreamDecoder};
    let [trace, _] = crate::dial9::traces();
    read_all!(Reader::new(&trace[..]).with_limits(Default::default()), std::convert::identity);
    read_all!(
        Reader::with_decoder(&trace[..], StreamDecoder::heap(Storage::heap())),
        std::convert::identity
    );
}

#[cfg(feature = "tokio")]
#[test]
fn tokio() {
    use tracewire::dial9::{AsyncReader, Storage, StreamDecoder};
    fn sendable<F: Send>(future: F) -> F {
        future
    }
    let [trace, _] = crate::dial9::traces();
    assert!(at_once(sendable(AsyncReader::new(&trace[..]).next_event())).is_ok());
    read_all!(AsyncReader::new(&trace[..]).with_limits(Default::default()), at_once);
    read_all!(AsyncReader::with_decoder(&trace[..], StreamDecoder::heap(Storage::heap())), at_once);
}

#[cfg(feature = "embedded-io")]
#[test]
fn embedded_io() {
    use tracewire::dial9::{EmbeddedReader, FrameEncoder, HEADER, StreamDecoder};
    let ([trace, _], mut chunk, mut buffer) = (crate::dial9::traces(), [0; 8], [0; 256]);
    let mut storage = crate::dial9::Ample::new();
    let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    read_all!(EmbeddedReader::new(&trace[..], &mut chunk, decoder), std::convert::identity);

    let mut sink = tracewire::sink::EmbeddedSink::new(&mut chunk[..]);
    FrameEncoder::new(&mut sink).write_header().unwrap();
    assert!(
        sink.take_error().is_none() && sink.get_mut().len() == 3 && sink.into_inner().len() == 3
    );
    assert!(chunk.starts_with(&HEADER));
}

#[cfg(feature = "embedded-io-async")]
#[test]
fn embedded_io_async() {
    use tracewire::dial9::{AsyncEmbeddedReader, FrameEncoder, HEADER, StreamDecoder};
    let ([trace, _], mut chunk, mut buffer) = (crate::dial9::traces(), [0; 8], [0; 256]);
    let mut storage = crate::dial9::Ample::new();
    let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    read_all!(AsyncEmbeddedReader::new(&trace[..], &mut chunk, decoder), at_once);

    let mut sink = tracewire::sink::AsyncEmbeddedSink::new(&mut chunk[..], &mut buffer);
    FrameEncoder::new(&mut sink).write_header().unwrap();
    at_once(sink.flush()).unwrap();
    assert!(sink.get_mut().len() == 3 && sink.into_inner().len() == 3);
    assert!(chunk.starts_with(&HEADER));
}

/// `scripts/firmware boards` checks what these print.
#[cfg(feature = "defmt")]
const _: () = {
    use tracewire::dial9::{Event, FieldType, Gap, StackId, StringId, TypeId, Usage, Value};
    use tracewire::{Error, ErrorClass, ErrorKind, Resource, Text, sink::SinkError};
    const fn has_format<T: defmt::Format>() {}
    has_format::<(Error, ErrorClass, ErrorKind, Resource, SinkError, Text<'_>)>();
    has_format::<(Event<'_>, FieldType, Gap, StackId, StringId, TypeId, Usage, Value<'_>)>();
};

#[cfg(feature = "derive")]
#[test]
fn derive() -> Result<(), tracewire::Error> {
    use tracewire::dial9::{Decoder, Encode, Encoder, Event, FieldDef, FieldType, SchemaDef};

    #[derive(Event)]
    #[event(name = "Request")]
    struct Served<'a> {
        #[event(timestamp)]
        at: u64,
        #[event(pooled, name = "route")]
        path: &'a str,
        #[event(unit = "us", kind = "gauge", annotate("key", "value"))]
        latency: Option<u32>,
        #[event(skip)]
        _secret: (),
    }
    const FIELDS: [FieldDef<'_>; 2] = [
        FieldDef::new("route", FieldType::PooledString),
        FieldDef::new("latency", FieldType::U32).optional().annotated(&[
            ("unit", "us"),
            ("kind", "gauge"),
            ("key", "value"),
        ]),
    ];
    assert_eq!(Served::SCHEMA, SchemaDef::new("Request", &FIELDS));

    let (mut storage, event) =
        (crate::dial9::Ample::new(), Served { at: 7, path: "/", latency: Some(9), _secret: () });
    let mut encoder = Encoder::new(crate::Bytes::default(), &mut storage);
    encoder.write(&event)?;
    event.encode(&mut encoder)?;
    for trace in crate::stored_and_fresh("dial9-derived.bin", encoder.into_sink()) {
        let mut decoder = Decoder::new(&trace, &mut storage);
        for _ in 0..2 {
            assert_eq!(
                decoder.next_event()?.unwrap().to_string(),
                r#""Request" @7 "route"="/" "latency"=9"#
            );
        }
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn serde() {
    use tracewire::dial9::{Decoder, DeserializeError};

    #[derive(Debug, PartialEq, serde::Deserialize)]
    enum Known<'a> {
        Everything { timestamp_ns: u64, pooled_string: &'a str, absent: Option<u8> },
    }
    let ([trace, _], mut storage) = (crate::dial9::traces(), crate::dial9::Ample::new());
    let mut decoder = Decoder::new(&trace, &mut storage);
    let event = decoder.next_event().unwrap().unwrap();
    let known: Result<Known<'_>, DeserializeError> = event.deserialize();
    assert_eq!(
        known,
        Ok(Known::Everything { timestamp_ns: 1 << 40, pooled_string: "pooled", absent: None })
    );
    assert_eq!(
        serde_json::to_value(event).unwrap(),
        serde_json::json!({"event": "Everything", "timestamp_ns": 1u64 << 40, "fields": {
            "i64": -1, "f64": 2.5, "bool": true, "string": "four", "bytes": [5], "pooled_stack": [6, 7],
            "pooled_string": "pooled", "stack": [8], "varint": u64::MAX, "string_map": {"k": "v"},
            "u8": 11, "u16": 12, "u32": 13, "list": [[14]], "map": [[15, null]], "absent": null,
        }})
    );
}

#[cfg(feature = "arbitrary")]
#[test]
fn arbitrary() {
    use tracewire::dial9::generate::{Damage, ModelEvent, ModelField, ModelValue, Trace};
    use tracewire::dial9::{Decoder, FieldType, Storage};

    let noise = Vec::from_iter((0..2000u32).map(|n| (n * n / 7) as u8));
    let noise = &mut arbitrary::Unstructured::new(&noise);
    let (_, _): (Damage, Trace) = arbitrary::Unstructured::new(&[]).arbitrary().unwrap();
    let trace = Trace::plain(noise).unwrap();
    let mut decoder = Decoder::new(trace.bytes(), Storage::heap());
    assert!(
        std::iter::from_fn(|| decoder.next_event().unwrap().map(ModelEvent::from))
            .eq(trace.events().to_vec())
    );
    assert_eq!(trace.boundaries().last(), Some(&trace.bytes().len()));
    let mishaps = [
        Damage::Inflate(0, 1),
        Damage::Flip(0, 1),
        Damage::Drop(0, 1),
        Damage::SpliceHeader(0, 3),
        Damage::Cut(2),
    ];
    assert_eq!(trace.damaged(&mishaps), b"TR");

    let [stored, _] = crate::dial9::traces();
    let mut decoder = Decoder::new(&stored, Storage::heap());
    let ModelEvent { offset, name, timestamp_ns, fields, .. } =
        decoder.next_event().unwrap().unwrap().into();
    assert!(offset > 0 && name == b"Everything" && timestamp_ns == Some(1 << 40));
    let ModelField { name, field_type: FieldType::I64, optional: false, annotations, .. } =
        &fields[0]
    else {
        panic!("{fields:?}");
    };
    assert!(name == b"i64" && annotations[&b"unit"[..]] == b"ns");
    use ModelValue::*;
    #[rustfmt::skip]
    assert_eq!(Vec::from_iter(fields.into_iter().flat_map(|field| field.values)), [
        I64(-1), F64(2.5f64.to_bits()), Bool(true), String("four".into()), Bytes(vec![5]),
        PooledStack(Some(vec![6, 7])), PooledString(Some("pooled".into())), Stack(vec![8]), Varint(u64::MAX),
        StringMap(vec![["k".into(), "v".into()]]), U8(11), U16(12), U32(13), List(1), List(1), U8(14),
        Map(1), U8(15), Absent, Absent,
    ]);
}
