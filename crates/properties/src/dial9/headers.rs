use arbitrary::Arbitrary;
use tracewire::dial9::HEADER;
use tracewire::dial9::generate::Trace;
use tracewire::{ErrorKind, Limits};

use super::outcome::Outcome;
use super::strategy;

/// What [`headers`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    #[proptest(strategy = "0..32u16")]
    place: u16,
    inside: u16,
    len: u8,
    wrong: u8,
    #[proptest(strategy = "strategy::trace()")]
    first: Trace,
    #[proptest(strategy = "strategy::trace()")]
    second: Trace,
}

/// A header between frames starts afresh, and nothing leaks past it. A partial or a false one there
/// is named as such. Header bytes inside a frame are payload.
pub fn headers(Case { place, inside, len, wrong, first, second }: Case) {
    let decode = |parts: &[&[u8]]| {
        let joined = parts.concat();
        crate::keep(&joined);
        Outcome::of(&joined, Limits::new())
    };
    let at = first.boundaries()[usize::from(place) % first.boundaries().len()];
    let (head, tail) = first.bytes().split_at(at);
    let before = decode(&[head]);

    // Behind a header comes another trace, or frames that count on what came before it.
    for behind in [&second.bytes()[HEADER.len()..], tail] {
        let (joined, alone) = (decode(&[head, &HEADER, behind]), decode(&[&HEADER, behind]));
        assert_eq!(joined.verdict(0), alone.verdict(at));
        let mut expected = before.clone();
        expected.append(alone, at);
        assert_eq!((joined.frames, joined.events), (expected.frames, expected.events));
    }

    let len = usize::from(len) % (HEADER.len() - 1) + 1;
    let stops = |outcome: Outcome, kind| {
        assert_eq!(outcome.verdict(0), Some((kind, at)));
        assert_eq!(outcome.events, before.events);
    };
    stops(decode(&[head, &HEADER[..len]]), ErrorKind::Truncated);
    let wrong = HEADER[len] ^ wrong.max(1);
    let kind = if len == 4 { ErrorKind::UnsupportedVersion } else { ErrorKind::UnknownFrameTag };
    stops(decode(&[head, &HEADER[..len], &[wrong], tail]), kind);

    // Whatever a header makes of the frame that it is spliced into, it starts no batch there.
    let inside = usize::from(inside) % first.bytes().len();
    let (head, tail) = first.bytes().split_at(inside);
    let (spliced, before) = (decode(&[head, &HEADER, tail]), decode(&[head]));
    assert!(
        spliced.frames.starts_with(&before.frames) && spliced.events.starts_with(&before.events)
    );
    let starts_batch = spliced.frames.contains(&(inside as u64, HEADER.to_vec()));
    assert_eq!(starts_batch, inside == 0 || first.boundaries().contains(&inside));
    assert_eq!(decode(&[first.bytes()]).events, first.events());
}
