//! What is wrong in metadata, and where.

use alloc::string::String;
use core::fmt;

use crate::{CtfErrorKind, ErrorKind};

/// How much of the text at a fault is shown.
const EXCERPT_LEN: usize = 24;

/// Why metadata does not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataError {
    kind: ErrorKind,
    message: &'static str,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    /// In the packets around the text.
    Byte(usize),
    Text {
        line: usize,
        column: usize,
        found: String,
        is_at_end: bool,
    },
}

impl MetadataError {
    pub(super) fn at_byte(offset: usize, kind: ErrorKind, message: &'static str) -> Self {
        Self { kind, message, place: Place::Byte(offset) }
    }

    /// The cause, with its class and its stable name.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line and the column, which count from 1, unless the fault lies outside the text.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        if let Place::Text { line, column, .. } = self.place { Some((line, column)) } else { None }
    }
}

impl fmt::Display for MetadataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Byte(offset) => write!(f, "at byte {offset}")?,
            Place::Text { line, column, found, is_at_end } => {
                write!(f, "at line {line}, column {column}")?;
                if !found.is_empty() {
                    write!(f, ", near {found:?}")?;
                }
                if *is_at_end {
                    write!(f, ", where the text ends")?;
                }
            }
        }
        write!(f, ": {}", self.message)
    }
}

impl core::error::Error for MetadataError {}

/// A fault in the text. It is nom's error too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fault<'a> {
    /// The text from the fault on.
    at: &'a str,
    kind: ErrorKind,
    message: &'static str,
}

pub(super) const MALFORMED: ErrorKind = ErrorKind::Ctf(CtfErrorKind::BadMetadata);
pub(super) const UNSUPPORTED: ErrorKind = ErrorKind::Ctf(CtfErrorKind::UnsupportedMetadata);

impl<'a> Fault<'a> {
    pub(super) fn new(at: &'a str, message: &'static str) -> Self {
        Self { at, kind: MALFORMED, message }
    }

    /// The same fault, of another kind than that the text is malformed.
    pub(super) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// `text` is the whole.
    pub(super) fn locate(self, text: &str) -> MetadataError {
        let before = text.get(..text.len().saturating_sub(self.at.len())).unwrap_or_default();
        // A line ends in LF, in CR, or in both.
        let mut lines = before.split(['\n', '\r']);
        let line = lines.clone().count().saturating_sub(before.matches("\r\n").count());
        let column = lines
            .next_back()
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .chars()
            .count()
            .saturating_add(1);
        let found: String =
            self.at.chars().take_while(|c| !matches!(c, '\n' | '\r')).take(EXCERPT_LEN).collect();
        MetadataError {
            kind: self.kind,
            message: self.message,
            place: Place::Text { line, column, is_at_end: found == self.at, found },
        }
    }
}

impl<'a> nom::error::ParseError<&'a str> for Fault<'a> {
    fn from_error_kind(at: &'a str, _: nom::error::ErrorKind) -> Self {
        Self::new(at, "this is not TSDL")
    }

    fn append(_: &'a str, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> From<nom::Err<Self>> for Fault<'a> {
    fn from(stop: nom::Err<Self>) -> Self {
        match stop {
            nom::Err::Error(fault) | nom::Err::Failure(fault) => fault,
            nom::Err::Incomplete(_) => Self::new("", "the text is cut short"),
        }
    }
}
