use tracewire::dial9::generate::{Expected, ModelEvent, ModelValue};
use tracewire::dial9::{Decoder, Event, Frame, FrameKind, HEADER, Schema, Storage, Value};
use tracewire::{Limits, Text};

use super::outcome::Outcome;

/// Any bytes go through every accessor and `Display`. Frames tile the input up to the verdict, the
/// accessors agree with one another, and there are never more items to visit than there are bytes.
/// The events are those that the kit's own reader finds.
pub fn raw(input: &[u8]) {
    crate::keep(input);
    let mut decoder = Decoder::new(input, Storage::heap());
    let (mut offset, mut outcome) = (0, Outcome::default());
    loop {
        let answer = decoder.next_frame();
        outcome.take(answer);
        let Ok(Some(frame)) = answer else { break };
        assert_eq!(
            (frame.offset(), frame.bytes()),
            (offset as u64, &input[offset..][..frame.bytes().len()])
        );
        assert!(visit(&frame) < frame.bytes().len(), "more items than bytes in {frame:?}");
        offset += frame.bytes().len();
    }
    assert_eq!(decoder.offset(), offset as u64);
    assert_eq!(decoder.next_frame().err(), outcome.error, "a verdict repeats");
    match outcome.error {
        Some(error) => {
            assert!(error.to_string().starts_with(&format!("at byte {offset}: ")));
            assert!(
                error.kind().name().bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
            );
        }
        None => assert_eq!(offset, input.len()),
    }
    let usage = decoder.usage();
    assert!(
        usage.schema_slots + usage.string_slots + usage.stack_slots + usage.text <= input.len()
    );

    let mut events = Decoder::new(input, Storage::heap()).with_limits(Limits::default());
    for expected in &outcome.events {
        assert_eq!(events.next_event().unwrap().map(ModelEvent::from).as_ref(), Some(expected));
    }
    assert_eq!(events.next_event().map(|end| assert!(end.is_none())).err(), outcome.error);

    let expected = Expected::of(input);
    assert_eq!((expected.events(), expected.error()), (&outcome.events[..], outcome.error));

    let mut framer = Decoder::new(input, Storage::heap().without_pools());
    let framed = Outcome::drain(&mut framer);
    assert_eq!((framed.frames, framed.error), (outcome.frames, outcome.error));
    assert_eq!((framer.usage().string_slots, framer.usage().stack_slots), (0, 0));
}

