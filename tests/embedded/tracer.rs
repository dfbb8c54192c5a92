use std::collections::VecDeque;
use std::iter::from_fn;

use proptest::collection::vec;
use proptest::prelude::*;
use tracewire::dial9::{Arg, FieldDef, FieldType, FixedStorage, HEADER, SchemaDef, Tracer};
use tracewire::sink::QueueSink;
use tracewire::{ErrorKind, Resource, Sink};

use crate::{events, seeded};

static NOTE: SchemaDef = SchemaDef::new("N", &[FieldDef::new("text", FieldType::PooledString)]);
static BEAT: SchemaDef = SchemaDef::new("B", &[]).without_timestamp();

type Small = FixedStorage<3, 2, 0, 8, 0>;

fn note(tracer: &mut Tracer<'_>, now: u64, text: &str) -> Result<bool, tracewire::Error> {
    tracer.write_with(now, |encoder| {
        let text = encoder.intern_string(text)?;
        encoder.write_event(&NOTE, Some(now), &[Arg::PooledString(text)])
    })
}

fn drain(tracer: &mut Tracer<'_>, len: usize) -> Vec<u8> {
    from_fn(|| tracer.queue_mut().pop()).take(len).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_queue_is_first_in_first_out(
        capacity in 0..24usize,
        steps in vec((vec(any::<u8>(), 0..12), 0..12usize), 0..40),
    ) {
        let mut memory = vec![0; capacity];
        let (mut queue, mut model) = (QueueSink::new(&mut memory), VecDeque::new());
        for (frame, sent) in steps {
            let fits = model.len() + frame.len() <= capacity;
            prop_assert_eq!(queue.reserve(frame.len()).is_ok(), fits);
            queue.put(&frame);
            model.extend(frame.into_iter().filter(|_| fits));
            prop_assert_eq!((queue.len(), queue.pending().is_empty()), (model.len(), model.is_empty()));
            prop_assert!(model.make_contiguous().starts_with(queue.pending()));
            queue.consume(sent);
            model.drain(..sent.min(model.len()));
        }
        prop_assert_eq!(from_fn(|| queue.pop()).collect::<VecDeque<_>>(), model);
    }

    /// Five texts take turns in two slots, so batches also end because the storage is full.
    #[test]
    fn every_event_is_delivered_or_counted_in_its_place(
        capacity in 96..256usize,
        batch_len in 0..400usize,
        steps in vec((0..5usize, 0..40usize), 0..120),
    ) {
        let (mut queue, mut storage) = (vec![0; capacity], Small::new());
        let mut tracer = Tracer::new(&mut queue, &mut storage).with_batch_len(batch_len);
        let (mut stream, mut expected) = (Vec::new(), Vec::new());
        for (now, (text, sent)) in (0..).zip(steps) {
            let text = ["a", "b", "c", "dd", "eeeeeee"][text];
            let queued = note(&mut tracer, now, text).unwrap();
            expected.push(queued.then(|| format!(r#""N" @{now} "text"="{text}""#)));
            stream.extend(drain(&mut tracer, sent));
        }
        stream.extend(drain(&mut tracer, usize::MAX));
        prop_assert!(tracer.report_drops(999).unwrap());
        stream.extend(drain(&mut tracer, usize::MAX).into_iter().chain(HEADER));

        let (mut told, mut total) = (Vec::new(), 0);
        for event in events(&stream) {
            if let Some((_, counts)) = event.split_once(r#""count"="#) {
                let count: u64 = counts.split(' ').next().unwrap().parse().unwrap();
                total += count;
                prop_assert_eq!(counts, format!(r#"{count} "total"={total}"#));
                told.extend((0..count).map(|_| None));
            } else {
                told.push(Some(event));
            }
        }
        prop_assert_eq!(told, expected);
        prop_assert_eq!(tracer.dropped(), total);
    }
}

#[test]
fn a_slow_link_carries_events_and_not_just_reports() {
    let (mut queue, mut storage) = ([0; 256], Small::new());
    let (mut tracer, mut stream) = (Tracer::new(&mut queue, &mut storage), Vec::new());
    for now in 0..2000 {
        note(&mut tracer, now, "a").unwrap();
        stream.extend(drain(&mut tracer, 2));
    }
    stream.extend(drain(&mut tracer, usize::MAX));
    let (reports, notes): (Vec<_>, Vec<_>) =
        events(&stream).into_iter().partition(|event| event.contains(Tracer::DROPPED_EVENT));
    assert!(!reports.is_empty() && notes.len() > 10 * reports.len());
}

#[test]
fn a_batch_ends_by_length_or_on_request() {
    let (mut queue, mut storage) = ([0; 64], Small::new());
    let mut tracer = Tracer::new(&mut queue, &mut storage).with_batch_len(18);
    let begins_batch = |tracer: &mut Tracer<'_>| {
        assert!(tracer.write_event(&BEAT, 7, &[]).unwrap());
        drain(tracer, usize::MAX).starts_with(&HEADER)
    };
    // The schema takes nine bytes and each event three.
    assert_eq!([(); 5].map(|()| begins_batch(&mut tracer)), [true, false, false, true, false]);
    tracer.end_batch();
    assert!(begins_batch(&mut tracer));
}

#[test]
fn a_mistake_is_an_error_and_no_drop() {
    let (mut queue, mut storage) = ([0; 256], Small::new());
    let mut tracer = Tracer::new(&mut queue, &mut storage);
    assert_eq!(tracer.write_event(&NOTE, 0, &[]).unwrap_err().kind(), ErrorKind::ValueMismatch);
    let too_long = note(&mut tracer, 1, "nine long").unwrap_err();
    assert_eq!(too_long.kind(), ErrorKind::StorageFull(Resource::Text));
    assert!(note(&mut tracer, 2, "fits").unwrap());
    assert_eq!(events(&drain(&mut tracer, usize::MAX)), [r#""N" @2 "text"="fits""#]);
    assert_eq!(tracer.dropped(), 0);
}
