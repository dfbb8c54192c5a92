//! What a stream decoder with no heap needs for a trace.

use tracewire::dial9::{Slot, Usage};

use crate::formats::Sizes;

const KEYS: [&str; 6] = [
    "storage.schema_slots",
    "storage.string_slots",
    "storage.stack_slots",
    "storage.text",
    "storage.bytes",
    "storage.buffer",
];

pub(super) fn of(usage: Usage) -> impl Iterator<Item = (&'static str, usize)> {
    let Usage { schema_slots, string_slots, stack_slots, text, bytes, buffer, .. } = usage;
    KEYS.into_iter().zip([schema_slots, string_slots, stack_slots, text, bytes, buffer])
}

/// About what the same takes on the heap, with what the host keeps for each slot. A table grows by
/// doubling, but by no more than an eighth of what `max_storage` leaves free.
pub(crate) fn on_heap(usage: Usage, max_storage: usize) -> usize {
    let slots = [usage.schema_slots, usage.string_slots, usage.stack_slots]
        .map(|count| count * size_of::<Slot>());
    let tables = slots.into_iter().chain([usage.text, usage.bytes]);
    let share = max_storage.saturating_sub(tables.clone().sum()) / 8;
    tables.map(|len| len + len.min(share)).chain(slots).sum()
}

pub(super) fn explain(sizes: &mut Sizes) -> Option<String> {
    sizes.get(KEYS[0])?;
    let [schemas, strings, stacks, text, bytes, buffer] =
        KEYS.map(|key| sizes.get(key).unwrap_or(0));
    // This is on a 64-bit target, which no other exceeds. The text has its length beside it.
    let arenas = 8 + text.next_multiple_of(8) + bytes.next_multiple_of(8);
    let total = (schemas + strings + stacks) * size_of::<Slot>() + arenas + buffer;
    sizes.raise([("storage.total", total)]);
    let total = thousands::Separable::separate_with_commas(&total);
    Some(format!(
        "A stream decoder with no heap needs {total} bytes for this, beside its stack:
    let mut buffer = [0; {buffer}];
    // Slots for schemas, strings and stacks; bytes for text and stacks.
    let mut storage = FixedStorage::<{schemas}, {strings}, {stacks}, {text}, {bytes}>::new();"
    ))
}
