//! The formats, and which code reads each. A new format touches this file and its own folder.

use std::io::Write;
use std::str::FromStr;

use crate::reader::Run;
use crate::{Consumer, Error, Input, Options, cells, dial9, eventheader, pprof};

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
        //
    ];

    /// Its name on the command line.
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
    pub(crate) fn detect(input: &mut Input<'_>, options: &Options) -> Self {
        let start = input.peek(8);
        if let Some(format) = options.format {
            return format;
        }
        if dial9::has_magic(start) {
            return Self::Dial9;
        }
        if tracewire::perf::has_magic(start) {
            return Self::Perf;
        }
        if eventheader::is_dat(input) {
            return Self::EventHeader;
        }
        #[cfg(feature = "hdf5")]
        if crate::hdf5::has_magic(input) {
            return Self::Hdf5;
        }
        // A stream that is joined in the middle has no magic.
        if options.recover {
            return Self::Dial9;
        }
        #[cfg(feature = "hdf5")]
        if crate::hdf5::has_user_block(input) {
            return Self::Hdf5;
        }
        if pprof::may_begin(input) {
            return Self::Pprof;
        }
        // The dial9 decoder names the bad magic.
        Self::Dial9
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
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        match self {
            Self::Dial9 => dial9::dump(input, run, out),
            #[cfg(feature = "hdf5")]
            Self::Hdf5 => Err(crate::hdf5::has_no_events()),
            Self::Pprof | Self::Cells | Self::QueryResult => Err(Error::Usage(format!(
                "the input is read as {}, whose reference tool has no JSON; `cat` prints its events",
                self.name()
            ))),
            Self::EventHeader => eventheader::dump(eventheader::dat, input, run, out),
            Self::Perf => eventheader::dump(eventheader::perf, input, run, out),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let format = Self::ALL.iter().find(|format| format.name() == name);
        format.copied().ok_or_else(|| Error::Usage(format!("{name:?} is not a format")))
    }
}
