//! The classes of error, and the macro that gives each kind its class.

/// What a caller can do about an [`ErrorKind`](crate::ErrorKind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ErrorClass {
    /// The input breaks its format's rules.
    Malformed,
    /// The input ends early. All that came before the cut was sound.
    Truncated,
    /// The input uses a version or a feature that this library does not read.
    Unsupported,
    /// The input may be sound, but it passes one of the [`Limits`](crate::Limits).
    Limit,
    /// Memory that the caller provides ran out. Nothing changed: provide more, and retry.
    Full,
    /// An encoder was asked for something that the format cannot hold. Nothing was written.
    Refused,
    /// An encoder's sink failed.
    Io,
}

/// Declares an enum of kinds, each with its class, its stable name and its message. After `nested`
/// come variants that hold a value with the same methods, each with the format of its message.
macro_rules! error_kinds {
    (
        $(#[$docs:meta])*
        pub enum $kinds:ident { $($kind:ident: $class:ident, $name:literal, $message:literal;)* }
        $(nested { $($(#[doc = $doc:literal])* $(#[cfg($cfg:meta)])? $outer:ident($inner:ty): $format:literal;)* })?
    ) => {
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum $kinds {
            $(#[doc = concat!("`", $name, "`: ", $message, ".")] $kind,)*
            $($($(#[doc = $doc])* $(#[cfg($cfg)])? $outer($inner),)*)?
        }

        impl $kinds {
            /// What a caller can do about it.
            pub const fn class(self) -> $crate::ErrorClass {
                match self {
                    $(Self::$kind => $crate::ErrorClass::$class,)*
                    $($($(#[cfg($cfg)])? Self::$outer(inner) => inner.class(),)*)?
                }
            }

            /// A stable `snake_case` name, for logs and machine-readable output.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                    $($($(#[cfg($cfg)])? Self::$outer(inner) => inner.name(),)*)?
                }
            }
        }

        impl core::fmt::Display for $kinds {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                match self {
                    $(Self::$kind => f.write_str($message),)*
                    $($($(#[cfg($cfg)])? Self::$outer(inner) => write!(f, $format, inner),)*)?
                }
            }
        }
    };
}

pub(super) use error_kinds;
