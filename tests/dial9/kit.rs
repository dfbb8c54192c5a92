//! The fuzzing kit on recorded traces. The property `dial9_kit` has it on generated ones.

use std::collections::BTreeSet;

use tracewire::ErrorKind;
use tracewire::dial9::generate::plan::{Event, Frame, Schema, Time, Value};
use tracewire::dial9::generate::{
    Damage, Expected, Generator, ModelEvent, ModelValue, Trace, shrink,
};
use tracewire::dial9::{Decoder, FieldType, HEADER, Storage};

const PLAIN: &[u8] = include_bytes!("../data/dial9/plain.bin");

/// The start of one worker's batch.
fn recorded() -> Trace {
    Expected::of(&PLAIN[3837..][..2000]).into_trace()
}

fn has_event(bytes: &[u8], is_wanted: impl Fn(&tracewire::dial9::Event<'_>) -> bool) -> bool {
    let mut decoder = Decoder::new(bytes, Storage::heap());
    std::iter::from_fn(|| decoder.next_event().ok()?.map(|event| is_wanted(&event))).any(|is| is)
}

fn headers(trace: &Trace) -> usize {
    trace.plan().iter().filter(|frame| **frame == Frame::Header).count()
}

#[test]
fn a_recording_is_written_again_byte_for_byte() {
    let trace = Trace::parse(PLAIN).unwrap();
    assert_eq!(trace.events().len(), 22_407);
    assert!(Trace::from_plan(&trace.plan()).bytes() == PLAIN);
}

#[test]
fn an_event_keeps_its_time_when_those_before_it_go() {
    let event = |time| Frame::Event(Event { type_id: 0, time, values: vec![Value::default()] });
    let schema = Frame::Schema(Schema::new("E", [("n", FieldType::U8)]));
    let trace = Trace::from_plan(&[schema, event(Time::After(0xff_ffff)), event(Time::After(2))]);
    let mut plan = trace.plan();
    plan.remove(1);
    assert_eq!(Trace::from_plan(&plan).events()[0].timestamp_ns, Some(0x100_0001));
}

#[test]
fn a_trace_like_a_recording_has_its_types_its_values_and_edge_values() {
    let (recorded, new) = (recorded(), Generator::like(&recorded()).seeded(1, 500));
    let names =
        |trace: &Trace| BTreeSet::from_iter(trace.events().iter().map(|event| event.name.clone()));
    assert_eq!(names(&new), names(&recorded));
    for name in [&b"spawn_loc"[..], b"task_id"] {
        let values = |trace: &Trace| {
            let fields = trace.events().iter().flat_map(|event| &event.fields);
            Vec::from_iter(
                fields.filter(|field| field.name == name).map(|field| field.values.clone()),
            )
        };
        let (own, all) = (values(&recorded), values(&new));
        let count = all.iter().filter(|value| own.contains(value)).count();
        assert!(all.len() / 2 < count && count < all.len(), "{count} of {}", all.len());
    }
}

#[test]
fn mutations_of_a_recording_are_of_every_kind_and_the_peer_reads_them() {
    let (trace, mut kinds) = (recorded(), BTreeSet::new());
    let unplaced = |trace: &Trace| Vec::from_iter(trace.events().iter().map(ModelEvent::to_string));
    let sorted = |mut events: Vec<String>| (events.sort(), events).1;
    let old = unplaced(&trace);
    for seed in 0..150 {
        let mutated = trace.mutated(seed);
        let (mut peer, mut count) =
            (dial9_trace_format::decoder::Decoder::new(mutated.bytes()).unwrap(), 0);
        peer.for_each_event(|_| count += 1).unwrap();
        let new = unplaced(&mutated);
        assert_eq!(count, new.len());
        let mut values =
            mutated.events().iter().flat_map(|event| &event.fields).flat_map(|field| &field.values);
        assert!(values.all(|value| *value != ModelValue::PooledString(None)));
        kinds.insert(match new.len().cmp(&old.len()) {
            _ if headers(&mutated) > 0 => "a new batch",
            std::cmp::Ordering::Less => "dropped",
            std::cmp::Ordering::Greater => "added",
            _ if new == old => "the same events",
            _ if sorted(new) == sorted(old.clone()) => "reordered",
            _ => "changed",
        });
    }
    assert_eq!(kinds.len(), 6, "{kinds:?}");
}

#[test]
fn damage_reaches_cuts_headers_and_schemas() {
    let trace = recorded();
    let error = |seed| Expected::of(&trace.broken(seed).1).error().unwrap().kind().name();
    let kinds = BTreeSet::from_iter((0..400).map(error));
    for kind in [
        "truncated",
        "unsupported_version",
        "unknown_frame_tag",
        "unknown_field_type",
        "frame_too_large",
    ] {
        assert!(kinds.contains(kind), "{kind} is not in {kinds:?}");
    }
}

#[test]
fn a_cut_leaves_the_events_before_it_and_a_restart_joins_a_header_to_it() {
    let trace = recorded();
    let tenth = trace.events()[9].offset;
    let cut = trace.damaged(&[Damage::Cut(tenth as usize + 2)]);
    let expected = Expected::of(&cut);
    assert_eq!(expected.events(), &trace.events()[..9]);
    assert_eq!(
        expected.error().map(|error| (error.kind(), error.offset())),
        Some((ErrorKind::Truncated, tenth))
    );
    assert_eq!(trace.damaged(&[Damage::Restart(cut.len())]), [&cut, trace.bytes()].concat());
}

#[test]
fn a_recording_shrinks_to_the_one_event_and_field_that_matter() {
    let trace = recorded();
    let time =
        trace.events().iter().rfind(|event| event.name == b"PollStartEvent").unwrap().timestamp_ns;
    let small = shrink(trace.bytes(), |bytes| {
        has_event(bytes, |event| event.timestamp_ns() == time && event.get("task_id").is_some())
    });
    let events =
        Vec::from_iter(Trace::parse(&small).unwrap().events().iter().map(ModelEvent::to_string));
    assert_eq!(events, [format!(r#""" @{} "task_id"=Varint(0)"#, time.unwrap())]);
    assert_eq!(small.len(), 39);
}

#[test]
fn damage_shrinks_by_bytes_also_behind_other_damage() {
    let trace = recorded();
    let torn = trace.damaged(&[Damage::Cut(trace.bytes().len() - 1)]);
    let error = |bytes: &[u8]| Expected::of(bytes).error().map(|error| error.kind());
    let small = shrink(&torn, |bytes| {
        bytes.starts_with(&HEADER) && error(bytes) == Some(ErrorKind::Truncated)
    });
    assert_eq!(small, b"TRC\0\x01\x01");

    let behind = [&b"a boot banner"[..], trace.bytes()].concat();
    let small = shrink(&behind, |bytes| {
        (1..bytes.len()).any(|start| {
            bytes[start..].starts_with(&HEADER) && has_event(&bytes[start..], |_| true)
        })
    });
    assert_eq!(small.len(), 1 + 5 + 8 + 3);
}

#[test]
fn one_seed_gives_these_bytes_on_every_machine() {
    assert_eq!(
        Generator::with_schemas([Schema::new("E", [("n", FieldType::U16)])]).seeded(1, 1).bytes(),
        b"TRC\0\x01\x01\0\0\x01\0E\x01\x01\0\x01\0n\x0c\x02\0\0\xb8\0\0\x40\0"
    );
}
