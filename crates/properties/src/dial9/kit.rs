use std::collections::BTreeSet;

use arbitrary::{Arbitrary, Unstructured};
use tracewire::Limits;
use tracewire::dial9::generate::plan::{Frame, Schema};
use tracewire::dial9::generate::{Expected, Generator, Listing, Trace, mutate, shrink};
use tracewire::dial9::{FieldType, HEADER};

use super::input::Input;
use super::outcome::Outcome;

/// Shrinking takes time with the square of the length.
const MOST_TO_SHRINK: usize = 400;

/// What [`kit`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    tool: u8,
    seed: u32,
    input: Input,
}

/// A plan is written as the bytes that it was read from. What the kit generates and mutates is
/// sound and holds what it says, what it breaks is broken, and what it shrinks still passes the test.
pub fn kit(Case { tool, seed, input }: Case) {
    let input = input.bytes();
    let trace = Expected::of(&input).into_trace();
    assert_eq!(Trace::parse(&input).is_ok(), trace.bytes() == input && !input.is_empty());
    if !trace.bytes().is_empty() {
        assert_eq!(Trace::from_plan(&trace.plan()).bytes(), trace.bytes());
    }
    match tool % 5 {
        0 => generates(&trace, seed),
        1 => mutates(&trace, &input, seed),
        2 => {
            let (damage, broken) = trace.broken(seed.into());
            assert!(Outcome::of(&broken, Limits::new()).error.is_some(), "{damage}");
            assert!(damage.to_string().contains(|letter: char| letter.is_ascii_digit()));
            assert_eq!(broken, trace.damaged(&[damage]));
        }
        3 => shrinks(&input[..input.len().min(MOST_TO_SHRINK)], seed),
        _ => lists(&trace, &input),
    }
}

fn assert_sound(trace: &Trace) {
    let outcome = Outcome::of(trace.bytes(), Limits::new());
    assert_eq!((&outcome.events[..], outcome.error), (trace.events(), None), "{trace:?}");
}

fn names(trace: &Trace) -> BTreeSet<Vec<u8>> {
    let name = |frame| if let Frame::Schema(schema) = frame { Some(schema.name) } else { None };
    trace.plan().into_iter().filter_map(name).collect()
}

fn generates(trace: &Trace, seed: u32) {
    let given = [Schema::new("Given", [("list", FieldType::List)])];
    let (mut generator, known) = match Generator::like(trace) {
        like if like.has_schemas() => (like, names(trace)),
        _ => (Generator::with_schemas(given), BTreeSet::from([b"Given".into()])),
    };
    if seed % 2 == 1 {
        generator = generator.with_odd_forms();
    }
    let seeded = generator.seeded(seed.into(), 8);
    assert_eq!(seeded.events().len(), 8);
    for new in [seeded, generator.trace(&mut Unstructured::new(trace.bytes())).unwrap()] {
        assert_sound(&new);
        assert!(names(&new).is_subset(&known));
    }
}

fn mutates(trace: &Trace, input: &[u8], seed: u32) {
    let mutated = trace.mutated(seed.into());
    assert_sound(&mutated);
    assert_ne!(mutated.bytes(), trace.bytes());

    let mut data = Vec::from(input);
    data.resize(input.len() + HEADER.len(), 0);
    let len = mutate(&mut data, input.len(), input.len() + HEADER.len(), seed);
    assert_sound(&Trace::parse(&data[..len]).unwrap());
}

/// The test asks for as many of one of the input's bytes as it has, up to three.
fn shrinks(input: &[u8], seed: u32) {
    let Some(byte) = input.get(seed as usize % input.len().max(1)) else { return };
    let count = |bytes: &[u8]| bytes.iter().filter(|found| *found == byte).take(3).count();
    let is_sound = |bytes: &[u8]| Outcome::of(bytes, Limits::new()).error.is_none();
    let must_stay_sound = is_sound(input);
    let small = shrink(input, |candidate| {
        assert!(candidate.len() <= input.len() && (!must_stay_sound || is_sound(candidate)));
        count(candidate) == count(input)
    });
    assert!(small.len() <= input.len() && count(&small) == count(input));
}

fn lists(trace: &Trace, input: &[u8]) {
    let listing = format!("{:?}", Listing(input));
    assert!(listing.lines().count() >= trace.boundaries().len() + 2);
    assert_eq!(format!("{trace:?}").lines().count(), trace.boundaries().len() + 2);
    let all = format!("{listing}{:?}", trace.events());
    assert!(all.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)));
}
