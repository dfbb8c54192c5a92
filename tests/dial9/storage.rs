//! What takes room, and what happens when there is none.

use tracewire::dial9::{
    Annotation, Decoder, FieldDef, FieldType, FixedStorage, FrameEncoder, FrameKind, SchemaDef,
    Slot,
};
use tracewire::dial9::{Arg, OwnedEvent, StackId, Storage, StreamDecoder, StringId, TypeId, Usage};
use tracewire::heapless::String;
use tracewire::{Error, ErrorKind, Resource};

use crate::{lines, read};

const ID: TypeId = TypeId(1);
static POOLED: SchemaDef = SchemaDef::new("E", &[FieldDef::new("v", FieldType::PooledString)]);

type Frames = FrameEncoder<Vec<u8>>;

fn trace(write: impl Fn(&mut Frames) -> Result<(), Error>) -> Vec<u8> {
    let mut frames = Frames::new(Vec::new());
    frames.write_schema(ID, &POOLED).and_then(|()| write(&mut frames)).unwrap();
    frames.into_sink()
}

fn figures(usage: Usage) -> [usize; 6] {
    [
        usage.schema_slots,
        usage.string_slots,
        usage.stack_slots,
        usage.text,
        usage.bytes,
        usage.buffer,
    ]
}

fn usage(mut trace: &[u8]) -> Usage {
    let mut decoder = StreamDecoder::heap(Storage::heap());
    while decoder.next_frame(&mut trace).unwrap().is_some() {}
    decoder.usage()
}

fn note<'a>(field: u16, key: &'a str, value: &'a str) -> Annotation<'a> {
    Annotation::new(field, key, value)
}

#[test]
fn a_slot_takes_32_bytes() {
    assert_eq!(size_of::<Slot>(), 32);
}

#[test]
fn repeated_definitions_take_no_more_room() {
    let define = |frames: &mut Frames| {
        frames.write_schema(ID, &POOLED)?;
        frames.write_annotations(
            ID,
            &[note(7, "stray", "entry"), note(0, "unit", "ns"), note(0, "kind", "gauge")],
        )?;
        frames.write_string_pool(&[(StringId(0), "zero".into()), (StringId(9), "nine".into())])?;
        frames.write_string_pool(&[(StringId(1), tracewire::Text::new(b"\xff"))])?;
        frames.write_stack_pool(&[(StackId(0), &[1, 2])])
    };
    let once = figures(usage(&trace(define)));
    assert_eq!(once, [2 + 4, 3, 1, 2 + 15 + 8, 1 + 16, 53]);
    assert_eq!(figures(usage(&trace(|frames| (0..3).try_for_each(|_| define(frames))))), once);
}

#[test]
fn a_repeated_annotation_is_looked_for_among_sixteen() {
    let keys = Vec::from_iter((0..17).map(|key| key.to_string()));
    let slots = |count: usize| {
        let notes = Vec::from_iter(keys[..count].iter().map(|key| note(0, key, "")));
        let repeat = |frames: &mut Frames| {
            frames.write_annotations(ID, &notes).and(frames.write_annotations(ID, &notes[..1]))
        };
        usage(&trace(repeat)).schema_slots
    };
    assert_eq!([slots(16), slots(17)], [2 + 2 * 16, 2 + 2 * 18]);
}

#[test]
fn a_frame_that_changes_a_definition_and_changes_it_back_ends_with_the_old_one() {
    let trace = trace(|frames| {
        frames.write_string_pool(&[(StringId(0), "old".into())])?;
        frames.write_string_pool(&[(StringId(0), "newer".into()), (StringId(0), "old".into())])?;
        frames.write_annotations(ID, &[note(0, "unit", "s")])?;
        frames.write_annotations(
            ID,
            &[note(0, "unit", "s"), note(0, "unit", "ms"), note(1, "x", "y"), note(0, "unit", "s")],
        )?;
        frames.write_event(ID, &POOLED, Some(0), &[Arg::PooledString(StringId(0))])
    });
    let mut decoder = Decoder::new(&trace, Storage::heap());
    let (field, value) = decoder.next_event().unwrap().unwrap().fields().next().unwrap();
    assert_eq!(value.as_str(), Some("old"));
    assert_eq!(
        Vec::from_iter(field.annotations().map(|(_, unit)| unit.as_str().unwrap())),
        ["s", "ms", "s"]
    );
    assert_eq!(figures(decoder.usage()), [2 + 6, 1, 0, 2 + 11 + 16, 0, 0]);
}

