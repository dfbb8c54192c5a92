use arbitrary::Arbitrary;
use bumpalo::Bump;
use tracewire::dial9::generate::{ModelEvent, Trace};
use tracewire::dial9::{Annotation, Decoder, Encoder, FrameEncoder, FrameKind, Storage, TypeId};
use tracewire::sink::IoSink;
use tracewire::{Error, Limits};

use super::encoder::{Types, is_writable, write};
use super::outcome::{Outcome, unplaced};
use super::strategy;

/// What [`round_trip`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    place: u16,
    #[proptest(strategy = "strategy::trace()")]
    trace: Trace,
}

/// A generated trace decodes to the events that it was made from. So does what the encoders make
/// of them: written afresh, copied frame by frame, or written on behind a decoded part.
pub fn round_trip(Case { place, trace }: Case) {
    crate::keep(trace.bytes());
    // Raw bytes seldom nest, so every accessor is tried on these too.
    super::raw(trace.bytes());
    let outcome = Outcome::of(trace.bytes(), Limits::new());
    assert_eq!((&outcome.events[..], outcome.error), (trace.events(), None));
    assert!(
        outcome
            .frames
            .iter()
            .map(|(at, bytes)| *at as usize + bytes.len())
            .eq(trace.boundaries().iter().copied())
    );

    let arena = Bump::new();
    let (mut types, writable) = (
        Types::new(&arena),
        Vec::from_iter(trace.events().iter().filter(|event| is_writable(event)).cloned()),
    );
    let mut encoder = Encoder::new(IoSink::new(Vec::new()), Storage::heap());
    encoder.start_batch().unwrap();
    writable.iter().for_each(|event| write(&mut encoder, &mut types, event).unwrap());
    assert_holds(&encoder.into_sink().into_inner(), &writable);

    assert_holds(&copy(trace.bytes()).unwrap(), trace.events());

    let head = &trace.bytes()[..trace.boundaries()[usize::from(place) % trace.boundaries().len()]];
    let storage = if place < 0xe000 { Storage::heap() } else { Storage::heap().without_pools() };
    let mut decoder = Decoder::new(head, storage);
    while decoder.next_frame().unwrap().is_some() {}
    let mut encoder = Encoder::appending(&decoder, head.to_vec(), Storage::heap()).unwrap();
    let mut expected = Outcome::of(head, Limits::new()).events;
    for event in writable {
        // The batch may have used its last id.
        write(&mut encoder, &mut types, &event)
            .or_else(|_| {
                encoder.start_batch().and_then(|()| write(&mut encoder, &mut types, &event))
            })
            .unwrap();
        expected.push(event);
    }
    assert_eq!(encoder.offset(), encoder.sink().len() as u64);
    assert_holds(encoder.sink(), &expected);
}

fn assert_holds(bytes: &[u8], events: &[ModelEvent]) {
    let outcome = Outcome::of(bytes, Limits::new());
    assert_eq!((unplaced(&outcome.events), outcome.error), (unplaced(events), None));
}

fn copy(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let (mut decoder, mut encoder) =
        (Decoder::new(bytes, Storage::heap()), FrameEncoder::new(Vec::new()));
    while let Some(frame) = decoder.next_frame()? {
        // Half of the frames go one way and half the other, where there are two.
        let is_even = frame.offset().is_multiple_of(2);
        match frame.kind() {
            FrameKind::Header => encoder.write_header()?,
            FrameKind::Schema(schema) => encoder.copy_schema(&schema)?,
            FrameKind::Event(event) => encoder.copy_event(&event)?,
            FrameKind::StringPool(pool) => {
                encoder.write_string_pool(&Vec::from_iter(pool.iter()))?
            }
            FrameKind::StackPool(pool) if is_even => {
                pool.iter().try_for_each(|(id, stack)| encoder.copy_stack(id, &stack))?
            }
            FrameKind::StackPool(pool) => {
                let stacks = Vec::from_iter(
                    pool.iter().map(|(id, stack)| (id, Vec::from_iter(stack.iter()))),
                );
                encoder.write_stack_pool(&Vec::from_iter(
                    stacks.iter().map(|(id, stack)| (*id, &stack[..])),
                ))?;
            }
            FrameKind::TimestampReset(time) if is_even => encoder.write_timestamp_reset(time)?,
            FrameKind::Annotations(annotations) => {
                if let Ok(id) = annotations.type_id().try_into() {
                    encoder.write_annotations(
                        TypeId(id),
                        &Vec::<Annotation<'_>>::from_iter(annotations.iter()),
                    )?;
                }
            }
            _ => {}
        }
    }
    Ok(encoder.into_sink())
}
