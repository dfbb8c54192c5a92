//! perf.data, in file and pipe mode: samples, their tracepoint fields, and wall-clock time.
//!
//! [`Decoder`] reads a slice, and [`StreamDecoder`] pipe mode in chunks of any size. [`Parser`], which
//! both are built on, holds no input and says which bytes it wants next, for a file that is too
//! large to hold. Samples borrow from the input; what the
//! file says about them is kept in a [`Storage`] that the caller provides. The format and our
//! rulings are in `docs/perf.md`.
//!
//! ```
//! use tracewire::eventheader::{Item, Value};
//! use tracewire::perf::{Attr, Decoder, Encoder, Parts, Recording, Slot, Source, Storage};
//! use tracewire::sink::SliceSink;
//!
//! let format = "name: tick\nID: 7\nformat:\n\n\tfield:u32 count;\toffset:0;\tsize:4;\n";
//! let attr = Attr::new(Attr::TRACEPOINT, 7, Attr::RAW);
//! let sources = [Source::new("demo:tick", attr, &[1]).with_format("demo", format)];
//! let mut parts = Parts::default();
//! parts.raw = Some(&[42, 0, 0, 0]);
//!
//! let mut buffer = [0; 1024];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! encoder.write_file(&Recording::new(&sources), &[parts])?;
//! let sink = encoder.into_sink();
//!
//! let (mut slots, mut text) = ([Slot::EMPTY; 8], [0; 64]);
//! let mut decoder = Decoder::new(sink.written(), Storage::new(&mut slots, &mut text));
//! let sample = decoder.next_sample()?.unwrap();
//! assert_eq!(sample.name().unwrap(), "demo:tick");
//! let Some(Item::Value(_, count)) = sample.tracepoint().unwrap().items().next_item()? else {
//!     panic!("the first field is a number");
//! };
//! assert_eq!(count.value(), Value::Unsigned(42));
//! # Ok::<(), tracewire::Error>(())
//! ```

mod attr;
mod build_id;
mod catalog;
mod clock;
mod declaration;
mod decoder;
mod encoder;
mod feature;
mod file;
mod format;
mod layout;
mod parser;
mod parts;
mod record;
mod recording;
mod sample;
mod sideband;
mod storage;
mod stream;
mod tracepoint;
mod words;

pub use attr::Attr;
pub use build_id::{BuildId, BuildIds};
pub use clock::Clock;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub use layout::Dialect;
pub use parser::{Parser, Step};
pub use parts::Parts;
pub use recording::{Recording, Source};
pub use sample::{Sample, SampleRecord};
pub use sideband::{CpuMode, Mapping, Sideband, SidebandKind, SidebandRecord, Thread};
pub use storage::{Slot, Storage, Usage};
pub use stream::StreamDecoder;
pub use tracepoint::{Items, Tracepoint};
pub use words::Words;

/// Whether `input` begins as a perf.data file does, in either byte order.
pub fn has_magic(input: &[u8]) -> bool {
    file::magic(input).is_ok()
}
