//! `QueryResult`, the protobuf message in which Perfetto's trace processor returns rows.
//!
//! ```
//! use tracewire::cells::Cell;
//! use tracewire::cells::query::{Decoder, Encoder, Item};
//! use tracewire::sink::SliceSink;
//!
//! let row = [Cell::Text("idle".into()), Cell::Integer(-1)];
//! let mut buffer = [0; 64];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! encoder.write_column("name")?;
//! encoder.write_column("dur")?;
//! encoder.write_last_batch(&row)?;
//! let sink = encoder.into_sink();
//!
//! let mut decoder = Decoder::new(sink.written());
//! while let Some(item) = decoder.next_item()? {
//!     if let Item::Batch(batch) = item {
//!         assert_eq!((batch.rows(), batch.columns()), (1, 2));
//!         assert!(batch.cells().eq(row));
//!     }
//! }
//! # Ok::<(), tracewire::Error>(())
//! ```

mod batch;
mod decoder;
mod encoder;
mod progress;
mod vocabulary;

pub use batch::{Batch, Cells};
pub use decoder::{Decoder, Item, StreamDecoder};
pub use encoder::Encoder;
pub use vocabulary::Note;
