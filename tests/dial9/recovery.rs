//! Recovery at the very end of the input, which noise seldom reaches.

use tracewire::dial9::{Recovered, RecoveringDecoder, Storage, StreamDecoder};

#[test]
fn a_frame_and_then_a_gap_can_share_the_start_of_a_header() {
    let mut input = &b"TRC\0\x01\x01\x07\0\0\0\0\x01\0\0\0\x0b\x02\x07\0TRC"[..];
    let mut decoder = RecoveringDecoder::new(StreamDecoder::heap(Storage::heap()));
    while decoder.next_frame(&mut input).is_some() {}

    assert!(matches!(decoder.finish(), Some(Recovered::Frame(f)) if f.bytes() == b"\x02\x07\0T"));
    assert!(matches!(decoder.finish(), Some(Recovered::Gap(gap)) if gap.range() == (20..22)));
    assert!(decoder.finish().is_none());
}
