//! How Rust types map to field types. Only derived code names these traits.

#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::time::Duration;

use super::{Encoder, ip_text};
use crate::dial9::vocabulary::{FieldType, StackId, StringId};
use crate::wire::{to_offset, write};
use crate::{Error, Sink};

/// A type that a field of an event can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of an event",
    label = "not a dial9 field type",
    note = "the documentation of `tracewire::dial9::Encode` lists the types; `#[event(skip)]` leaves a field out"
)]
pub trait FieldValue {
    /// Its type on the wire.
    const TYPE: FieldType;
    /// Whether it may be absent.
    const OPTIONAL: bool = false;
    /// The most bytes that it can take.
    const MAX_LEN: usize = usize::MAX;
    /// Whether it is written as nanoseconds.
    const IS_DURATION: bool = false;

    /// Whether it counts against the depth limit.
    #[inline(always)]
    fn is_list(&self) -> bool {
        false
    }

    /// Writes it.
    fn put(&self, sink: &mut impl Sink);
}

/// Text or a stack, which `#[event(pooled)]` interns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be pooled",
    label = "only text and stacks of `u64` can"
)]
pub trait Poolable {
    /// What is written in its place.
    type Id: FieldValue;

    /// Puts it in the pool, if it is not there yet.
    fn intern<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<Self::Id, Error>;
}

/// The values of an event, as a tree of pairs whose leaves are `(value,)`.
pub trait Values {
    /// The most bytes that they can take.
    const MAX_LEN: usize;

    /// Whether any counts against the depth limit.
    fn has_list(&self) -> bool;

    /// Writes them.
    fn put(&self, sink: &mut impl Sink);
}

impl Values for () {
    const MAX_LEN: usize = 0;

    fn has_list(&self) -> bool {
        false
    }

    fn put(&self, _: &mut impl Sink) {}
}

impl<T: FieldValue> Values for (T,) {
    const MAX_LEN: usize = T::MAX_LEN;

    #[inline(always)]
    fn has_list(&self) -> bool {
        self.0.is_list()
    }

    #[inline(always)]
    fn put(&self, sink: &mut impl Sink) {
        self.0.put(sink);
    }
}

impl<A: Values, B: Values> Values for (A, B) {
    const MAX_LEN: usize = A::MAX_LEN.saturating_add(B::MAX_LEN);

    #[inline(always)]
    fn has_list(&self) -> bool {
        self.0.has_list() || self.1.has_list()
    }

    #[inline(always)]
    fn put(&self, sink: &mut impl Sink) {
        self.0.put(sink);
        self.1.put(sink);
    }
}

macro_rules! scalars {
    ($($($type:ty),* => $field_type:ident, $max_len:expr, |$value:ident, $sink:ident| $put:expr;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl FieldValue for $type {
            const TYPE: FieldType = FieldType::$field_type;
            const MAX_LEN: usize = $max_len;

            #[inline(always)]
            fn put(&self, $sink: &mut impl Sink) {
                let $value = *self;
                $put
            }
        }
    )*)*};
}

scalars! {
    bool => Bool, 1, |flag, sink| sink.put(&[flag.into()]);
    u8 => U8, 1, |number, sink| sink.put(&[number]);
    u16 => U16, 2, |number, sink| sink.put(&number.to_le_bytes());
    u32 => U32, 4, |number, sink| sink.put(&number.to_le_bytes());
    u64 => Varint, 10, |number, sink| write::varint(sink, number);
    usize => Varint, 10, |number, sink| write::varint(sink, to_offset(number));
    i64 => I64, 8, |number, sink| sink.put(&number.to_le_bytes());
    f64 => F64, 8, |number, sink| sink.put(&number.to_le_bytes());
    i8, i16, i32 => I64, 8, |number, sink| i64::from(number).put(sink);
    f32 => F64, 8, |number, sink| f64::from(number).put(sink);
    StringId => PooledString, 4, |id, sink| sink.put(&id.0.to_le_bytes());
    StackId => PooledStack, 4, |id, sink| sink.put(&id.0.to_le_bytes());
    Ipv4Addr => String, 4 + ip_text::MAX_LEN, |address, sink| ip_text::v4(address).put(sink);
    Ipv6Addr => String, 4 + ip_text::MAX_LEN, |address, sink| ip_text::v6(address).put(sink);
    IpAddr => String, 4 + ip_text::MAX_LEN, |address, sink| match address {
        IpAddr::V4(address) => address.put(sink),
        IpAddr::V6(address) => address.put(sink),
    };
}

#[diagnostic::do_not_recommend]
impl FieldValue for Duration {
    const TYPE: FieldType = u64::TYPE;
    const MAX_LEN: usize = u64::MAX_LEN;
    const IS_DURATION: bool = true;

    #[inline]
    fn put(&self, sink: &mut impl Sink) {
        u64::try_from(self.as_nanos()).unwrap_or(u64::MAX).put(sink);
    }
}

