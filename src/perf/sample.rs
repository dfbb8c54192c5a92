//! A sample, with what the file says about it.

use super::catalog::Catalog;
use super::{Attr, CpuMode, Parts, Tracepoint};
use crate::eventheader::Str;
use crate::{Error, ErrorKind, Limits, PerfErrorKind};

/// A sample that has not been looked into. [`Parser::sample`](super::Parser::sample) reads it.
#[derive(Clone, Copy, Debug)]
pub struct SampleRecord<'a> {
    pub(super) body: &'a [u8],
    pub(super) offset: u64,
    pub(super) mode: CpuMode,
}

impl<'a> SampleRecord<'a> {
    /// Its bytes, without the record's header.
    #[doc(hidden)]
    pub const fn body(&self) -> &'a [u8] {
        self.body
    }

    /// The same record with its bytes in another place, so that it can be kept for later.
    #[doc(hidden)]
    pub const fn with_body<'b>(&self, body: &'b [u8]) -> SampleRecord<'b> {
        SampleRecord { body, offset: self.offset, mode: self.mode }
    }
}

/// A sample of any kind: a tracepoint's, a timer's or a counter's.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    catalog: &'a Catalog<'a>,
    limits: &'a Limits,
    record: SampleRecord<'a>,
    attr: Attr,
    attr_index: u32,
    parts: Parts<'a>,
}

impl<'a> Sample<'a> {
    #[inline]
    pub(super) fn parse(
        record: SampleRecord<'a>,
        catalog: &'a Catalog<'a>,
        limits: &'a Limits,
    ) -> Result<Self, Error> {
        let (attr, attr_index) = catalog.attr_of(record.body, record.offset)?;
        let (_, parts) = Parts::parse(record.body, &attr, catalog.order)
            .map_err(|_| Error::new(ErrorKind::Perf(PerfErrorKind::BadRecord), record.offset))?;
        Ok(Self { catalog, limits, record, attr, attr_index, parts })
    }

    /// Where its record begins, or the compressed record that ends it.
    pub const fn offset(&self) -> u64 {
        self.record.offset
    }

    /// How many bytes its record takes, uncompressed.
    pub const fn size(&self) -> usize {
        self.record.body.len().saturating_add(super::file::RECORD_HEADER_LEN)
    }

    /// What was recorded.
    pub const fn attr(&self) -> &Attr {
        &self.attr
    }

    /// Which of the file's attrs that is, counted from 0.
    pub const fn attr_index(&self) -> u32 {
        self.attr_index
    }

    /// Its time, thread, call chain and so on.
    pub const fn parts(&self) -> &Parts<'a> {
        &self.parts
    }

    /// Whose code was running.
    pub const fn cpu_mode(&self) -> CpuMode {
        self.record.mode
    }

    /// How many events it stands for: its own period, or else its attr's if that is fixed.
    #[inline]
    pub fn period(&self) -> Option<u64> {
        let is_fixed = self.attr.flags & Attr::FREQUENCY == 0 && self.attr.period > 0;
        self.parts.period.or(is_fixed.then_some(self.attr.period))
    }

    /// The id and the running total of each counter that it has read, if those have ids.
    pub fn counters(&self) -> impl Iterator<Item = (u64, u64)> + use<'a> {
        self.attr.counters(self.parts.read.unwrap_or_default())
    }

    /// The same moment as a sample of one of its [`counters`](Self::counters), with this `period`.
    /// That is how perf reads a group whose leader alone is sampled. There is none if no attr has `id`.
    pub fn of_counter(&self, id: u64, period: u64) -> Option<Self> {
        let (attr, attr_index) = self.catalog.attr_with_id(id)?;
        let raw = self.parts.raw.filter(|_| attr_index == self.attr_index);
        let parts = Parts { id: Some(id), period: Some(period), raw, ..self.parts };
        Some(Self { attr, attr_index, parts, ..*self })
    }

    /// What perf calls the event, such as `sched:sched_switch` or `cpu-clock`, if the file says.
    #[inline]
    pub fn name(&self) -> Option<Str<'a>> {
        self.catalog.name(self.attr_index).map(Str::utf8)
    }

    /// Its time in nanoseconds since 1970, if it has a time and the file has a [`Clock`](super::Clock).
    pub fn wall_ns(&self) -> Option<u64> {
        self.catalog.clock?.to_wall_ns(self.parts.time?)
    }

    /// Its fields, if it is a tracepoint's, has raw data, and the file has a sound format text for it.
    #[inline]
    pub fn tracepoint(&self) -> Option<Tracepoint<'a>> {
        Some(Tracepoint {
            description: self.catalog.tracepoint(&self.attr)?,
            storage: &self.catalog.storage,
            limits: self.limits,
            raw: self.parts.raw?,
            offset: self.record.offset,
        })
    }
}
