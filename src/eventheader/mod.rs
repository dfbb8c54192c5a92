//! EventHeader, the self-describing events of Linux `user_events`, and the `.dat` file of them.
//!
//! Each event carries its own field definitions, so decoding needs no storage at all. The wire
//! format and our rulings are in `docs/eventheader.md`.
//!
//! ```
//! use tracewire::eventheader::{
//!     Decoder, Draft, Encoder, Encoding, Field, Format, Item, TracepointName, Value,
//! };
//! use tracewire::sink::SliceSink;
//!
//! const FIELDS: &[Field] = &[Field::new("celsius", Encoding::Value16).with_format(Format::SIGNED)];
//!
//! let mut buffer = [0; 64];
//! let mut encoder = Encoder::new(SliceSink::new(&mut buffer));
//! let draft = Draft::new(TracepointName::new("Oven", 4, 0x1), "Reading", FIELDS);
//! encoder.write_record(&draft, &[(-7i16).into()])?;
//! let sink = encoder.into_sink();
//!
//! let mut decoder = Decoder::new(sink.written());
//! while let Some(event) = decoder.next_event()? {
//!     assert_eq!(event.tracepoint().provider(), "Oven");
//!     let mut items = event.items();
//!     while let Some(item) = items.next_item()? {
//!         if let Item::Value(field, datum) = item {
//!             assert_eq!(field.name().base(), "celsius");
//!             assert_eq!(datum.value(), Value::Signed(-7));
//!         }
//!     }
//! }
//! # Ok::<(), tracewire::Error>(())
//! ```

mod arg;
mod decoder;
mod encoder;
mod event;
mod field;
mod items;
mod name;
mod stream;
mod string;
mod tracepoint;
mod value;
mod walk;

pub use arg::Arg;
pub use decoder::{Decoder, Record};
pub use encoder::{Draft, Encoder};
pub use event::{Event, Header};
pub use field::{Arity, Encoding, Field, Format};
pub use items::{Fields, Items};
pub use name::{Attribute, Name};
pub use stream::StreamDecoder;
pub use string::Str;
pub use tracepoint::TracepointName;
pub use value::{Datum, Value};
pub use walk::Item;

pub use crate::wire::order::ByteOrder;
