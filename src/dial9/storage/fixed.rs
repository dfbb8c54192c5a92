//! Storage whose sizes are part of its type.

use super::{Slot, Storage};

/// [`Storage`] in one value with no heap, for the stack or a `static`.
///
/// The parameters are the fields of [`Usage`](super::Usage), in order; `tracewire stats` prints
/// them for a trace. Pass `&mut` one wherever storage is asked for.
///
/// ```
/// use std::sync::Mutex;
/// use tracewire::dial9::{Decoder, FixedStorage, HEADER};
///
/// static STORAGE: Mutex<FixedStorage<64, 8, 0, 1024, 0>> = Mutex::new(FixedStorage::new());
///
/// let mut storage = STORAGE.lock().unwrap();
/// assert!(Decoder::new(&HEADER, &mut *storage).next_event()?.is_none());
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct FixedStorage<
    const SCHEMA_SLOTS: usize,
    const STRING_SLOTS: usize,
    const STACK_SLOTS: usize,
    const TEXT: usize,
    const BYTES: usize,
> {
    schemas: [Slot; SCHEMA_SLOTS],
    strings: [Slot; STRING_SLOTS],
    stacks: [Slot; STACK_SLOTS],
    text: heapless::String<TEXT>,
    bytes: [u8; BYTES],
}

impl<const A: usize, const B: usize, const C: usize, const D: usize, const E: usize>
    FixedStorage<A, B, C, D, E>
{
    /// Empty storage. It is all zeros, so a `static` one takes no flash.
    pub const fn new() -> Self {
        Self {
            schemas: [Slot::EMPTY; A],
            strings: [Slot::EMPTY; B],
            stacks: [Slot::EMPTY; C],
            text: heapless::String::new(),
            bytes: [0; E],
        }
    }
}

impl<const A: usize, const B: usize, const C: usize, const D: usize, const E: usize> Default
    for FixedStorage<A, B, C, D, E>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<'s, const A: usize, const B: usize, const C: usize, const D: usize, const E: usize>
    From<&'s mut FixedStorage<A, B, C, D, E>> for Storage<'s>
{
    #[inline]
    fn from(
        FixedStorage { schemas, strings, stacks, text, bytes }: &'s mut FixedStorage<A, B, C, D, E>,
    ) -> Self {
        Storage::new(schemas, strings, stacks, text, bytes)
    }
}
