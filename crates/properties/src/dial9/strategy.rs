//! Strategies over the plans of dial9 traces. A failure shrinks by dropping frames, then fields
//! and elements, and then by making values smaller.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::{bool, option};
use tracewire::Limits;
use tracewire::dial9::FieldType;
use tracewire::dial9::generate::plan::{Annotations, Event, Frame, Schema, Time, Type, Value};
use tracewire::dial9::generate::{Damage, Trace};

use crate::strategy::{bytes, number};

pub(super) fn trace() -> impl Strategy<Value = Trace> {
    prop_oneof![1 => plain_trace(), 3 => plan().prop_map(|frames| Trace::from_plan(&frames))]
}

/// A trace with none of the odd forms.
pub(super) fn plain_trace() -> impl Strategy<Value = Trace> {
    plan().prop_map(|mut frames| {
        frames.iter_mut().for_each(make_plain);
        Trace::from_plan(&frames)
    })
}

fn plan() -> impl Strategy<Value = Vec<Frame>> {
    // Definitions come first, as an event with no schema is left out.
    let definition = prop_oneof![2 => schema(), 1 => string_pool(), 1 => stack_pool()];
    (frames(definition, 6), frames(frame(), 20)).prop_map(|(first, rest)| [first, rest].concat())
}

fn make_plain(frame: &mut Frame) {
    match frame {
        Frame::Schema(schema) => {
            (schema.may_repeat, schema.timestamp_flag) = (false, 1);
            make_utf8(schema.fields.iter_mut().map(|(name, _)| name).chain([&mut schema.name]));
        }
        Frame::Annotations(annotations) => {
            (annotations.may_be_undefined, annotations.padding) = (false, 0);
            make_utf8(annotations.entries.iter_mut().flat_map(|(_, key, value)| [key, value]));
        }
        Frame::StringPool(entries) => make_utf8(entries.iter_mut().map(|(_, text)| text)),
        Frame::Event(event) => event.values.iter_mut().for_each(make_value_plain),
        _ => {}
    }
}

fn make_value_plain(value: &mut Value) {
    (value.presence, value.padding, value.may_be_undefined) = (value.presence.min(1), 0, false);
    make_utf8(value.pairs.iter_mut().flatten().chain([&mut value.bytes]));
    for (of, element) in &mut value.elements {
        of.optional = false;
        make_value_plain(element);
    }
}

fn make_utf8<'a>(texts: impl Iterator<Item = &'a mut Vec<u8>>) {
    texts.for_each(|text| *text = String::from_utf8_lossy(text).into_owned().into());
}

/// proptest tries to drop each frame only once. As an `Option`, a frame has a second chance to go,
/// after the frames before it have shrunk.
fn frames(frame: impl Strategy<Value = Frame>, most: usize) -> impl Strategy<Value = Vec<Frame>> {
    vec(option::weighted(0.95, frame), 0..=most)
        .prop_map(|frames| frames.into_iter().flatten().collect())
}

pub(super) fn damage() -> impl Strategy<Value = Damage> {
    let offset = || 0..4096usize;
    prop_oneof![
        offset().prop_map(Damage::Cut),
        offset().prop_map(Damage::Restart),
        (offset(), 1..=u8::MAX).prop_map(|(at, bits)| Damage::Flip(at, bits)),
        (offset(), 1..=32u8).prop_map(|(at, len)| Damage::Drop(at, len)),
        (offset(), 1..=8u8).prop_map(|(at, len)| Damage::SpliceHeader(at, len)),
        (0..256usize, number()).prop_map(|(index, by)| Damage::Inflate(index, by as u32)),
    ]
}

/// The default limits, or ones low enough for small traces to reach.
pub(super) fn limits() -> impl Strategy<Value = Limits> {
    let low = (0..256usize, 0..8usize)
        .prop_map(|(len, depth)| Limits::new().with_max_frame_len(len).with_max_depth(depth));
    prop_oneof![3 => Just(Limits::new()), 1 => low]
}

fn frame() -> impl Strategy<Value = Frame> {
    prop_oneof![
        1 => Just(Frame::Header),
        2 => number().prop_map(Frame::TimestampReset),
        3 => string_pool(),
        2 => stack_pool(),
        4 => schema(),
        2 => annotations(),
        14 => event(),
    ]
}

fn schema() -> impl Strategy<Value = Frame> {
    let fields = vec((text(), any_type(0.25)), 0..=6);
    (type_id(), text(), flag(), fields).prop_map(|(type_id, name, timestamp_flag, fields)| {
        Frame::Schema(Schema { type_id, may_repeat: true, name, timestamp_flag, fields })
    })
}

