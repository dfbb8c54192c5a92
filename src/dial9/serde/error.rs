//! serde's errors are text, kept here in a fixed buffer.

use core::fmt::{self, Write};

use crate::dial9::Event;
use crate::{Error, ErrorClass, Text};

/// The most bytes of a name that a message quotes.
const MAX_NAME_LEN: usize = 28;
const CUT_MARK: &str = "...";

/// Why an event does not fit the type that it was deserialized into.
///
/// The message names the event, its offset and the field, and is safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeserializeError {
    offset: u64,
    is_limit: bool,
    /// With it, the error stays below the size at which clippy warns of a `Result`.
    message: heapless::String<110, u8>,
}

impl DeserializeError {
    /// Where the event begins in the stream.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// [`ErrorClass::Limit`] for [`EventTooLarge`](crate::ErrorKind::EventTooLarge), and otherwise
    /// [`ErrorClass::Malformed`].
    pub const fn class(&self) -> ErrorClass {
        if self.is_limit { ErrorClass::Limit } else { ErrorClass::Malformed }
    }

    #[cold]
    pub(super) fn limit(error: Error) -> Self {
        let (needed, allowed) = (error.needed().unwrap_or(0), error.allowed().unwrap_or(0));
        let cause =
            format_args!("its pooled values come to {needed} bytes, and the limit is {allowed}");
        Self { is_limit: true, ..Self::new(cause) }
    }

    #[cold]
    pub(super) fn in_field(self, name: Text<'_>) -> Self {
        Self {
            message: Self::new(format_args!("field `{}`: {}", Short(name), self.message)).message,
            ..self
        }
    }

    #[cold]
    pub(super) fn in_event(self, event: &Event<'_>) -> Self {
        let (offset, name) = (event.offset(), Short(event.name()));
        let whole = Self::new(format_args!("event `{name}`: {}", self.message));
        Self { offset, message: whole.message, ..self }
    }

    fn new(cause: impl fmt::Display) -> Self {
        let mut message = heapless::String::new();
        if write!(Escaping(&mut message), "{cause}").is_err() {
            while message.push_str(CUT_MARK).is_err() && message.pop().is_some() {}
        }
        Self { offset: 0, is_limit: false, message }
    }
}

/// The start of a name, which leaves room for the cause.
struct Short<'a>(Text<'a>);

impl fmt::Display for Short<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = crate::wire::clip(self.0.as_bytes(), MAX_NAME_LEN);
        let mark = if start.len() < self.0.as_bytes().len() { CUT_MARK } else { "" };
        write!(f, "{}{mark}", Text::new(start))
    }
}

/// Messages quote the trace, so whatever could steer a terminal is escaped.
struct Escaping<'a, W>(&'a mut W);

impl<W: Write> Write for Escaping<'_, W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| match c {
            '"' | '\'' | '\\' => self.0.write_char(c),
            _ => c.escape_debug().try_for_each(|c| self.0.write_char(c)),
        })
    }
}

impl serde::de::Error for DeserializeError {
    #[cold]
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl fmt::Display for DeserializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {}: {}", self.offset, self.message)
    }
}

impl core::error::Error for DeserializeError {}
