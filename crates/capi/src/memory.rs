//! Cuts the caller's one block of memory into the parts that a decoder or an encoder needs.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use tracewire::dial9::{Slot, Storage};

use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_BAD_MEMORY, TW_NULL_POINTER};
use crate::text::Text;

/// The alignment of a decoder's or an encoder's memory. Whatever `malloc` returns has it.
pub const TW_ALIGNMENT: usize = 8;

/// `TW_ALIGNMENT`, for callers that do not read the header.
#[unsafe(no_mangle)]
pub extern "C" fn tw_alignment() -> usize {
    TW_ALIGNMENT
}

/// The bytes that [`Block`] takes for `count` items. It saturates, and [`total`] refuses that.
pub(crate) fn room<T>(count: usize) -> usize {
    let len = count.saturating_mul(size_of::<T>());
    len.checked_next_multiple_of(TW_ALIGNMENT).unwrap_or(usize::MAX)
}

/// The sum of `parts`, if an object can be that large.
pub(crate) fn total(parts: &[usize]) -> Result<usize, Status> {
    let sum = parts.iter().fold(0usize, |sum, &part| sum.saturating_add(part));
    isize::try_from(sum).map(|_| sum).map_err(|_| TW_BAD_ARGUMENT)
}

/// What is left of the caller's memory. C has no lifetimes, so its parts claim to last for good.
pub(crate) struct Block(&'static mut [MaybeUninit<u8>]);

impl Block {
    /// The first `needed` bytes at `memory`.
    ///
    /// # Safety
    ///
    /// `memory` is null, or points to `size` bytes that nothing else uses while any part is in use.
    pub(crate) unsafe fn new(
        memory: *mut c_void,
        size: usize,
        needed: usize,
    ) -> Result<Self, Status> {
        if memory.is_null() {
            return Err(TW_NULL_POINTER);
        }
        if size < needed || !memory.addr().is_multiple_of(TW_ALIGNMENT) {
            return Err(TW_BAD_MEMORY);
        }
        // SAFETY: it is not null, the caller promises the bytes, and they need no value.
        Ok(Self(unsafe { core::slice::from_raw_parts_mut(memory.cast(), needed) }))
    }

    pub(crate) fn uninit<T>(
        &mut self,
        count: usize,
    ) -> Result<&'static mut [MaybeUninit<T>], Status> {
        const { assert!(align_of::<T>() <= TW_ALIGNMENT) };
        let part;
        (part, self.0) = core::mem::take(&mut self.0)
            .split_at_mut_checked(room::<T>(count))
            .ok_or(TW_BAD_MEMORY)?;
        // SAFETY: `part` holds `count` items and is handed out once. It is aligned, as the block
        // is and every part's length is a multiple of the alignment.
        Ok(unsafe { core::slice::from_raw_parts_mut(part.as_mut_ptr().cast(), count) })
    }

    pub(crate) fn one<T>(&mut self) -> Result<&'static mut MaybeUninit<T>, Status> {
        self.uninit(1)?.first_mut().ok_or(TW_BAD_MEMORY)
    }

    pub(crate) fn filled<T: Copy>(
        &mut self,
        count: usize,
        item: T,
    ) -> Result<&'static mut [T], Status> {
        Ok(fill(self.uninit(count)?, item))
    }
}

pub(crate) fn fill<T: Copy>(items: &mut [MaybeUninit<T>], item: T) -> &mut [T] {
    items.fill(MaybeUninit::new(item));
    // SAFETY: all were just written, and `MaybeUninit<T>` has the layout of `T`.
    unsafe { &mut *(core::ptr::from_mut(items) as *mut [T]) }
}

/// The sizes of a [`Storage`].
pub(crate) struct StorageSizes {
    pub(crate) slots: [usize; 3],
    pub(crate) text: usize,
    pub(crate) bytes: usize,
}

impl StorageSizes {
    pub(crate) fn room(&self) -> Result<usize, Status> {
        let [schemas, strings, stacks] = self.slots.map(room::<Slot>);
        let [text, bytes] = [self.text, self.bytes].map(room::<u8>);
        total(&[schemas, strings, stacks, room::<Text>(1), text, bytes])
    }

    pub(crate) fn place(&self, block: &mut Block) -> Result<Storage<'static>, Status> {
        let [schemas, strings, stacks] = self.slots.map(|count| block.filled(count, Slot::EMPTY));
        let text = block.one()?.write(Text::new(block.uninit(self.text)?));
        let bytes = block.filled(self.bytes, 0)?;
        Ok(Storage::with_text_buffer(schemas?, strings?, stacks?, text, bytes))
    }
}
