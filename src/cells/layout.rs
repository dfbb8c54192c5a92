//! The fixed part of a chunk.

use crate::invariant::Bounded;

/// The chunk's length and its number of cells, as two `u32`s.
const HEADER_LEN: usize = 8;

/// What a chunk's length, its areas and its floats are aligned to.
pub(super) const ALIGN: usize = 8;

pub(super) const INTEGER: u8 = 0;
pub(super) const FLOAT: u8 = 1;
pub(super) const STRING: u8 = 2;

/// The sizes of a chunk's two fixed areas. Files do not record them, so both sides must agree.
///
/// ```
/// use tracewire::cells::Layout;
///
/// assert_eq!(Layout::new(512, 2048), Some(Layout::DEFAULT));
/// assert_eq!(Layout::new(500, 2048), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    bitmap_size: usize,
    payload_size: usize,
}

impl Layout {
    /// 512 bytes for the header and the tags, and 2048 for numbers.
    pub const DEFAULT: Self = Self { bitmap_size: 512, payload_size: 2048 };

    /// The prototype's `BITMAP_SIZE` and `INT_PAYLOAD_SIZE`.
    ///
    /// `None` unless they are multiples of 8, at least 16 and 8, and together within
    /// [`Limits::FRAME_LEN_CEILING`](crate::Limits::FRAME_LEN_CEILING).
    pub const fn new(bitmap_size: usize, payload_size: usize) -> Option<Self> {
        let layout = Self { bitmap_size, payload_size };
        let is_sound = (bitmap_size | payload_size).is_multiple_of(ALIGN)
            && bitmap_size > HEADER_LEN
            && payload_size > 0
            && layout.fixed_len() <= crate::Limits::FRAME_LEN_CEILING;
        if is_sound { Some(layout) } else { None }
    }

    /// The bytes for the header and the tags, one for each cell.
    pub(super) const fn bitmap_size(&self) -> usize {
        self.bitmap_size
    }

    /// The bytes for numbers.
    pub(super) const fn payload_size(&self) -> usize {
        self.payload_size
    }

    pub(super) const fn max_cells(&self) -> usize {
        self.bitmap_size.saturating_sub(HEADER_LEN)
    }

    /// The length of a chunk with no strings.
    pub(super) const fn fixed_len(&self) -> usize {
        self.bitmap_size.saturating_add(self.payload_size)
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// `len`, rounded up to [`ALIGN`].
#[inline]
pub(super) const fn aligned(len: usize) -> usize {
    len.saturating_add(ALIGN - 1) & !(ALIGN - 1)
}

/// How many four-byte words of the number area are in use once a cell with `tag` follows `used`.
///
/// It has no branch, since tags come in no order that a processor could guess.
#[inline]
pub(super) fn words_after(used: usize, tag: u8) -> usize {
    // An integer adds 1. A float adds 3 and rounds down to even. A string adds nothing.
    let step = [1, 3, 0, 0].get(usize::from(tag & 3)).copied().unwrap_or(0);
    used.plus(step) & !usize::from(tag & FLOAT)
}
