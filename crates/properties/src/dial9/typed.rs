use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::sample::select;
use proptest::{option, prop_oneof};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tracewire::dial9::generate::ModelValue;
use tracewire::dial9::{Decoder, Encoder, Event, Storage, Value};
use tracewire::sink::SliceSink;
use tracewire::{ErrorClass, ErrorKind, Limits};

use super::input::{Input, draw_limits};
use super::outcome::Outcome;
use super::strategy;
use crate::strategy::{bytes, number};

/// What [`typed`] is given.
#[derive(Debug)]
pub struct Case<'a>(Task<'a>);

#[derive(Debug)]
enum Task<'a> {
    Write { sink_len: u16, limits: Limits, events: Vec<Known<'a>> },
    Read(Input),
}

impl<'a> Arbitrary<'a> for Case<'a> {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(if noise.arbitrary()? {
            let (sink_len, limits) = (noise.arbitrary()?, draw_limits(noise)?);
            Task::Write { sink_len, limits, events: noise.arbitrary()? }
        } else {
            Task::Read(noise.arbitrary()?)
        }))
    }
}

impl proptest::arbitrary::Arbitrary for Case<'static> {
    type Parameters = ();
    type Strategy = proptest::strategy::BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        let write = (any::<u16>(), strategy::limits(), vec(known(), 0..16))
            .prop_map(|(sink_len, limits, events)| Task::Write { sink_len, limits, events });
        prop_oneof![any::<Input>().prop_map(Task::Read), write].prop_map(Self).boxed()
    }
}

/// Derived events come back through serde as they were written, under any limits and into a sink
/// that fills up. Any event of any input serializes and deserializes to the values that it holds.
pub fn typed(Case(task): Case<'_>) {
    let input = match task {
        Task::Write { sink_len, limits, events } => {
            return derived(&events, usize::from(sink_len % 2048), limits);
        }
        Task::Read(input) => input.bytes(),
    };
    let mut decoder = Decoder::new(&input, Storage::heap());
    while let Ok(Some(event)) = decoder.next_event() {
        any_event(&event);
        any_shape(&event);
    }
    pooled_values_are_bounded(&input);
}

#[derive(Arbitrary, Debug, Deserialize, Event, PartialEq, proptest_derive::Arbitrary)]
struct Short {
    #[event(timestamp)]
    #[proptest(strategy = "number()")]
    timestamp_ns: u64,
    small: u8,
    medium: Option<u16>,
    large: u32,
    #[proptest(strategy = "number()")]
    any: u64,
    signed: i32,
    flag: bool,
}

#[derive(Arbitrary, Debug, Deserialize, Event, PartialEq)]
struct Long<'a> {
    #[event(timestamp)]
    timestamp_ns: u64,
    text: &'a str,
    #[event(pooled, unit = "words")]
    pooled: Option<&'a str>,
    bytes: &'a [u8],
    owned_bytes: Vec<u8>,
    stack: [u64; 2],
    #[event(pooled)]
    pooled_stack: Vec<u64>,
    pairs: Vec<(String, &'a str)>,
    size: usize,
}

#[derive(Arbitrary, Debug, Deserialize, Event, PartialEq, proptest_derive::Arbitrary)]
struct Untimed {
    count: Option<u64>,
}

/// The types that are written as other ones.
#[derive(Arbitrary, Debug, Deserialize, Event, PartialEq)]
struct Converted {
    address: IpAddr,
    #[arbitrary(with = |noise: &mut Unstructured<'_>| noise.arbitrary().map(with_zeros))]
    with_zeros: Ipv6Addr,
    #[arbitrary(with = |noise: &mut Unstructured<'_>| noise.arbitrary().map(Duration::from_nanos))]
    #[serde(deserialize_with = "nanoseconds")]
    took: Duration,
    names: Vec<String>,
}

/// Chance alone would hardly give runs of zeros, or a mapped IPv4 address.
fn with_zeros(groups: [u8; 8]) -> Ipv6Addr {
    groups.map(|group| [0, 0, 0xffff, group.into()][usize::from(group % 4)]).into()
}

