//! Holds the library to the memory that `docs/services.md` gives for each of its parts.

use std::io;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use tracewire::dial9::generate::Trace;
use tracewire::dial9::{self, Edit, Event, Frame, FrameKind, Rewriter, Slot, StreamDecoder};
use tracewire::sink::SinkError;
use tracewire::{Limits, Sink, cells, ctf, eventheader, perf, pprof};
use tracewire_properties::from_bytes;

use crate::heap;

/// The first node of each of a rewriter's trees.
const REWRITER_BYTES: usize = 4 << 10;
const OWNED_EVENT_BYTES: usize = 6 << 10;

/// The first four bytes choose the limits, the length of a chunk and the format. The rest is a file
/// as it is, or drives the encoder of that format.
pub fn ceiling(data: &[u8]) {
    let Some((&[frame, storage, chunk, format], noise)) = data.split_first_chunk() else { return };
    let limits = Limits::new()
        .with_max_frame_len(16 + 16 * usize::from(frame))
        .with_max_storage(64 * usize::from(storage));
    let chunk_len = 1 + usize::from(chunk);
    let check = &mut |file: &[u8]| {
        tracewire_properties::keep(file);
        trace(file, chunk_len, limits, format);
        other_formats(file, chunk_len, limits);
    };
    match format % 8 {
        0 => check(noise),
        1 => tracewire_properties::pprof::structured_with(from_bytes(noise), check),
        2 => tracewire_properties::cells::structured_with(from_bytes(noise), check),
        3 => tracewire_properties::eventheader::round_trip_with(from_bytes(noise), check),
        4 => tracewire_properties::perf::round_trip_with(from_bytes(noise), check),
        _ => Trace::arbitrary(&mut Unstructured::new(noise))
            .iter()
            .for_each(|trace| check(trace.bytes())),
    }
}

/// This allocator moves every block that it resizes, and holds the old one meanwhile.
fn within<T>(what: &str, most: usize, limits: Limits, job: impl FnOnce() -> T) -> T {
    heap::within(what, most + limits.max_storage().max(limits.max_frame_len()), job)
}

/// Shows `visit` every frame before any error, and gives back the decoder.
fn decode<'s>(
    mut decoder: StreamDecoder<'s>,
    file: &[u8],
    chunk_len: usize,
    mut visit: impl FnMut(Frame<'_>),
) -> StreamDecoder<'s> {
    for mut chunk in file.chunks(chunk_len) {
        while let Ok(Some(frame)) = decoder.next_frame(&mut chunk) {
            visit(frame);
        }
    }
    decoder
}

fn trace(file: &[u8], chunk_len: usize, limits: Limits, choices: u8) {
    let (frame, storage) = (limits.max_frame_len(), limits.max_storage());
    let decoder = |storage| StreamDecoder::heap(storage).with_limits(limits);
    let fresh = || decoder(dial9::Storage::heap());

    let (end, usage) = within("a decoder, used twice", storage + frame, limits, || {
        let first = decode(fresh(), file, chunk_len, |_| ());
        let (end, usage) = (first.finish(), first.usage());
        assert_eq!(decode(decoder(first.into_storage()), file, chunk_len, |_| ()).finish(), end);
        (end, usage)
    });
    if end.is_ok() {
        let twice = decode(decode(fresh(), file, chunk_len, |_| ()), file, chunk_len, |_| ());
        assert_eq!(twice.finish(), Ok(()), "batches that each pass do so when they are joined");
    }

    within(
        "a rewriter",
        (storage + frame) + (5 * storage + 2 * frame + REWRITER_BYTES),
        limits,
        || {
            let (mut rewriter, mut choices) = (Rewriter::new(Discard).with_limits(limits), choices);
            decode(fresh(), file, chunk_len, |frame| {
                let Ok(Some(event)) = rewriter.observe(&frame) else { return };
                _ = rewriter.change(&event, |_, _| {
                    choices = choices.rotate_left(1);
                    if choices & 1 == 1 { Edit::Redact } else { Edit::Keep }
                });
            });
            _ = rewriter.finish();
        },
    );

    let (mut owned_bytes, mut events) = (0, 0);
    decode(fresh(), file, chunk_len, |frame| match frame.kind() {
        FrameKind::Header => {
            let slots = usage.schema_slots + usage.string_slots + usage.stack_slots;
            owned_bytes += 12 * (slots * size_of::<Slot>() + usage.text + usage.bytes);
        }
        FrameKind::Event(event) => {
            (owned_bytes, events) =
                (owned_bytes + OWNED_EVENT_BYTES + 128 * frame.bytes().len(), events + 1);
            check_serde(&event, limits);
        }
        _ => {}
    });
    let mut kept = Vec::with_capacity(events);
    within("owned events", storage + frame + owned_bytes, limits, || {
        decode(fresh(), file, chunk_len, |frame| {
            if let FrameKind::Event(event) = frame.kind() {
                kept.extend(event.to_owned_event());
            }
        })
    });
}

