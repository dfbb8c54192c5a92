//! Text from a trace, which may not be UTF-8.

use core::fmt::{self, Write};

/// Text from a trace. Bytes that are not UTF-8 are a soft fault: they stay available.
///
/// `Display` puts U+FFFD in their place and escapes nothing, so use `Debug` for a terminal.
///
/// ```
/// let text = tracewire::Text::new(b"caf\xe9");
/// assert_eq!(text.as_str(), None);
/// assert_eq!(text.as_bytes(), b"caf\xe9");
/// assert_eq!(text.to_string(), "caf\u{fffd}");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text<'a>(Result<&'a str, &'a [u8]>);

impl<'a> Text<'a> {
    /// Checks `bytes` for UTF-8, once.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(core::str::from_utf8(bytes).map_err(|_| bytes))
    }

    /// For bytes that [`Text::new`] has already found not to be UTF-8.
    #[inline]
    pub(crate) const fn invalid(bytes: &'a [u8]) -> Self {
        Self(Err(bytes))
    }

    /// The text, unless it is not UTF-8.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        self.0.ok()
    }

    /// The bytes as the trace has them.
    #[inline]
    pub const fn as_bytes(&self) -> &'a [u8] {
        match self.0 {
            Ok(text) => text.as_bytes(),
            Err(bytes) => bytes,
        }
    }

    /// The text, with U+FFFD for whatever is not UTF-8.
    #[cfg(feature = "alloc")]
    #[inline]
    pub fn to_string_lossy(&self) -> alloc::borrow::Cow<'a, str> {
        self.0.map_or_else(alloc::string::String::from_utf8_lossy, Into::into)
    }
}

impl Default for Text<'_> {
    fn default() -> Self {
        Self(Ok(""))
    }
}

impl<'a> From<&'a str> for Text<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(Ok(text))
    }
}

impl AsRef<[u8]> for Text<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl PartialEq<str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl PartialEq<&str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Ok(text) => f.pad(text),
            Err(bytes) => bytes.utf8_chunks().try_for_each(|chunk| {
                f.write_str(chunk.valid())?;
                if chunk.invalid().is_empty() {
                    Ok(())
                } else {
                    f.write_char(char::REPLACEMENT_CHARACTER)
                }
            }),
        }
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Ok(text) => fmt::Debug::fmt(text, f),
            Err(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
        }
    }
}