/// Returns how many items it saw.
fn visit(frame: &Frame<'_>) -> usize {
    assert_printable(&format!("{:?}", frame.kind()));
    let number = |at: usize, len: usize| {
        frame.bytes()[at..][..len].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let (tag, items) = match frame.kind() {
        FrameKind::Header => (HEADER[0], 0),
        FrameKind::Schema(schema) => {
            assert_eq!(u64::from(schema.type_id().0), number(1, 2));
            (1, visit_schema(&schema))
        }
        FrameKind::Event(event) => (2, visit_event(&event)),
        FrameKind::StringPool(pool) => {
            (3, pool.iter().inspect(|&(_, text)| visit_text(text)).count())
        }
        FrameKind::StackPool(pool) => (
            4,
            pool.iter()
                .inspect(|&(_, stack)| _ = visit_value(Value::Stack(stack), &mut Vec::new()))
                .count(),
        ),
        FrameKind::TimestampReset(time) => {
            assert_eq!(time, number(1, 8));
            (5, 0)
        }
        FrameKind::Annotations(annotations) => {
            assert_eq!(annotations.type_id() & 0x7f, number(1, 1) & 0x7f);
            (
                6,
                annotations
                    .iter()
                    .inspect(|entry| _ = [entry.key, entry.value].map(visit_text))
                    .count(),
            )
        }
        other => panic!("a new kind of frame: {other:?}"),
    };
    assert_eq!(frame.bytes()[0], tag);
    if let 3 | 4 = tag {
        assert_eq!(items as u64, number(1, 4));
    }
    items
}

fn visit_schema(schema: &Schema<'_>) -> usize {
    visit_text(schema.name());
    assert!(schema.field(schema.fields().len()).is_none());
    for (position, field) in schema.fields().enumerate() {
        assert_eq!(schema.field(position).map(|field| field.name()), Some(field.name()));
        let latest = |key: &str| {
            field.annotations().filter(|(found, _)| *found == key).last().map(|(_, value)| value)
        };
        assert_eq!((field.unit(), field.kind()), (latest("unit"), latest("kind")));
    }
    schema.fields().len()
}

fn visit_event(event: &Event<'_>) -> usize {
    let schema = event.schema();
    visit_schema(&schema);
    assert_printable(&event.to_string());
    let owned = event.to_owned_event().unwrap();
    assert_eq!(ModelEvent::from(owned.as_event()), ModelEvent::from(*event));
    assert_eq!(format!("{owned:?}"), event.to_string());

    let mut seen = 0;
    for (position, (field, value)) in event.fields().enumerate() {
        assert!(field.is_optional() || value != Value::Absent);
        assert_eq!(event.value(position).map(ModelValue::from), Some(value.into()));
        if let Some(name) = field.name().as_str() {
            let first = schema.position(name).filter(|&first| first <= position).unwrap();
            assert_eq!(
                event.get(name).map(ModelValue::from),
                event.value(first).map(ModelValue::from)
            );
        }
        let mut by_iterators = Vec::new();
        assert_eq!(visit_value(value, &mut by_iterators), value.to_string());
        assert!(by_iterators.iter().cloned().eq(value.walk().map(ModelValue::from)));
        let has_nan = value.walk().any(|value| value.as_f64().is_some_and(f64::is_nan));
        assert_eq!(owned.as_event().value(position) == Some(value), !has_nan);
        seen += by_iterators.len();
    }
    seen
}

/// Walks by recursion over the iterators, and returns what `Display` should give.
fn visit_value(value: Value<'_>, seen: &mut Vec<ModelValue>) -> String {
    seen.push(value.into());
    assert_printable(&format!("{:?}", Some(value).filter(|_| seen.len() == 1)));
    assert_eq!(value.as_bool().is_some(), matches!(value, Value::Bool(_)));
    assert_eq!(
        value.as_str(),
        value.as_text().inspect(|&text| visit_text(text)).and_then(|text| text.as_str())
    );
    if let Some(stack) = value.as_stack() {
        assert!((0..).map_while(|position| stack.get(position)).eq(stack.iter()));
        assert_eq!(
            (stack.len() * 8, stack.is_empty()),
            (stack.as_bytes().len(), stack.as_bytes().is_empty())
        );
    }
    let number = value.to_string().parse::<i128>().ok();
    assert_eq!(value.as_u64(), number.and_then(|number| number.try_into().ok()));
    assert_eq!(value.as_i64(), number.and_then(|number| number.try_into().ok()));
    match value {
        Value::List(list) => {
            assert_eq!(list.is_empty(), list.split_first().is_none());
            format!(
                "[{}]",
                Vec::from_iter(list.iter().map(|item| visit_value(item, seen))).join(", ")
            )
        }
        Value::Map(map) => {
            let pairs = map.iter().map(|(key, item)| {
                format!("{}: {}", visit_value(key, seen), visit_value(item, seen))
            });
            format!("{{{}}}", Vec::from_iter(pairs).join(", "))
        }
        Value::StringMap(map) => {
            assert_eq!(map.iter().count(), map.len());
            value.to_string()
        }
        _ => value.to_string(),
    }
}

fn visit_text(text: Text<'_>) {
    assert_eq!(text.as_str(), str::from_utf8(text.as_bytes()).ok());
    assert_eq!(text.to_string(), String::from_utf8_lossy(text.as_bytes()));
    assert_eq!(text.to_string_lossy(), text.to_string());
}

fn assert_printable(text: &str) {
    assert!(!text.contains(char::is_control), "{text:?} could steer a terminal");
}
