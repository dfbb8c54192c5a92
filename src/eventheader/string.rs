//! Strings in the four character sets that an event may use.

use core::fmt::{self, Write};
use core::{iter, str};

use super::ByteOrder;
use crate::invariant::Bounded;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Charset {
    Latin1,
    Utf8,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
}

/// A borrowed string in Latin-1, UTF-8, UTF-16 or UTF-32, decoded only when asked.
///
/// A byte that does not begin valid UTF-8 is read as Latin-1. A lone surrogate, a code point above
/// U+10FFFF and part of a unit are each read as U+FFFD. `Display` escapes nothing, so use `Debug`
/// for a terminal. Two strings are equal if their characters are.
#[derive(Clone, Copy)]
pub struct Str<'a> {
    bytes: &'a [u8],
    charset: Charset,
}

impl<'a> Str<'a> {
    #[inline]
    pub(super) const fn new(bytes: &'a [u8], charset: Charset) -> Self {
        Self { bytes, charset }
    }

    #[inline]
    pub(crate) const fn utf8(bytes: &'a [u8]) -> Self {
        Self::new(bytes, Charset::Utf8)
    }

    /// A leading byte order mark is dropped, and overrides `charset`.
    pub(super) const fn after_mark(bytes: &'a [u8], charset: Charset) -> Self {
        match bytes {
            [0xff, 0xfe, 0, 0, rest @ ..] => Self::new(rest, Charset::Utf32(ByteOrder::Little)),
            [0, 0, 0xfe, 0xff, rest @ ..] => Self::new(rest, Charset::Utf32(ByteOrder::Big)),
            [0xff, 0xfe, rest @ ..] => Self::new(rest, Charset::Utf16(ByteOrder::Little)),
            [0xfe, 0xff, rest @ ..] => Self::new(rest, Charset::Utf16(ByteOrder::Big)),
            [0xef, 0xbb, 0xbf, rest @ ..] => Self::utf8(rest),
            _ => Self::new(bytes, charset),
        }
    }

    /// The bytes as the event has them, less any terminator or byte order mark.
    #[inline]
    pub const fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The string, if its bytes need no conversion: valid UTF-8, or Latin-1 that is all ASCII.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        let is_utf8 = match self.charset {
            Charset::Utf8 => true,
            Charset::Latin1 => self.bytes.iter().all(u8::is_ascii),
            Charset::Utf16(_) | Charset::Utf32(_) => false,
        };
        is_utf8.then(|| str::from_utf8(self.bytes).ok())?
    }

    /// The characters.
    pub fn chars(&self) -> impl Iterator<Item = char> + use<'a> {
        let Self { mut bytes, charset } = *self;
        iter::from_fn(move || {
            let (&first, rest) = bytes.split_first()?;
            let as_latin1 = (rest, Some(char::from(first)));
            let character;
            (bytes, character) = match charset {
                Charset::Latin1 => as_latin1,
                Charset::Utf8 => utf8_char(first, bytes).unwrap_or(as_latin1),
                Charset::Utf16(order) => utf16_char(bytes, order),
                Charset::Utf32(order) => {
                    order.u32(bytes).map_or((&[][..], None), |(rest, c)| (rest, char::from_u32(c)))
                }
            };
            Some(character.unwrap_or(char::REPLACEMENT_CHARACTER))
        })
    }

    /// The string as UTF-8, borrowed where it can be.
    #[cfg(feature = "alloc")]
    pub fn to_string_lossy(&self) -> alloc::borrow::Cow<'a, str> {
        self.as_str().map_or_else(|| self.chars().collect(), Into::into)
    }
}

fn utf8_char(first: u8, bytes: &[u8]) -> Option<(&[u8], Option<char>)> {
    let (sequence, rest) = bytes.split_at_checked(crate::wire::to_len(first.leading_ones()))?;
    Some((rest, Some(str::from_utf8(sequence).ok()?.chars().next()?)))
}

fn utf16_char(bytes: &[u8], order: ByteOrder) -> (&[u8], Option<char>) {
    let Ok((rest, unit)) = order.u16(bytes) else { return (&[], None) };
    match (unit, order.u16(rest)) {
        (0xd800..=0xdbff, Ok((rest, low @ 0xdc00..=0xdfff))) => {
            let above_plane_0 = u32::from(unit & 0x3ff) << 10 | u32::from(low & 0x3ff);
            (rest, char::from_u32(above_plane_0.plus(0x10000)))
        }
        _ => (rest, char::from_u32(unit.into())),
    }
}

impl<'a> From<&'a str> for Str<'a> {
    fn from(text: &'a str) -> Self {
        Self::utf8(text.as_bytes())
    }
}

impl PartialEq for Str<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.chars().eq(other.chars())
    }
}

impl Eq for Str<'_> {}

impl PartialEq<&str> for Str<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.chars().eq(other.chars())
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_str() {
            Some(text) => f.pad(text),
            None => self.chars().try_for_each(|character| f.write_char(character)),
        }
    }
}

impl fmt::Debug for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.chars().flat_map(char::escape_debug).try_for_each(|escaped| f.write_char(escaped))?;
        f.write_char('"')
    }
}
