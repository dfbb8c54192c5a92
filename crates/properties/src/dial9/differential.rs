use std::collections::{HashMap, HashSet};

use arbitrary::{Arbitrary, Unstructured};
use bumpalo::Bump;
use dial9_trace_format::decoder::{Decoder as PeerDecoder, RawEvent};
use dial9_trace_format::types::FieldValueRef as PeerValue;
use tracewire::dial9::generate::{ModelEvent, ModelValue, Trace};
use tracewire::dial9::{Decoder, Encoder, Event, FrameKind, Storage, Value};
use tracewire::{ErrorKind, Limits, Text};

use super::encoder::{Types, write};
use super::input::Input;
use super::strategy;

/// What [`differential`] is given.
#[derive(Debug, proptest_derive::Arbitrary)]
pub enum Case {
    /// An input for both decoders.
    #[proptest(weight = 3)]
    Any(Input),
    /// A trace that the peer must read whole, as it is and as our encoder writes its events.
    Plain(#[proptest(strategy = "strategy::plain_trace()")] Trace),
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        match noise.arbitrary::<u8>()? {
            ..192 => noise.arbitrary().map(Self::Any),
            _ => tracewire::dial9::generate::Generator::new().trace(noise).map(Self::Plain),
        }
    }
}

/// A name, a timestamp, and each field's name and values: what the peer can tell of an event.
type Seen = (Vec<u8>, Option<u64>, Vec<(Vec<u8>, Vec<ModelValue>)>);

/// `dial9-trace-format` reads the same events as we do from any input, up to the first frame to
/// which a ruling of SPEC.md applies, and stops where we stop. It reads what our encoder writes.
pub fn differential(case: Case) {
    let trace = match case {
        Case::Any(input) => return compare(&input.bytes()),
        Case::Plain(trace) => trace,
    };
    crate::keep(trace.bytes());
    let arena = Bump::new();
    let (mut encoder, mut types) = (Encoder::new(Vec::new(), Storage::heap()), Types::new(&arena));
    encoder.start_batch().unwrap();
    trace.events().iter().for_each(|event| write(&mut encoder, &mut types, event).unwrap());
    let expected = Vec::from_iter(trace.events().iter().cloned().map(seen));
    assert_eq!(peer_events(trace.bytes()), (expected.clone(), true));
    assert_eq!(peer_events(encoder.sink()), (expected, true));
}

fn compare(input: &[u8]) {
    // The peer allocates what a count promises.
    let mut decoder =
        Decoder::new(input, Storage::heap()).with_limits(Limits::new().with_max_frame_len(1 << 16));
    let (mut events, mut annotated, mut timed) = (Vec::new(), HashSet::new(), HashMap::new());
    let (end, is_sound) = loop {
        let frame = match decoder.next_frame() {
            Ok(Some(frame)) => frame,
            Ok(None) => break (input.len(), true),
            Err(error) => match error.kind() {
                // The peer does not compare timestamp flags.
                ErrorKind::ConflictingSchema
                    if timed[&error.detail().unwrap()]
                        != is_timed(&input[error.offset() as usize..]) =>
                {
                    break (error.offset() as usize, true);
                }
                ErrorKind::BadMagic
                | ErrorKind::UnknownFrameTag
                | ErrorKind::UnknownTypeId
                | ErrorKind::ConflictingSchema => {
                    break (input.len(), false);
                }
                // The peer has no limits but depth, and checks no version, no 65th bit and no sum
                // of times. A frame that is cut or has an unknown type may fall under any ruling.
                _ => break (error.offset() as usize, error.offset() > 0),
            },
        };
        let is_ruled = match frame.kind() {
            FrameKind::Header => {
                annotated.clear();
                false
            }
            // The peer refuses to repeat an annotated schema, and narrows an annotation's type id.
            FrameKind::Schema(schema) => {
                timed.insert(u64::from(schema.type_id().0), schema.has_timestamp());
                annotated.contains(&schema.type_id().0)
                    || any_invalid(schema.fields().map(|field| field.name()).chain([schema.name()]))
            }
            FrameKind::Annotations(entries) => {
                annotated.insert(entries.type_id() as u16);
                any_invalid(entries.iter().flat_map(|entry| [entry.key, entry.value]))
            }
            FrameKind::StringPool(pool) => any_invalid(pool.iter().map(|(_, text)| text)),
            FrameKind::Event(event) => event_is_ruled(&event, frame.bytes().len()),
            _ => false,
        };
        if is_ruled {
            break (frame.offset() as usize, true);
        }
        if let FrameKind::Event(event) = frame.kind() {
            events.push(seen(event.into()));
        }
    };

    let (mut peers, peer_is_sound) = peer_events(&input[..end]);
    // The peer gives an event with no timestamp the time base.
    peers.iter_mut().zip(&events).for_each(|(peers, ours)| peers.1 = ours.1.and(peers.1));
    assert_eq!(peers, events);
    assert!(peer_is_sound || !is_sound);
}

