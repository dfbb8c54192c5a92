use arbitrary::Arbitrary;
use tracewire::dial9::generate::Trace;
use tracewire::dial9::{Storage, StreamDecoder};
use tracewire::{ErrorKind, Limits};

use super::outcome::Outcome;
use super::strategy;

/// What [`truncation`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    cuts: [u16; 4],
    #[proptest(strategy = "strategy::trace()")]
    trace: Trace,
}

/// Any cut gives exactly the whole frames before it, and is called truncated exactly when it falls
/// inside a frame.
pub fn truncation(Case { cuts, trace }: Case) {
    crate::keep(trace.bytes());
    let (bytes, boundaries) = (trace.bytes(), trace.boundaries());
    let whole_frames = |cut| boundaries.partition_point(|&end| end <= cut);
    let verdict = |cut| match boundaries[..whole_frames(cut)].last() {
        Some(&end) if end == cut => None,
        end => Some((ErrorKind::Truncated, end.copied().unwrap_or(0))),
    };

    for cut in cuts.map(|cut| usize::from(cut) % (bytes.len() + 1)) {
        let outcome = Outcome::of(&bytes[..cut], Limits::new());
        let end = verdict(cut).map_or(cut, |(_, end)| end) as u64;
        assert_eq!(
            outcome.events,
            trace.events()[..trace.events().partition_point(|event| event.offset < end)]
        );
        assert_eq!((outcome.frames.len(), outcome.verdict(0)), (whole_frames(cut), verdict(cut)));
    }

    // A stream fed a byte at a time passes through every cut.
    let (mut decoder, mut outcome) = (StreamDecoder::heap(Storage::heap()), Outcome::default());
    for cut in 0..=bytes.len() {
        let mut byte = &bytes[cut.saturating_sub(1)..cut];
        while outcome.take(decoder.next_frame(&mut byte)) {}
        outcome.error = decoder.finish().err();
        assert_eq!((outcome.frames.len(), outcome.verdict(0)), (whole_frames(cut), verdict(cut)));
    }
    assert_eq!(outcome.events, trace.events());
}
