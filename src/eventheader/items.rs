//! Reading an event's fields.

use super::field::Framing;
use super::walk::{Item, Source, Walk};
use super::{ByteOrder, Field};
use crate::wire::c_string::until_nul;
use crate::wire::read::{Parsed, cause, take};
use crate::{Error, ErrorKind, EventHeaderErrorKind, Limits};

/// An event's fields with their values, checked as they are read. See [`Event::items`].
///
/// [`Event::items`]: super::Event::items
#[derive(Clone, Debug)]
pub struct Items<'a> {
    walk: Walk<'a, Reading<'a>>,
    offset: u64,
}

impl<'a> Items<'a> {
    #[inline]
    pub(super) fn new(
        fields: Fields<'a>,
        payload: &'a [u8],
        max_depth: usize,
        budget: usize,
    ) -> Self {
        let offset = fields.offset;
        let reading = Reading { definitions: fields.unread, fields, payload };
        Self { walk: Walk::new(reading, max_depth, budget), offset }
    }

    /// The next item, or `None` after the last. An error repeats.
    #[inline(always)]
    pub fn next_item(&mut self) -> Result<Option<Item<'a>>, Error> {
        self.walk.step().map_err(|kind| {
            Error::new(kind, self.offset)
                .under(&Limits::new().with_max_depth(self.walk.max_depth), 0)
        })
    }
}

/// An event's field definitions, each once and in order. See [`Event::fields`].
///
/// [`Event::fields`]: super::Event::fields
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    /// `None` if the event has no metadata.
    pub(super) unread: Option<&'a [u8]>,
    pub(super) order: ByteOrder,
    pub(super) offset: u64,
}

impl<'a> Fields<'a> {
    /// The next definition, or `None` after the last. An error repeats.
    pub fn next_field(&mut self) -> Result<Option<Field<'a>>, Error> {
        self.step().map_err(|kind| Error::new(kind, self.offset))
    }

    #[inline(always)]
    fn step(&mut self) -> Result<Option<Field<'a>>, ErrorKind> {
        let unread = self.unread.ok_or(ErrorKind::EventHeader(EventHeaderErrorKind::NoMetadata))?;
        if unread.is_empty() {
            return Ok(None);
        }
        let (unread, field) = Field::parse(unread, self.order).map_err(|stop| {
            cause(stop, ErrorKind::EventHeader(EventHeaderErrorKind::BadMetadata))
        })?;
        self.unread = Some(unread);
        Ok(Some(field))
    }
}

#[derive(Clone, Debug)]
struct Reading<'a> {
    definitions: Option<&'a [u8]>,
    fields: Fields<'a>,
    payload: &'a [u8],
}

impl<'a> Reading<'a> {
    #[inline(always)]
    fn advance<T>(&mut self, parsed: Parsed<'a, T>) -> Result<T, ErrorKind> {
        let (payload, value) =
            parsed.map_err(|_| ErrorKind::EventHeader(EventHeaderErrorKind::ValueOverrun))?;
        self.payload = payload;
        Ok(value)
    }
}

/// A mark is the number of metadata bytes still unread.
impl<'a> Source<'a> for Reading<'a> {
    #[inline]
    fn order(&self) -> ByteOrder {
        self.fields.order
    }

    #[inline]
    fn mark(&self) -> u16 {
        let [low, high, ..] = self.fields.unread.unwrap_or_default().len().to_le_bytes();
        u16::from_le_bytes([low, high])
    }

    #[inline]
    fn rewind(&mut self, mark: u16) -> usize {
        let between = mark.saturating_sub(self.mark());
        self.fields.unread =
            self.definitions.and_then(|all| all.get(all.len().checked_sub(mark.into())?..));
        between.into()
    }

    #[inline(always)]
    fn field(&mut self) -> Result<Option<Field<'a>>, ErrorKind> {
        self.fields.step()
    }

    #[inline]
    fn count(&mut self) -> Result<u16, ErrorKind> {
        self.advance(self.order().u16(self.payload))
    }

    #[inline(always)]
    fn value(&mut self, field: &Field<'a>) -> Result<&'a [u8], ErrorKind> {
        let payload = self.payload;
        match field.encoding().layout() {
            (Framing::Single, len) => self.advance(take(payload, len)),
            (Framing::Counted, unit) => {
                let len = usize::from(self.count()?).saturating_mul(unit);
                self.advance(take(self.payload, len))
            }
            (Framing::Terminated, 1) => self.advance(until_nul(payload)),
            (Framing::Terminated, unit) => self.advance(until_zero_unit(payload, unit)),
        }
    }
}

/// The units before the next zero unit, which is consumed too.
pub(super) fn until_zero_unit(input: &[u8], unit: usize) -> Parsed<'_, &[u8]> {
    let mut unseen = input;
    loop {
        let (rest, next) = take(unseen, unit)?;
        if next.iter().all(|&byte| byte == 0) {
            let (_, units) = take(input, input.len().saturating_sub(unseen.len()))?;
            return Ok((rest, units));
        }
        unseen = rest;
    }
}
