//! A tracepoint's format text, as tracefs gives it.

use super::declaration::Declaration;
use crate::eventheader::{ByteOrder, Format};
use crate::wire::c_string::split_once;

/// The machine whose kernel laid the fields out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) order: ByteOrder,
    pub(super) has_64_bit_long: bool,
}

/// How a field's bytes are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// At its offset.
    Inline,
    /// From its offset to the end.
    Rest,
    /// `__data_loc`: its offset holds their position.
    Absolute,
    /// `__rel_loc`: its offset holds their distance from its own end.
    Relative,
}

/// All that is needed to read one field.
#[derive(Clone, Copy, Debug)]
pub(super) struct FieldLayout {
    pub(super) offset: u16,
    pub(super) size: u16,
    pub(super) place: Place,
    pub(super) format: Format,
    /// The bytes in an element, if it is an array of numbers.
    pub(super) element: Option<u16>,
}

/// A format text whose name and id have been read.
pub(super) struct FormatText<'a> {
    pub(super) name: &'a [u8],
    pub(super) id: u64,
    field_lines: &'a [u8],
}

impl<'a> FormatText<'a> {
    pub(super) fn parse(mut text: &'a [u8]) -> Option<Self> {
        let (mut name, mut id) = (None, None);
        loop {
            match property(next_part(&mut text, b'\n')?) {
                Some((b"name", value)) => name = Some(value),
                Some((b"ID", value)) => id = number(value),
                Some((b"format", _)) => break,
                _ => {}
            }
        }
        // The fields that all tracepoints have come first, up to a blank line.
        while !next_part(&mut text, b'\n')?.is_empty() {}
        Some(Self { name: name?, id: id?, field_lines: text })
    }

    /// The name and layout of the event's next own field, or an error if its line makes no sense.
    pub(super) fn next_field(
        &mut self,
        machine: Machine,
    ) -> Result<Option<(&'a [u8], FieldLayout)>, ()> {
        match next_part(&mut self.field_lines, b'\n') {
            None | Some([]) => Ok(None),
            Some(line) if matches!(property(line), Some((b"print fmt", _))) => Ok(None),
            Some(line) => field(line, machine).map(Some).ok_or(()),
        }
    }
}

/// `field:<C declaration>; offset:N; size:N; signed:0|1;`
fn field(mut line: &[u8], machine: Machine) -> Option<(&[u8], FieldLayout)> {
    let (mut declaration, mut offset, mut size, mut signed) = (None, None, None, None);
    while let Some(part) = next_part(&mut line, b';') {
        match property(part) {
            Some((b"field" | b"field special", value)) => declaration = Some(value),
            Some((b"offset", value)) => offset = number(value),
            Some((b"size", value)) => size = number(value),
            Some((b"signed", value)) => signed = number::<u8>(value).map(|flag| flag != 0),
            _ => {}
        }
    }
    let declaration = Declaration::parse(declaration?)?;
    Some((declaration.name, declaration.layout(offset?, size?, signed, machine)))
}

/// Takes the text up to `separator` or the end, and trims it.
fn next_part<'a>(text: &mut &'a [u8], separator: u8) -> Option<&'a [u8]> {
    if text.is_empty() {
        return None;
    }
    let part;
    (part, *text) = split_once(text, separator).unwrap_or((text, &[]));
    Some(part.trim_ascii())
}

fn property(text: &[u8]) -> Option<(&[u8], &[u8])> {
    split_once(text, b':').map(|(key, value)| (key, value.trim_ascii()))
}

pub(super) fn number<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    digits.first()?;
    let number = digits.iter().try_fold(0u64, |number, digit| {
        number.checked_mul(10)?.checked_add(digit.is_ascii_digit().then_some(digit & 0xf)?.into())
    });
    number?.try_into().ok()
}
