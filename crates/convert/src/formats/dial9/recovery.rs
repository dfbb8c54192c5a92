//! Headers in places where none belongs, which are the only sign of damage that the format has.

use tracewire::Limits;
use tracewire::dial9::{Frame, FrameKind, HEADER, Storage, StreamDecoder, Value};

use crate::input::Input;

pub(crate) fn has_header(bytes: &[u8]) -> bool {
    bytes.windows(HEADER.len()).any(|window| window == HEADER)
}

/// Whether the trace needs no recovery, which takes a header for one wherever it lies, and so would
/// drop a sound frame that has those bytes in its text.
pub(super) fn is_sound(mut input: Input<'_>, limits: Limits) -> bool {
    let mut decoder = StreamDecoder::heap(Storage::heap()).with_limits(limits);
    while let Ok(mut chunk @ [_, ..]) = input.fill() {
        let len = chunk.len();
        loop {
            match decoder.next_frame(&mut chunk) {
                Ok(None) => break,
                Ok(Some(frame)) if !has_swallowed_a_header(&frame) => {}
                _ => return false,
            }
        }
        input.consume(len);
    }
    !has_header(decoder.unfinished())
}

/// When a writer restarts in the middle of an event, the new header can pass for the rest of it.
fn has_swallowed_a_header(frame: &Frame<'_>) -> bool {
    let FrameKind::Event(event) = frame.kind() else { return false };
    let holds_one = |value| match value {
        Value::String(text) => has_header(text.as_bytes()),
        Value::Bytes(bytes) => has_header(bytes),
        Value::StringMap(map) => {
            map.iter().flat_map(<[_; 2]>::from).any(|text| has_header(text.as_bytes()))
        }
        _ => false,
    };
    has_header(frame.bytes()) && !event.values().flat_map(|value| value.walk()).any(holds_one)
}
