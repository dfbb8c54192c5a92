//! Cuts the caller's one block of memory into the parts that a decoder or an encoder needs.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use tracewire::dial9::{Slot, Storage};
use tracewire::heapless::String;
use tracewire::heapless::string::StringView;

use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_BAD_MEMORY, TW_NULL_POINTER};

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
        total(&[schemas, strings, stacks, room::<u8>(self.text()?.size), room::<u8>(self.bytes)])
    }

    pub(crate) fn place(&self, block: &mut Block) -> Result<Storage<'static>, Status> {
        let [schemas, strings, stacks] = self.slots.map(|count| block.filled(count, Slot::EMPTY));
        let text = (self.text()?.place)(block)?;
        Ok(Storage::new(schemas?, strings?, stacks?, text, block.filled(self.bytes, 0)?))
    }

    fn text(&self) -> Result<&'static TextClass, Status> {
        TEXT_CLASSES.iter().find(|class| class.capacity >= self.text).ok_or(TW_BAD_ARGUMENT)
    }
}

/// A `StringView` can only be borrowed from a `String<N>`, so text comes in a few capacities.
struct TextClass {
    capacity: usize,
    size: usize,
    place: fn(&mut Block) -> Result<&'static mut StringView, Status>,
}

macro_rules! text_classes {
    ($($power:literal)*) => {
        &[$(TextClass {
            capacity: 1 << $power,
            size: size_of::<String<{ 1 << $power }>>(),
            place: place_text::<{ 1 << $power }>,
        }),*]
    };
}

/// cbindgen:ignore
static TEXT_CLASSES: &[TextClass] =
    text_classes!(4 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);

/// Writing `String::new()` could build all `N` bytes on the stack first, so it is zeroed in place.
fn place_text<const N: usize>(block: &mut Block) -> Result<&'static mut StringView, Status> {
    // A `String` is a length and bytes that need no value. This stops the build if that changes.
    const {
        assert!(size_of::<String<N>>() == N + size_of::<usize>());
        // SAFETY: the compiler checks the value of a constant.
        core::mem::forget(unsafe { core::mem::zeroed::<String<16>>() });
    }
    let text = block.one::<String<N>>()?;
    // SAFETY: the write stays within `text`, and all zeros is the empty string, as checked above.
    Ok(unsafe {
        text.as_mut_ptr().write_bytes(0, 1);
        text.assume_init_mut()
    })
}
