//! Reads a file that is all in memory.

use super::{Dialect, Parser, Sample, SampleRecord, Step, Storage};
use crate::{Error, ErrorKind, Limits, PerfErrorKind, wire};

/// Reads the samples of a perf.data file, in either mode, from a slice.
///
/// It refuses the records of `perf record -z` with [`PerfErrorKind::CompressedRecords`](crate::PerfErrorKind::CompressedRecords). To read those,
/// drive a [`Parser`] and a zstd decoder.
#[derive(Debug)]
pub struct Decoder<'a, 's> {
    input: &'a [u8],
    parser: Parser<'s>,
    /// A sample that could not be read, and is tried again so that its error repeats.
    refused: Option<SampleRecord<'a>>,
}

impl<'a, 's> Decoder<'a, 's> {
    /// A decoder over `input`, with the default limits.
    pub fn new(input: &'a [u8], storage: Storage<'s>) -> Self {
        Self { input, parser: Parser::new(storage), refused: None }
    }

    /// Sets the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { parser: self.parser.with_limits(limits), ..self }
    }

    /// Sets how tracepoints' fields are read.
    #[must_use]
    pub fn with_dialect(self, dialect: Dialect) -> Self {
        Self { parser: self.parser.with_dialect(dialect), ..self }
    }

    /// The clock, the count of lost samples, and the storage used.
    pub const fn parser(&self) -> &Parser<'s> {
        &self.parser
    }

    /// The next sample in file order, or `None` at a clean end. An error repeats.
    pub fn next_sample(&mut self) -> Result<Option<Sample<'_>>, Error> {
        let record = match self.refused {
            Some(record) => record,
            None => loop {
                let window = self.input.get(wire::to_len(self.parser.offset())..);
                match self.parser.step(window.unwrap_or_default(), true)? {
                    Step::Sample(record) => break record,
                    Step::Header
                    | Step::FileEnds
                    | Step::Sideband(_)
                    | Step::BuildIds(_)
                    | Step::Progress => {}
                    Step::Compressed(_) => {
                        let offset = self.parser.record_offset();
                        return Err(self.parser.fail(Error::new(
                            ErrorKind::Perf(PerfErrorKind::CompressedRecords),
                            offset,
                        )));
                    }
                    // The last window is never asked to grow.
                    Step::End | Step::Need(_) => return Ok(None),
                }
            },
        };
        self.parser.sample(record).inspect_err(|_| self.refused = Some(record)).map(Some)
    }
}
