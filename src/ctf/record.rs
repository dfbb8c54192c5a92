//! Records of a fixed length, which have the same bytes on every target.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

/// A record, or a field of one.
pub(super) trait Stored: Sized {
    const LEN: usize;

    /// Takes it off the front of `bytes`, which has that many.
    fn read(bytes: &mut &[u8]) -> Self;

    #[cfg(feature = "alloc")]
    fn write(&self, out: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            const LEN: usize = size_of::<Self>();

            #[cfg_attr(target_pointer_width = "64", inline(always))]
            fn read(bytes: &mut &[u8]) -> Self {
                let Some((own, rest)) = bytes.split_first_chunk() else { return 0 };
                *bytes = rest;
                Self::from_le_bytes(*own)
            }

            #[cfg(feature = "alloc")]
            fn write(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }
        }
    )*};
}

numbers!(u8, u32, u64, i64, u128);

impl Stored for bool {
    const LEN: usize = 1;

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn read(bytes: &mut &[u8]) -> Self {
        u8::read(bytes) != 0
    }

    #[cfg(feature = "alloc")]
    fn write(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }
}

/// Declares a struct that is stored as its fields, in order.
macro_rules! record {
    ($(#[$docs:meta])* struct $name:ident { $($(#[$field_docs:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct $name { $($(#[$field_docs])* pub(super) $field: $type,)* }

        impl Stored for $name {
            const LEN: usize = 0 $(+ <$type>::LEN)*;

            #[cfg_attr(target_pointer_width = "64", inline(always))]
            fn read(bytes: &mut &[u8]) -> Self {
                Self { $($field: Stored::read(bytes),)* }
            }

            #[cfg(feature = "alloc")]
            fn write(&self, out: &mut alloc::vec::Vec<u8>) {
                $(self.$field.write(out);)*
            }
        }
    };
}

/// Declares an enum that is stored as a byte. Any other byte reads as the first variant.
macro_rules! code {
    ($(#[$docs:meta])* enum $name:ident { $(#[$first_docs:meta])* $first:ident, $($(#[$variant_docs:meta])* $variant:ident,)* }) => {
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub(super) enum $name { $(#[$first_docs])* #[default] $first, $($(#[$variant_docs])* $variant,)* }

        impl Stored for $name {
            const LEN: usize = 1;

            #[cfg_attr(target_pointer_width = "64", inline(always))]
            fn read(bytes: &mut &[u8]) -> Self {
                match u8::read(bytes) {
                    $(code if code == Self::$variant as u8 => Self::$variant,)*
                    _ => Self::$first,
                }
            }

            #[cfg(feature = "alloc")]
            fn write(&self, out: &mut alloc::vec::Vec<u8>) {
                out.push(*self as u8);
            }
        }
    };
}

pub(super) use {code, record};
