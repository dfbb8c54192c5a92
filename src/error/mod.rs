//! The error that every decoder and encoder returns.

mod class;
mod kind;
mod resource;

#[cfg(feature = "cells")]
mod cells;
#[cfg(feature = "ctf")]
mod ctf;
#[cfg(feature = "eventheader")]
mod eventheader;
#[cfg(feature = "link")]
mod link;
#[cfg(feature = "perf")]
mod perf;
#[cfg(feature = "pprof")]
mod pprof;
#[cfg(feature = "protobuf")]
mod protobuf;

use core::fmt;

pub use class::ErrorClass;
pub use kind::ErrorKind;
pub use resource::Resource;

#[cfg(feature = "cells")]
pub use cells::CellsErrorKind;
#[cfg(feature = "ctf")]
pub use ctf::CtfErrorKind;
#[cfg(feature = "eventheader")]
pub use eventheader::EventHeaderErrorKind;
#[cfg(feature = "link")]
pub use link::LinkErrorKind;
#[cfg(feature = "perf")]
pub use perf::PerfErrorKind;
#[cfg(feature = "pprof")]
pub use pprof::PprofErrorKind;
#[cfg(feature = "protobuf")]
pub use protobuf::ProtobufErrorKind;

use crate::Limits;
use crate::invariant::Bounded;

/// Why decoding or encoding stopped, and where.
///
/// It is `Copy` and holds no text, so a program that never prints one links no formatting code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    offset: u64,
    /// The detail, or what was needed.
    number: u64,
    allowed: usize,
    kind: ErrorKind,
    clue: Clue,
}

/// What an error has to say beside its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Clue {
    None,
    Detail,
    /// What a limit allows, and what was needed unless that is 0.
    Excess,
    /// The input begins as dial9 files did before March 2026.
    RetiredMagic,
    /// The input begins as gzip does.
    Gzip,
}

impl Error {
    pub(crate) const fn new(kind: ErrorKind, offset: u64) -> Self {
        Self { offset, number: 0, allowed: 0, kind, clue: Clue::None }
    }

    #[cfg(any(feature = "protobuf", feature = "perf", feature = "link", feature = "ctf"))]
    pub(crate) const fn with_detail(self, detail: u64) -> Self {
        self.with_clue(Clue::Detail, detail)
    }

    pub(crate) const fn with_clue(self, clue: Clue, detail: u64) -> Self {
        Self { number: detail, clue, ..self }
    }

    #[inline]
    pub(crate) fn with_excess(self, needed: usize, allowed: usize) -> Self {
        Self { number: needed.try_into().unwrap_or(u64::MAX), allowed, clue: Clue::Excess, ..self }
    }

    /// Adds the figures, if a frame's length or its depth is the cause. `frame_len` is the least
    /// that the frame takes, or 0 if that is not known.
    #[inline]
    pub(crate) fn under(self, limits: &Limits, frame_len: usize) -> Self {
        match self.kind {
            ErrorKind::FrameTooLarge => self.with_excess(frame_len, limits.max_frame_len()),
            ErrorKind::TooDeep => self.with_excess(limits.max_depth().plus(1), limits.max_depth()),
            _ => self,
        }
    }

    /// The cause.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where in the stream the frame or record at fault begins, or would have begun.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// The tag, type, id or version at fault, for the kinds that have one.
    pub const fn detail(&self) -> Option<u64> {
        if matches!(self.clue, Clue::Detail) { Some(self.number) } else { None }
    }

    /// If a limit was passed, the least that it would have to be. Reading on may show that it has
    /// to be higher still.
    ///
    /// ```
    /// use tracewire::Limits;
    /// use tracewire::dial9::{Decoder, FixedStorage};
    ///
    /// let trace = b"TRC\0\x01\x03\x01\0\0\0\0\0\0\0\x64\0\0\0"; // A pooled string of 100 bytes.
    /// let (mut storage, limits) = (FixedStorage::<0, 1, 0, 100, 0>::new(), Limits::new().with_max_frame_len(64));
    /// let error = Decoder::new(trace, &mut storage).with_limits(limits).next_event().unwrap_err();
    /// assert_eq!((error.needed(), error.allowed()), (Some(113), Some(64)));
    /// ```
    pub const fn needed(&self) -> Option<u64> {
        if matches!(self.clue, Clue::Excess) && self.number > 0 { Some(self.number) } else { None }
    }

    /// If a limit was passed, what it allows.
    pub fn allowed(&self) -> Option<u64> {
        self.allowed.try_into().ok().filter(|_| self.clue == Clue::Excess)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ErrorKind::{UnknownFieldType, UnknownFrameTag, UnsupportedVersion};
        let Self { offset, number, allowed, kind, clue } = *self;
        write!(f, "at byte {offset}: {kind}")?;
        let unit = match kind {
            ErrorKind::TooDeep => "levels",
            ErrorKind::StorageFull(Resource::IndexSlots) => "slots",
            _ => "bytes",
        };
        match (clue, kind) {
            (Clue::None, _) => Ok(()),
            (Clue::Detail, UnknownFrameTag | UnknownFieldType) => write!(f, " ({number:#04x})"),
            (Clue::Detail, _) => write!(f, " ({number})"),
            (Clue::Excess, _) if number == 0 => write!(f, " (the limit is {allowed} {unit})"),
            (Clue::Excess, _) => {
                write!(f, " (it needs at least {number} {unit}, and the limit is {allowed})")
            }
            (Clue::RetiredMagic, _) => {
                f.write_str(" (TOKIOTRC is dial9's retired format, from before March 2026)")
            }
            (Clue::Gzip, _) => f.write_str(" (it looks gzipped: decompress it first)"),
        }?;
        if let UnknownFrameTag | UnknownFieldType | UnsupportedVersion = kind {
            f.write_str("; the producer may be newer than this decoder")?;
        }
        Ok(())
    }
}

impl core::error::Error for Error {}
