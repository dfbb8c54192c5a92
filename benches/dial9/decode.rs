//! The same checksum over every timestamp and field, through us and through the peer.

use dial9_trace_format::decoder::{Decoder as PeerDecoder, RawEvent};
use dial9_trace_format::types::FieldValueRef as PeerValue;
use tracewire::dial9::{Decoder, Event, Storage, StreamDecoder, Value};

#[derive(Default)]
struct Sum(u64);

impl Sum {
    #[inline(always)]
    fn add(&mut self, number: u64) {
        self.0 = self.0.rotate_left(1).wrapping_add(number);
    }

    /// Only text that is known to be UTF-8 gets here.
    #[inline(always)]
    fn text(&mut self, text: Option<&str>) {
        self.ends(text.unwrap_or_default().as_bytes());
    }

    /// The length and the last byte: enough to need the content, without timing a sum over it.
    #[inline(always)]
    fn ends(&mut self, bytes: &[u8]) {
        self.add(bytes.len() as u64 + u64::from(bytes.last().copied().unwrap_or(0)));
    }

    #[inline(always)]
    fn stack(&mut self, addresses: impl Iterator<Item = u64>) {
        self.add(addresses.fold(0, u64::wrapping_add));
    }

    #[inline(always)]
    fn event(&mut self, event: Event<'_>) {
        self.add(event.timestamp_ns().unwrap_or(0));
        for value in event.values() {
            self.value(value);
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Varint(number) => self.add(number),
            Value::U8(number) => self.add(number.into()),
            Value::U16(number) => self.add(number.into()),
            Value::U32(number) => self.add(number.into()),
            Value::I64(number) => self.add(number as u64),
            Value::F64(number) => self.add(number.to_bits()),
            Value::Bool(flag) => self.add(flag.into()),
            Value::String(text) | Value::PooledString(_, Some(text)) => self.text(text.as_str()),
            Value::Bytes(bytes) => self.ends(bytes),
            Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => self.stack(stack.iter()),
            Value::StringMap(map) => {
                self.add(string_map(map.iter().map(|(key, text)| [key.as_str(), text.as_str()])))
            }
            Value::List(list) => self.add(elements(list.iter())),
            Value::Map(map) => self.add(elements(map.iter().flat_map(<[_; 2]>::from))),
            _ => self.add(0),
        }
    }

    #[inline(always)]
    fn peer_value(&mut self, value: &PeerValue<'_>, event: &RawEvent<'_, '_>) {
        match value {
            PeerValue::Varint(number) => self.add(*number),
            PeerValue::I64(number) => self.add(*number as u64),
            PeerValue::F64(number) => self.add(number.to_bits()),
            PeerValue::Bool(flag) => self.add((*flag).into()),
            PeerValue::String(text) => self.text(Some(text)),
            PeerValue::PooledString(id) => self.text(event.string_pool.get(*id)),
            PeerValue::Bytes(bytes) => self.ends(bytes),
            PeerValue::StackFrames(stack) => self.stack(stack.iter()),
            PeerValue::PooledStackFrames(id) => {
                self.stack(event.stack_pool.get(*id).unwrap_or_default().iter().copied())
            }
            PeerValue::StringMap(map) => {
                self.add(string_map(map.iter().map(|(key, text)| [Some(key), Some(text)])))
            }
            PeerValue::List(list) => self.add(peer_elements(&mut list.iter(), event)),
            PeerValue::Map(map) => {
                self.add(peer_elements(&mut map.iter().flat_map(<[_; 2]>::from), event))
            }
            _ => self.add(0),
        }
    }
}

#[inline(never)]
fn string_map<'a>(pairs: impl Iterator<Item = [Option<&'a str>; 2]>) -> u64 {
    let mut sum = Sum::default();
    pairs.flatten().for_each(|text| sum.text(text));
    sum.0
}

#[inline(never)]
fn elements<'a>(values: impl Iterator<Item = Value<'a>>) -> u64 {
    let mut sum = Sum::default();
    values.for_each(|value| sum.value(value));
    sum.0
}

#[inline(never)]
fn peer_elements(
    values: &mut dyn Iterator<Item = &PeerValue<'_>>,
    event: &RawEvent<'_, '_>,
) -> u64 {
    let mut sum = Sum::default();
    values.for_each(|value| sum.peer_value(value, event));
    sum.0
}

#[inline(never)]
pub(crate) fn slice(trace: &[u8]) -> u64 {
    let (mut decoder, mut sum) = (Decoder::new(trace, Storage::heap()), Sum::default());
    while let Some(event) = decoder.next_event().expect("a sound trace") {
        sum.event(event);
    }
    sum.0
}

#[inline(never)]
pub(crate) fn stream(trace: &[u8]) -> u64 {
    let (mut decoder, mut sum) = (StreamDecoder::heap(Storage::heap()), Sum::default());
    for mut chunk in trace.chunks(4096) {
        while let Some(event) = decoder.next_event(&mut chunk).expect("a sound trace") {
            sum.event(event);
        }
    }
    decoder.finish().expect("a whole trace");
    sum.0
}

#[inline(never)]
pub(crate) fn peer(trace: &[u8]) -> u64 {
    let mut sum = Sum::default();
    peer_events(trace, |event| {
        sum.add(event.timestamp_ns);
        event.fields.iter().for_each(|value| sum.peer_value(value, &event));
    });
    sum.0
}

#[inline(never)]
pub(crate) fn validate(trace: &[u8]) -> u64 {
    let (mut decoder, mut events) = (Decoder::new(trace, Storage::heap()), 0);
    while decoder.next_event().expect("a sound trace").is_some() {
        events += 1;
    }
    events
}

#[inline(never)]
pub(crate) fn peer_validate(trace: &[u8]) -> u64 {
    let mut events = 0;
    peer_events(trace, |_| events += 1);
    events
}

#[inline(always)]
pub(crate) fn peer_events(trace: &[u8], each: impl FnMut(RawEvent<'_, '_>)) {
    PeerDecoder::new(trace).expect("a header").for_each_event(each).expect("a sound trace");
}
