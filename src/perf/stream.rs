//! Reads pipe mode as it arrives.

use super::{Parser, Sample, SampleRecord, Step, Storage};
use crate::invariant::Bounded;
use crate::memory::Memory;
use crate::stream::assembler::{Assembler, Taken};
use crate::wire::{consume, tail, to_len, to_offset};
use crate::{Error, ErrorKind, Limits, PerfErrorKind};

/// Reads the samples of perf.data in pipe mode, from chunks of any size.
///
/// It refuses file mode, which keeps its formats behind its samples, and the records of
/// `perf record -z`. A [`Parser`] reads both.
///
/// ```
/// use tracewire::perf::{Slot, Storage, StreamDecoder};
///
/// let (mut buffer, mut slots, mut text) = ([0; 4096], [Slot::EMPTY; 64], [0; 1024]);
/// let mut decoder = StreamDecoder::new(&mut buffer, Storage::new(&mut slots, &mut text));
/// for mut chunk in include_bytes!("../../tests/data/compat/0.1.0/perf-pipe.data").chunks(16) {
///     while let Some(sample) = decoder.next_sample(&mut chunk)? {
///         println!("{:?}", sample.name());
///     }
/// }
/// decoder.finish()?;
/// # Ok::<(), tracewire::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDecoder<'s> {
    parser: Parser<'s>,
    assembler: Assembler<'s>,
    /// How many bytes must pass before the parser's offset is reached.
    to_skip: u64,
    failure: Option<Error>,
}

/// A record with no body, and the length that the body has.
type Bodiless = (SampleRecord<'static>, usize);

impl<'s> StreamDecoder<'s> {
    /// A decoder that puts split records together in `buffer`, which must hold the longest one.
    /// That is as a rule the tracing data, with the format of every tracepoint.
    pub fn new(buffer: &'s mut [u8], storage: Storage<'s>) -> Self {
        Self::over(Memory::Borrowed(buffer), storage)
    }

    /// A decoder whose buffer grows on the heap, as far as the limit on frames allows.
    #[cfg(feature = "alloc")]
    pub fn heap(storage: Storage<'s>) -> Self {
        Self::over(Memory::Heap(alloc::vec::Vec::new()), storage)
    }

    fn over(buffer: Memory<'s, u8>, storage: Storage<'s>) -> Self {
        let (parser, assembler) = (Parser::new(storage), Assembler::new(buffer));
        Self { parser, assembler, to_skip: 0, failure: None }
    }

    /// The same decoder with other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { parser: self.parser.with_limits(limits), ..self }
    }

    /// The clock, the count of lost samples, and the storage used.
    pub const fn parser(&self) -> &Parser<'s> {
        &self.parser
    }

    /// The next sample, taken off the front of `chunk`.
    ///
    /// `None` means that the chunk is used up and more is needed. An error repeats.
    pub fn next_sample<'a, 'c: 'a>(
        &'a mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<Sample<'a>>, Error> {
        self.failure.map_or(Ok(()), Err)?;
        let found = self.step_to_sample(chunk);
        let read = |(taken, (record, body_len)): (_, (SampleRecord<'_>, _))| {
            self.parser.sample(record.with_body(tail(self.assembler.bytes(taken), body_len)))
        };
        found
            .and_then(|found| found.map(read).transpose())
            .inspect_err(|&error| self.failure = Some(error))
    }

    /// The verdict if the input ends here, such as [`ErrorKind::Truncated`] inside a record. It
    /// changes nothing, so a recording that is still being written can go on.
    pub fn finish(&self) -> Result<(), Error> {
        self.failure.map_or_else(|| self.parser.end_of_pipe(self.assembler.held()), Err)
    }

    /// Gives the sample's bytes, which end in its body, and its record.
    fn step_to_sample<'c>(
        &mut self,
        chunk: &mut &'c [u8],
    ) -> Result<Option<(Taken<'c>, Bodiless)>, Error> {
        loop {
            let skipped = consume(chunk, to_len(self.to_skip).min(chunk.len()));
            self.to_skip = self.to_skip.minus(to_offset(skipped.len()));
            let (start, window) = (self.parser.offset(), self.assembler.window(chunk));
            let fault = |kind| Err(Error::new(kind, start));
            let (window_len, sample) = match self.parser.step(window, false)? {
                Step::Need(len) => match self.assembler.gather_to_look(len, chunk) {
                    Ok(true) => continue,
                    Ok(false) => return Ok(None),
                    Err(kind) => return fault(kind),
                },
                Step::Header if self.parser.seeks() => {
                    return fault(ErrorKind::Perf(PerfErrorKind::FileMode));
                }
                Step::Compressed(_) => {
                    return fault(ErrorKind::Perf(PerfErrorKind::CompressedRecords));
                }
                Step::Sample(record) => {
                    (window.len(), Some((record.with_body(&[]), record.body.len())))
                }
                Step::Header
                | Step::FileEnds
                | Step::Sideband(_)
                | Step::BuildIds(_)
                | Step::Progress
                | Step::End => (window.len(), None),
            };
            let moved = self.parser.offset().minus(start);
            if moved == 0 {
                continue;
            }
            // Hardware trace follows its record, and may reach far past the window.
            let len = to_len(moved).min(window_len);
            self.to_skip = moved.minus(to_offset(len));
            let record = self.assembler.take(len, chunk);
            if let Some(sample) = sample {
                return Ok(Some((record, sample)));
            }
        }
    }
}
