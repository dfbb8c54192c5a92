//! CTF: its metadata, its streams, and both together.

mod generate;
mod shapes;

use std::sync::LazyLock;

use arbitrary::Unstructured;
use tracewire::ctf::{
    Encoder, Event, Field, FieldType, Frame, Items, Metadata, StreamDecoder, Table, Value,
    has_magic,
};
use tracewire::{ErrorClass, ErrorKind, Limits, Resource};

use crate::stream::{Outcome, check, feed};
pub use generate::Trace;

const LIMITS: Limits =
    Limits::new().with_max_frame_len(4096).with_max_storage(4 << 20).with_max_depth(20);

/// Any text compiles or has its fault placed, and what is around it changes nothing.
pub fn metadata(file: &[u8]) {
    crate::keep(file);
    let compiled = match Metadata::new_with_limits(file, LIMITS) {
        Ok(compiled) => compiled,
        Err(error) => {
            let lines = file.iter().filter(|byte| b"\r\n".contains(byte)).count() + 1;
            assert!(
                error
                    .line_and_column()
                    .is_none_or(|(line, column)| (1..=lines).contains(&line) && column > 0)
            );
            assert!(
                error.to_string().starts_with("at ")
                    && error.kind().class() != ErrorClass::Truncated
            );
            return;
        }
    };

    if !Metadata::has_magic(file) {
        let saved =
            Metadata::new(&["\u{feff}// A remark.\r\n".as_bytes(), file, b"\r\n\0"].concat())
                .unwrap();
        assert_eq!((saved.uuid(), &saved), (compiled.uuid(), &compiled));
    }
    [[0; 64], [1; 64]].iter().for_each(|stream| check_stream(compiled.table(), stream));
}

/// The first byte chooses the metadata of a real producer, and the rest is a stream.
pub fn stream(input: &[u8]) {
    static METADATA: LazyLock<[Metadata; 3]> = LazyLock::new(|| {
        let files: [&[u8]; 3] = [
            include_bytes!("../../../../tests/data/ctf/zephyr-shaped/metadata"),
            include_bytes!("../../../../tests/data/ctf/barectf-bits/metadata"),
            include_bytes!("../../../../tests/data/ctf/lttng-threads/metadata"),
        ];
        files.map(|file| Metadata::new(file).unwrap())
    });
    let Some((&choice, stream)) = input.split_first() else { return };
    crate::keep(stream);
    check_stream(METADATA[usize::from(choice) % 3].table(), stream);
}

/// Metadata, a NUL, and a stream. The table is then damaged with the stream's bytes, which may do no harm.
pub fn raw(input: &[u8]) {
    crate::keep(input);
    let (text, stream) =
        input.split_at(input.iter().position(|&byte| byte == 0).map_or(input.len(), |end| end + 1));
    let Ok(compiled) = Metadata::new_with_limits(text, LIMITS) else { return };
    check_stream(compiled.table(), stream);

    let mut table = compiled.table_bytes().to_vec();
    for &[low, high, byte] in stream.as_chunks().0.iter().rev().take(4) {
        let position = usize::from(u16::from_le_bytes([low, high])) % table.len();
        table[position] = byte;
    }
    if let Ok(table) = Table::new(&table) {
        let (mut decoder, mut stream) =
            (StreamDecoder::heap(table).with_limits(LIMITS).recovering(), stream);
        while let Ok(Some(event)) = decoder.next_event(&mut stream) {
            event
                .items()
                .take(1000)
                .for_each(|item| _ = item.field.members().count() + item.field.labels().count());
        }
    }
}

/// A trace that is drawn from the noise reads as it was written, and then takes any damage.
pub fn round_trip(noise: &[u8]) {
    let noise = &mut Unstructured::new(noise);
    let Trace { metadata, mut stream, events, losses } = Trace::draw(noise).unwrap();
    crate::keep(&[&metadata[..], &[0], &stream].concat());
    let compiled = Metadata::new(&metadata).unwrap();
    let (mut decoder, mut rest) = (StreamDecoder::heap(compiled.table()), &stream[..]);
    let (mut found, mut found_losses, mut previous) = (Vec::new(), Vec::new(), None);
    while let Some(frame) = decoder.next_frame(&mut rest).unwrap() {
        match frame {
            Frame::Packet(packet) => {
                let loss =
                    packet.counters().loss_since(previous.replace(packet.counters()).as_ref());
                found_losses.push((loss.events, loss.packets));
                assert!(!loss.is_restart && packet.end_ns() >= packet.begin_ns());
                assert!(
                    packet.instance_id().is_none()
                        || packet.stream_id() == 2
                            && has_magic(&stream[packet.offset() as usize..])
                );
            }
            Frame::Event(event) => {
                let items = Vec::from_iter(
                    event
                        .context()
                        .chain(event.fields())
                        .map(|item| (item.field.name(), item.value)),
                );
                found.push(format!("{:?}", (event.name(), event.timestamp_ns(), items)));
            }
        }
    }
    assert_eq!(found, Vec::from_iter(events.iter().map(|event| format!("{event:?}"))));
    assert_eq!((found_losses, decoder.finish()), (losses, Ok(())));

    let whole = read(compiled.table(), &stream, false).0;
    let cut = noise.choose_index(stream.len()).unwrap_or(0);
    assert!(whole.starts_with(&read(compiled.table(), &stream[..cut], false).0));
    match noise.arbitrary().unwrap() {
        (true, byte) => stream[cut] = byte,
        (false, len) => _ = stream.drain(cut..stream.len().min(cut + usize::from(len))),
    }
    check_stream(compiled.table(), &stream);
}