#[test]
fn a_pool_frame_that_does_not_fit_changes_nothing() {
    for (before, entries) in [
        (&[][..], [(0, "1234"), (1, "56789")]),
        (&[(0, "ab")], [(0, "cdefg"), (0, "ab")]),
        (&[(0, "ab")], [(0, "cd"), (1, "efghi")]),
    ] {
        let pool = |entries: &[(u32, &'static str)]| {
            Vec::from_iter(entries.iter().map(|&(id, text)| (StringId(id), text.into())))
        };
        let trace = trace(|frames| {
            frames.write_string_pool(&pool(before)).and(frames.write_string_pool(&pool(&entries)))
        });
        let (mut small, mut tight) =
            (FixedStorage::<2, 2, 0, 10, 0>::new(), FixedStorage::<2, 1, 0, 4, 0>::new());
        let mut decoder = Decoder::new(&trace, &mut small);
        assert_eq!(
            decoder.next_event().unwrap_err().kind(),
            ErrorKind::StorageFull(Resource::Text)
        );
        // What is in use still fits storage with room for only what came before.
        decoder.grow_storage(&mut tight).unwrap();
        decoder.grow_storage(Storage::heap()).unwrap();
        assert!(decoder.next_event().unwrap().is_none());
        assert_eq!(decoder.usage().text, 11);
    }
}

#[test]
fn storage_that_is_too_small_to_move_into_is_refused() {
    let trace = read("conformance/pool-redefined.bin");
    let (mut small, mut no_buffer, mut buffer) =
        (FixedStorage::<2, 1, 0, 4, 0>::new(), [0; 1], [0; 2]);
    let mut decoder = StreamDecoder::heap(Storage::heap());
    let (mut head, mut tail) = trace.split_at(trace.len() - 8);
    assert!(
        decoder.next_event(&mut head).unwrap().is_some()
            && decoder.next_event(&mut head).unwrap().is_none()
    );
    let full = |resource| Err(ErrorKind::StorageFull(resource));
    assert_eq!(
        decoder.grow_storage(&mut small).map_err(|error| error.kind()),
        full(Resource::Text)
    );
    assert_eq!(
        decoder.grow_buffer(&mut no_buffer).map_err(|error| error.kind()),
        full(Resource::Buffer)
    );
    decoder.grow_buffer(&mut buffer).unwrap();
    assert_eq!(
        decoder.next_event(&mut tail).map(drop).map_err(|error| error.kind()),
        full(Resource::Buffer)
    );
    decoder.grow_buffer(vec![0; 10].leak()).unwrap();
    assert_eq!(
        decoder.next_event(&mut tail).unwrap().unwrap().get("v").unwrap().as_str(),
        Some("new")
    );
}

#[test]
fn a_slice_decoder_borrows_its_stacks() {
    let trace = read("conformance/pooled-in-list.bin");
    let mut storage = FixedStorage::<2, 1, 1, 8, 0>::new();
    let mut decoder = Decoder::new(&trace, &mut storage);
    let stack = decoder
        .next_event()
        .unwrap()
        .unwrap()
        .value(0)
        .unwrap()
        .walk()
        .find_map(|value| value.as_stack())
        .unwrap();
    assert!(trace.as_ptr_range().contains(&stack.as_bytes().as_ptr()));
}

#[test]
fn without_pools_ids_stay_bare_and_pool_frames_show_their_entries() {
    let trace = read("conformance/pool-redefined.bin");
    let (mut small, mut larger) =
        (FixedStorage::<0, 0, 0, 0, 0>::new(), FixedStorage::<2, 0, 0, 2, 0>::new());
    let (mut decoder, mut seen) =
        (Decoder::new(&trace, Storage::from(&mut small).without_pools()), Vec::new());
    decoder.grow_storage(&mut larger).unwrap();
    while let Some(frame) = decoder.next_frame().unwrap() {
        match frame.kind() {
            FrameKind::StringPool(pool) => {
                seen.extend(pool.iter().map(|(_, text)| text.to_string()))
            }
            FrameKind::Event(event) => {
                seen.extend(event.values().map(|value| format!("{:?}", value.as_str())))
            }
            _ => {}
        }
    }
    assert_eq!(seen, ["old", "None", "new", "None"]);
}

#[test]
fn each_capacity_swept_up_from_zero_gives_storage_full_or_the_right_answer() {
    let trace = read("conformance/every-type.bin");
    let (expected, enough) = (lines(&trace), figures(usage(&trace)));
    use Resource::*;
    for (part, resource) in
        [(0, SchemaSlots), (1, StringSlots), (2, StackSlots), (4, Bytes), (5, Buffer)]
    {
        for capacity in 0..=enough[part] {
            let mut sizes = enough;
            sizes[part] = capacity;
            let [mut schemas, mut strings, mut stacks] =
                [0, 1, 2].map(|part| vec![Slot::EMPTY; sizes[part]]);
            let (mut text, mut bytes, mut buffer) =
                (String::<256>::try_from("stale").unwrap(), vec![0; sizes[4]], vec![0; sizes[5]]);
            let storage =
                Storage::new(&mut schemas, &mut strings, &mut stacks, &mut text, &mut bytes);
            let (mut decoder, mut chunk, mut found) =
                (StreamDecoder::new(&mut buffer, storage), &trace[..], Vec::new());
            while let Ok(Some(event)) = decoder.next_event(&mut chunk) {
                found.push(event.to_string());
            }
            match decoder.finish() {
                Ok(()) => assert_eq!((capacity, &found), (enough[part], &expected)),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::StorageFull(resource));
                    assert!(capacity < enough[part] && expected.starts_with(&found));
                    assert!(error.to_string().ends_with(&format!(": {resource}")));
                }
            }
        }
    }
}