fn annotations() -> impl Strategy<Value = Frame> {
    let entries = vec((0..7u16, text(), text()), 0..=4);
    (type_id(), odd(), padding(), entries).prop_map(|(type_id, is_stray, padding, entries)| {
        // Only a decoder that narrows a stray id finds a schema.
        let type_id = u64::from(type_id) | u64::from(is_stray) << 16;
        let may_be_undefined = is_stray || entries.len() % 2 == 1;
        Frame::Annotations(Annotations { type_id, may_be_undefined, padding, entries })
    })
}

fn string_pool() -> impl Strategy<Value = Frame> {
    vec((option::of(pool_id()), text()), 0..=5).prop_map(Frame::StringPool)
}

fn stack_pool() -> impl Strategy<Value = Frame> {
    vec((option::of(pool_id()), stack()), 0..=5).prop_map(Frame::StackPool)
}

fn event() -> impl Strategy<Value = Frame> {
    (type_id(), number(), vec(value(), 1..=3)).prop_map(|(type_id, delta, values)| {
        Frame::Event(Event { type_id, time: Time::After(delta as u32), values })
    })
}

fn value() -> impl Strategy<Value = Value> {
    let nested = flat_value().prop_recursive(3, 8, 3, |element| {
        (flat_value(), vec((any_type(0.125), element), 0..=4))
            .prop_map(|(value, elements)| Value { elements, ..value })
    });
    // Chance alone would hardly ever nest as deep as the limit allows.
    let extra_depth = prop_oneof![7 => Just(0), 1 => 0..=Limits::new().max_depth() + 4];
    (nested, extra_depth).prop_map(|(value, depth)| (0..depth).fold(value, |value, _| nest(value)))
}

/// Moves the value's elements into a list, which becomes its first element.
fn nest(mut value: Value) -> Value {
    let list = Value { elements: std::mem::take(&mut value.elements), ..Value::default() };
    let element_type = |field_type| Type { field_type, optional: false };
    value.elements = vec![
        (element_type(FieldType::List), list),
        (element_type(FieldType::U8), Value::default()),
    ];
    value
}

fn flat_value() -> impl Strategy<Value = Value> {
    let pairs = vec([text(), text()], 0..=2);
    (flag(), number(), padding(), pool_id(), odd(), text(), stack(), pairs).prop_map(
        |(presence, number, padding, pool_id, may_be_undefined, bytes, stack, pairs)| Value {
            presence,
            number,
            padding,
            pool_id,
            may_be_undefined,
            bytes,
            stack,
            pairs,
            elements: Vec::new(),
        },
    )
}

fn any_type(chance_of_optional: f64) -> impl Strategy<Value = Type> {
    let types = Vec::from_iter((0..128).filter_map(FieldType::from_code));
    (select(types), bool::weighted(chance_of_optional))
        .prop_map(|(field_type, optional)| Type { field_type, optional })
}

/// Small ids, dial9's two runs, ids that share their low bits, and any at all.
fn type_id() -> impl Strategy<Value = u16> {
    prop_oneof![
        3 => 0..8u16,
        1 => 256..264u16,
        2 => (0..8u16, select(&[6, 13])).prop_map(|(id, shift)| id << shift),
        1 => u16::MAX - 1..=u16::MAX,
        1 => any::<u16>(),
    ]
}

/// Small ids, ids that share their low bits, and the largest.
fn pool_id() -> impl Strategy<Value = u32> {
    prop_oneof![
        3 => 0..8u32,
        2 => (0..8u32, select(&[8, 29])).prop_map(|(id, shift)| id << shift),
        1 => u32::MAX - 7..=u32::MAX,
    ]
}

fn stack() -> impl Strategy<Value = Vec<u64>> {
    vec(number(), 0..=4)
}

/// Most often a text that repeats, means something, or looks like a header or a part of one.
fn text() -> impl Strategy<Value = Vec<u8>> {
    const WORDS: &[&str] = &["", "a", "unit", "kind", "é\"\\\n\u{1b}", "T", "TRC\0", "TRC\0\x01"];
    prop_oneof![
        20 => select(WORDS).prop_map(Vec::from),
        3 => bytes(),
        1 => (0..300usize).prop_map(|len| vec![b'x'; len]),
    ]
    .boxed()
}

fn flag() -> impl Strategy<Value = u8> {
    prop_oneof![2 => Just(0), 5 => Just(1), 1 => 2..=u8::MAX]
}

fn padding() -> impl Strategy<Value = u8> {
    prop_oneof![7 => Just(0), 1 => 1..10u8]
}

/// Whether to take an odd form.
fn odd() -> impl Strategy<Value = bool> {
    bool::weighted(0.125)
}
