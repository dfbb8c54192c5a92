//! The records of the data section, or of a whole file in pipe mode.

use super::file::RECORD_HEADER_LEN;
use super::sideband::{COMM, DEFERRED_CALLCHAIN, EXIT, FORK, MMAP, MMAP2, SWITCH, SWITCH_CPU_WIDE};
use super::{Attr, SidebandRecord, Words};
use crate::invariant::Assumed;
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, Stop, cause, fail, take, within};
use crate::{ErrorKind, Limits, PerfErrorKind, wire};

const LOST: u32 = 2;
pub(super) const SAMPLE: u32 = 9;
const LOST_SAMPLES: u32 = 13;
pub(super) const ATTR: u32 = 64;
pub(super) const TRACING_DATA: u32 = 66;
const BUILD_ID: u32 = 67;
pub(super) const FINISHED_ROUND: u32 = 68;
const AUX_DATA: u32 = 71;
const STAT: u32 = 76;
pub(super) const FEATURE: u32 = 80;
const COMPRESSED: u32 = 81;
pub(super) const FINISHED_INIT: u32 = 82;
const COMPRESSED_2: u32 = 83;

/// In `misc`: the samples were not lost, but left out by a BPF filter, as the user asked.
const ARE_FILTERED: u16 = 1 << 15;

pub(super) enum Record<'a> {
    /// With its `misc`.
    Sample(&'a [u8], u16),
    Sideband(SidebandRecord<'a>),
    /// With its header.
    BuildId(&'a [u8]),
    /// A counter's value, from `perf stat record`.
    Stat,
    /// A record of the kernel's buffer overflowing, by this many records.
    Lost(u64),
    /// Samples that were dropped, or a total of those that `Lost` has told of already.
    LostSamples(u64),
    Attr(Attr, Words<'a>),
    Feature(u64, &'a [u8]),
    /// This many bytes of hardware trace follow the record.
    AuxData(u64),
    Compressed(&'a [u8]),
    Other,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn parse(input: &'a [u8], order: ByteOrder, limits: &Limits) -> Parsed<'a, Self> {
        let (rest, header) = take(input, RECORD_HEADER_LEN)?;
        let (header, kind) = order.u32(header)?;
        let (header, misc) = order.u16(header)?;
        let (_, size) = order.u16(header)?;
        let len = usize::from(size)
            .checked_sub(RECORD_HEADER_LEN)
            .ok_or(fail(ErrorKind::Perf(PerfErrorKind::BadRecord)))?;
        within(limits, size.into())?;
        let (rest, body) = take(rest, len)?;
        let malformed = |stop| fail(cause(stop, ErrorKind::Perf(PerfErrorKind::BadRecord)));
        if kind == TRACING_DATA {
            // Its bytes follow the record, and are not counted in its size.
            let (_, len) = order.u32(body).map_err(malformed)?;
            let (rest, data) = take(rest, within(limits, len.into())?)?;
            return Ok((rest, Self::Feature(super::feature::TRACING_DATA.into(), data)));
        }
        if kind == BUILD_ID {
            return Ok((rest, Self::BuildId(wire::clip(input, size.into()))));
        }
        Ok((rest, Self::from_body(kind, misc, body, order).map_err(malformed)?))
    }

    #[inline]
    fn from_body(kind: u32, misc: u16, body: &'a [u8], order: ByteOrder) -> Result<Self, Stop> {
        Ok(match kind {
            SAMPLE => Self::Sample(body, misc),
            MMAP | COMM | EXIT | FORK | MMAP2 | SWITCH | SWITCH_CPU_WIDE | DEFERRED_CALLCHAIN => {
                Self::Sideband(SidebandRecord { kind, misc, body })
            }
            STAT => Self::Stat,
            LOST => Self::Lost(order.u64(take(body, 8)?.0)?.1),
            LOST_SAMPLES if misc & ARE_FILTERED == 0 => Self::LostSamples(order.u64(body)?.1),
            ATTR => {
                let (ids, attr) = Attr::parse(body, order)?;
                Self::Attr(attr, Words::new(ids, order))
            }
            FEATURE => order.u64(body).map(|(data, number)| Self::Feature(number, data))?,
            AUX_DATA => Self::AuxData(order.u64(body)?.1),
            COMPRESSED => Self::Compressed(body),
            COMPRESSED_2 => {
                let (padded, len) = order.u64(body)?;
                Self::Compressed(take(padded, wire::to_len(len))?.1)
            }
            _ => Self::Other,
        })
    }
}

/// The zeros that bring `len` bytes to a multiple of 8.
pub(super) fn padding(len: usize) -> &'static [u8] {
    [0; 7].get(..len.wrapping_neg() % 8).assumed_or(&[])
}
