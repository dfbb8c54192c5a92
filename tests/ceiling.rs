//! Small uploads that ask for much memory or time, under an allocator that counts.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use peak_alloc::PeakAlloc;
use tokio::io::AsyncReadExt;
use tracewire::dial9::{
    Annotation, Arg, AsyncReader, Decoder, FieldDef, FieldType, FrameEncoder, FrameKind, HEADER,
    OwnedEvent, Reader, SchemaDef, Storage, StreamDecoder, StringId, TypeId,
};
use tracewire::{ErrorClass, ErrorKind, Limits, Resource, pprof};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const MIB: usize = 1 << 20;
const LIMITS: Limits = Limits::new().with_max_frame_len(MIB).with_max_storage(8 * MIB);
const OVER_THE_LIMIT: ErrorKind = ErrorKind::StorageFull(Resource::Heap);
/// The longest text that a frame holds with room to spare.
const LONG: usize = MIB - 100;

/// The count is the whole process's, so tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The most bytes that `job` held, and its result.
fn peak<T>(job: impl FnOnce() -> T) -> (usize, T) {
    HEAP.reset_peak_usage();
    let (before, result) = (HEAP.current_usage(), job());
    (HEAP.peak_usage().saturating_sub(before), result)
}

type Frames = FrameEncoder<Vec<u8>>;

fn trace(write: impl FnOnce(&mut Frames)) -> Vec<u8> {
    let mut frames = FrameEncoder::new(Vec::new());
    write(&mut frames);
    frames.into_sink()
}

fn pool(frames: &mut Frames, id: u32, len: usize) {
    frames.write_string_pool(&[(StringId(id), "x".repeat(len).as_str().into())]).unwrap();
}

fn annotate(frames: &mut Frames, value: &str) {
    frames.write_annotations(TypeId(0), &[Annotation::new(0, "note", value)]).unwrap();
}

const NAMES: SchemaDef =
    SchemaDef::new("Names", &[FieldDef::new("names", FieldType::List)]).without_timestamp();

fn names(frames: &mut Frames, count: usize) {
    let names = vec![Arg::PooledString(StringId(0)); count];
    frames.write_event(TypeId(0), &NAMES, None, &[Arg::List(&names)]).unwrap();
}

#[derive(Debug, serde::Deserialize)]
struct Names {
    names: Vec<String>,
}

#[test]
fn what_an_event_hands_to_serde_is_bounded() {
    let _turn = turn();
    for (limits, len, count, fits) in [
        (LIMITS, LONG, 1000, false),
        (Limits::new(), MIB, 1000, false),
        (LIMITS, MIB / 4, 4, true),
        (LIMITS, MIB / 4 + 1, 4, false),
    ] {
        let trace = trace(|frames| {
            frames.write_schema(TypeId(0), &NAMES).unwrap();
            pool(frames, 0, len);
            names(frames, count);
        });
        let mut decoder = Decoder::new(&trace, Storage::heap()).with_limits(limits);
        let borrowed = decoder.next_event().unwrap().unwrap();
        let owned = borrowed.to_owned_event().unwrap();
        for event in [borrowed, owned.as_event()] {
            assert_eq!(event.pooled_len(), len * count);
            assert_eq!(serde_json::to_value(event).is_ok(), fits);
            assert_eq!(serde_json::to_value(event.value(0)).is_ok(), fits);
            match peak(|| event.deserialize::<Names>()) {
                (_, Ok(read)) => assert!(fits && read.names.len() == count),
                (taken, Err(error)) => {
                    assert!(!fits && taken < 4096);
                    assert_eq!(
                        (error.class(), error.offset()),
                        (ErrorClass::Limit, event.offset())
                    );
                }
            }
        }
    }
}