/// serde is handed an event exactly if its pooled values are within the limit.
fn check_serde(event: &Event<'_>, limits: Limits) {
    let is_within = event.pooled_len() <= limits.max_frame_len();
    let owned = event.to_owned_event();
    for event in [*event].into_iter().chain(owned.iter().map(dial9::OwnedEvent::as_event)) {
        assert_eq!(event.deserialize::<serde::de::IgnoredAny>().is_ok(), is_within);
        assert_eq!(serde_json::to_writer(io::sink(), &event).is_ok(), is_within);
    }
}

fn other_formats(file: &[u8], chunk_len: usize, limits: Limits) {
    let (frame, storage) = (limits.max_frame_len(), limits.max_storage());
    macro_rules! stream {
        ($what:literal, $most:expr, $decoder:expr, $next:ident) => {
            within($what, $most, limits, || {
                let mut decoder = $decoder.with_limits(limits);
                for mut chunk in file.chunks(chunk_len) {
                    while let Ok(Some(_)) = decoder.$next(&mut chunk) {}
                }
            })
        };
    }
    // A buffer that is longer than a frame holds that much more while it moves, too.
    let with_move = |buffer: usize| buffer + (buffer - frame);
    // The head of a protobuf field takes up to 20 bytes.
    stream!(
        "a query result",
        with_move(frame.max(20)),
        cells::query::StreamDecoder::heap(),
        next_item
    );
    stream!("cells", frame, cells::StreamDecoder::heap(), next_chunk);
    stream!("EventHeader", frame, eventheader::StreamDecoder::heap(), next_event);
    static ZEPHYR: LazyLock<ctf::Metadata> = LazyLock::new(|| {
        ctf::Metadata::new(include_bytes!("../../../tests/data/ctf/zephyr-shaped/metadata"))
            .unwrap()
    });
    let table = ZEPHYR.table();
    stream!("CTF", frame, ctf::StreamDecoder::heap(table), next_event);
    // The header of file mode takes 104 bytes, and tracing data follows a record of its own.
    let most = storage + with_move((2 * frame).max(104));
    stream!("perf.data", most, perf::StreamDecoder::heap(perf::Storage::heap()), next_sample);
    within("a perf.data file", storage, limits, || {
        let mut decoder = perf::Decoder::new(file, perf::Storage::heap()).with_limits(limits);
        while let Ok(Some(_)) = decoder.next_sample() {}
    });
    within("pprof", storage, limits, || {
        let mut slots = pprof::heap_slots(file, limits).ok()?;
        let mut decoder = pprof::Decoder::new_with_limits(file, &mut slots, limits).ok()?;
        while decoder.next_sample().ok()?.is_some() {}
        Some(())
    });
}

struct Discard;

impl Sink for Discard {
    fn reserve(&mut self, _: usize) -> Result<(), SinkError> {
        Ok(())
    }

    fn put(&mut self, _: &[u8]) {}
}
