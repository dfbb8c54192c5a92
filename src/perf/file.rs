//! The file header, and the sections that it points to in file mode.

use nom::Parser;

use super::{Attr, feature};
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, fail, take};
use crate::{ErrorKind, PerfErrorKind};

pub(super) const MAGIC: u64 = u64::from_le_bytes(*b"PERFILE2");
pub(super) const PIPE_HEADER_LEN: u64 = 16;
pub(super) const FILE_HEADER_LEN: u64 = 104;
pub(super) const RECORD_HEADER_LEN: usize = 8;
pub(super) const SECTION_LEN: u16 = 16;
/// An entry of the attrs section is an attr, and then the section of its ids.
pub(super) const MIN_ENTRY_LEN: u16 = Attr::MIN_SIZE + SECTION_LEN;

/// The magic, which gives the byte order.
#[inline]
pub(super) fn magic(input: &[u8]) -> Parsed<'_, ByteOrder> {
    let begins = |magic: [u8; 8]| input.iter().zip(magic).all(|(&byte, magic)| byte == magic);
    let order = if begins(MAGIC.to_le_bytes()) {
        ByteOrder::Little
    } else if begins(MAGIC.to_be_bytes()) {
        ByteOrder::Big
    } else {
        return Err(fail(ErrorKind::BadMagic));
    };
    Ok((take(input, 8)?.0, order))
}

/// A range of the input.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Section {
    pub(super) start: u64,
    pub(super) end: u64,
}

impl Section {
    /// A section of the file that begins at `base`.
    pub(super) fn parse(input: &[u8], base: u64, order: ByteOrder) -> Parsed<'_, Self> {
        let (input, offset) = order.u64(input)?;
        let (input, len) = order.u64(input)?;
        let end = base.checked_add(offset).and_then(|start| start.checked_add(len));
        let end = end.ok_or(fail(ErrorKind::Perf(PerfErrorKind::BadPerfHeader)))?;
        Ok((input, Self { start: end.saturating_sub(len), end }))
    }

    pub(super) const fn len(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }
}

/// Where a file in file mode keeps its parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) entry_len: u64,
    pub(super) attrs: Section,
    pub(super) data: Section,
    /// The features that have a section. Every one that we read is among the first 64.
    pub(super) first_features: u64,
    pub(super) feature_count: u32,
}

/// The byte order, and the layout unless the file is in pipe mode.
pub(super) fn header(input: &[u8], base: u64) -> Parsed<'_, (ByteOrder, Option<Layout>)> {
    let (rest, order) = magic(input)?;
    let word = |input| order.u64(input);
    let section = |input| Section::parse(input, base, order);
    let rest = match word(rest)? {
        (rest, PIPE_HEADER_LEN) => return Ok((rest, (order, None))),
        (rest, FILE_HEADER_LEN..) => rest,
        _ => return Err(fail(ErrorKind::Perf(PerfErrorKind::BadPerfHeader))),
    };
    let (rest, (entry_len, attrs, data, _unused, features)) =
        (word, section, section, (word, word), (word, word, word, word)).parse(rest)?;
    if entry_len < MIN_ENTRY_LEN.into() || attrs.len().checked_rem(entry_len) != Some(0) {
        return Err(fail(ErrorKind::Perf(PerfErrorKind::BadPerfHeader)));
    }
    let feature_count = <[u64; 4]>::from(features)
        .iter()
        .fold(0u32, |count, word| count.saturating_add(word.count_ones()));
    // The mask is an array of `long`, so a 32-bit big-endian machine has the halves of a word swapped.
    let has_hostname = |mask: u64| mask & (1 << feature::HOSTNAME) != 0;
    let (first, swapped) = (features.0, features.0.rotate_left(32));
    let is_swapped = order == ByteOrder::Big && !has_hostname(first) && has_hostname(swapped);
    let first_features = if is_swapped { swapped } else { first };
    let layout = Layout { entry_len, attrs, data, first_features, feature_count };
    Ok((rest, (order, Some(layout))))
}
