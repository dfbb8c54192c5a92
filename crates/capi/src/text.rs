//! A string in the caller's memory.

use core::mem::MaybeUninit;

use tracewire::dial9::TextBuffer;

pub(crate) struct Text {
    /// The first `len` have been written, and are UTF-8.
    bytes: &'static mut [MaybeUninit<u8>],
    len: usize,
}

impl Text {
    pub(crate) fn new(bytes: &'static mut [MaybeUninit<u8>]) -> Self {
        Self { bytes, len: 0 }
    }
}

impl TextBuffer for Text {
    fn as_str(&self) -> &str {
        // SAFETY: only `push_str` raises `len`, over a whole `str` that it has copied into `bytes`.
        unsafe {
            str::from_utf8_unchecked(core::slice::from_raw_parts(
                self.bytes.as_ptr().cast(),
                self.len,
            ))
        }
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }

    fn push_str(&mut self, text: &str) {
        let end = self.len.saturating_add(text.len());
        if let Some(room) = self.bytes.get_mut(self.len..end) {
            room.iter_mut().zip(text.bytes()).for_each(|(to, byte)| _ = to.write(byte));
            self.len = end;
        }
    }

    fn clear(&mut self) {
        self.len = 0;
    }
}
