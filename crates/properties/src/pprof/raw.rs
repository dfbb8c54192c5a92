//! Any bytes as a profile.

#[path = "../../../../examples/pprof_rewrite/rewrite.rs"]
mod rewrite;

use tracewire::Limits;
use tracewire::protobuf::{Decoder, Encoder, Field, Fields, StreamDecoder, Value};

use super::view::{read, renumbered};
use crate::stream::check_against;

/// Any bytes give a profile in which every id resolves, or an error that repeats. The encoder
/// writes whatever the decoder accepts, and it reads back the same, as does a copy field by field.
/// Those fields are the same from chunks as from a slice.
pub fn raw(input: &[u8]) {
    crate::keep(input);
    let low = Limits::new().with_max_frame_len(input.len() % 300);
    check_against!(input, Decoder, StreamDecoder, next_field, with_limits(low));
    let (view, end) = read(input, Limits::new());
    if let Err(error) = end {
        return assert!(error.offset() <= input.len() as u64);
    }
    let mut rewritten = Vec::new();
    rewrite::rewrite(input, &mut rewritten).unwrap();
    for copy in [rewritten, copy_fields(input)] {
        let (again, end) = read(&copy, Limits::new());
        assert_eq!((renumbered(&again), end), (renumbered(&view), Ok(())));
    }
}

/// Leaves out the fields whose numbers are past protobuf's range.
fn copy_fields(input: &[u8]) -> Vec<u8> {
    let (mut decoder, mut encoder) = (Decoder::new(input), Encoder::new(Vec::new()));
    while let Some(field) = decoder.next_field().unwrap() {
        if let Ok(number) = u32::try_from(field.number()) {
            encoder.write_fields(|fields| copy_field(fields, number, &field)).unwrap();
        }
    }
    encoder.into_sink()
}

fn copy_field(fields: &mut Fields<'_>, number: u32, field: &Field<'_>) {
    const COMMENT: u32 = 13;
    match field.value() {
        _ if number == COMMENT => fields.uint64s(number, field.varints().unwrap()),
        Value::Varint(_) => fields.int64(number, field.int64().unwrap()),
        Value::Fixed64(_) => fields.double(number, field.double().unwrap()),
        Value::Fixed32(bits) => fields.fixed32(number, bits),
        _ => fields.bytes(number, field.bytes().unwrap()),
    }
}