/// The flag of the schema frame that `frame` begins with.
fn is_timed(frame: &[u8]) -> bool {
    frame[5 + usize::from(u16::from_le_bytes([frame[3], frame[4]]))] != 0
}

fn any_invalid<'a>(mut texts: impl Iterator<Item = Text<'a>>) -> bool {
    texts.any(|text| text.as_str().is_none())
}

/// Whether it has text that is not UTF-8, or may have an optional element. Those that are present
/// show only in the frame's length, as padded varints do.
fn event_is_ruled(event: &Event<'_>, len: usize) -> bool {
    let (mut shortest, mut elements) = (if event.timestamp_ns().is_some() { 6 } else { 3 }, 0);
    for (field, value) in event.fields() {
        shortest += usize::from(field.is_optional());
        elements += value.walk().count() - 1;
        for value in value.walk() {
            shortest += match value {
                Value::String(text) if text.as_str().is_none() => return true,
                Value::StringMap(map) if any_invalid(map.iter().flat_map(<[_; 2]>::from)) => {
                    return true;
                }
                Value::Absent => 0,
                Value::Bool(_) | Value::U8(_) => 1,
                Value::U16(_) => 2,
                Value::I64(_) | Value::F64(_) => 8,
                Value::Varint(number) => (number | 1).ilog2() as usize / 7 + 1,
                Value::String(text) => 4 + text.as_bytes().len(),
                Value::Bytes(bytes) => 4 + bytes.len(),
                Value::Stack(stack) => 4 + stack.as_bytes().len(),
                Value::StringMap(map) => map.iter().fold(4, |len, (key, text)| {
                    len + 8 + key.as_bytes().len() + text.as_bytes().len()
                }),
                _ => 4,
            };
        }
    }
    elements > 0 && len != shortest + elements
}

/// The peer has one type for all unsigned integers.
fn seen(event: ModelEvent) -> Seen {
    let widen = |value| match value {
        ModelValue::U8(number) => ModelValue::Varint(number.into()),
        ModelValue::U16(number) => ModelValue::Varint(number.into()),
        ModelValue::U32(number) => ModelValue::Varint(number.into()),
        other => other,
    };
    let fields = event
        .fields
        .into_iter()
        .map(|field| (field.name, field.values.into_iter().map(widen).collect()));
    (event.name, event.timestamp_ns, fields.collect())
}

/// The events, and whether it said that all was well.
fn peer_events(input: &[u8]) -> (Vec<Seen>, bool) {
    let (Some(mut decoder), mut events) = (PeerDecoder::new(input), Vec::new()) else {
        return (Vec::new(), false);
    };
    let outcome = decoder.for_each_event(|event| {
        let fields = event.field_names().zip(event.fields).map(|(name, value)| {
            let mut values = Vec::new();
            flatten(value, &event, &mut values);
            (name.into(), values)
        });
        events.push((event.name.into(), Some(event.timestamp_ns), fields.collect()));
    });
    (events, outcome.is_ok())
}

fn flatten(value: &PeerValue<'_>, event: &RawEvent<'_, '_>, values: &mut Vec<ModelValue>) {
    values.push(match value {
        PeerValue::I64(number) => ModelValue::I64(*number),
        PeerValue::F64(number) => ModelValue::F64(number.to_bits()),
        PeerValue::Bool(flag) => ModelValue::Bool(*flag),
        PeerValue::Varint(number) => ModelValue::Varint(*number),
        PeerValue::String(text) => ModelValue::String((*text).into()),
        PeerValue::Bytes(bytes) => ModelValue::Bytes(bytes.to_vec()),
        PeerValue::StackFrames(stack) => ModelValue::Stack(stack.iter().collect()),
        PeerValue::PooledString(id) => {
            ModelValue::PooledString(event.string_pool.get(*id).map(Into::into))
        }
        PeerValue::PooledStackFrames(id) => {
            ModelValue::PooledStack(event.stack_pool.get(*id).map(Into::into))
        }
        PeerValue::StringMap(map) => {
            ModelValue::StringMap(map.iter().map(|(key, text)| [key.into(), text.into()]).collect())
        }
        PeerValue::List(list) => ModelValue::List(list.len()),
        PeerValue::Map(map) => ModelValue::Map(map.len()),
        _ => ModelValue::Absent,
    });
    match value {
        PeerValue::List(list) => list.iter().for_each(|item| flatten(item, event, values)),
        PeerValue::Map(map) => {
            map.iter().flat_map(<[_; 2]>::from).for_each(|item| flatten(item, event, values))
        }
        _ => {}
    }
}
