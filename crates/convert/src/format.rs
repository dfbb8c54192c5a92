//! The formats, and which code reads each. A new format touches this file and its own folder.

use std::fmt;
use std::io::Write;
use std::str::FromStr;

use crate::input::{Input, foreign};
use crate::reader::Run;
use crate::{Consumer, Error, Options, Status, cells, dial9, eventheader, pprof};

/// How much of an input with no magic is looked at: as far as the magic behind a user block of 64 KiB.
const LOOK_AHEAD: usize = (64 << 10) + 8;

/// A format that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// dial9 traces.
    Dial9,
    /// HDF5, which has datasets in place of events.
    #[cfg(feature = "hdf5")]
    Hdf5,
    /// pprof profiles.
    Pprof,
    /// The chunks of Perfetto's prototype for cells.
    Cells,
    /// Perfetto's `QueryResult` messages.
    QueryResult,
    /// EventHeader events in a `.dat` file.
    EventHeader,
    /// perf.data, in file or pipe mode.
    Perf,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Dial9,
        #[cfg(feature = "hdf5")]
        Self::Hdf5,
        Self::Pprof,
        Self::Cells,
        Self::QueryResult,
        Self::EventHeader,
        Self::Perf,
    ];

    /// Its name, such as `query-result`, which it also displays as and parses from.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dial9 => "dial9",
            #[cfg(feature = "hdf5")]
            Self::Hdf5 => "hdf5",
            Self::Pprof => "pprof",
            Self::Cells => "cells",
            Self::QueryResult => "query-result",
            Self::EventHeader => "eventheader",
            Self::Perf => "perf",
        }
    }

    /// The format that was asked for, or else the one whose magic the input begins with.
    pub(crate) fn detect(input: &mut Input<'_>, options: &Options) -> Result<Self, Error> {
        let start = input.peek(8);
        if let Some(format) = options.format {
            return Ok(format);
        }
        if dial9::has_magic(start) {
            return Ok(Self::Dial9);
        }
        if tracewire::perf::has_magic(start) {
            return Ok(Self::Perf);
        }
        if eventheader::is_dat(input) {
            return Ok(Self::EventHeader);
        }
        #[cfg(feature = "hdf5")]
        if crate::hdf5::has_magic(input) {
            return Ok(Self::Hdf5);
        }
        // A trace that is joined in the middle has no magic. It may be live, so nothing waits for
        // more of it than its first header.
        let is_joined = options.recover && dial9::header_comes_within(input, LOOK_AHEAD);
        if !is_joined {
            input.peek(LOOK_AHEAD);
        }
        #[cfg(feature = "hdf5")]
        if crate::hdf5::has_user_block(input) {
            return Ok(Self::Hdf5);
        }
        let start = input.peek(0);
        if let Some(error) = foreign::error(start) {
            return Err(error);
        }
        if !options.recover {
            return if pprof::may_begin(start) { Ok(Self::Pprof) } else { Err(unknown()) };
        }
        let is_profile = pprof::begins_surely(start)
            || !is_joined && pprof::is_protobuf_throughout(input, options.limits.max_storage());
        Ok(if is_profile { Self::Pprof } else { Self::Dial9 })
    }

    pub(crate) fn read(
        self,
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        match self {
            Self::Dial9 => dial9::read(input, run, consumer),
            #[cfg(feature = "hdf5")]
            Self::Hdf5 => crate::hdf5::list(input, run, consumer),
            Self::Pprof => pprof::read(input, run, consumer),
            Self::Cells => cells::read_chunks(input, run, consumer),
            Self::QueryResult => cells::read_query_result(input, run, consumer),
            Self::EventHeader => eventheader::read(eventheader::dat, input, run, consumer),
            Self::Perf => eventheader::read(eventheader::perf, input, run, consumer),
        }
    }

    pub(crate) fn dump(
        self,
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        field_tags: bool,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        match self {
            Self::Dial9 => dial9::dump(input, run, out),
            #[cfg(feature = "hdf5")]
            Self::Hdf5 => Err(crate::hdf5::has_no_events()),
            Self::Pprof | Self::Cells | Self::QueryResult => Err(Error::Usage(format!(
                "the input is read as {self}, whose reference tool has no JSON; `cat` prints its events"
            ))),
            Self::EventHeader => eventheader::dump(eventheader::dat, input, run, field_tags, out),
            Self::Perf => eventheader::dump(eventheader::perf, input, run, field_tags, out),
        }
    }
}

/// For input that [`Format::detect`] cannot place.
pub(crate) fn unknown() -> Error {
    let message = "at byte 0: the input is not in a format that is known by its first bytes";
    Error::input(Status::Malformed, tracewire::ErrorKind::BadMagic.name(), message)
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let format = Self::ALL.iter().find(|format| format.name() == name);
        format.copied().ok_or_else(|| Error::Usage(format!("{name:?} is not a format")))
    }
}
