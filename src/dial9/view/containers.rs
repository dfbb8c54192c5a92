//! Stacks, lists and maps, which are read as they are iterated.

use core::iter::from_fn;

use nom::Parser;

use super::Value;
use crate::Text;
use crate::dial9::grammar::{self, ADDRESS_LEN, Shape};
use crate::dial9::raw_value::RawValue;
use crate::dial9::storage::Storage;
use crate::invariant::{Assumed, Bounded};

use crate::wire::{offset_in, to_len};

/// The addresses of a call stack, leaf first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stack<'a>(&'a [[u8; ADDRESS_LEN]]);

impl<'a> Stack<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    /// The number of addresses.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no addresses.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The address at `position`.
    #[inline]
    pub fn get(&self, position: usize) -> Option<u64> {
        self.0.get(position).copied().map(u64::from_le_bytes)
    }

    /// The addresses.
    #[inline]
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = u64> + DoubleEndedIterator + Clone + use<'a> {
        self.0.iter().copied().map(u64::from_le_bytes)
    }

    /// The addresses as the wire has them: eight bytes each, little-endian.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.as_flattened()
    }
}

/// Gives a container `len`, `is_empty` and `iter` from its count and its `split_first`.
macro_rules! sequence {
    ($container:ident, $item:ty, |$this:ident| $len:expr) => {
        impl<'a> $container<'a> {
            /// The number of items.
            #[inline]
            pub fn len(&self) -> usize {
                let $this = self;
                to_len($len)
            }

            /// Whether there are no items.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The items, in wire order.
            #[inline]
            pub fn iter(&self) -> impl Iterator<Item = $item> + Clone + use<'a> {
                let mut rest = *self;
                from_fn(move || {
                    let first;
                    (first, rest) = rest.split_first()?;
                    Some(first)
                })
            }
        }
    };
}

/// Pairs of strings. Keys may repeat.
#[derive(Clone, Copy)]
pub struct StringMap<'a> {
    /// The pairs, and whatever follows them in the frame.
    pub(super) bytes: &'a [u8],
    pub(super) pairs: u32,
}

sequence!(StringMap, (Text<'a>, Text<'a>), |map| map.pairs);

impl<'a> StringMap<'a> {
    /// The first pair and the rest.
    pub fn split_first(&self) -> Option<((Text<'a>, Text<'a>), Self)> {
        let pairs = self.pairs.checked_sub(1)?;
        let (bytes, key) = grammar::text32().parse(self.bytes).assumed()?;
        let (bytes, value) = grammar::text32().parse(bytes).assumed()?;
        Some(((Text::new(key), Text::new(value)), Self { bytes, pairs }))
    }
}

impl PartialEq for StringMap<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

/// Values of any types.
#[derive(Clone, Copy, PartialEq)]
pub struct List<'a>(pub(super) Elements<'a>);

sequence!(List, Value<'a>, |list| list.0.count);

impl<'a> List<'a> {
    /// The first value and the rest.
    pub fn split_first(&self) -> Option<(Value<'a>, Self)> {
        let mut rest = self.0;
        Some((rest.next_sibling()?, Self(rest)))
    }
}

/// Pairs of values of any types. Keys may repeat.
#[derive(Clone, Copy, PartialEq)]
pub struct Map<'a>(pub(super) Elements<'a>);

sequence!(Map, (Value<'a>, Value<'a>), |map| map.0.count / 2);

impl<'a> Map<'a> {
    /// The first pair and the rest.
    pub fn split_first(&self) -> Option<((Value<'a>, Value<'a>), Self)> {
        let mut rest = self.0;
        Some(((rest.next_sibling()?, rest.next_sibling()?), Self(rest)))
    }
}

/// The elements of a list, or the keys and values of a map in turn.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a> {
    /// The elements, and whatever follows them in the frame.
    pub(crate) bytes: &'a [u8],
    pub(super) count: u32,
    pub(crate) storage: &'a Storage<'a>,
}

impl<'a> Elements<'a> {
    /// Takes one element. The elements that it holds simply join the count of those still to come.
    fn advance(&mut self) -> Option<RawValue> {
        self.count = self.count.checked_sub(1)?;
        let (mut rest, token) = grammar::element(self.bytes).assumed()?;
        let value = RawValue::new(token, offset_in(self.bytes, rest));
        match token.shape() {
            Shape::Scalar | Shape::Bytes(_) => {}
            Shape::Elements(count) => self.count = self.count.plus(count),
            Shape::Strings(count) => {
                for _ in 0..count {
                    (rest, _) = grammar::text32().parse(rest).assumed()?;
                }
            }
        }
        self.bytes = rest;
        Some(value)
    }

    /// The next element at any depth.
    pub(super) fn next_nested(&mut self) -> Option<Value<'a>> {
        let bytes = self.bytes;
        Some(Value::new(self.advance()?, bytes, self.storage))
    }

    fn next_sibling(&mut self) -> Option<Value<'a>> {
        let siblings = self.count.checked_sub(1)?;
        let value = self.next_nested()?;
        while siblings > 0 && self.count > siblings {
            self.advance()?;
        }
        self.count = siblings;
        Some(value)
    }

    /// Every element at any depth.
    fn flatten(mut self) -> impl Iterator<Item = Value<'a>> {
        from_fn(move || self.next_nested())
    }
}

impl PartialEq for Elements<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count
            && self.flatten().zip(other.flatten()).all(|pair| match pair {
                // Their elements come next, so only the shapes are compared here.
                (Value::List(a), Value::List(b)) => a.len() == b.len(),
                (Value::Map(a), Value::Map(b)) => a.len() == b.len(),
                (a, b) => a == b,
            })
    }
}