fn nanoseconds<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    u64::deserialize(value).map(Duration::from_nanos)
}

#[derive(Arbitrary, Debug, Deserialize, PartialEq)]
enum Known<'a> {
    Short(Short),
    #[serde(borrow)]
    Long(Long<'a>),
    Untimed(Untimed),
    Converted(Converted),
}

fn known() -> impl Strategy<Value = Known<'static>> {
    let word = || select(&["", "a", "é\"\n", "a text of some length"]);
    let texts = (word(), option::of(word()), word(), vec((".{0,4}", word()), 0..3));
    let long = (number(), texts, bytes(), any::<[u64; 2]>(), vec(number(), 0..4), any::<usize>());
    let long = long.prop_map(|(timestamp_ns, texts, owned_bytes, stack, pooled_stack, size)| {
        let (text, pooled, bytes, pairs) = texts;
        let bytes = bytes.as_bytes();
        Long { timestamp_ns, text, pooled, bytes, owned_bytes, stack, pooled_stack, pairs, size }
    });
    let converted = (any::<IpAddr>(), any::<[u8; 8]>(), number(), vec(".{0,4}", 0..3));
    let converted = converted.prop_map(|(address, groups, took, names)| Converted {
        address,
        with_zeros: with_zeros(groups),
        took: Duration::from_nanos(took),
        names,
    });
    prop_oneof![
        converted.prop_map(Known::Converted),
        any::<Untimed>().prop_map(Known::Untimed),
        any::<Short>().prop_map(Known::Short),
        long.prop_map(Known::Long),
    ]
}

fn derived(events: &[Known<'_>], sink_len: usize, limits: Limits) {
    let mut buffer = vec![0; sink_len];
    let mut encoder =
        Encoder::new(SliceSink::new(&mut buffer), Storage::heap()).with_limits(limits);
    let accepted = Vec::from_iter(events.iter().filter(|event| {
        let outcome = match event {
            Known::Short(event) => encoder.write(event),
            Known::Long(event) => encoder.write(event),
            Known::Untimed(event) => encoder.write(event),
            Known::Converted(event) => encoder.write(event),
        };
        outcome
            .map_err(|error| {
                let is_too_deep = error.kind() == ErrorKind::TooDeep && limits.max_depth() == 0;
                assert!(
                    is_too_deep
                        || matches!(error.kind(), ErrorKind::SinkFull | ErrorKind::FrameTooLarge)
                )
            })
            .is_ok()
    }));
    let trace = encoder.sink().written();
    assert_eq!(encoder.offset(), trace.len() as u64);
    crate::keep(trace);
    let mut decoder = Decoder::new(trace, Storage::heap()).with_limits(limits);
    for expected in accepted {
        assert_eq!(
            &decoder.next_event().unwrap().unwrap().deserialize::<Known<'_>>().unwrap(),
            expected
        );
    }
    assert!(trace.is_empty() || decoder.next_event().unwrap().is_none());
}

fn any_event(event: &Event<'_>) {
    let fields = serde_json::Map::from_iter(
        event.fields().map(|(field, value)| (field.name().to_string(), to_json(value))),
    );
    let expected = json!({"event": event.name().to_string(), "timestamp_ns": event.timestamp_ns(), "fields": fields});
    assert_eq!(serde_json::to_value(event).unwrap(), expected);
    assert_eq!(serde_json::to_value(event.to_owned_event().unwrap()).unwrap(), expected);

    // JSON has no bytes, and only text for keys.
    let fits_json = |value: Value<'_>| match ModelValue::from(value) {
        ModelValue::String(text) | ModelValue::PooledString(Some(text)) => {
            String::from_utf8(text).is_ok()
        }
        ModelValue::StringMap(pairs) => {
            pairs.as_flattened().iter().all(|text| str::from_utf8(text).is_ok())
        }
        ModelValue::Bytes(_)
        | ModelValue::Map(_)
        | ModelValue::PooledString(None)
        | ModelValue::PooledStack(None) => false,
        _ => true,
    };
    let is_plain = event.name().as_str().is_some()
        && event
            .fields()
            .all(|(field, value)| field.name().as_str().is_some() && value.walk().all(fits_json));
    match event.deserialize::<BTreeMap<&str, serde_json::Value>>() {
        Ok(found) if is_plain => {
            let mut expected = BTreeMap::from_iter(
                fields.iter().map(|(name, value)| (name.as_str(), value.clone())),
            );
            expected.entry("event").or_insert(json!(event.name()));
            if let Some(timestamp) = event.timestamp_ns() {
                expected.entry("timestamp_ns").or_insert(json!(timestamp));
            }
            assert_eq!(found, expected);
        }
        Ok(_) => {}
        Err(error) => {
            assert!(!is_plain && !error.to_string().contains(char::is_control), "{error}")
        }
    }

    #[derive(Deserialize)]
    struct Nothing {}
    assert!(event.deserialize::<Nothing>().is_ok() && event.deserialize::<IgnoredAny>().is_ok());
}

