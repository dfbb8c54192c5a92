//! The error of a reader.

use core::fmt;

use crate::Error;

/// Why a reader stopped: the trace is at fault, or the source failed with an `E`.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ReadError<E> {
    /// The bytes that were read do not decode.
    Decode(Error),
    /// The source failed. Nothing is lost, so the call can be made again.
    Io(E),
}

impl<E> From<Error> for ReadError<E> {
    fn from(error: Error) -> Self {
        Self::Decode(error)
    }
}

impl<E: fmt::Display> fmt::Display for ReadError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for ReadError<E> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match self {
            Self::Decode(_) => None,
            Self::Io(error) => error.source(),
        }
    }
}
