//! Texts and stacks, which a few bytes of an event can take from a pool over and over.

use std::borrow::Cow;
use std::fmt;
use std::hash::Hash;

use super::Map;

/// Two values of one kind with the same key are the same entry of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PoolKey {
    /// Counts the pools of a run. Once a later one is in use, an earlier never is again.
    pub(crate) pool: u32,
    pub(crate) entry: u32,
}

/// Text as the input has it. What is not UTF-8 is repaired only when it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    text: tracewire::Text<'a>,
    pub(crate) key: Option<PoolKey>,
}

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn pooled(text: tracewire::Text<'a>, key: Option<PoolKey>) -> Self {
        Self { text, key }
    }

    /// How many bytes it has in the input.
    #[inline]
    pub fn len(&self) -> usize {
        self.text.as_bytes().len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The text, with U+FFFD for whatever is not UTF-8.
    #[inline]
    pub fn to_str(&self) -> Cow<'a, str> {
        self.text.to_string_lossy()
    }

    /// The same of about its first `len` bytes, at a cost that does not depend on the rest.
    #[inline]
    pub(crate) fn prefix(&self, len: usize) -> Cow<'a, str> {
        let Some(text) = self.text.as_str() else {
            return String::from_utf8_lossy(&self.text.as_bytes()[..len.min(self.len())]);
        };
        cut(text, len).into()
    }
}

/// The whole characters in the first `len` bytes of `text`.
#[inline]
pub(crate) fn cut(text: &str, len: usize) -> &str {
    if text.len() <= len {
        return text;
    }
    let end = (0..=len).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

impl<'a> From<tracewire::Text<'a>> for Text<'a> {
    #[inline]
    fn from(text: tracewire::Text<'a>) -> Self {
        Self { text, key: None }
    }
}

impl<'a> From<&'a str> for Text<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        tracewire::Text::from(text).into()
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// Addresses, leaf first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stack<'a> {
    addresses: &'a [[u8; 8]],
    pub(crate) key: Option<PoolKey>,
}

impl<'a> Stack<'a> {
    /// Each address is little-endian.
    #[inline]
    pub(crate) fn new(addresses: &'a [[u8; 8]], key: Option<PoolKey>) -> Self {
        Self { addresses, key }
    }

    /// The addresses as they were given.
    pub(crate) fn as_le_bytes(&self) -> &'a [[u8; 8]] {
        self.addresses
    }

    /// The number of addresses.
    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    /// Whether there are no addresses.
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    /// The addresses.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        self.addresses.iter().copied().map(u64::from_le_bytes)
    }
}

/// What has been worked out from pooled values, so that the work is done once for each entry and
/// each `K`. It forgets all when it is full, so its size is fixed.
#[derive(Debug, Default)]
pub(crate) struct PoolCache<K, V> {
    pool: u32,
    known: Map<(u32, K), V>,
}

impl<K: Hash + Eq, V: Copy> PoolCache<K, V> {
    const CAPACITY: usize = 7 << 10;

    #[inline]
    pub(crate) fn get_or_make<E>(
        &mut self,
        key: Option<PoolKey>,
        purpose: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<V, E> {
        let Some(PoolKey { pool, entry }) = key else { return make() };
        if self.pool != pool {
            (self.pool, self.known) = (pool, Map::default());
        }
        let key = (entry, purpose);
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        if self.known.len() == Self::CAPACITY {
            self.known.clear();
        }
        make().inspect(|&made| _ = self.known.insert(key, made))
    }
}