/// An event or a value fits the types that it should and no others, whatever their shape.
fn any_shape(event: &Event<'_>) {
    // The generator has these words for names.
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Word {
        Unit,
        Kind {},
        Ns(IgnoredAny, IgnoredAny),
    }
    #[derive(Deserialize)]
    struct Wrapper<T>(T);
    #[derive(Deserialize)]
    struct Empty;
    #[derive(Deserialize)]
    struct Field<T> {
        a: T,
    }

    assert!(
        event.deserialize::<Empty>().is_ok() && event.deserialize::<Wrapper<IgnoredAny>>().is_ok()
    );
    let is_variant = event.name() == "unit" || event.name() == "kind";
    assert_eq!(event.deserialize::<Word>().is_ok(), is_variant);
    let mut named = event.fields().filter(|(field, _)| field.name() == "a");
    let (Some((_, value)), None) = (named.next(), named.next()) else { return };
    assert_eq!(event.deserialize::<Field<Word>>().is_ok(), value.as_str() == Some("unit"));
    let number = event.deserialize::<Field<Wrapper<u64>>>().ok().map(|field| field.a.0);
    assert_eq!(number, value.as_u64());
    if let Value::Map(map) = value {
        let pairs = event.deserialize::<Field<Vec<(IgnoredAny, IgnoredAny)>>>();
        assert_eq!(pairs.unwrap().a.len(), map.len());
    }
}

/// With frames held to the longest that there is, serde takes just the events whose pooled values
/// come to no more.
fn pooled_values_are_bounded(input: &[u8]) {
    let frames = Outcome::of(input, Limits::new()).frames;
    let most = frames.iter().map(|(_, bytes)| bytes.len()).max().unwrap_or(0);
    let mut decoder =
        Decoder::new(input, Storage::heap()).with_limits(Limits::new().with_max_frame_len(most));
    while let Ok(Some(event)) = decoder.next_event() {
        let refusal =
            event.deserialize::<IgnoredAny>().err().map(|error| (error.class(), error.offset()));
        assert_eq!(
            refusal,
            (event.pooled_len() > most).then_some((ErrorClass::Limit, event.offset()))
        );
        let values_fit = event.values().all(|value| serde_json::to_value(value).is_ok());
        assert!(values_fit || refusal.is_some());
    }
}

fn to_json(value: Value<'_>) -> serde_json::Value {
    match value {
        Value::Absent => json!(null),
        Value::I64(number) => json!(number),
        Value::F64(number) => json!(number),
        Value::Bool(flag) => json!(flag),
        Value::Bytes(bytes) => json!(bytes),
        Value::String(text) | Value::PooledString(_, Some(text)) => json!(text.to_string()),
        Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => stack.iter().collect(),
        Value::StringMap(map) => {
            map.iter().map(|(key, text)| (key.to_string(), text.to_string())).collect()
        }
        Value::List(list) => list.iter().map(to_json).collect(),
        Value::Map(map) => {
            map.iter().map(|(key, value)| json!([to_json(key), to_json(value)])).collect()
        }
        _ => value.as_u64().map_or_else(|| json!(value.to_string()), |number| json!(number)),
    }
}
