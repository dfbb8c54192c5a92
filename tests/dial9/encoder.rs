//! The encoders' edges.

use std::io::{self, Write};

use tracewire::dial9::{
    Arg, Decoder, Encoder, FieldDef, FieldType, FixedStorage, FrameEncoder, FrameKind, SchemaDef,
};
use tracewire::dial9::{Storage, StringId, TypeId};
use tracewire::sink::IoSink;
use tracewire::{ErrorKind, Resource, heapless};

use crate::{lines, read};

static TICK: SchemaDef = SchemaDef::new("Tick", &[]);

#[test]
fn the_clock_is_reset_only_when_a_delta_cannot_hold_the_step() {
    let times = [0, 0xff_ffff, 0xff_ffff + 0x100_0000, 5, 5, u64::MAX];
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    times.iter().for_each(|&time| encoder.write_event(&TICK, Some(time), &[]).unwrap());
    let (mut decoder, mut resets) = (Decoder::new(encoder.sink(), Storage::heap()), Vec::new());
    while let Some(frame) = decoder.next_frame().unwrap() {
        if let FrameKind::TimestampReset(time) = frame.kind() {
            resets.push(time);
        }
    }
    assert_eq!(resets, [times[2], 5, u64::MAX]);
    assert_eq!(lines(encoder.sink()), times.map(|time| format!("\"Tick\" @{time}")));
}

#[test]
fn interning_writes_each_entry_once_for_each_batch() {
    let mut storage = FixedStorage::<0, 2, 1, 2, 16>::new();
    let mut encoder = Encoder::new(heapless::Vec::<u8, 256>::new(), &mut storage);
    for _ in 0..2 {
        let ids = ["a", "b", "a"].map(|text| encoder.intern_string(text).unwrap().0);
        let (stack, len) = (encoder.intern_stack(&[1, 2]).unwrap(), encoder.offset());
        assert_eq!(
            (ids, encoder.intern_stack(&[1, 2]).unwrap(), encoder.offset()),
            ([0, 1, 0], stack, len)
        );
        assert_eq!(
            encoder.intern_string("c").unwrap_err().kind(),
            ErrorKind::StorageFull(Resource::StringSlots)
        );
        encoder.start_batch().unwrap();
    }
    assert_eq!(encoder.sink().len(), 5 + 2 * (14 + 14 + 29 + 5));
}

#[test]
fn contents_that_share_a_hash_keep_their_own_values() {
    static STACK: SchemaDef = SchemaDef::new("S", &[FieldDef::new("v", FieldType::PooledStack)]);
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    // The hash adds each address to the sum so far, rotated by 23 bits.
    for stack in [[1, 0], [0, 1 << 23], [1, 0]] {
        let id = encoder.intern_stack(&stack).unwrap();
        encoder.write_event(&STACK, Some(0), &[Arg::PooledStack(id)]).unwrap();
    }
    assert_eq!(
        lines(encoder.sink()),
        ["0x1, 0x0", "0x0, 0x800000", "0x1, 0x0"].map(|stack| format!(r#""S" @0 "v"=[{stack}]"#))
    );
    assert_eq!(encoder.usage().stack_slots, 1);
}

#[test]
fn what_the_format_cannot_hold_is_refused() {
    let (name, fields) = ("n".repeat(1 << 16), vec![FieldDef::new("", FieldType::U8); 1 << 16]);
    let mut frames = FrameEncoder::new(Vec::new());
    for schema in [SchemaDef::new(&name, &[]), SchemaDef::new("", &fields)] {
        assert_eq!(
            frames.write_schema(TypeId(0), &schema).unwrap_err().kind(),
            ErrorKind::Unrepresentable
        );
    }
    assert!(frames.sink().is_empty());
    frames.write_schema(TypeId(0), &SchemaDef::new(&name[1..], &fields[1..])).unwrap();
}

#[test]
fn lists_that_share_their_elements_cannot_hang_the_encoder() {
    static LIST: SchemaDef = SchemaDef::new("L", &[FieldDef::new("v", FieldType::List)]);
    let list = (0..30).fold(&[][..], |inner, _| vec![Arg::List(inner); 8].leak());
    let mut encoder = Encoder::new(Vec::new(), Storage::heap())
        .with_limits(tracewire::Limits::new().with_max_frame_len(4096));
    assert_eq!(
        encoder.write_event(&LIST, Some(0), &[Arg::List(list)]).unwrap_err().kind(),
        ErrorKind::FrameTooLarge
    );
}

#[test]
fn a_failed_writer_keeps_its_cause_and_takes_nothing_more_until_it_is_collected() {
    let mut room = [0; 20];
    let mut encoder = Encoder::new(IoSink::new(io::Cursor::new(&mut room[..])), Storage::heap());
    assert_eq!(encoder.write_event(&TICK, Some(0), &[]).unwrap_err().kind(), ErrorKind::SinkFailed);
    encoder.sink_mut().get_mut().set_position(0);
    assert_eq!(encoder.start_batch().unwrap_err().kind(), ErrorKind::SinkFailed);
    assert_eq!(encoder.sink_mut().take_error().unwrap().kind(), io::ErrorKind::WriteZero);
    encoder.start_batch().unwrap();
    encoder.sink_mut().get_mut().flush().unwrap();
    assert_eq!(encoder.into_sink().into_inner().position(), 5);
}

#[test]
fn a_resumed_encoder_reuses_the_batch() {
    let mut trace = read("conformance/pool-redefined.bin");
    let mut decoder = Decoder::new(&trace, Storage::heap());
    while decoder.next_frame().unwrap().is_some() {}
    let mut encoder = Encoder::appending(&decoder, Vec::new(), Storage::heap()).unwrap();
    let StringId(id) = encoder.intern_string("new").unwrap();
    assert!(encoder.sink().is_empty());
    assert_eq!(encoder.intern_string("old").unwrap(), StringId(id + 1));
    encoder.write_event(&TICK, Some(3), &[]).unwrap();
    let more = encoder.into_sink();
    // A pool entry, a schema and an event: no header and no reset.
    assert_eq!(more.len(), 16 + 12 + 6);
    trace.extend(more);
    assert_eq!(lines(&trace).last().unwrap(), "\"Tick\" @3");
}

#[test]
fn appending_finds_free_ids_below_the_highest() {
    static OTHERS: [SchemaDef; 3] = [SchemaDef::new("Other", &[]); 3];
    let mut frames = FrameEncoder::new(Vec::new());
    for id in [0, 65_534] {
        frames.write_schema(TypeId(id), &TICK).unwrap();
    }
    frames.write_string_pool(&[(StringId(u32::MAX - 1), "last".into())]).unwrap();
    let trace = frames.into_sink();
    let mut decoder = Decoder::new(&trace, Storage::heap());
    while decoder.next_frame().unwrap().is_some() {}

    let mut encoder = Encoder::appending(&decoder, trace.clone(), Storage::heap()).unwrap();
    let strings = ["new", "last"].map(|text| encoder.intern_string(text).unwrap());
    assert_eq!(strings, [StringId(0), StringId(u32::MAX - 1)]);
    OTHERS.iter().for_each(|schema| encoder.write_event(schema, Some(1), &[]).unwrap());
    let mut decoder = Decoder::new(encoder.sink(), Storage::heap());
    let ids = std::iter::from_fn(|| Some(decoder.next_event().unwrap()?.schema().type_id()));
    assert_eq!(Vec::from_iter(ids), [TypeId(1), TypeId(2), TypeId(3)]);
}
