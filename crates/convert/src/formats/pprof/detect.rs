//! Tells a profile from other input, though it has no magic.

use tracewire::protobuf::{Decoder, Field};
use tracewire::{ErrorClass, Limits};

use crate::input::Input;

/// How much of an input is looked at before all of it is read as a profile.
const START_LEN: usize = 4096;

/// Whether the input is worth reading whole: it has a profile's marks, or is protobuf so far.
pub(crate) fn may_begin(start: &[u8]) -> bool {
    let start = &start[..start.len().min(START_LEN)];
    is_protobuf(start) || has_marks(start)
}

/// Whether it names a sample type or a period type, which other bytes do not do by chance.
pub(crate) fn begins_surely(start: &[u8]) -> bool {
    fields(start).any(|field| matches!(field.number(), 1 | 11) && is_value_type(&field))
}

/// Whether the whole input is protobuf, no longer than `max_len`, and with nothing that `is_other` finds.
pub(crate) fn is_protobuf_throughout(
    input: &mut Input<'_>,
    max_len: usize,
    is_other: fn(&[u8]) -> bool,
) -> bool {
    let mut wanted = START_LEN;
    loop {
        let start = input.peek(wanted);
        if start.len() > max_len || !is_protobuf(start) || is_other(start) {
            return false;
        }
        if start.len() < wanted {
            return true;
        }
        wanted = start.len() * 2;
    }
}

/// The last field may be cut short.
fn is_protobuf(start: &[u8]) -> bool {
    let limits = Limits::new().with_max_frame_len(Limits::FRAME_LEN_CEILING);
    let mut fields = Decoder::new(start).with_limits(limits);
    loop {
        match fields.next_field() {
            // No writer uses field 0, and a run of zeros would pass for it without end.
            Ok(Some(field)) if field.number() == 0 => break false,
            Ok(Some(_)) => {}
            Ok(None) => break true,
            Err(error) => break error.kind().class() == ErrorClass::Truncated,
        }
    }
}

/// Whether input that is no valid profile is still one that is cut or damaged, and not something
/// else: it names a sample type or a period type, or begins a string table.
pub(super) fn has_marks(input: &[u8]) -> bool {
    begins_surely(input)
        || fields(input).any(|field| field.number() == 6 && field.bytes() == Ok(&[]))
}

fn fields(input: &[u8]) -> impl Iterator<Item = Field<'_>> {
    let mut fields = Decoder::new(input);
    std::iter::from_fn(move || fields.next_field().ok()?).take_while(|field| field.number() != 0)
}

fn is_value_type(message: &Field<'_>) -> bool {
    let Ok(mut fields) = message.message() else { return false };
    [1, 2].into_iter().all(|number| {
        matches!(fields.next_field(), Ok(Some(field)) if field.number() == number && field.uint64().is_ok())
    })
}
