use std::io::Read;
use std::ops::Range;

use arbitrary::Arbitrary;
use tracewire::dial9::generate::Trace;
use tracewire::dial9::{HEADER, Reader, Recovered, RecoveringDecoder, Storage, StreamDecoder};
use tracewire::{ErrorKind, Limits};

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
/// gives, with a gap from each piece's error to its end, however the input is split or read.
pub fn recovery(Case { splits, skipped, limits, input, appended }: Case) {
    let mut input = input.bytes();
    input.drain(..usize::from(skipped.saturating_sub(192)).min(input.len()));
    input.extend(appended.iter().flat_map(Trace::bytes));
    crate::keep(&input);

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

    let expected = Findings { frames: expected, gaps: expected_gaps, covered: input.len() as u64 };

    let mut decoder = RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()));
    decoder.set_limits(limits);
    let mut found = Findings::default();
    for mut chunk in splits.chunks(&input) {
        while let Some(item) = decoder.next_frame(&mut chunk) {
            found.take(item);
        }
        assert!(chunk.is_empty());
    }
    while let Some(item) = decoder.finish() {
        found.take(item);
    }
    assert!(found.frames.frames.iter().all(|(_, bytes)| bytes.len() <= decoder.usage().buffer));
    assert_eq!((&found, decoder.offset()), (&expected, expected.covered));

    let (first, second) = input.split_at(usize::from(skipped).min(input.len()));
    let mut reader = Reader::new(first.chain(second)).with_limits(limits).recovering();
    let mut found = Findings::default();
    while let Some(item) = reader.next_frame().unwrap() {
        found.take(item);
    }
    assert_eq!((&found, reader.into_decoder().offset()), (&expected, expected.covered));
}

#[derive(Debug, Default, PartialEq)]
struct Findings {
    frames: Outcome,
    gaps: Vec<(ErrorKind, Range<u64>)>,
    /// Where the last frame or gap ends.
    covered: u64,
}

impl Findings {
    fn take(&mut self, item: Recovered<'_>) {
        let range = match item {
            Recovered::Frame(frame) => {
                self.frames.take(Ok(Some(frame)));
                frame.offset()..frame.offset() + frame.bytes().len() as u64
            }
            Recovered::Gap(gap) => {
                assert!(
                    gap.to_string().ends_with(&format!("skipped {} bytes", gap.range().count()))
                );
                self.gaps.push((gap.cause().kind(), gap.range()));
                gap.range()
            }
        };
        assert_eq!(std::mem::replace(&mut self.covered, range.end), range.start);
    }
}
