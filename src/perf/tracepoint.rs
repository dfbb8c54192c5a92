//! The fields of a tracepoint's sample, read by its format text.

use core::slice;

use super::layout::{FieldLayout, Place};
use super::storage::{Description, Entry};
use super::{Slot, Storage};
use crate::eventheader::{
    Arity, ByteOrder, Datum, Encoding, Event, Field, Format, Item, Name, Str,
};
use crate::wire::c_string::until_nul;
use crate::wire::read::take;
use crate::{Error, ErrorKind, EventHeaderErrorKind, Limits};

/// The raw data of a sample, with the format text that explains it.
#[derive(Clone, Copy, Debug)]
pub struct Tracepoint<'a> {
    pub(super) description: &'a Description,
    pub(super) storage: &'a Storage<'a>,
    pub(super) limits: &'a Limits,
    pub(super) raw: &'a [u8],
    pub(super) offset: u64,
}

impl<'a> Tracepoint<'a> {
    /// Its system, such as `sched`.
    pub fn system(&self) -> Str<'a> {
        Str::utf8(self.storage.text(self.description.system))
    }

    /// Its name in that system, such as `sched_switch`.
    pub fn name(&self) -> Str<'a> {
        Str::utf8(self.storage.text(self.description.name))
    }

    /// The EventHeader event that it carries, unless it is an ordinary tracepoint.
    #[inline]
    pub fn event(&self) -> Result<Option<Event<'a>>, Error> {
        let Some(start) = self.description.event_at else { return Ok(None) };
        let bytes = self.raw.get(start.into()..).unwrap_or_default();
        Event::parse_at(self.offset, self.name().as_bytes(), bytes, *self.limits).map(Some)
    }

    /// The fields that its format text declares, less those common to all tracepoints.
    pub fn items(&self) -> Items<'a> {
        Items {
            tracepoint: *self,
            fields: self.storage.slots(self.description.fields).iter(),
            array: None,
            budget: self.limits.work_for(self.raw.len().saturating_add(8)),
        }
    }
}

/// The fields of an ordinary tracepoint as EventHeader [`Item`]s: values, and arrays of them.
#[derive(Clone, Debug)]
pub struct Items<'a> {
    tracepoint: Tracepoint<'a>,
    fields: slice::Iter<'a, Slot>,
    /// The array being read: its field, the bytes in an element, and the elements left.
    array: Option<(Field<'a>, usize, &'a [u8])>,
    /// Fields may overlap, so a short sample could otherwise be read a great many times.
    budget: usize,
}

impl<'a> Items<'a> {
    /// The next item, or `None` after the last. An error repeats.
    pub fn next_item(&mut self) -> Result<Option<Item<'a>>, Error> {
        let Tracepoint { description, storage, raw, offset, .. } = self.tracepoint;
        let order = description.order;
        let value = |field, bytes| Item::Value(field, Datum::new(bytes, &field, order));

        if let Some((field, width, elements)) = self.array.take() {
            let Ok((rest, element)) = take(elements, width) else {
                return Ok(Some(Item::ArrayEnd));
            };
            self.array = Some((field, width, rest));
            return Ok(Some(value(field, element)));
        }

        let Some(&Slot { entry: Entry::Field(layout, name), .. }) = self.fields.as_slice().first()
        else {
            return Ok(None);
        };
        let name = storage.text(name);
        let bytes = locate(raw, &layout, order).ok_or(Error::new(
            ErrorKind::EventHeader(EventHeaderErrorKind::ValueOverrun),
            offset,
        ))?;
        self.budget = (self.budget.checked_sub(name.len().saturating_add(bytes.len())))
            .ok_or(Error::new(ErrorKind::EventHeader(EventHeaderErrorKind::TooMuchWork), offset))?;
        self.fields.next();

        let field = |encoding, format| Field::named(Name(name), encoding).with_format(format);
        if matches!(layout.format, Format::UTF | Format::LATIN1) {
            let (behind, text) = until_nul(bytes).unwrap_or((&[], bytes));
            return Ok(Some(if layout.format == Format::LATIN1 || is_text(name, text, behind) {
                value(field(Encoding::ZString8, layout.format), text)
            } else {
                value(field(Encoding::Binary, Format::BYTES), bytes)
            }));
        }
        let Some((encoding, width, count)) = numbers(&layout, bytes.len()) else {
            return Ok(Some(value(field(Encoding::Binary, Format::BYTES), bytes)));
        };
        let field = field(encoding, layout.format);
        if layout.element.is_none() {
            return Ok(Some(value(field, bytes)));
        }
        let arity =
            if layout.place == Place::Inline { Arity::Fixed(count) } else { Arity::Variable };
        self.array = Some((field.with_arity(arity), width, bytes));
        Ok(Some(Item::ArrayStart(field.with_arity(arity), count)))
    }
}

/// Whether a `char` array holds `text`, and not binary data. What lies `behind` its NUL may be left
/// over from a longer text or, in a name, from anything.
fn is_text(field: &[u8], text: &[u8], behind: &[u8]) -> bool {
    const ESCAPE: u8 = 0x1b;
    let is_textual =
        |byte: &u8| !byte.is_ascii_control() || matches!(*byte, b'\t'..=b'\r' | ESCAPE);
    let is_stale = || {
        behind
            .iter()
            .all(|byte| *byte == 0 || byte.is_ascii() && is_textual(byte) && !text.is_empty())
    };
    let is_name = field.ends_with(b"comm") || field.ends_with(b"name") || field == b"rwbs";
    // The kernel cuts a name at a number of bytes, which may be within a character.
    let is_utf8 = || {
        core::str::from_utf8(text).err().is_none_or(|error| is_name && error.error_len().is_none())
    };
    is_utf8() && (is_name || text.iter().all(is_textual) && is_stale())
}

/// A field's bytes, unless they lie outside the raw data.
fn locate<'a>(raw: &'a [u8], layout: &FieldLayout, order: ByteOrder) -> Option<&'a [u8]> {
    let from_offset = raw.get(layout.offset.into()..)?;
    let (own, after) = from_offset.split_at_checked(layout.size.into())?;
    let base = match layout.place {
        Place::Inline => return Some(own),
        Place::Rest => return Some(from_offset),
        Place::Absolute => raw,
        Place::Relative => after,
    };
    if let Ok((_, location)) = order.u32(own) {
        let [a, b, c, d] = location.to_le_bytes();
        let (start, len) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        return base.get(start.into()..)?.get(..len.into());
    }
    let (_, start) = order.u16(own).ok()?;
    until_nul(base.get(start.into()..)?).ok().map(|(_, text)| text)
}

/// The encoding, width and count of the numbers in `len` bytes, if they are whole numbers.
fn numbers(layout: &FieldLayout, len: usize) -> Option<(Encoding, usize, u16)> {
    let width = layout.element.map_or(len, usize::from);
    let encoding = match width {
        _ if layout.format == Format::BYTES => return None,
        1 => Encoding::Value8,
        2 => Encoding::Value16,
        4 => Encoding::Value32,
        8 => Encoding::Value64,
        _ => return None,
    };
    // What is left over at the end of the raw data is its padding.
    let is_whole = layout.place == Place::Rest || len.checked_rem(width)? == 0;
    is_whole.then_some((encoding, width, len.checked_div(width)?.try_into().ok()?))
}
