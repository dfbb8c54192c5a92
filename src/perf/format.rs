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
            Some(line) => {
                let FieldLine { declaration, offset, size, signed } =
                    FieldLine::parse(line).ok_or(())?;
                Ok(Some((declaration.name, declaration.layout(offset, size, signed, machine))))
            }
        }
    }
}

/// The size of the kernel's `long`, which is that of `commit` in the header of ftrace's pages.
pub(super) fn long_size_of(mut page_header: &[u8]) -> Option<u16> {
    let mut lines =
        core::iter::from_fn(|| next_part(&mut page_header, b'\n')).filter_map(FieldLine::parse);
    lines.find(|line| line.declaration.name == b"commit").map(|line| line.size)
}

/// `field:<C declaration>; offset:N; size:N; signed:0|1;`
struct FieldLine<'a> {
    declaration: Declaration<'a>,
    offset: u16,
    size: u16,
    signed: Option<bool>,
}

impl<'a> FieldLine<'a> {
    fn parse(mut line: &'a [u8]) -> Option<Self> {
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
        Some(Self {
            declaration: Declaration::parse(declaration?)?,
            offset: offset?,
            size: size?,
            signed,
        })
    }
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