#[test]
fn serdes_error_names_the_event_its_offset_and_the_field() {
    let _turn = turn();
    #[derive(Debug, serde::Deserialize)]
    struct Wrong {
        #[serde(rename = "names")]
        _names: Vec<u8>,
    }
    let message = |len| {
        let trace = trace(|frames| {
            frames.write_schema(TypeId(0), &NAMES).unwrap();
            pool(frames, 0, len);
            names(frames, 1);
        });
        let mut decoder = Decoder::new(&trace, Storage::heap());
        let error = decoder.next_event().unwrap().unwrap().deserialize::<Wrong>().unwrap_err();
        assert_eq!(error.class(), ErrorClass::Malformed);
        error.to_string()
    };
    let expected =
        r#"at byte 40: event `Names`: field `names`: invalid type: string "x", expected u8"#;
    assert_eq!(message(1), expected);
    assert!(message(1000).ends_with("xxx..."));
}

fn own_all(trace: &[u8]) -> Result<Vec<OwnedEvent>, tracewire::Error> {
    let (mut reader, mut events) = (Reader::new(trace).with_limits(LIMITS), Vec::new());
    while let Some(event) = reader.next_event().unwrap() {
        events.push(event.to_owned_event()?);
    }
    Ok(events)
}

#[test]
fn owned_events_share_their_annotations_and_pool_entries() {
    let _turn = turn();
    let trace = trace(|frames| {
        frames.write_schema(TypeId(0), &NAMES).unwrap();
        annotate(frames, &"y".repeat(LONG));
        pool(frames, 0, LONG);
        (0..299).for_each(|_| names(frames, 1));
        annotate(frames, "late");
        pool(frames, 0, 200);
        names(frames, 1);
    });
    let (taken, events) = peak(|| own_all(&trace).unwrap());
    assert!(events.len() == 300 && taken < 10 * MIB, "{taken}");
    let lens = |event: &OwnedEvent| {
        let note = event.as_event().schema().field(0).unwrap().annotation("note").unwrap();
        (note.as_bytes().len(), event.as_event().pooled_len())
    };
    assert_eq!([lens(&events[298]), lens(&events[299])], [(LONG, LONG), (4, 200)]);
}

#[test]
fn owned_events_share_nothing_across_a_header() {
    let _turn = turn();
    let batch = |text: &str| {
        trace(|frames| {
            frames.write_schema(TypeId(0), &NAMES).unwrap();
            annotate(frames, &text.repeat(5000));
            frames.write_string_pool(&[(StringId(0), text.repeat(5000).as_str().into())]).unwrap();
            names(frames, 1);
        })
    };
    let last = own_all(&[batch("a"), batch("b")].concat()).unwrap().pop().unwrap();
    let (event, text) = (last.as_event(), "b".repeat(5000));
    assert!(event.schema().field(0).unwrap().annotation("note").unwrap() == *text);
    assert!(event.deserialize::<Names>().unwrap().names == [text]);
}

#[test]
fn annotations_between_events_cannot_multiply_a_schema() {
    let _turn = turn();
    let trace = trace(|frames| {
        frames.write_schema(TypeId(0), &NAMES).unwrap();
        annotate(frames, &"y".repeat(LONG));
        for nth in 0..300 {
            annotate(frames, &nth.to_string());
            names(frames, 0);
        }
    });
    let (taken, events) = peak(|| own_all(&trace));
    assert!(
        events.is_err_and(|error| error.kind() == OVER_THE_LIMIT) && taken < 12 * MIB,
        "{taken}"
    );
}

#[test]
fn a_repeated_schema_is_copied_without_its_annotations() {
    let _turn = turn();
    let input = trace(|frames| {
        frames.write_schema(TypeId(0), &NAMES).unwrap();
        annotate(frames, &"y".repeat(LONG));
        (0..200).for_each(|_| frames.write_schema(TypeId(0), &NAMES).unwrap());
    });
    let copy = trace(|frames| {
        let mut decoder = Decoder::new(&input, Storage::heap());
        while let Some(frame) = decoder.next_frame().unwrap() {
            match frame.kind() {
                FrameKind::Schema(schema) => frames.copy_schema(&schema).unwrap(),
                FrameKind::Annotations(entries) => {
                    frames.write_annotations(TypeId(0), &Vec::from_iter(entries.iter())).unwrap();
                }
                _ => {}
            }
        }
    });
    assert!(copy == input);
}

