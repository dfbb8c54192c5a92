use proptest::collection::vec;
use proptest::prelude::*;
use tracewire::eventheader::{Decoder, Encoder, Event, Name};
use tracewire::sink::SliceSink;
use tracewire::{ErrorKind, EventHeaderErrorKind, Limits};

use crate::generate::{Model, Step, config, model};
use crate::items;

/// The file, and where each record ends.
fn file(models: &[Model]) -> (Vec<u8>, Vec<usize>) {
    let mut file = Vec::new();
    let ends = models.iter().map(|model| {
        file.extend(model.record());
        file.len()
    });
    let ends = ends.collect();
    (file, ends)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_is_written_is_read(model in model()) {
        let record = model.record();
        let mut decoder = Decoder::new(&record);
        let event = decoder.next_event()?.unwrap();
        prop_assert_eq!(event.tracepoint(), model.tracepoint());
        prop_assert_eq!(event.name(), Some(Name::new(&model.name)));
        prop_assert_eq!(event.header(), model.header);
        prop_assert_eq!(event.activity_id().map(|id| (id, event.related_activity_id())), model.activity);
        let mut fields = event.fields();
        let fields: Vec<_> = std::iter::from_fn(|| fields.next_field().unwrap()).collect();
        prop_assert_eq!(fields, model.fields());
        prop_assert_eq!(items(&event)?.into_iter().map(Step::from).collect::<Vec<_>>(), model.steps());
        prop_assert!(decoder.next_event()?.is_none());
    }

    #[test]
    fn a_cut_file_gives_its_whole_records_and_then_says_so(models in vec(model(), 1..4)) {
        let (file, ends) = file(&models);
        for cut in 0..=file.len() {
            let whole = ends.iter().filter(|&&end| end <= cut).count();
            let boundary = ends[..whole].last().map_or(0, |&end| end);
            let mut decoder = Decoder::new(&file[..cut]);
            for _ in 0..whole {
                prop_assert!(decoder.next_event()?.is_some());
            }
            let want = if cut == boundary { Ok(true) } else { Err((ErrorKind::Truncated, boundary as u64)) };
            for _again in 0..2 {
                let got = decoder.next_event().map(|event| event.is_none());
                prop_assert_eq!(got.map_err(|error| (error.kind(), error.offset())), want);
            }
        }
    }

    #[test]
    fn a_cut_event_gives_a_prefix_of_its_items_and_then_an_error(model in model()) {
        let record = model.record();
        let record = Decoder::new(&record).next_record()?.unwrap();
        let (name, bytes, steps) = (record.tracepoint_bytes(), record.event_bytes(), model.steps());
        for cut in 0..bytes.len() {
            let Ok(event) = Event::parse(name, &bytes[..cut], Limits::new()) else { continue };
            let (mut items, mut want) = (event.items(), steps.iter());
            while let Ok(item) = items.next_item() {
                prop_assert_eq!(Some(&Step::from(item.unwrap())), want.next());
            }
            prop_assert_eq!(items.next_item().unwrap_err().kind(), ErrorKind::EventHeader(EventHeaderErrorKind::ValueOverrun));
        }
    }

    #[test]
    fn any_chunking_equals_one_slice(models in vec(model(), 1..4), chunk in 1..200usize) {
        let (file, ends) = file(&models);
        let (mut decoder, mut seen) = (Decoder::new(&[]), Vec::new());
        for arrived in (chunk..file.len() + chunk).step_by(chunk) {
            decoder = decoder.resume(&file[decoder.offset() as usize..arrived.min(file.len())]);
            while let Ok(Some(record)) = decoder.next_record() {
                seen.push((record.offset() + record.size() as u64) as usize);
            }
        }
        prop_assert_eq!(seen, ends);
    }

    #[test]
    fn a_sink_one_byte_short_takes_nothing(model in model()) {
        let record = model.record();
        for (room, want) in [(record.len() - 1, &[][..]), (record.len(), &record)] {
            let mut buffer = vec![0; room];
            let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
            let written = model.with_draft(|draft, values| encoder.write_record(draft, values));
            prop_assert_eq!(written.is_ok(), !want.is_empty());
            prop_assert_eq!(encoder.sink_mut().written(), want);
        }
    }

    #[test]
    fn the_encoder_refuses_exactly_what_the_decoder_would(
        model in model(), depth in 0..4usize, expansion in 0..3usize, len in 100..900usize,
    ) {
        let limits = Limits::new().with_max_depth(depth).with_max_expansion(expansion).with_max_frame_len(len);
        let record = model.record();
        let read = Decoder::new(&record).with_limits(limits).next_event().and_then(|event| event.unwrap().check());
        let mut encoder = Encoder::new(Vec::new()).with_limits(limits);
        let written = model.with_draft(|draft, values| encoder.write_record(draft, values));
        prop_assert_eq!(written.is_ok(), read.is_ok());
    }
}
