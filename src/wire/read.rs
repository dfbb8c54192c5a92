//! Streaming leaf parsers for nom's combinators.
//!
//! nom's own `take` and `length_data` leave panic paths in the binary, and its integer parsers cost
//! two to four times as much as these.

use nom::Needed;

use crate::error::Clue;
use crate::invariant::{self, Bounded};
use crate::{Error, ErrorKind, Resource};

/// nom's error type here. It carries no offset: the decoder knows where the frame began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// With dial9 alone it is one word, and moves in one register.
#[repr(align(4))]
pub(crate) struct Fault {
    pub(crate) kind: ErrorKind,
    clue: Clue,
    detail: u16,
    /// The length of a record that is too large, as far as 32 bits can say.
    #[cfg(feature = "eventheader")]
    record_len: u32,
}

impl Fault {
    #[inline]
    pub(crate) const fn bad_magic(clue: Clue) -> Self {
        Self { clue, ..Self::new(ErrorKind::BadMagic) }
    }

    #[inline]
    pub(crate) const fn new(kind: ErrorKind) -> Self {
        Self {
            kind,
            clue: Clue::None,
            detail: 0,
            #[cfg(feature = "eventheader")]
            record_len: 0,
        }
    }

    /// With the tag, type, id or version at fault.
    #[inline]
    pub(crate) const fn with_detail(kind: ErrorKind, detail: u16) -> Self {
        Self { clue: Clue::Detail, detail, ..Self::new(kind) }
    }

    #[inline]
    pub(crate) fn at(self, offset: u64) -> Error {
        Error::new(self.kind, offset).with_clue(self.clue, self.detail.into())
    }
}

impl From<Resource> for Fault {
    #[inline]
    fn from(resource: Resource) -> Self {
        Self::new(ErrorKind::StorageFull(resource))
    }
}

impl From<Fault> for Stop {
    #[inline]
    fn from(fault: Fault) -> Self {
        Self::Failure(fault)
    }
}

impl<I> nom::error::ParseError<I> for Fault {
    /// Combinators such as `alt` and `verify` would lose the cause here, so no grammar with this error type uses them.
    fn from_error_kind(_: I, _: nom::error::ErrorKind) -> Self {
        invariant::broken();
        Self::new(ErrorKind::Internal)
    }

    fn append(_: I, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

/// Lets `map_res` fail with a cause of the grammar's own.
impl<I> nom::error::FromExternalError<I, Self> for Fault {
    #[inline]
    fn from_external_error(_: I, _: nom::error::ErrorKind, fault: Self) -> Self {
        fault
    }
}

/// Why a parser gave no value: it needs more bytes, or it met a fault.
pub(crate) type Stop = nom::Err<Fault>;

/// The rest of the input and a value, or a [`Stop`].
pub(crate) type Parsed<'a, T> = Result<(&'a [u8], T), Stop>;

/// Stops a parser for good.
#[inline]
pub(crate) const fn fail(kind: ErrorKind) -> Stop {
    nom::Err::Failure(Fault::new(kind))
}

/// Stops a parser until `input` has grown to `len` bytes.
#[inline]
pub(crate) fn need(len: usize, input: &[u8]) -> Stop {
    nom::Err::Incomplete(Needed::new(len.saturating_sub(input.len())))
}

/// The length that `input` must have for a parser that asked for `more`.
#[inline]
pub(crate) fn needed_len(input: &[u8], more: Needed) -> usize {
    input.len().saturating_add(if let Needed::Size(more) = more { more.get() } else { 1 })
}

/// Why a parser stopped, where no more bytes can come and running out of them means `short`.
#[cfg(feature = "eventheader")]
#[inline]
pub(crate) const fn cause(stop: Stop, short: ErrorKind) -> ErrorKind {
    match stop {
        nom::Err::Incomplete(_) => short,
        nom::Err::Error(fault) | nom::Err::Failure(fault) => fault.kind,
    }
}

/// The length of a record or a section, unless it is over the limit.
#[cfg(feature = "eventheader")]
#[inline]
pub(crate) fn within(limits: &crate::Limits, len: u64) -> Result<usize, Stop> {
    let record_len = len.try_into().unwrap_or(u32::MAX);
    let too_large = Fault { record_len, ..Fault::new(ErrorKind::FrameTooLarge) };
    Some(super::to_len(len)).filter(|&len| len <= limits.max_frame_len()).ok_or(too_large.into())
}

/// The length that [`within`] refused, or 0 if the parser stopped for another reason.
#[cfg(feature = "eventheader")]
pub(crate) fn refused_len(stop: &Stop) -> usize {
    if let nom::Err::Failure(fault) = stop { super::to_len(fault.record_len) } else { 0 }
}

#[inline]
pub(crate) fn take(input: &[u8], len: usize) -> Parsed<'_, &[u8]> {
    input.split_at_checked(len).map(|(taken, rest)| (rest, taken)).ok_or_else(|| need(len, input))
}

#[inline]
pub(crate) fn array<const N: usize>(input: &[u8]) -> Parsed<'_, [u8; N]> {
    input.split_first_chunk().map(|(bytes, rest)| (rest, *bytes)).ok_or_else(|| need(N, input))
}

#[inline]
pub(crate) fn byte(input: &[u8]) -> Parsed<'_, u8> {
    array(input).map(|(rest, [byte])| (rest, byte))
}

#[inline]
pub(crate) fn le_u16(input: &[u8]) -> Parsed<'_, u16> {
    array(input).map(|(rest, bytes)| (rest, u16::from_le_bytes(bytes)))
}

#[inline]
pub(crate) fn le_u24(input: &[u8]) -> Parsed<'_, u32> {
    array(input).map(|(rest, [a, b, c])| (rest, u32::from_le_bytes([a, b, c, 0])))
}

#[inline]
pub(crate) fn le_u32(input: &[u8]) -> Parsed<'_, u32> {
    array(input).map(|(rest, bytes)| (rest, u32::from_le_bytes(bytes)))
}

#[inline]
pub(crate) fn le_u64(input: &[u8]) -> Parsed<'_, u64> {
    array(input).map(|(rest, bytes)| (rest, u64::from_le_bytes(bytes)))
}

/// Unsigned LEB128. Padding is fine; an eleventh byte or a 65th bit is not.
#[inline]
pub(crate) fn varint(input: &[u8]) -> Parsed<'_, u64> {
    let (mut rest, mut value, mut scale) = (input, 0, 1u64);
    loop {
        let next;
        (rest, next) = byte(rest)?;
        if scale == 1 << 63 && next > 1 {
            return Err(fail(ErrorKind::VarintOverflow));
        }
        // A shift by a variable would call a library routine on a 32-bit core.
        value = u64::from(next & 0x7f).wrapping_mul(scale).plus(value);
        if next < 0x80 {
            return Ok((rest, value));
        }
        scale <<= 7;
    }
}
