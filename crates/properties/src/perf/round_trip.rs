use bumpalo::Bump;
use tracewire::perf::{Clock, Decoder, Encoder, Recording, Source, Storage};
use tracewire::{ErrorClass, ErrorKind, Limits};

use super::model::Case;
use crate::eventheader::overwrite;

/// The encoder writes nothing, or what reads back part for part, and a cut file gives a prefix of
/// that. The file then gains records and damage, and goes to [`raw`](super::raw).
pub fn round_trip(case: Case) {
    round_trip_with(case, &mut crate::keep);
}

/// The same, showing `take` what the encoder wrote.
pub fn round_trip_with(case: Case, take: &mut dyn FnMut(&[u8])) {
    let (order, is_pipe, arena) = (case.order, case.is_pipe, Bump::new());
    let limits = Limits::new().with_max_frame_len(case.max_frame_len);
    let attrs = Vec::from_iter((0..).zip(&case.sources).map(|(index, model)| model.attr(index)));
    let sources = Vec::from_iter(case.sources.iter().zip(&attrs).map(|(model, &attr)| {
        let source = Source::new("s:e", attr, arena.alloc(model.ids(attr.config)));
        let system = if model.is_user_event { "user_events_multi" } else { "s" };
        if model.is_tracepoint {
            source.with_format(system, arena.alloc_str(&model.format_text(attr.config)))
        } else {
            source
        }
    }));
    let clock = case.clock.map(|(id, wall_ns, clock_ns)| Clock::new(id.into(), wall_ns, clock_ns));
    let recording = Recording::new(&sources).with_byte_order(order);
    let recording = clock.map_or(recording, |clock| recording.with_clock(clock));
    let recording = if case.has_32_bit_long { recording.with_32_bit_long() } else { recording };
    let owners = Vec::from_iter(case.samples.iter().map(|model| attrs[model.source % attrs.len()]));
    let samples = Vec::from_iter(
        case.samples.iter().zip(&owners).map(|(model, attr)| model.parts(attr, &arena)),
    );

    let mut encoder = Encoder::new(Vec::new()).with_limits(limits);
    let mut whole = 0;
    let written = if is_pipe {
        encoder.write_pipe_header(&recording).and_then(|()| {
            samples.iter().try_for_each(|parts| {
                whole = encoder.sink_mut().len();
                encoder.write_sample(&recording, parts)
            })
        })
    } else {
        encoder.write_file(&recording, &samples)
    };
    let mut file = encoder.into_sink();
    if let Err(error) = written {
        assert!(matches!(error.kind().class(), ErrorClass::Refused | ErrorClass::Limit));
        return assert_eq!((file.len(), error.offset()), (whole, whole as u64));
    }

    take(&file);
    let cut = usize::from(case.cut) % file.len();
    for len in [file.len(), cut] {
        let mut decoder = Decoder::new(&file[..len], Storage::heap()).with_limits(limits);
        let mut want = owners.iter().zip(&samples);
        let end = loop {
            match decoder.next_sample() {
                Ok(Some(sample)) => assert_eq!(Some((sample.attr(), sample.parts())), want.next()),
                end => break end.map(|_| ()).map_err(|error| error.kind()),
            }
        };
        if len == file.len() {
            assert_eq!((end, want.next(), decoder.parser().clock()), (Ok(()), None, clock));
        } else {
            assert!(end == Err(ErrorKind::Truncated) || (is_pipe && end.is_ok()));
        }
    }

    if is_pipe {
        case.records.iter().for_each(|record| record.append_to(&mut file, order));
    }
    if case.repeats {
        file.extend_from_within(..cut);
    }
    overwrite(&mut file, &case.overwrites);
    super::raw(&file);
}
