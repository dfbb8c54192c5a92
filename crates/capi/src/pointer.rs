//! Turns C's pointers into Rust's references, or into an error.

use core::ffi::{CStr, c_char};

use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_NULL_POINTER};

/// Bytes or text, with no terminating zero. `data` may be NULL if `len` is 0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Bytes {
    /// The first byte.
    pub data: *const u8,
    /// The number of bytes.
    pub len: usize,
}

impl From<&[u8]> for Bytes {
    /// Never a dangling pointer, which C may not pass to `memcmp` or `printf` even with no length.
    fn from(bytes: &[u8]) -> Self {
        let data = if bytes.is_empty() { c"".as_ptr().cast() } else { bytes.as_ptr() };
        Self { data, len: bytes.len() }
    }
}

/// A pointer that Rust sees as an optional reference.
pub(crate) fn given<T>(pointer: Option<T>) -> Result<T, Status> {
    pointer.ok_or(TW_NULL_POINTER)
}

/// Checks what can be checked of an array that is not empty.
pub(crate) fn check_array<T>(data: *const T, len: usize) -> Result<(), Status> {
    match core::alloc::Layout::array::<T>(len) {
        _ if data.is_null() => Err(TW_NULL_POINTER),
        Ok(_) if data.is_aligned() => Ok(()),
        _ => Err(TW_BAD_ARGUMENT),
    }
}

/// # Safety
///
/// `data` is null, or points to `len` items that do not change for `'a`.
pub(crate) unsafe fn slice<'a, T>(data: *const T, len: usize) -> Result<&'a [T], Status> {
    if len == 0 {
        return Ok(&[]);
    }
    check_array(data, len)?;
    // SAFETY: it is not null, is aligned and is not too long; the caller promises the rest.
    Ok(unsafe { core::slice::from_raw_parts(data, len) })
}

/// # Safety
///
/// As for [`slice`].
pub(crate) unsafe fn text<'a>(bytes: Bytes) -> Result<&'a str, Status> {
    // SAFETY: the caller makes the same promise.
    str::from_utf8(unsafe { slice(bytes.data, bytes.len) }?).map_err(|_| TW_BAD_ARGUMENT)
}

/// # Safety
///
/// `name` is null, or points to a string that ends in a zero and does not change for `'a`.
pub(crate) unsafe fn name<'a>(name: *const c_char) -> Result<&'a str, Status> {
    if name.is_null() {
        return Err(TW_NULL_POINTER);
    }
    // SAFETY: it is not null, and the caller promises the rest.
    unsafe { CStr::from_ptr(name) }.to_str().map_err(|_| TW_BAD_ARGUMENT)
}
