//! serde's errors are text, kept here in a fixed buffer.

use core::fmt::{self, Write};

/// Why an event does not fit the type that it was deserialized into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeserializeError {
    message: heapless::String<112>,
}

impl DeserializeError {
    #[cold]
    pub(super) fn in_field(self, name: crate::Text<'_>) -> Self {
        serde::de::Error::custom(format_args!("field `{name}`: {self}"))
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
        let mut message = heapless::String::new();
        // A message that does not fit is cut.
        let _ = write!(Escaping(&mut message), "{cause}");
        Self { message }
    }
}

impl fmt::Display for DeserializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for DeserializeError {}
