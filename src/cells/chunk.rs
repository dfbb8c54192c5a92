//! One chunk: its grammar, and its cells once it has been checked.

use core::hint::select_unpredictable;
use core::slice;

use nom::Parser;

use super::Cell;
use super::layout::{ALIGN, FLOAT, Layout, STRING, words_after};
use super::strings::{Strings, count};
use crate::invariant::{Assumed, Bounded};
use crate::wire::read::{le_u32, take};
use crate::wire::to_len;
use crate::{CellsErrorKind, Error, ErrorKind, Limits};

/// The cells of one chunk. It has been checked whole, so the iterator cannot fail.
#[derive(Clone, Debug)]
pub struct Chunk<'a> {
    tags: slice::Iter<'a, u8>,
    numbers: &'a [[u8; 8]],
    /// How many four-byte words of `numbers` have been read.
    words: usize,
    strings: Strings<'a>,
}

impl<'a> Chunk<'a> {
    /// Checks the chunk that begins `input`, at `offset` in its stream. Gives the rest of `input`.
    pub(super) fn parse(
        input: &'a [u8],
        offset: u64,
        layout: Layout,
        limits: Limits,
    ) -> Result<(&'a [u8], Self), Error> {
        let fault = |kind, detail: u64| Error::new(kind, offset).with_detail(detail);
        let cut = |_| Error::new(ErrorKind::Truncated, offset);

        let (body, (len, cells)) = (le_u32, le_u32).parse(input).map_err(cut)?;
        if to_len(len) > limits.max_frame_len() {
            return Err(Error::new(ErrorKind::FrameTooLarge, offset).under(&limits, to_len(len)));
        }
        let strings_len = to_len(len)
            .checked_sub(layout.fixed_len())
            .filter(|len| len.is_multiple_of(ALIGN))
            .ok_or(fault(ErrorKind::Cells(CellsErrorKind::BadChunkLength), len.into()))?;
        let too_many = fault(ErrorKind::Cells(CellsErrorKind::TooManyCells), cells.into());
        let unused_tags = layout.max_cells().checked_sub(to_len(cells)).ok_or(too_many)?;

        let area = |len| move |input| take(input, len);
        let (rest, (tags, _, numbers, strings)) = (
            area(to_len(cells)),
            area(unused_tags),
            area(layout.payload_size()),
            area(strings_len),
        )
            .parse(body)
            .map_err(cut)?;

        let tag = tags.iter().copied().fold(0, u8::max);
        if tag > STRING {
            return Err(fault(ErrorKind::Cells(CellsErrorKind::UnknownCellTag), tag.into()));
        }
        if tags.iter().copied().fold(0, words_after) > numbers.len() / 4 {
            return Err(too_many);
        }
        if !holds_exactly(strings, count(tags, STRING)) {
            return Err(fault(ErrorKind::Cells(CellsErrorKind::CellMismatch), STRING.into()));
        }
        let (numbers, strings) = (numbers.as_chunks().0, Strings::new(strings));
        Ok((rest, Self { tags: tags.iter(), numbers, words: 0, strings }))
    }
}

/// Whether `area` is `strings` strings and then padding. Anything more is a string that held a NUL,
/// which has shifted those after it, or a sign of the wrong [`Layout`].
#[inline]
fn holds_exactly(area: &[u8], strings: usize) -> bool {
    match count(area, 0).checked_sub(strings) {
        _ if strings == 0 => area.is_empty(),
        Some(padding @ ..ALIGN) => {
            area.iter().rev().take_while(|&&byte| byte == 0).nth(padding).is_some()
        }
        _ => false,
    }
}

impl<'a> Iterator for Chunk<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        let tag = *self.tags.next()?;
        if tag == STRING {
            return self.strings.next().assumed().map(Cell::Text);
        }
        // Both kinds of number take one path, so that mixed cells cost one guessed branch, not two.
        let is_float = usize::from(tag & FLOAT);
        let at = self.words.plus(is_float) & !is_float;
        let pair = u64::from_le_bytes(*self.numbers.get(at / 2).assumed()?);
        self.words = at.plus(is_float).plus(1);
        let integer = if at.is_multiple_of(2) { pair & 0xffff_ffff } else { pair >> 32 };
        let (float, integer) = (f64::from_bits(pair), integer.cast_signed());
        Some(select_unpredictable(tag == FLOAT, Cell::Float(float), Cell::Integer(integer)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.tags.size_hint()
    }
}

impl ExactSizeIterator for Chunk<'_> {}
