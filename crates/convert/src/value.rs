//! The values of the event model.

use std::borrow::Cow;
use std::fmt;

use tracewire::dial9;

/// The value of a field. It displays as JSON that is safe to show on a terminal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value.
    Null,
    /// A flag.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A double.
    Float(f64),
    /// Text, with U+FFFD for whatever was not UTF-8.
    Text(Cow<'a, str>),
    /// Bytes.
    Bytes(&'a [u8]),
    /// Addresses, leaf first.
    Stack(Stack<'a>),
    /// Values in order.
    List(Vec<Value<'a>>),
    /// Named values in order. Names may repeat.
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
    /// A dial9 string map, list or map, which can be so large that it is left where it lies.
    Nested(dial9::Value<'a>),
}

impl Value<'_> {
    /// An integer of either sign, unless it is negative.
    pub fn as_u64(&self) -> Option<u64> {
        match *self {
            Self::UInt(number) => Some(number),
            Self::Int(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// Text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Self::UInt(number)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Addresses, leaf first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stack<'a>(Cow<'a, [[u8; 8]]>);

impl<'a> Stack<'a> {
    #[inline]
    pub(crate) fn from_le_bytes(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0.into())
    }

    #[cfg(feature = "tables")]
    pub(crate) fn as_le_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    /// The number of addresses.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no addresses.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The addresses.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone {
        self.0.iter().copied().map(u64::from_le_bytes)
    }
}

impl FromIterator<u64> for Stack<'_> {
    fn from_iter<I: IntoIterator<Item = u64>>(addresses: I) -> Self {
        Self(addresses.into_iter().map(u64::to_le_bytes).collect())
    }
}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
