//! The `.dat` file: records of a size, a tracepoint name and an event, back to back.

use super::Event;
use crate::wire::c_string::until_nul;
use crate::wire::read::{Parsed, fail, le_u32, take};
use crate::wire::read::{cause, refused_len, within};
use crate::{Error, ErrorKind, EventHeaderErrorKind, Limits, wire};

/// A record's size counts itself.
pub(super) const SIZE_LEN: usize = 4;

/// Reads the records of a `.dat` file that is all in memory.
#[derive(Clone, Copy, Debug)]
pub struct Decoder<'a> {
    unread: &'a [u8],
    offset: u64,
    limits: Limits,
}

impl<'a> Decoder<'a> {
    /// A decoder over `input`, with the default limits.
    pub const fn new(input: &'a [u8]) -> Self {
        Self { unread: input, offset: 0, limits: Limits::new() }
    }

    /// Sets the limits.
    #[must_use]
    pub const fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Goes on in `input`, which holds the stream from [`offset`](Self::offset) onwards.
    #[must_use]
    pub const fn resume(self, input: &[u8]) -> Decoder<'_> {
        Decoder { unread: input, offset: self.offset, limits: self.limits }
    }

    /// Where the next record begins.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// The next event, or `None` at a clean end. An error repeats; if the record around a bad event
    /// is sound, [`next_record`](Self::next_record) steps over it.
    #[inline]
    pub fn next_event(&mut self) -> Result<Option<Event<'a>>, Error> {
        let Some((rest, record)) = self.peek()? else { return Ok(None) };
        let event = record.event()?;
        self.advance(rest, &record);
        Ok(Some(event))
    }

    /// The next record, with no look at the event in it. An error repeats.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'a>>, Error> {
        let Some((rest, record)) = self.peek()? else { return Ok(None) };
        self.advance(rest, &record);
        Ok(Some(record))
    }

    #[inline]
    fn peek(&self) -> Result<Option<(&'a [u8], Record<'a>)>, Error> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        Record::parse(self.unread, self.offset, self.limits).map(Some).map_err(|stop| {
            let len = refused_len(&stop);
            Error::new(cause(stop, ErrorKind::Truncated), self.offset).under(&self.limits, len)
        })
    }

    #[inline]
    fn advance(&mut self, rest: &'a [u8], record: &Record<'a>) {
        self.unread = rest;
        self.offset = self.offset.saturating_add(wire::to_offset(record.size));
    }
}

/// One record of a `.dat` file.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    tracepoint: &'a [u8],
    event: &'a [u8],
    size: usize,
    offset: u64,
    limits: Limits,
}

impl<'a> Record<'a> {
    #[inline]
    fn parse(input: &'a [u8], offset: u64, limits: Limits) -> Parsed<'a, Self> {
        let (input, size) = le_u32(input)?;
        let len = within(&limits, size.into())?;
        let (rest, body) = take(input, len.saturating_sub(SIZE_LEN))?;
        let (event, tracepoint) = until_nul(body)
            .map_err(|_| fail(ErrorKind::EventHeader(EventHeaderErrorKind::BadRecord)))?;
        Ok((rest, Self { tracepoint, event, size: len, offset, limits }))
    }

    /// Where it begins.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// How many bytes of the file it takes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The tracepoint's name, unchecked.
    pub const fn tracepoint_bytes(&self) -> &'a [u8] {
        self.tracepoint
    }

    /// The event from its header on, unchecked.
    pub const fn event_bytes(&self) -> &'a [u8] {
        self.event
    }

    /// The event.
    #[inline]
    pub fn event(&self) -> Result<Event<'a>, Error> {
        Event::parse_at(self.offset, self.tracepoint, self.event, self.limits)
    }
}