#[test]
fn a_real_trace_needs_what_the_docs_say() {
    assert_eq!(figures(usage(&read("dial9/plain.bin"))), [48, 9, 0, 488, 0, 290]);
}

#[test]
fn moving_needs_room_in_every_part() {
    let trace = read("conformance/pooled-in-list.bin");
    let refusal = |storage: Storage<'_>| {
        let mut decoder = StreamDecoder::heap(Storage::heap());
        decoder.next_event(&mut &trace[..]).unwrap();
        decoder.grow_storage(storage).err().map(|error| error.kind())
    };
    let full = |resource| Some(ErrorKind::StorageFull(resource));
    assert_eq!(
        refusal((&mut FixedStorage::<1, 1, 1, 8, 16>::new()).into()),
        full(Resource::SchemaSlots)
    );
    assert_eq!(
        refusal((&mut FixedStorage::<2, 0, 1, 8, 16>::new()).into()),
        full(Resource::StringSlots)
    );
    assert_eq!(
        refusal((&mut FixedStorage::<2, 1, 0, 8, 16>::new()).into()),
        full(Resource::StackSlots)
    );
    assert_eq!(refusal((&mut FixedStorage::<2, 1, 1, 8, 15>::new()).into()), full(Resource::Bytes));
    assert_eq!(refusal((&mut FixedStorage::<2, 1, 1, 8, 16>::new()).into()), None);
}

#[test]
fn storage_that_keeps_no_pools_keeps_none_when_it_is_used_again() {
    let trace = trace(|frames| frames.write_string_pool(&[(StringId(0), "text".into())]));
    let storage = Decoder::new(&trace, Storage::heap().without_pools()).into_storage();
    let mut decoder = Decoder::new(&trace, storage);
    assert!(decoder.next_event().unwrap().is_none());
    assert_eq!(decoder.usage().string_slots, 0);
}

fn owned_events(trace: &[u8]) -> Vec<Result<OwnedEvent, Error>> {
    let mut decoder = StreamDecoder::heap(Storage::heap());
    let chunk = &mut &trace[..];
    std::iter::from_fn(|| decoder.next_event(chunk).unwrap().map(|event| event.to_owned_event()))
        .collect()
}

fn write_pooled(frames: &mut Frames) -> Result<(), Error> {
    frames.write_event(ID, &POOLED, Some(0), &[Arg::PooledString(StringId(0))])
}

#[test]
fn owned_events_share_a_pool_entry_of_over_128_bytes_within_its_batch() {
    for (len, is_shared) in [(128, false), (129, true)] {
        let batch = |letter: &str| {
            trace(|frames| {
                frames.write_string_pool(&[(StringId(0), letter.repeat(len).as_str().into())])?;
                write_pooled(frames).and_then(|()| write_pooled(frames))
            })
        };
        let events = owned_events(&[batch("a"), batch("b")].concat());
        let text = |nth: usize| events[nth].as_ref().unwrap().as_event().value(0)?.as_str();
        assert_eq!(text(0).unwrap().as_ptr() == text(1).unwrap().as_ptr(), is_shared);
        assert_eq!([text(1), text(2)], [Some(&*"a".repeat(len)), Some(&*"b".repeat(len))]);
    }
}

#[test]
fn owned_events_share_a_schema_of_over_2_kib_until_it_is_annotated() {
    // The schema, its field and the annotation take four slots, and their text.
    let rest = 4 * size_of::<Slot>() + "Evk".len();
    for (len, is_shared) in [(2048 - rest, false), (2049 - rest, true)] {
        let events = owned_events(&trace(|frames| {
            frames.write_annotations(ID, &[note(0, "k", &"x".repeat(len))])?;
            write_pooled(frames).and_then(|()| write_pooled(frames))?;
            frames.write_annotations(ID, &[note(0, "unit", "ns")])?;
            write_pooled(frames)
        }));
        let field =
            |nth: usize| events[nth].as_ref().unwrap().as_event().schema().field(0).unwrap();
        let address = |nth| field(nth).annotation("k").unwrap().as_bytes().as_ptr();
        assert_eq!(address(0) == address(1), is_shared, "{len}");
        assert_eq!([field(1).unit(), field(2).unit()], [None, Some("ns".into())]);
    }
}

#[test]
fn late_annotations_may_copy_a_large_schema_only_a_few_times() {
    let events = owned_events(&trace(|frames| {
        frames.write_annotations(ID, &[note(0, "k", &"x".repeat(100_000))])?;
        (0..7).try_for_each(|nth| {
            frames.write_annotations(ID, &[note(0, "n", &nth.to_string())])?;
            write_pooled(frames)
        })
    }));
    assert_eq!(events.iter().take_while(|event| event.is_ok()).count(), 5);
    assert_eq!(events[6].as_ref().unwrap_err().kind(), ErrorKind::StorageFull(Resource::Heap));
}
