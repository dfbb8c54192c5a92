//! A sample, with what the file says about it.

use super::catalog::Catalog;
use super::{Attr, Parts, Tracepoint};
use crate::eventheader::Str;
use crate::{Error, ErrorKind, Limits, PerfErrorKind};

/// A sample that has not been looked into. [`Parser::sample`](super::Parser::sample) reads it.
#[derive(Clone, Copy, Debug)]
pub struct SampleRecord<'a> {
    pub(super) body: &'a [u8],
    pub(super) offset: u64,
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
        self.record.body.len().saturating_add(super::record::HEADER_LEN)
    }

    /// What was recorded.
    pub const fn attr(&self) -> &Attr {
        &self.attr
    }

    /// Its time, thread, call chain and so on.
    pub const fn parts(&self) -> &Parts<'a> {
        &self.parts
    }

    /// What perf calls the event, such as `sched:sched_switch` or `cpu-clock`, if the file says.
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