/// A count past `u32::MAX` is of more bytes than a frame may have.
#[inline]
fn put_count(count: usize, sink: &mut impl Sink) {
    u32::try_from(count).unwrap_or(u32::MAX).put(sink);
}

#[diagnostic::do_not_recommend]
impl FieldValue for [u8] {
    const TYPE: FieldType = FieldType::Bytes;

    #[inline]
    fn put(&self, sink: &mut impl Sink) {
        put_count(self.len(), sink);
        sink.put(self);
    }
}

#[diagnostic::do_not_recommend]
impl FieldValue for str {
    const TYPE: FieldType = FieldType::String;

    #[inline]
    fn put(&self, sink: &mut impl Sink) {
        self.as_bytes().put(sink);
    }
}

#[diagnostic::do_not_recommend]
impl FieldValue for [u64] {
    const TYPE: FieldType = FieldType::Stack;

    #[inline]
    fn put(&self, sink: &mut impl Sink) {
        put_count(self.len(), sink);
        write::le_u64s(self, |bytes| sink.put(bytes));
    }
}

#[diagnostic::do_not_recommend]
impl<K: AsRef<str>, V: AsRef<str>> FieldValue for [(K, V)] {
    const TYPE: FieldType = FieldType::StringMap;

    fn put(&self, sink: &mut impl Sink) {
        put_count(self.len(), sink);
        self.iter()
            .flat_map(|(key, value)| [key.as_ref(), value.as_ref()])
            .for_each(|text| text.put(sink));
    }
}

macro_rules! string_lists {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $string:ty;)*) => {$(
        $(#[$attribute])*
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> FieldValue for [$string] {
            const TYPE: FieldType = FieldType::List;

            fn is_list(&self) -> bool {
                true
            }

            fn put(&self, sink: &mut impl Sink) {
                put_count(self.len(), sink);
                for text in self {
                    FieldType::String.code().put(sink);
                    text.put(sink);
                }
            }
        }
    )*};
}

string_lists! {
    [] &str;
    [const N: usize] heapless::String<N>;
    #[cfg(feature = "alloc")] [] String;
}

#[diagnostic::do_not_recommend]
impl<T: FieldValue> FieldValue for Option<T> {
    const TYPE: FieldType = T::TYPE;
    const OPTIONAL: bool = {
        assert!(!T::OPTIONAL, "a field of an event cannot be an `Option` of an `Option`");
        true
    };
    const MAX_LEN: usize = T::MAX_LEN.saturating_add(1);
    const IS_DURATION: bool = T::IS_DURATION;

    #[inline(always)]
    fn is_list(&self) -> bool {
        self.as_ref().is_some_and(T::is_list)
    }

    #[inline(always)]
    fn put(&self, sink: &mut impl Sink) {
        self.is_some().put(sink);
        self.iter().for_each(|value| value.put(sink));
    }
}

#[diagnostic::do_not_recommend]
impl Poolable for str {
    type Id = StringId;

    #[inline]
    fn intern<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<StringId, Error> {
        encoder.intern_string(self)
    }
}

#[diagnostic::do_not_recommend]
impl Poolable for [u64] {
    type Id = StackId;

    #[inline]
    fn intern<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<StackId, Error> {
        encoder.intern_stack(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Poolable> Poolable for Option<T> {
    type Id = Option<T::Id>;

    #[inline]
    fn intern<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<Self::Id, Error> {
        self.as_ref().map(|value| value.intern(encoder)).transpose()
    }
}

/// Has references and owners stand for what they lead to.
macro_rules! forward {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $owner:ty => $target:ty;)*) => {$(
        $(#[$attribute])*
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> FieldValue for $owner where $target: FieldValue {
            const TYPE: FieldType = <$target>::TYPE;
            const OPTIONAL: bool = <$target>::OPTIONAL;
            const MAX_LEN: usize = <$target>::MAX_LEN;
            const IS_DURATION: bool = <$target>::IS_DURATION;

            #[inline(always)]
            fn is_list(&self) -> bool {
                <$target>::is_list(self)
            }

            #[inline(always)]
            fn put(&self, sink: &mut impl Sink) {
                <$target>::put(self, sink);
            }
        }

        $(#[$attribute])*
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Poolable for $owner where $target: Poolable {
            type Id = <$target as Poolable>::Id;

            #[inline]
            fn intern<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<Self::Id, Error> {
                <$target>::intern(self, encoder)
            }
        }
    )*};
}

forward! {
    [T: ?Sized] &T => T;
    [T, const N: usize] [T; N] => [T];
    [T, const N: usize] heapless::Vec<T, N> => [T];
    [const N: usize] heapless::String<N> => str;
    #[cfg(feature = "alloc")] [T] Vec<T> => [T];
    #[cfg(feature = "alloc")] [] String => str;
}
