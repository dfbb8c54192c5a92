//! Writes perf.data in either mode.

use super::file::{FILE_HEADER_LEN, MAGIC, MIN_ENTRY_LEN, PIPE_HEADER_LEN, SECTION_LEN};
use super::{Parts, Recording, Words, feature, record};
use crate::wire::measure::measure;
use crate::wire::order::ByteOrder;
use crate::wire::output::{Output, encoder_methods};
use crate::wire::write::narrow;
use crate::{Error, ErrorKind, Limits, Sink, wire};

/// Writes perf.data. Each call writes all that it is given or nothing.
///
/// For pipe mode, call [`write_pipe_header`](Self::write_pipe_header) and then
/// [`write_sample`](Self::write_sample) with the same recording. File mode states its sizes first, so
/// [`write_file`](Self::write_file) takes all the samples at once. Raw data is not looked into.
#[derive(Debug)]
pub struct Encoder<S> {
    out: Output<S>,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self { out: Output::new(sink) }
    }

    encoder_methods!(out);

    /// Begins a stream in pipe mode, with the recording's attrs and features.
    pub fn write_pipe_header(&mut self, recording: &Recording<'_>) -> Result<(), Error> {
        self.write(recording, |writer, sink| writer.pipe_header(sink))
    }

    /// Adds a sample to a stream in pipe mode. Its id chooses the source, if there are several.
    pub fn write_sample(
        &mut self,
        recording: &Recording<'_>,
        parts: &Parts<'_>,
    ) -> Result<(), Error> {
        self.write(recording, |writer, sink| writer.sample(sink, parts))
    }

    /// Writes a whole file in file mode.
    pub fn write_file(
        &mut self,
        recording: &Recording<'_>,
        samples: &[Parts<'_>],
    ) -> Result<(), Error> {
        self.write(recording, |writer, sink| writer.file(sink, samples))
    }

    fn write(
        &mut self,
        recording: &Recording<'_>,
        frame: impl Fn(&Writer<'_>, &mut dyn Sink) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        let writer = Writer { recording, order: recording.order, limits: self.out.limits };
        let len = measure(|sink| frame(&writer, sink)).map_err(|kind| self.out.error(kind))?;
        self.out.write(len, |sink| frame(&writer, sink))
    }
}

struct Writer<'a> {
    recording: &'a Recording<'a>,
    order: ByteOrder,
    limits: Limits,
}

impl Writer<'_> {
    /// The length of a record or a section, unless a decoder would refuse it.
    fn within_limit(&self, len: usize) -> Result<usize, ErrorKind> {
        if len > self.limits.max_frame_len() { Err(ErrorKind::FrameTooLarge) } else { Ok(len) }
    }

    fn feature_len(&self, number: u8) -> Result<usize, ErrorKind> {
        self.within_limit(measure(|sink| self.recording.write_feature(sink, number))?)
    }

    fn words(&self, sink: &mut dyn Sink, words: &[u64]) {
        Words::from(words).write(sink, self.order);
    }

    fn record(
        &self,
        sink: &mut dyn Sink,
        kind: u32,
        body: impl Fn(&mut dyn Sink) -> Result<(), ErrorKind>,
    ) -> Result<(), ErrorKind> {
        let size =
            self.within_limit(measure(&body)?.saturating_add(super::file::RECORD_HEADER_LEN))?;
        self.order.put_u32(sink, kind);
        self.order.put_u16(sink, 0);
        self.order.put_u16(sink, narrow(size)?);
        body(sink)
    }

    fn sample(&self, sink: &mut dyn Sink, parts: &Parts<'_>) -> Result<(), ErrorKind> {
        let attr = self.recording.attr_of(parts.id)?;
        self.record(sink, record::SAMPLE, |sink| parts.write(sink, attr, self.order))
    }

    fn pipe_header(&self, sink: &mut dyn Sink) -> Result<(), ErrorKind> {
        self.recording.check()?;
        self.words(sink, &[MAGIC, PIPE_HEADER_LEN]);
        for source in self.recording.sources {
            self.record(sink, record::ATTR, |sink| {
                source.attr.write(sink, self.order);
                self.words(sink, source.ids);
                Ok(())
            })?;
        }
        self.recording.features().try_for_each(|number| {
            if number != feature::TRACING_DATA {
                return self.record(sink, record::FEATURE, |sink| {
                    self.words(sink, &[number.into()]);
                    self.recording.write_feature(sink, number)
                });
            }
            self.record(sink, record::TRACING_DATA, |sink| {
                self.order.put_u32(sink, narrow(self.feature_len(number)?)?);
                self.order.put_u32(sink, 0);
                Ok(())
            })?;
            self.recording.write_feature(sink, number)
        })?;
        self.record(sink, record::FINISHED_INIT, |_| Ok(()))
    }

    /// The header, the attrs, their ids, the data, the table of features, and the features.
    fn file(&self, sink: &mut dyn Sink, samples: &[Parts<'_>]) -> Result<(), ErrorKind> {
        let Recording { sources, .. } = *self.recording;
        self.recording.check()?;
        let data = |sink: &mut dyn Sink| {
            samples.iter().try_for_each(|parts| self.sample(sink, parts))?;
            // So the data is never empty, which would mean that the recording did not finish.
            self.record(sink, record::FINISHED_ROUND, |_| Ok(()))
        };
        let ids_len = |ids: &[u64]| size_of_val(ids);
        let all_ids_len = sources.iter().fold(0usize, |sum, s| sum.saturating_add(ids_len(s.ids)));
        let features =
            self.recording.features().fold(0, |mask, n| mask | 1u64.wrapping_shl(n.into()));

        let mut end = FILE_HEADER_LEN;
        let entry_len = self.within_limit(MIN_ENTRY_LEN.into())?;
        let attrs = place(&mut end, sources.len().saturating_mul(entry_len));
        let [mut next_ids, _] = place(&mut end, all_ids_len);
        self.words(sink, &[MAGIC, FILE_HEADER_LEN, MIN_ENTRY_LEN.into()]);
        self.words(sink, &attrs);
        self.words(sink, &place(&mut end, measure(data)?));
        self.words(sink, &[0, 0, features, 0, 0, 0]);

        for source in sources {
            source.attr.write(sink, self.order);
            self.words(sink, &place(&mut next_ids, self.within_limit(ids_len(source.ids))?));
        }
        sources.iter().for_each(|source| self.words(sink, source.ids));
        data(sink)?;
        place(&mut end, self.recording.features().count().saturating_mul(SECTION_LEN.into()));
        for number in self.recording.features() {
            self.words(sink, &place(&mut end, self.feature_len(number)?));
        }
        self.recording.features().try_for_each(|number| self.recording.write_feature(sink, number))
    }
}

/// The section of `len` bytes at `end`, which moves past it.
fn place(end: &mut u64, len: usize) -> [u64; 2] {
    let section = [*end, wire::to_offset(len)];
    *end = end.saturating_add(wire::to_offset(len));
    section
}
