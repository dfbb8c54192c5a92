//! pprof profiles (`profile.proto`), once decompressed. `docs/pprof.md` specifies the format.
//!
//! A sample may name entries that come later in the file, so the [`Decoder`] first indexes the
//! whole profile, into [`Slot`]s that the caller provides. [`slots_needed`] says how many, and
//! `heap_slots` allocates them within the limits.
//!
//! ```
//! use tracewire::pprof::{Decoder, Encoder, Function, Line, Location, Slot, ValueType};
//! use tracewire::sink::SliceSink;
//!
//! let mut buffer = [0; 128];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! let cpu = ValueType::new(encoder.write_string("cpu")?, encoder.write_string("nanoseconds")?);
//! encoder.write_sample_type(cpu)?;
//! let name = encoder.write_string("main")?;
//! let main = encoder.write_function(&Function::new(name))?;
//! let location = encoder.write_location(&Location::new(0x1000), &[Line::new(main, 12)])?;
//! encoder.write_sample(&[location], &[10_000_000], &[])?;
//! let sink = encoder.into_sink();
//!
//! let mut slots = [Slot::EMPTY; 16];
//! let mut decoder = Decoder::new(sink.written(), &mut slots)?;
//! let profile = decoder.profile();
//! while let Some(sample) = decoder.next_sample()? {
//!     assert!(sample.values().eq([10_000_000]));
//!     for frame in profile.frames(&sample) {
//!         assert_eq!(frame.name.unwrap(), "main");
//!     }
//! }
//! # Ok::<(), tracewire::Error>(())
//! ```

mod decoder;
mod encoder;
#[cfg(feature = "arbitrary")]
pub mod generate;
mod grammar;
mod index;
mod profile;
mod records;
mod sample;

#[cfg(feature = "alloc")]
pub use decoder::heap_slots;
pub use decoder::{Decoder, slots_needed};
pub use encoder::Encoder;
pub use index::Slot;
pub use profile::{Frame, Lines, Profile};
pub use records::{
    Function, FunctionId, Header, Label, LabelValue, Line, Location, LocationId, Mapping,
    MappingId, StringId, ValueType,
};
pub use sample::Sample;
