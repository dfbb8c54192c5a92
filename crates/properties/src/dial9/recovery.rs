use arbitrary::Arbitrary;
use tracewire::Limits;
use tracewire::dial9::generate::Trace;
use tracewire::dial9::{HEADER, Recovered, RecoveringDecoder, Storage, StreamDecoder};

use super::input::{Input, Splits, draw_limits};
use super::outcome::Outcome;
use super::strategy;

/// What [`recovery`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    splits: Splits,
    skipped: u8,
    #[arbitrary(with = draw_limits)]
    #[proptest(strategy = "strategy::limits()")]
    limits: Limits,
    input: Input,
    #[proptest(strategy = "proptest::option::of(strategy::trace())")]
    appended: Option<Trace>,
}

/// Recovery gives what cutting the input before every header and decoding the pieces one by one
/// gives, with a gap from each piece's error to its end, however the input is split.
pub fn recovery(Case { splits, skipped, limits, input, appended }: Case) {
    let mut input = input.bytes();
    input.drain(..usize::from(skipped.saturating_sub(192)).min(input.len()));
    input.extend(appended.iter().flat_map(Trace::bytes));

    let mut starts =
        Vec::from_iter((0..input.len()).filter(|&at| at == 0 || input[at..].starts_with(&HEADER)));
    starts.push(input.len());
    let (mut expected, mut expected_gaps) = (Outcome::default(), Vec::new());
    for piece in starts.windows(2) {
        let outcome = Outcome::of(&input[piece[0]..piece[1]], limits);
        expected_gaps
            .extend(outcome.verdict(piece[0]).map(|(kind, at)| (kind, at as u64..piece[1] as u64)));
        expected.append(outcome, piece[0]);
    }

    let mut decoder =
        RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()).with_limits(limits));
    let (mut found, mut gaps, mut covered) = (Outcome::default(), Vec::new(), 0);
    let mut take = |item: Recovered<'_>| {
        let range = match item {
            Recovered::Frame(frame) => {
                found.take(Ok(Some(frame)));
                frame.offset()..frame.offset() + frame.bytes().len() as u64
            }
            Recovered::Gap(gap) => {
                assert!(
                    gap.to_string().ends_with(&format!("skipped {} bytes", gap.range().count()))
                );
                gaps.push((gap.cause().kind(), gap.range()));
                gap.range()
            }
        };
        assert_eq!(std::mem::replace(&mut covered, range.end), range.start);
    };
    for mut chunk in splits.chunks(&input) {
        while let Some(item) = decoder.next_frame(&mut chunk) {
            take(item);
        }
        assert!(chunk.is_empty());
    }
    while let Some(item) = decoder.finish() {
        take(item);
    }
    assert!(found.frames.iter().all(|(_, bytes)| bytes.len() <= decoder.usage().buffer));
    assert_eq!((found, gaps, covered), (expected, expected_gaps, input.len() as u64));
}
