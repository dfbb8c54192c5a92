use arbitrary::Arbitrary;
use bumpalo::Bump;
use tracewire::dial9::{Decoder, FixedStorage, Slot, Storage, StreamDecoder, Usage};
use tracewire::heapless::String;
use tracewire::heapless::string::StringView;
use tracewire::{ErrorKind, Limits, Resource};

use super::input::{Input, Splits};
use super::outcome::Outcome;

/// What [`storage`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    splits: Splits,
    sizes: [u8; 6],
    input: Input,
}

/// Starting from tiny storage, and growing just what each error names, gives what ample storage
/// gives. So do all forms of storage, and exactly what the high-water marks say is enough.
pub fn storage(Case { splits, sizes, input }: Case) {
    let input = input.bytes();
    let limits = Limits::new().with_max_frame_len(4096);
    let (mut ample, arena) =
        (Decoder::new(&input, Storage::heap()).with_limits(limits), Bump::new());
    let expected = Outcome::drain(&mut ample);
    if ample.usage().text > MOST_TEXT {
        return;
    }

    let mut tiny = Usage::default();
    [tiny.schema_slots, tiny.string_slots, tiny.stack_slots, tiny.text, tiny.bytes, tiny.buffer] =
        sizes.map(|size| usize::from(size % 8));

    let (mut room, mut outcome) = (tiny, Outcome::default());
    let mut decoder = Decoder::new(&input, borrowed(&arena, room)).with_limits(limits);
    while outcome.take(decoder.next_frame())
        || grow(&mut room, &outcome, decoder.usage())
            .is_some_and(|_| decoder.grow_storage(borrowed(&arena, room)).is_ok())
    {}
    assert_eq!((&outcome, decoder.usage()), (&expected, ample.usage()));

    let mut decoder =
        StreamDecoder::new(arena.alloc_slice_fill_copy(tiny.buffer, 0), borrowed(&arena, tiny))
            .with_limits(limits);
    let mut room = tiny;
    let outcome = feed(&mut decoder, splits, &input, |decoder, outcome| {
        match grow(&mut room, outcome, decoder.usage()) {
            Some(Resource::Buffer) => {
                decoder.grow_buffer(arena.alloc_slice_fill_copy(room.buffer, 0)).is_ok()
            }
            Some(_) => decoder.grow_storage(borrowed(&arena, room)).is_ok(),
            None => false,
        }
    });
    assert_eq!(outcome, expected);

    // A malformed frame is seen to be so within the bytes that it is known to need, or one more.
    let marks = decoder.usage();
    let mut exact =
        StreamDecoder::new(arena.alloc_slice_fill_copy(marks.buffer, 0), borrowed(&arena, marks))
            .with_limits(limits);
    let outcome = feed(&mut exact, splits, &input, |_, _| false);
    assert_eq!(outcome.frames, expected.frames);
    assert!(expected.error.is_some() || (outcome.error, exact.usage()) == (None, marks));

    let (mut ceiling, mut outcome) = (0, Outcome::default());
    let mut decoder =
        Decoder::new(&input, Storage::heap()).with_limits(limits.with_max_storage(ceiling));
    while outcome.take(decoder.next_frame()) || lack(&outcome) == Some(Resource::Heap) {
        if let Some(error) = outcome.error {
            assert_eq!(error.allowed(), Some(ceiling as u64));
            ceiling = error.needed().filter(|&needed| needed > ceiling as u64).unwrap() as usize;
            decoder.set_limits(limits.with_max_storage(ceiling));
        }
    }
    let Usage { schema_slots, string_slots, stack_slots, text, .. } = decoder.usage();
    // The fullest batch decides. The parts may have had their peaks in different ones.
    let slots = [schema_slots, string_slots, stack_slots].map(|count| count * size_of::<Slot>());
    assert!(slots.into_iter().all(|part| part <= ceiling) && text <= ceiling);
    assert!(ceiling <= slots.into_iter().sum::<usize>() + text);
    assert_eq!(outcome, expected);

    // Storage that has served keeps nothing but its memory, whether it was borrowed or not.
    for used in [decoder.into_storage(), exact.into_storage()] {
        let mut again = Decoder::new(&input, used).with_limits(limits);
        assert_eq!(Outcome::drain(&mut again), expected);
        assert_eq!(again.usage(), ample.usage());
    }

    let mut fixed = FixedStorage::<32, 4, 4, 256, 0>::default();
    let outcome = Outcome::drain(&mut Decoder::new(&input, &mut fixed).with_limits(limits));
    let fits = schema_slots <= 32 && string_slots <= 4 && stack_slots <= 4 && text <= 256;
    assert_eq!(lack(&outcome).is_none(), fits);
    assert!(expected.events.starts_with(&outcome.events) && (outcome == expected || !fits));
}

fn feed<'s>(
    decoder: &mut StreamDecoder<'s>,
    splits: Splits,
    input: &[u8],
    mut cure: impl FnMut(&mut StreamDecoder<'s>, &Outcome) -> bool,
) -> Outcome {
    let mut outcome = Outcome::default();
    for mut chunk in splits.chunks(input) {
        while outcome.take(decoder.next_frame(&mut chunk)) || cure(decoder, &outcome) {}
    }
    Outcome { error: decoder.finish().err(), ..outcome }
}

fn lack(outcome: &Outcome) -> Option<Resource> {
    if let ErrorKind::StorageFull(resource) = outcome.error?.kind() { Some(resource) } else { None }
}

/// Grows the part of `room` that ran out, if any did, to what was asked of it.
fn grow(room: &mut Usage, outcome: &Outcome, asked: Usage) -> Option<Resource> {
    let resource = lack(outcome)?;
    let (has, needs) = match resource {
        Resource::SchemaSlots => (&mut room.schema_slots, asked.schema_slots),
        Resource::StringSlots => (&mut room.string_slots, asked.string_slots),
        Resource::StackSlots => (&mut room.stack_slots, asked.stack_slots),
        Resource::Text => (&mut room.text, asked.text),
        Resource::Bytes => (&mut room.bytes, asked.bytes),
        Resource::Buffer => (&mut room.buffer, asked.buffer),
        other => panic!("borrowed storage ran out of {other}"),
    };
    assert!(needs > *has, "{resource} ran out at {has}, with {needs} needed");
    *has = needs;
    Some(resource)
}

const MOST_TEXT: usize = 1 << 14;

/// Storage of just these sizes, but for the text, whose capacity is part of its type.
pub(super) fn borrowed(arena: &Bump, room: Usage) -> Storage<'_> {
    let slots = |count| arena.alloc_slice_fill_copy(count, Slot::EMPTY);
    let text: &mut StringView = match room.text {
        0 => arena.alloc(String::<0>::new()),
        1..=4 => arena.alloc(String::<4>::new()),
        5..=32 => arena.alloc(String::<32>::new()),
        33..=512 => arena.alloc(String::<512>::new()),
        _ => arena.alloc(String::<MOST_TEXT>::new()),
    };
    let bytes = arena.alloc_slice_fill_copy(room.bytes, 0);
    Storage::new(
        slots(room.schema_slots),
        slots(room.string_slots),
        slots(room.stack_slots),
        text,
        bytes,
    )
}
