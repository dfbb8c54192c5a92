//! Event and field names, and the attributes that may follow them.

use core::{fmt, iter};

use super::Str;
use crate::wire::c_string::{split_once, until_nul};
use crate::{ErrorKind, Sink};

/// The name of an event or a field, with any attributes: `name;key=value;key=value`.
///
/// ```
/// let name = tracewire::eventheader::Name::new("size;unit=kB;note=a;;b");
/// assert_eq!(name.base(), "size");
/// let note = name.attributes().find(|attribute| attribute.key() == "note").unwrap();
/// assert_eq!(note.value().collect::<String>(), "a;b");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name<'a>(pub(crate) &'a [u8]);

impl<'a> Name<'a> {
    /// A name as the wire has it, so with each `;` in a value doubled.
    pub const fn new(name: &'a str) -> Self {
        Self(name.as_bytes())
    }

    /// The name and its attributes.
    #[inline]
    pub const fn full(&self) -> Str<'a> {
        Str::utf8(self.0)
    }

    /// The name without its attributes.
    pub fn base(&self) -> Str<'a> {
        Str::utf8(split_once(self.0, b';').map_or(self.0, |(base, _)| base))
    }

    /// The attributes, in order.
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let mut unread = split_once(self.0, b';').map(|(_, attributes)| attributes);
        iter::from_fn(move || {
            let text = unread.filter(|text| !text.is_empty())?;
            let mut rest = text;
            unread = loop {
                match rest {
                    [] => break None,
                    [b';', b';', after @ ..] => rest = after,
                    [b';', after @ ..] => break Some(after),
                    [_, after @ ..] => rest = after,
                }
            };
            let attribute = text.get(..text.len().saturating_sub(rest.len()))?;
            let (key, value) = split_once(attribute, b'=').unwrap_or((attribute, &[]));
            Some(Attribute { key: Str::utf8(key), value: Str::utf8(value) })
        })
    }

    /// Writes the name and its terminator.
    pub(crate) fn write(&self, sink: &mut (impl Sink + ?Sized)) -> Result<(), ErrorKind> {
        if until_nul(self.0).is_ok() {
            return Err(ErrorKind::Unrepresentable);
        }
        sink.put(self.0);
        sink.put(&[0]);
        Ok(())
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.full().fmt(f)
    }
}

/// One `key=value` of a [`Name`]. With no `=`, the value is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    key: Str<'a>,
    value: Str<'a>,
}

impl<'a> Attribute<'a> {
    /// What comes before the `=`.
    pub const fn key(&self) -> Str<'a> {
        self.key
    }

    /// What comes after it, with each doubled `;` made single.
    pub fn value(&self) -> impl Iterator<Item = char> + use<'a> {
        let mut in_pair = false;
        self.value.chars().filter(move |&character| {
            in_pair = character == ';' && !in_pair;
            !in_pair
        })
    }
}
