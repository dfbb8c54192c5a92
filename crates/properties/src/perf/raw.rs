use std::fmt::Write;

use tracewire::perf::{Decoder, Parser, Sample, Slot, Step, Storage, StreamDecoder};
use tracewire::{Error, ErrorClass, ErrorKind, Limits, PerfErrorKind};

use crate::eventheader::{examine, examine_item};
use crate::stream::{self, Outcome, feed};

/// Low enough that short inputs reach each limit.
const LIMITS: Limits =
    Limits::new().with_max_frame_len(2048).with_max_storage(16 << 10).with_max_expansion(4);

/// Any bytes read the same from a slice as from the least windows or, in pipe mode, from chunks; and in fixed storage of the size
/// reported as in heap storage. Every sample's fields are examined.
pub fn raw(data: &[u8]) {
    crate::keep(data);
    let mut decoder = Decoder::new(data, Storage::heap()).with_limits(LIMITS);
    let (samples, end) = read(&mut decoder, true);
    let usage = decoder.parser().usage();

    if end.is_ok() {
        let (mut slots, mut text) = (vec![Slot::EMPTY; usage.slots], vec![0; usage.text]);
        let mut fixed = |slots| {
            read(&mut Decoder::new(data, Storage::new(slots, &mut text)).with_limits(LIMITS), false)
        };
        let mut fewer = vec![Slot::EMPTY; usage.slots.saturating_sub(1)];
        assert_eq!(fixed(&mut slots), (samples.clone(), end));
        assert!(
            usage.slots == 0 || fixed(&mut fewer).1.unwrap_err().kind().class() == ErrorClass::Full
        );
    }

    check_stream(data, &(samples.clone(), end));

    let mut parser = Parser::new(Storage::heap()).with_limits(LIMITS);
    let mut windowed = Vec::new();
    let windowed_end = read_windows(data, &mut parser, &mut windowed);
    if end.is_err_and(|error| error.kind() == ErrorKind::Perf(PerfErrorKind::CompressedRecords)) {
        return assert!(windowed.starts_with(&samples));
    }
    assert_eq!((windowed, windowed_end), (samples, end));
    let totals = |parser: &Parser<'_>| (parser.clock(), parser.lost_samples(), parser.aux_bytes());
    assert_eq!(totals(&parser), totals(decoder.parser()));
}

fn check_stream(data: &[u8], (samples, end): &Outcome) {
    let read = |buffer: Option<&mut [u8]>, chunks: std::slice::Chunks<'_, u8>| {
        let decoder = match buffer {
            Some(buffer) => StreamDecoder::new(buffer, Storage::heap()),
            None => StreamDecoder::heap(Storage::heap()),
        };
        feed!(decoder.with_limits(LIMITS), next_sample, chunks, |sample| describe(&sample, false))
    };
    let streamed = read(None, data.chunks(data.len().max(1)));
    if streamed.1.is_err_and(|error| error.kind() == ErrorKind::Perf(PerfErrorKind::FileMode)) {
        assert!(samples.starts_with(&streamed.0));
    } else {
        assert_eq!((&streamed.0, &streamed.1), (samples, end));
    }
    stream::check(data, &streamed, read);
}

fn read(decoder: &mut Decoder<'_, '_>, with_fields: bool) -> Outcome {
    let mut samples = Vec::new();
    let end = loop {
        match decoder.next_sample() {
            Ok(Some(sample)) => samples.push(describe(&sample, with_fields)),
            end => break end.map(|_| ()),
        }
    };
    assert_eq!(decoder.next_sample().map(|sample| assert!(sample.is_none())), end);
    (samples, end)
}

/// Gives the parser only what it asks for, and takes compressed pieces as if they were stored.
fn read_windows(
    data: &[u8],
    parser: &mut Parser<'_>,
    samples: &mut Vec<String>,
) -> Result<(), Error> {
    let mut wanted = 0;
    // Steps that use no input up must be few.
    for _ in 0..8 * data.len() + 32 {
        let start = parser.offset();
        let rest =
            usize::try_from(start).ok().and_then(|start| data.get(start..)).unwrap_or_default();
        let window = &rest[..rest.len().min(wanted)];
        let (step, had) =
            (parser.step(window, window.len() < wanted)?, std::mem::take(&mut wanted));
        assert!(parser.seeks() || parser.offset() >= start);
        match step {
            Step::Need(len) => {
                assert!(len > had && len <= 2 * LIMITS.max_frame_len() + 4096);
                wanted = len;
            }
            Step::Sample(record) => samples.push(describe(&parser.sample(record)?, false)),
            Step::Sideband(record) => {
                if let Ok(sideband) = parser.sideband(record) {
                    assert!(sideband.size <= window.len(), "{sideband:?}");
                }
            }
            Step::BuildIds(ids) => {
                ids.for_each(|file| assert!(file.id.len() <= 20 && !file.path.contains(&0)))
            }
            Step::Compressed(mut piece) => loop {
                let is_last = piece.len() % 2 == 0;
                match parser.step_unpacked(&mut piece, is_last)? {
                    Step::Sample(record) => samples.push(describe(&parser.sample(record)?, false)),
                    Step::Need(_) | Step::End => break,
                    _ => {}
                }
            },
            Step::End => return Ok(()),
            _ => {}
        }
    }
    panic!("the parser does not end");
}

fn describe(sample: &Sample<'_>, with_fields: bool) -> String {
    let (attr, parts) = (sample.attr(), sample.parts());
    let mut text =
        format!("{} {} {:?}", sample.offset(), attr.config, (parts.id, sample.wall_ns()));
    write!(text, "{:?}", (sample.name().map(|name| name.as_bytes().len()), parts.callchain))
        .unwrap();
    let chain = parts.callchain.unwrap_or_default();
    assert!(
        chain.frames().count() + 2 * usize::from(chain.deferred_cookie().is_some()) <= chain.len()
    );
    for (id, total) in sample.counters() {
        assert!(sample.of_counter(id, total).is_none_or(|member| member.period() == Some(total)));
    }
    let Some(tracepoint) = sample.tracepoint().filter(|_| with_fields) else { return text };

    let work = sample.size() * LIMITS.max_expansion();
    if let Ok(Some(event)) = tracepoint.event() {
        examine(&event, work);
    }
    let (mut items, mut steps) = (tracepoint.items(), 0);
    let end = loop {
        match items.next_item() {
            Ok(Some(item)) => examine_item(&item),
            end => break end,
        }
        steps += 1;
        assert!(steps <= 2 * work, "{:?}:{:?}", tracepoint.system(), tracepoint.name());
    };
    assert_eq!(items.next_item(), end);
    text
}
