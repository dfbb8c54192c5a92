//! From the file `metadata` to a table.
//!
//! [`packets`] finds the text, and [`tokens`] and [`grammar`] cut it into statements. Of those, the
//! [`parser`] makes blocks and [`types`]. [`compile`] has each scope [laid out](layout) as ops.

mod attributes;
mod builder;
mod compile;
mod error;
mod grammar;
mod layout;
mod packets;
mod parser;
mod references;
mod tokens;
mod types;

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

pub use error::MetadataError;

use super::Table;
use crate::invariant::Assumed;
use crate::{ErrorKind, Limits, Resource};

/// The most memory that parsing takes for a byte, and for each that can end an item of a list.
const BYTES_PER_BYTE: usize = 16;
const BYTES_PER_ITEM: usize = 384;

/// What a trace's file `metadata` says.
///
/// A build script can compile it for a device, which gives the bytes to [`Table::new`]:
///
/// ```
/// use tracewire::ctf::{Metadata, Table};
///
/// let metadata = Metadata::new(b"trace { byte_order = le; }; env { board = nucleo; };")?;
/// assert_eq!(metadata.env("board"), Some("nucleo"));
/// Table::new(metadata.table_bytes())?;
///
/// let error = Metadata::new(b"trace {\n  byte_order = le\n};\n").unwrap_err();
/// assert_eq!(error.to_string(), r#"at line 3, column 1, near "};": expected `;`"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    table: Vec<u8>,
    uuid: Option<u128>,
    env: BTreeMap<String, String>,
    clocks: Vec<Clock>,
    unknown_scope: Option<String>,
}

/// A source of timestamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clock {
    /// In hertz.
    pub frequency: u64,
    /// The time from its origin, which is 1970 if the tracer knows the date, to its cycle 0.
    pub offset_ns: i64,
    /// What it has in common with the same clock in other traces.
    pub uuid: Option<u128>,
    /// Whether the tracer says that its times can be compared with those of other clocks.
    pub is_absolute: bool,
}

impl Metadata {
    /// Compiles the file, as text or as packets of either byte order, under the default limits.
    pub fn new(file: &[u8]) -> Result<Self, MetadataError> {
        Self::new_with_limits(file, Limits::new())
    }

    /// The same under other limits. It takes at most `max_storage` while it works, of which usual
    /// metadata needs about fifty times its length.
    pub fn new_with_limits(file: &[u8], limits: Limits) -> Result<Self, MetadataError> {
        let items = file.iter().filter(|byte| b",;[.>".contains(byte)).count();
        let parsing = file
            .len()
            .saturating_mul(BYTES_PER_BYTE)
            .saturating_add(items.saturating_mul(BYTES_PER_ITEM));
        let Some(left) = limits.max_storage().checked_sub(parsing) else {
            let message = "the metadata is longer than the storage limit allows";
            return Err(MetadataError::at_byte(
                0,
                ErrorKind::StorageFull(Resource::Buffer),
                message,
            ));
        };
        let limits = limits.with_max_storage(left);
        let bytes = packets::text(file)?;
        let text = &*String::from_utf8_lossy(&bytes);
        let compiled = parser::blocks(text, &limits)
            .and_then(|blocks| compile::compile(text, &blocks, &limits));
        compiled.map_err(|fault| fault.locate(text))
    }

    /// Whether a file begins as metadata in packets does.
    pub fn has_magic(file: &[u8]) -> bool {
        packets::has_magic(file)
    }

    /// The name of the first scope that CTF does not have, such as `field` for `fields`. It is
    /// ignored, so if it is a slip, the events will be misread.
    pub fn unknown_scope(&self) -> Option<&str> {
        self.unknown_scope.as_deref()
    }

    /// What decoders and encoders go by.
    pub fn table(&self) -> Table<'_> {
        Table::new(&self.table).assumed_or(Table::empty())
    }

    /// The same, to be stored.
    pub fn table_bytes(&self) -> &[u8] {
        &self.table
    }

    /// The trace's UUID.
    pub fn uuid(&self) -> Option<u128> {
        self.uuid
    }

    /// An entry of the environment, such as `hostname`.
    pub fn env(&self, key: &str) -> Option<&str> {
        self.env.get(key).map(String::as_str)
    }

    /// The clocks that it declares, in order of their names.
    pub fn clocks(&self) -> &[Clock] {
        &self.clocks
    }
}
