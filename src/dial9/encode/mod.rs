//! The encoders.

mod arg;
mod encoder;
#[cfg(feature = "derive")]
mod field_value;
mod frames;
mod free_ids;
mod intern;
#[cfg(feature = "derive")]
mod ip_text;
mod layout;
#[cfg(feature = "alloc")]
mod rewrite;
mod schema;
#[cfg(feature = "derive")]
mod typed;

pub use arg::Arg;
pub use encoder::Encoder;
pub use frames::FrameEncoder;
#[cfg(feature = "alloc")]
pub use rewrite::{Edit, REDACTED, Rewriter};
pub use schema::{FieldDef, SchemaDef};
#[cfg(feature = "derive")]
pub use {tracewire_derive::Event, typed::Encode};

/// What derived code calls. It is not part of the API, and changes with the derive's version.
#[cfg(feature = "derive")]
#[doc(hidden)]
pub mod __derive {
    pub use super::field_value::{FieldValue, Poolable, Values};
    pub use super::typed::{annotations, field, pooled_field, write};
}
