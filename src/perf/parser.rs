//! The order in which a file is read. It holds no input, and serves slices, files and pipes alike.

use super::catalog::Catalog;
use super::file::{self, Layout, SECTION_LEN, Section};
use super::record::Record;
use super::{
    Attr, BuildIds, Clock, CpuMode, Dialect, Sample, SampleRecord, Sideband, SidebandRecord,
    Storage, Usage, Words, feature,
};
use crate::wire::read::{Stop, cause, fail, need, needed_len, refused_len, take, within};
use crate::{Error, ErrorKind, Limits, PerfErrorKind, wire};

/// What a [`Parser`] made of a window.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// A file begins, and all that an earlier one said is forgotten. See [`Parser::seeks`].
    Header,
    /// A sample, for [`Parser::sample`].
    Sample(SampleRecord<'a>),
    /// Something that a process did, for [`Parser::sideband`].
    Sideband(SidebandRecord<'a>),
    /// The build ids of some of the files that processes had mapped.
    BuildIds(BuildIds<'a>),
    /// Another file is joined on. All that this one has said is still known, until the next step.
    FileEnds,
    /// The next piece of one zstd stream, from `perf record -z`. What it unpacks to goes to
    /// [`Parser::step_unpacked`]; to ignore it is to lose samples.
    Compressed(&'a [u8]),
    /// Something else was read, or passed over.
    Progress,
    /// Nothing happened, as the window must hold at least this many bytes.
    Need(usize),
    /// The input ended cleanly.
    End,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Header,
    /// The next entry of the attrs section.
    Attr(Layout),
    Ids(Layout, Attr, Section),
    FeatureTable(Layout),
    /// The first of the sections left, which are in the order of [`feature::READ`].
    Features(Layout, [Option<Section>; feature::READ.len()]),
    Records,
    /// The last byte of the hardware trace that follows the record at this offset.
    AuxEnd(u64),
    /// The last byte of a file in file mode, whose data ended at this offset.
    FileEnd(u64),
    /// Another file may have been joined on.
    AfterFile,
}

/// Where the records end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DataEnd {
    /// With the input, or where another file begins.
    Pipe,
    At(u64),
    /// In file mode, perf fills in the data's size and writes the features only as it exits.
    Unfinished,
}

/// Reads perf.data from windows that the caller fetches.
///
/// Give [`step`](Self::step) the input from [`offset`](Self::offset) on, as much as is at hand, until
/// it returns [`Step::End`] or an error. In pipe mode the offset only grows. In file mode it also
/// goes back, since the formats come after the samples. Files that were joined are read in turn.
#[derive(Debug)]
pub struct Parser<'s> {
    catalog: Catalog<'s>,
    limits: Limits,
    state: Result<State, Error>,
    offset: u64,
    /// Where the current file begins, and the end of the farthest part of it that we know of.
    file: Section,
    data_end: DataEnd,
    /// Where the latest record begins.
    record: u64,
    lost_records: u64,
    lost_samples: u64,
    aux_bytes: u64,
    stat_records: u64,
    reads_thread_files: bool,
}

impl<'s> Parser<'s> {
    /// A parser at offset 0, with the default limits.
    pub fn new(storage: Storage<'s>) -> Self {
        Self {
            catalog: Catalog::new(storage),
            limits: Limits::new(),
            state: Ok(State::Header),
            offset: 0,
            file: Section::default(),
            data_end: DataEnd::Pipe,
            record: 0,
            lost_records: 0,
            lost_samples: 0,
            aux_bytes: 0,
            stat_records: 0,
            reads_thread_files: false,
        }
    }

    /// Sets the limits.
    #[must_use]
    pub const fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self.catalog.storage.set_limits(&limits);
        self
    }

    /// Sets how tracepoints' fields are read.
    #[must_use]
    pub const fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.catalog.dialect = dialect;
        self
    }

    /// Lets it read the file `data` in a directory of `perf record --threads`, which it would refuse.
    /// If it finds that it [is one](Self::is_directory), give the files `data.N` to
    /// [`step_thread_file`](Self::step_thread_file) at its end.
    #[must_use]
    pub const fn with_thread_files(mut self) -> Self {
        self.reads_thread_files = true;
        self
    }

    /// Whether the file's samples are in other files beside it.
    pub const fn is_directory(&self) -> bool {
        self.catalog.index.is_directory
    }

    /// Whether any of the file's attrs has any of these [flags](Attr::flags).
    #[doc(hidden)]
    pub const fn has_flags(&self, flags: u64) -> bool {
        self.catalog.index.flags & flags != 0
    }

    /// Where the next window must begin. A bad file can put this far past its end.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the file is in file mode, where the offset may go back as far as its header.
    pub fn seeks(&self) -> bool {
        self.data_end != DataEnd::Pipe
    }

    /// The recording's clock, if the file has given it.
    pub const fn clock(&self) -> Option<Clock> {
        self.catalog.clock
    }

    /// How many samples the kernel dropped while recording, by the records so far.
    pub fn lost_samples(&self) -> u64 {
        // Since 6.1, perf ends with totals of the losses that the kernel has reported already.
        self.lost_records.max(self.lost_samples)
    }

    /// How many bytes of hardware trace, such as Intel PT, have been passed over.
    pub const fn aux_bytes(&self) -> u64 {
        self.aux_bytes
    }

    /// How many values of counters, from `perf stat record`, have been passed over.
    pub const fn stat_records(&self) -> u64 {
        self.stat_records
    }

    /// The most storage used so far.
    pub const fn usage(&self) -> Usage {
        self.catalog.storage.usage()
    }

    /// Reads a sample, before the next step. An error here harms no other sample.
    #[inline]
    pub fn sample<'a>(&'a self, record: SampleRecord<'a>) -> Result<Sample<'a>, Error> {
        Sample::parse(record, &self.catalog, &self.limits)
    }

    /// Reads what a process did, before the next step. An error here harms no other record.
    pub fn sideband<'a>(&self, record: SidebandRecord<'a>) -> Result<Sideband<'a>, Error> {
        let attr = self.catalog.attr_of_sideband(record.body);
        let malformed = Error::new(ErrorKind::Perf(PerfErrorKind::BadRecord), self.record);
        record.parse(attr.as_ref(), self.catalog.order).ok_or(malformed)
    }

    /// Reads one record or section from `window`. `is_last` says that no input follows the window.
    ///
    /// An error repeats. After [`ErrorKind::StorageFull`], start again with more storage.
    #[inline]
    pub fn step<'a>(&mut self, window: &'a [u8], is_last: bool) -> Result<Step<'a>, Error> {
        let state = self.state?;
        let stop = match self.read(state, window, is_last) {
            Ok(step) => return Ok(step),
            Err(nom::Err::Incomplete(more)) if !is_last => {
                return Ok(Step::Need(needed_len(window, more)));
            }
            Err(stop) => stop,
        };
        let len = refused_len(&stop);
        let (kind, offset) = match (cause(stop, ErrorKind::Truncated), state) {
            // The samples come first in the file, and are worth having without their features.
            (ErrorKind::Truncated, State::FeatureTable(layout) | State::Features(layout, _)) => {
                return Ok(self.start_records(layout));
            }
            (ErrorKind::Truncated | ErrorKind::Perf(PerfErrorKind::BadRecord), State::Records)
                if self.data_end == DataEnd::Unfinished =>
            {
                (ErrorKind::Perf(PerfErrorKind::UnfinishedPerfFile), self.offset)
            }
            (kind, State::AuxEnd(start) | State::FileEnd(start)) => (kind, start),
            (kind, _) => (kind, self.offset),
        };
        let error = Error::new(kind, offset).under(&self.limits, len);
        Err(self.fail(self.catalog.storage.budget.explain(error)))
    }

    /// Reads one record from the front of `unpacked`, the output of the [`Step::Compressed`] pieces,
    /// and moves it on. A record may span pieces. `is_last` says that no piece follows.
    pub fn step_unpacked<'a>(
        &mut self,
        unpacked: &mut &'a [u8],
        is_last: bool,
    ) -> Result<Step<'a>, Error> {
        match self.step_thread_file(unpacked, is_last)? {
            Step::Compressed(_) => {
                Err(self.fail(Error::new(ErrorKind::Perf(PerfErrorKind::BadRecord), self.record)))
            }
            step => Ok(step),
        }
    }

    /// The same for the bytes of a file `data.N`, which has a zstd stream of its own if any. Errors
    /// have the offset of the last record of `data`.
    pub fn step_thread_file<'a>(
        &mut self,
        unpacked: &mut &'a [u8],
        is_last: bool,
    ) -> Result<Step<'a>, Error> {
        self.state?;
        let read = match Record::parse(unpacked, self.catalog.order, &self.limits) {
            Err(_) if unpacked.is_empty() && is_last => Ok(Step::End),
            Err(nom::Err::Incomplete(more)) if !is_last => {
                Ok(Step::Need(needed_len(unpacked, more)))
            }
            Err(stop) => Err(stop),
            Ok((_, Record::AuxData(_))) => Err(fail(ErrorKind::Perf(PerfErrorKind::BadRecord))),
            Ok((rest, record)) => {
                *unpacked = rest;
                self.apply(record)
            }
        };
        read.map_err(|stop| {
            let len = refused_len(&stop);
            let error = Error::new(cause(stop, ErrorKind::Truncated), self.record);
            self.fail(error.under(&self.limits, len))
        })
    }

    /// Where the latest record begins.
    #[doc(hidden)]
    pub const fn record_offset(&self) -> u64 {
        self.record
    }

    /// The verdict if pipe mode ends with `held`, which [`step`](Self::step) has found too short.
    pub(super) fn end_of_pipe(&self, held: &[u8]) -> Result<(), Error> {
        match self.state? {
            State::Records if held.is_empty() => Ok(()),
            State::AuxEnd(record) => Err(Error::new(ErrorKind::Truncated, record)),
            _ => Err(Error::new(ErrorKind::Truncated, self.offset)),
        }
    }

    pub(super) const fn fail(&mut self, error: Error) -> Error {
        self.state = Err(error);
        error
    }

    const fn go(&mut self, state: State, offset: u64) -> Step<'static> {
        (self.state, self.offset) = (Ok(state), offset);
        Step::Progress
    }

    /// Changes nothing if it asks for more bytes.
    #[inline]
    fn read<'a>(
        &mut self,
        state: State,
        window: &'a [u8],
        is_last: bool,
    ) -> Result<Step<'a>, Stop> {
        match state {
            State::Records => self.read_record(window, is_last),
            State::Header => self.read_header(window),
            State::Attr(layout) => self.read_attr(layout, window),
            State::Ids(layout, attr, section) => {
                let (_, ids) = take(window, within(&self.limits, section.len())?)?;
                self.catalog.add_attr(attr, Words::new(ids, self.catalog.order)).map_err(fail)?;
                Ok(self.go(State::Attr(layout), layout.attrs.start))
            }
            State::FeatureTable(layout) => self.read_feature_table(layout, window),
            State::Features(layout, sections) => self.read_feature(layout, sections, window),
            State::AuxEnd(_) | State::FileEnd(_) => {
                take(window, 1)?;
                let is_aux = matches!(state, State::AuxEnd(_));
                let next = if is_aux { State::Records } else { State::AfterFile };
                Ok(self.go(next, self.offset.saturating_add(1)))
            }
            State::AfterFile => match file::magic(window) {
                Err(nom::Err::Incomplete(_)) if !is_last => Err(need(8, window)),
                Err(nom::Err::Incomplete(_)) if window.is_empty() => Ok(Step::End),
                Ok(_) | Err(nom::Err::Incomplete(_)) => Ok(self.end_file()),
                // perf leaves behind what it had written of a feature that then failed.
                Err(_) => Ok(Step::End),
            },
        }
    }

    const fn end_file(&mut self) -> Step<'static> {
        self.state = Ok(State::Header);
        Step::FileEnds
    }

    fn read_header(&mut self, window: &[u8]) -> Result<Step<'static>, Stop> {
        let start = self.offset;
        let (_, (order, layout)) = file::header(window, start)?;
        self.catalog.restart(order);
        let Some(layout) = layout else {
            self.data_end = DataEnd::Pipe;
            self.go(State::Records, start.saturating_add(file::PIPE_HEADER_LEN));
            return Ok(Step::Header);
        };
        let Layout { attrs, data, .. } = layout;
        self.data_end = if data.len() == 0 { DataEnd::Unfinished } else { DataEnd::At(data.end) };
        self.file = Section { start, end: start.saturating_add(file::FILE_HEADER_LEN) };
        self.note(attrs);
        self.note(data);
        self.go(State::Attr(layout), attrs.start);
        Ok(Step::Header)
    }

    /// Notes a part of the file, to learn where the file ends.
    fn note(&mut self, section: Section) {
        if section.len() != 0 {
            self.file.end = self.file.end.max(section.end);
        }
    }

    fn read_attr(&mut self, mut layout: Layout, window: &[u8]) -> Result<Step<'static>, Stop> {
        if layout.attrs.len() == 0 {
            return Ok(match self.data_end {
                DataEnd::At(table) => self.go(State::FeatureTable(layout), table),
                _ => self.start_records(layout),
            });
        }
        let order = self.catalog.order;
        let (_, entry) = take(window, within(&self.limits, layout.entry_len)?)?;
        let (ids, attr) = take(entry, entry.len().saturating_sub(SECTION_LEN.into()))?;
        let (_, attr) = Attr::parse_prefix(attr, order)?;
        let (_, ids) = Section::parse(ids, self.file.start, order)?;
        self.note(ids);
        layout.attrs.start = layout.attrs.start.saturating_add(layout.entry_len);
        Ok(self.go(State::Ids(layout, attr, ids), ids.start))
    }

    fn read_feature_table(&mut self, layout: Layout, window: &[u8]) -> Result<Step<'static>, Stop> {
        let len = u64::from(layout.feature_count).saturating_mul(SECTION_LEN.into());
        self.note(Section { start: self.offset, end: self.offset.saturating_add(len) });
        let (_, mut table) = take(window, wire::to_len(len))?;
        let mut wanted = [None; feature::READ.len()];
        let mut features = layout.first_features;
        while !table.is_empty() {
            let section;
            (table, section) = Section::parse(table, self.file.start, self.catalog.order)?;
            self.note(section);
            for (slot, &number) in wanted.iter_mut().zip(&feature::READ) {
                if features.trailing_zeros() == u32::from(number) {
                    *slot = Some(section);
                }
            }
            features &= features.wrapping_sub(1);
        }
        Ok(self.next_feature(layout, wanted))
    }

    fn read_feature<'a>(
        &mut self,
        layout: Layout,
        mut sections: [Option<Section>; feature::READ.len()],
        window: &'a [u8],
    ) -> Result<Step<'a>, Stop> {
        let mut step = Step::Progress;
        let mut left = sections.iter_mut().zip(&feature::READ);
        if let Some((section, number)) = left.find_map(|(slot, &n)| Some((slot.take()?, n))) {
            let (_, data) = take(window, within(&self.limits, section.len())?)?;
            step = self.apply_feature(number.into(), data)?;
        }
        self.next_feature(layout, sections);
        Ok(step)
    }

    fn apply_feature<'a>(&mut self, number: u64, data: &'a [u8]) -> Result<Step<'a>, Stop> {
        if number == feature::BUILD_IDS.into() {
            let ids = BuildIds::parse(data, self.catalog.order);
            return ids
                .map(Step::BuildIds)
                .ok_or(fail(ErrorKind::Perf(PerfErrorKind::BadPerfFeature)));
        }
        feature::read(&mut self.catalog, number, data).map_err(fail)?;
        if self.is_directory() && !self.reads_thread_files {
            return Err(fail(ErrorKind::Perf(PerfErrorKind::PerfDirectory)));
        }
        Ok(Step::Progress)
    }

    fn next_feature(
        &mut self,
        layout: Layout,
        sections: [Option<Section>; feature::READ.len()],
    ) -> Step<'static> {
        match sections.iter().find_map(|section| *section) {
            Some(section) => self.go(State::Features(layout, sections), section.start),
            None => self.start_records(layout),
        }
    }

    const fn start_records(&mut self, layout: Layout) -> Step<'static> {
        self.go(State::Records, layout.data.start)
    }

    #[inline]
    fn read_record<'a>(&mut self, window: &'a [u8], is_last: bool) -> Result<Step<'a>, Stop> {
        let start = self.offset;
        let limit = match self.data_end {
            DataEnd::At(end) if start >= end => {
                return Ok(self.go(State::FileEnd(end), self.file.end.saturating_sub(1)));
            }
            DataEnd::At(end) => end,
            DataEnd::Pipe if window.is_empty() && is_last => return Ok(Step::End),
            DataEnd::Pipe if super::has_magic(window) => return Ok(self.end_file()),
            DataEnd::Pipe | DataEnd::Unfinished => u64::MAX,
        };
        let (rest, record) = Record::parse(window, self.catalog.order, &self.limits)?;
        let aux_len = if let Record::AuxData(len) = record { len } else { 0 };
        let end = start
            .checked_add(wire::to_offset(window.len().saturating_sub(rest.len())))
            .and_then(|end| end.checked_add(aux_len))
            .filter(|&end| end <= limit)
            .ok_or(fail(ErrorKind::Perf(PerfErrorKind::BadRecord)))?;
        self.record = start;
        let step = self.apply(record)?;
        self.offset = end;
        if aux_len != 0 {
            self.go(State::AuxEnd(start), end.saturating_sub(1));
        }
        Ok(step)
    }

    #[inline]
    fn apply<'a>(&mut self, record: Record<'a>) -> Result<Step<'a>, Stop> {
        let add = |total: &mut u64, count| *total = total.saturating_add(count);
        match record {
            Record::Sample(body, misc) => {
                return Ok(Step::Sample(SampleRecord {
                    body,
                    offset: self.record,
                    mode: CpuMode::of(misc),
                }));
            }
            Record::Sideband(record) => return Ok(Step::Sideband(record)),
            Record::BuildId(record) => {
                return self.apply_feature(feature::BUILD_IDS.into(), record);
            }
            Record::Stat => add(&mut self.stat_records, 1),
            Record::Compressed(piece) => return Ok(Step::Compressed(piece)),
            Record::Lost(count) => add(&mut self.lost_records, count),
            Record::LostSamples(count) => add(&mut self.lost_samples, count),
            Record::AuxData(len) => add(&mut self.aux_bytes, len),
            // In file mode the header has said it all.
            Record::Attr(..) | Record::Feature(..) if self.seeks() => {}
            Record::Attr(attr, ids) => self.catalog.add_attr(attr, ids).map_err(fail)?,
            Record::Feature(number, data) => return self.apply_feature(number, data),
            Record::Other => {}
        }
        Ok(Step::Progress)
    }
}
