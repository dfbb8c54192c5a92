//! The Common Trace Format 1.8, which Zephyr, barectf and LTTng write.
//!
//! A trace is a directory of streams, and a file `metadata` that describes them. With `alloc`,
//! `Metadata` compiles that to a [`Table`]. A [`StreamDecoder`] only walks the table, and needs no
//! heap, so a device can hold one that was compiled ahead. An [`Encoder`] writes streams for it.

mod class;
mod encoder;
mod machine;
#[cfg(feature = "alloc")]
mod metadata;
mod packet;
mod record;
mod scan;
#[cfg(target_pointer_width = "64")]
mod shortcut;
mod stream;
mod table;
mod view;
mod walk;

pub use crate::skipped::Skipped;
pub use class::{EventClass, Field, FieldType, Label, Members};
pub use encoder::Encoder;
#[cfg(feature = "alloc")]
pub use metadata::{Clock, Metadata, MetadataError};
pub use packet::{Counters, Loss};
pub use stream::StreamDecoder;
pub use table::Table;
pub use view::{Event, Frame, Item, Items, Packet, Value};

/// Whether `bytes` begin as a packet with a magic does, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&table::MAGIC.to_le_bytes()) || bytes.starts_with(&table::MAGIC.to_be_bytes())
}