/// A batch whose pooled strings fill exactly `bytes` of storage, with `count` slots of 32 bytes.
fn batch_of(bytes: usize, count: u32) -> Vec<u8> {
    let text = bytes - 32 * count as usize;
    let len = |id: u32| text / count as usize + usize::from((id as usize) < text % count as usize);
    trace(|frames| (0..count).for_each(|id| pool(frames, id, len(id))))
}

#[test]
fn each_batch_may_fill_all_of_the_storage_and_no_more_is_allocated() {
    let _turn = turn();
    let most = LIMITS.max_storage();
    let joined = [batch_of(most, 9), batch_of(most, 250_000), batch_of(most, 1000)].concat();
    let (before, mut reader) = (HEAP.current_usage(), Reader::new(&joined[..]).with_limits(LIMITS));
    let held_at_most = most + MIB + (36 << 10);
    let (taken, ()) = peak(|| {
        while reader.next_frame().unwrap().is_some() {
            assert!(HEAP.current_usage() - before <= held_at_most);
        }
    });
    // This allocator moves every block that it resizes.
    assert!(taken <= held_at_most + most, "{taken}");

    let over = batch_of(most + 1, 9);
    let error = Decoder::new(&over, Storage::heap()).with_limits(LIMITS).next_event().unwrap_err();
    assert_eq!((error.kind(), error.needed()), (OVER_THE_LIMIT, Some(most as u64 + 1)));
}

#[test]
fn heap_storage_serves_one_request_after_another() {
    let _turn = turn();
    let (large, stranger) = (
        batch_of(4 * MIB, 1000),
        trace(|frames| {
            frames.write_schema(TypeId(0), &NAMES).unwrap();
            names(frames, 1);
        }),
    );
    let mut reader = Reader::new(&large[..]);
    assert!(reader.next_event().unwrap().is_none());
    let storage = reader.into_decoder().into_storage();

    let (taken, storage) = peak(|| {
        let mut decoder = Decoder::new(&large, storage);
        assert!(decoder.next_event().unwrap().is_none());
        decoder.into_storage()
    });
    assert!(taken < 4096, "{taken}");

    // Lower limits hold at once, and nothing is left of the last request.
    let before = HEAP.current_usage();
    let mut decoder = StreamDecoder::heap(storage).with_limits(LIMITS.with_max_storage(MIB));
    assert!(before - HEAP.current_usage() >= 3 * MIB - 4096);
    let event = decoder.next_event(&mut &stranger[..]).unwrap().unwrap().to_string();
    assert_eq!(event, r#""Names" "names"=[<unresolved pool#0>]"#);
}

#[test]
fn pprof_keeps_to_the_storage_limit() {
    let _turn = turn();
    let strings = |count| b"\x32\0".repeat(count);
    let (most, limits) = (1000, LIMITS.with_max_storage(12_000));
    let (profile, over) = (strings(most), strings(most + 1));
    pprof::Decoder::new_with_limits(
        &profile,
        &mut pprof::heap_slots(&profile, limits).unwrap(),
        limits,
    )
    .unwrap();

    let error = pprof::heap_slots(&over, limits).unwrap_err();
    assert_eq!(
        (error.kind(), error.needed(), error.allowed()),
        (OVER_THE_LIMIT, Some(12_012), Some(12_000))
    );
    let mut slots = vec![pprof::Slot::EMPTY; pprof::slots_needed(&over)];
    assert_eq!(pprof::Decoder::new_with_limits(&over, &mut slots, limits).unwrap_err(), error);
}

#[test]
fn a_timeout_ends_an_async_reader_whose_source_is_always_ready() {
    let _turn = turn();
    // Timestamp resets without end.
    let mut reader = AsyncReader::new(HEADER.chain(tokio::io::repeat(5)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let outcome = runtime.block_on(async {
        tokio::time::timeout(Duration::from_millis(20), reader.next_event()).await.map(drop)
    });
    assert!(outcome.is_err());
}
