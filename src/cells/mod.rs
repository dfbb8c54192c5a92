//! Perfetto's two formats for the cells of a table. `docs/cells.md` specifies both.
//!
//! This module reads and writes the chunked prototype, and [`query`] the `QueryResult` messages that
//! Perfetto shipped in its place. Neither needs any storage.
//!
//! ```
//! use tracewire::cells::{Cell, Decoder, Encoder};
//! use tracewire::sink::SliceSink;
//!
//! let cells = [Cell::Integer(7), Cell::Float(-0.5), Cell::Text("idle".into())];
//! let mut buffer = [0; 4096];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! encoder.write_cells(&cells)?;
//! let sink = encoder.into_sink();
//!
//! let mut decoder = Decoder::new(sink.written());
//! while let Some(chunk) = decoder.next_chunk()? {
//!     assert!(chunk.eq(cells));
//! }
//! # Ok::<(), tracewire::Error>(())
//! ```

mod chunk;
mod decoder;
mod encoder;
mod layout;
pub mod query;
mod stream;
mod strings;

pub use chunk::Chunk;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub use layout::Layout;
pub use stream::StreamDecoder;

use crate::Text;

/// One value of a table: any of SQLite's five kinds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Cell<'a> {
    /// No value. Only query results hold it.
    Null,
    /// A whole number. Chunks hold those from 0 to `u32::MAX`.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// A string with no NUL in it.
    Text(Text<'a>),
    /// Raw bytes. Only query results hold them.
    Blob(&'a [u8]),
}
