//! The build ids of the files that a recording has sampled.

use nom::Parser;

use super::CpuMode;
use crate::wire::c_string::until_nul;
use crate::wire::clip;
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, array, take};

/// A bit of an entry's `misc`.
const HAS_BUILD_ID_LEN: u16 = 1 << 15;

/// The build ids of the files that were sampled, which have been checked whole.
#[derive(Clone, Copy, Debug)]
pub struct BuildIds<'a> {
    entries: &'a [u8],
    order: ByteOrder,
}

/// One of [`BuildIds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildId<'a> {
    /// Whose file it is.
    pub mode: CpuMode,
    /// The file.
    pub path: &'a [u8],
    /// Before 5.11, perf filled one that is shorter than 20 bytes with zeros.
    pub id: &'a [u8],
}

impl<'a> BuildIds<'a> {
    pub(super) fn parse(entries: &'a [u8], order: ByteOrder) -> Option<Self> {
        let mut rest = Self { entries, order };
        while !rest.entries.is_empty() {
            rest.next()?;
        }
        Some(Self { entries, order })
    }

    /// Each is laid out as a record.
    fn entry(&self) -> Parsed<'a, BuildId<'a>> {
        let short = |input| self.order.u16(input);
        let (_, (_, misc, size)) = (array::<4>, short, short).parse(self.entries)?;
        let (rest, entry) = take(self.entries, size.into())?;
        let (_, (_header_and_pid, id, [len, ..], path)) =
            (array::<12>, |input| take(input, 20), array::<4>, until_nul).parse(entry)?;
        let id = if misc & HAS_BUILD_ID_LEN == 0 { id } else { clip(id, len.into()) };
        Ok((rest, BuildId { mode: CpuMode::of(misc), path, id }))
    }
}

impl<'a> Iterator for BuildIds<'a> {
    type Item = BuildId<'a>;

    fn next(&mut self) -> Option<BuildId<'a>> {
        let entry;
        (self.entries, entry) = self.entry().ok()?;
        Some(entry)
    }
}