fn read(table: Table<'_>, stream: &[u8], recovers: bool) -> Outcome {
    feed!(decoder(table, None, recovers), next_frame, [stream], describe)
}

fn decoder<'s>(
    table: Table<'s>,
    buffer: Option<&'s mut [u8]>,
    recovers: bool,
) -> StreamDecoder<'s> {
    let decoder = buffer
        .map_or(StreamDecoder::heap(table), |buffer| StreamDecoder::new(table, buffer))
        .with_limits(LIMITS);
    if recovers { decoder.recovering() } else { decoder }
}

fn describe(frame: Frame<'_>) -> String {
    match frame {
        Frame::Packet(packet) => {
            format!(
                "{packet:?} {:?} {:?}",
                (packet.begin_ns(), packet.end_ns(), packet.skipped()),
                packet.context()
            )
        }
        Frame::Event(event) => {
            format!("{event:?} {:?}", (event.timestamp_ns(), event.size(), event.class().index()))
        }
    }
}

/// What must hold of any stream.
fn check_stream(table: Table<'_>, stream: &[u8]) {
    let strict = read(table, stream, false);
    check(stream, &strict, |buffer, chunks| {
        feed!(decoder(table, buffer, false), next_frame, chunks, describe)
    });
    let recovered = read(table, stream, true);
    assert!(if strict.1.is_ok() {
        recovered == strict
    } else {
        recovered.0.starts_with(&strict.0)
    });
    assert_eq!(
        feed!(
            decoder(table, None, true),
            next_frame,
            stream.chunks(1 + stream.len() % 7),
            describe
        ),
        recovered
    );

    // Writing again what was read gives the same values, and a frame that does not fit leaves no trace.
    let (mut reader, mut rest, mut buffer) =
        (decoder(table, None, false), stream, vec![0; stream.len()]);
    let (mut encoder, mut payloads) =
        (Encoder::new(table, &mut buffer, Vec::new()).with_limits(LIMITS), Vec::new());
    for (index, described) in strict.0.iter().enumerate() {
        assert_eq!(&describe(reader.peek_frame(&mut rest).unwrap().unwrap()), described);
        match reader.next_frame(&mut rest).unwrap().unwrap() {
            Frame::Packet(packet) => {
                (index > 0).then(|| encoder.end_packet(0).unwrap());
                encoder.begin_packet(values(packet.items())).unwrap();
                assert_eq!(encoder.begin_packet([]).unwrap_err().kind(), ErrorKind::ValueMismatch);
            }
            Frame::Event(event) => {
                let surplus = encoder.write_event(values(event.items()).chain([Value::F32(0.0)]));
                assert_eq!(surplus.unwrap_err().kind(), ErrorKind::ValueMismatch);
                encoder.write_event(values(event.items())).unwrap();
                payloads.push(payload(&event));
            }
        }
    }
    assert!(reader.unfinished().len() as u64 + reader.offset() <= stream.len() as u64);
    let too_long = encoder.end_packet(usize::MAX).map_err(|error| error.kind());
    if too_long == Err(ErrorKind::StorageFull(Resource::Buffer)) {
        encoder.end_packet(0).unwrap();
    }
    let written = encoder.into_sink();
    // Zeros that fill up the last byte can be events.
    assert!(
        feed!(decoder(table, None, false), next_event, [&written[..]], |event| payload(&event))
            .0
            .starts_with(&payloads)
            || strict.1.is_err()
    );
}

fn values(items: Items<'_>) -> impl Iterator<Item = Value<'_>> {
    items.map(|item| item.value)
}

/// It checks too that the values are of the types that the class declares.
fn payload(event: &Event<'_>) -> String {
    let mut items = event.fields();
    for field in event.class().fields() {
        let value = check_field(field, &mut items);
        assert_eq!(format!("{:?}", event.get(field.name())), format!("{:?}", Some(value)));
    }
    assert!(items.next().is_none());
    format!("{:?} {:?}", event.name(), event.fields())
}

fn check_field<'a>(field: Field<'a>, items: &mut Items<'a>) -> Value<'a> {
    let item = items.next().unwrap();
    assert!(item.field.name() == field.name() && !field.is_structural(), "{field:?}");
    assert!(field.labels().all(|label| !label.values.is_empty()));
    let inner = match (field.field_type(), item.value) {
        (FieldType::Struct, Value::Struct) => Vec::from_iter(field.members()),
        (FieldType::Array, Value::Array(len)) => {
            vec![field.members().next().unwrap(); len as usize]
        }
        (FieldType::Variant, Value::Variant) => {
            let chosen = items.clone().next().unwrap().field.name();
            vec![field.members().find(|option| option.name() == chosen).unwrap()]
        }
        (FieldType::Unsigned { bits }, Value::Unsigned(number)) if number >> (bits - 1) <= 1 => {
            return item.value;
        }
        (FieldType::Signed { bits }, Value::Signed(number))
            if matches!(number >> (bits - 1), 0 | -1) =>
        {
            return item.value;
        }
        (FieldType::F32, Value::F32(_))
        | (FieldType::F64, Value::F64(_))
        | (FieldType::Text, Value::Text(_))
        | (FieldType::Bytes, Value::Bytes(_)) => return item.value,
        other => panic!("{other:?}"),
    };
    inner.into_iter().for_each(|field| _ = check_field(field, items));
    assert_eq!(items.next().unwrap().value, Value::End);
    item.value
}
