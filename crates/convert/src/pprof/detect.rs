//! Tells a profile from other input, though it has no magic.

use tracewire::protobuf::{Decoder, Field};
use tracewire::{ErrorClass, Limits};

use crate::Input;

/// How much of an input is looked at before all of it is read as a profile.
const START_LEN: usize = 4096;

/// Whether the input is worth reading whole: it has a profile's marks, or is protobuf so far.
pub(crate) fn may_begin(input: &mut Input<'_>) -> bool {
    let start = input.peek(START_LEN);
    let start = &start[..start.len().min(START_LEN)];
    let limits = Limits::new().with_max_frame_len(Limits::FRAME_LEN_CEILING);
    let mut fields = Decoder::new(start).with_limits(limits);
    let is_protobuf = loop {
        match fields.next_field() {
            // No writer uses field 0, and a run of zeros would pass for it without end.
            Ok(Some(field)) if field.number() == 0 => break false,
            Ok(Some(_)) => {}
            Ok(None) => break true,
            Err(error) => break error.kind().class() == ErrorClass::Truncated,
        }
    };
    is_protobuf || has_marks(start)
}

/// Whether input that is no valid profile is still one that is cut or damaged, and not something
/// else: it names a sample type or a period type, or begins a string table.
pub(super) fn has_marks(input: &[u8]) -> bool {
    let mut fields = Decoder::new(input);
    std::iter::from_fn(|| fields.next_field().ok()?).take_while(|field| field.number() != 0).any(
        |field| match field.number() {
            1 | 11 => is_value_type(&field),
            6 => field.bytes() == Ok(&[]),
            _ => false,
        },
    )
}

fn is_value_type(message: &Field<'_>) -> bool {
    let Ok(mut fields) = message.message() else { return false };
    [1, 2].into_iter().all(|number| {
        matches!(fields.next_field(), Ok(Some(field)) if field.number() == number && field.uint64().is_ok())
    })
}
