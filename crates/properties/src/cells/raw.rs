//! Any bytes in both formats.

use tracewire::Limits;
use tracewire::cells::{Decoder, Encoder, Layout, StreamDecoder, query};

use super::view::{layout, read_chunks, read_items, same};
use crate::stream::check_against;

/// Low enough that short inputs pass it.
const LIMITS: Limits = Limits::new().with_max_frame_len(120);

/// Any bytes give whole chunks or batches, then a clean end or an error that stays, wherever the
/// input pauses or is split. The encoders write whatever the decoders accept, and it reads back the same.
///
/// The first two bytes choose the layout and the pause.
pub fn raw(noise: &[u8]) {
    let [choice, pause, input @ ..] = noise else { return };
    crate::keep(input);
    let pause = input.len() * usize::from(*pause) / 256;
    chunks(input, pause, layout(*choice));
    results(input, pause);
}

pub(super) fn chunks(input: &[u8], pause: usize, layout: Layout) {
    let read = |input, pause| read_chunks(input, pause, layout, Limits::new());
    let ((cells, end), (paused, paused_end)) = (read(input, input.len()), read(input, pause));
    assert!(same(&cells, &paused) && end == paused_end);
    check_against!(
        input,
        Decoder,
        StreamDecoder,
        next_chunk,
        with_layout(layout),
        with_limits(LIMITS)
    );

    let mut encoder = Encoder::new(Vec::new()).with_layout(layout);
    encoder.write_cells(&cells).unwrap();
    let copy = encoder.into_sink();
    let (again, end) = read(&copy, 0);
    assert!(same(&cells, &again) && end.is_ok());
}

pub(super) fn results(input: &[u8], pause: usize) {
    let whole = read_items(input, input.len(), Limits::new());
    assert_eq!(read_items(input, pause, Limits::new()), whole);
    check_against!(input, query::Decoder, query::StreamDecoder, next_item, with_limits(LIMITS));

    let (parts, end) = whole;
    let mut encoder = query::Encoder::new(Vec::new());
    parts.iter().try_for_each(|part| part.write(&mut encoder)).unwrap();
    let copy = encoder.into_sink();
    let (again, copy_end) = read_items(&copy, 0, Limits::new());
    assert!(again == parts && (copy_end.is_ok() || end.is_err()));
}
