//! How Rust types map to field types. Only derived code names these traits.

#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};

use super::Encoder;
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

    /// Writes them.
    fn put(&self, sink: &mut impl Sink);
}

impl Values for () {
    const MAX_LEN: usize = 0;

    fn put(&self, _: &mut impl Sink) {}
}

impl<T: FieldValue> Values for (T,) {
    const MAX_LEN: usize = T::MAX_LEN;

    #[inline(always)]
    fn put(&self, sink: &mut impl Sink) {
        self.0.put(sink);
    }
}

impl<A: Values, B: Values> Values for (A, B) {
    const MAX_LEN: usize = A::MAX_LEN.saturating_add(B::MAX_LEN);

    #[inline(always)]
    fn put(&self, sink: &mut impl Sink) {
        self.0.put(sink);
        self.1.put(sink);
    }
}

macro_rules! scalars {
    ($($($type:ty),* => $field_type:ident, $max_len:literal, |$value:ident, $sink:ident| $put:expr;)*) => {$($(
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

#[diagnostic::do_not_recommend]
impl<T: FieldValue> FieldValue for Option<T> {
    const TYPE: FieldType = T::TYPE;
    const OPTIONAL: bool = {
        assert!(!T::OPTIONAL, "a field of an event cannot be an `Option` of an `Option`");
        true
    };
    const MAX_LEN: usize = T::MAX_LEN.saturating_add(1);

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
