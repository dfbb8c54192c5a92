//! A tracepoint's format text, as tracefs gives it.

use super::declaration::{Declaration, number};
use super::layout::{FieldLayout, Machine};
use crate::wire::c_string::split_once;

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
