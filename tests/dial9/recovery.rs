//! The cases of recovery that noise seldom reaches.

use std::io::Read;

use tracewire::dial9::{HEADER, Reader, Recovered, RecoveringDecoder, Storage, StreamDecoder};
use tracewire::{ErrorKind, Limits};

#[test]
fn a_frame_and_then_a_gap_can_share_the_start_of_a_header() {
    let mut input = &b"TRC\0\x01\x01\x07\0\0\0\0\x01\0\0\0\x0b\x02\x07\0TRC"[..];
    let mut decoder = RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()));
    while decoder.next_frame(&mut input).is_some() {}

    assert!(matches!(decoder.finish(), Some(Recovered::Frame(f)) if f.bytes() == b"\x02\x07\0T"));
    assert!(matches!(decoder.finish(), Some(Recovered::Gap(gap)) if gap.range() == (20..22)));
    assert!(decoder.finish().is_none());
}

fn describe(found: Recovered<'_>) -> (Option<ErrorKind>, std::ops::Range<u64>) {
    match found {
        Recovered::Frame(frame) => {
            (None, frame.offset()..frame.offset() + frame.bytes().len() as u64)
        }
        Recovered::Gap(gap) => (Some(gap.cause().kind()), gap.range()),
    }
}

#[test]
fn a_reader_that_has_failed_can_recover_from_there() {
    let input = b"TRC\0\x01\x02\x07\0lostTRC\0\x01";
    for split in 0..input.len() {
        let mut reader = Reader::new(input[..split].chain(&input[split..]));
        reader.next_event().unwrap_err();
        let mut reader = reader.recovering();
        let found =
            Vec::from_iter(std::iter::from_fn(|| reader.next_frame().unwrap().map(describe)));
        assert_eq!(found, [(Some(ErrorKind::UnknownTypeId), 5..12), (None, 12..17)]);
    }
}

#[test]
fn what_follows_a_gap_at_the_end_is_skipped_up_to_a_header() {
    let mut decoder = RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()));
    let mut torn = &b"TRC\0\x01\x05\0"[..];
    while decoder.next_frame(&mut torn).is_some() {}
    assert_eq!(decoder.finish().map(describe), Some((Some(ErrorKind::Truncated), 5..7)));

    // The rest of the torn frame could pass for a timestamp reset.
    let mut rest = &b"\x05\0\0\0\0\0\0\0\0TRC\0\x01"[..];
    assert_eq!(
        decoder.next_frame(&mut rest).map(describe),
        Some((Some(ErrorKind::BadMagic), 7..16))
    );
}

#[test]
fn new_limits_hold_at_once_and_reopen_no_gap() {
    let reset = b"\x05\0\0\0\0\0\0\0\0";
    let mut decoder = RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()));
    let mut first = &[&HEADER[..], reset].concat()[..];
    while decoder.next_frame(&mut first).is_some() {}
    decoder.set_limits(Limits::new().with_max_frame_len(8));
    assert!(decoder.next_frame(&mut &reset[..]).is_none());
    decoder.set_limits(Limits::new());
    assert!(decoder.next_frame(&mut &reset[..]).is_none());
    assert_eq!(decoder.finish().map(describe), Some((Some(ErrorKind::FrameTooLarge), 14..32)));
}
