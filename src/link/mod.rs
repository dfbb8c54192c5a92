//! The recorder's link: packets that stand alone, for a wire that loses and damages bytes.
//!
//! Each packet has a checksum, a sequence number and an absolute time, so a reader can join at any
//! byte, and what is missing is counted. Definitions travel in packets of their own. `docs/link.md`
//! is the specification.
//!
//! [`Decoder`] reads packets. [`write`](mod@write) has the other end, on which the crate
//! `tracewire-recorder` is built.
//!
//! ```
//! use tracewire::link::write::{PacketWriter, Record, RecordHead};
//! use tracewire::link::{Boot, Builtin, Decoder, FixedStorage, Header, Item, Value};
//!
//! let boot = Boot { build: 0, id: 1, ticks_per_second: 1_000 };
//! let mut words = [0];
//! let mut record = Record::new(RecordHead::new(Builtin::InterruptEnter.id(), 1), &mut words);
//! record.put(15u32);
//! let mut writer = PacketWriter::new();
//! writer.begin_events(&Header { boot, sequence: 7, dropped: 0, ticks: 2 });
//! writer.add_event(record.head(), 0, record.words());
//! let mut chunk = writer.seal();
//!
//! let mut storage = FixedStorage::<16, 256, 2>::new();
//! let mut decoder = Decoder::new(&mut storage);
//! let (mut missing, mut events) = (0, 0);
//! while let Some(found) = decoder.next_item(&mut chunk) {
//!     match found.item {
//!         Item::Gap(gap) => missing += gap.count.unwrap_or(0),
//!         Item::Event(event) => {
//!             assert_eq!(event.definition().name(), "InterruptEnter");
//!             assert_eq!(event.timestamp_ns(), 2_000_000);
//!             assert!(event.values().eq([Value::UInt(15)]));
//!             events += 1;
//!         }
//!         _ => {}
//!     }
//! }
//! assert!(decoder.finish().is_none());
//! assert_eq!((missing, events), (7, 1));
//! ```

mod builtin;
mod decoder;
mod describe;
mod framer;
mod framing;
mod grammar;
mod item;
mod storage;
mod view;
mod vocabulary;
pub mod write;

pub use crate::skipped::Skipped;
pub use builtin::Builtin;
pub use decoder::Decoder;
pub use describe::{describe, described_len};
pub use framer::{PacketSlot, has_packet};
pub use item::{Found, Gap, GapCause, Item};
pub use storage::{FixedStorage, Storage};
pub use view::{Definition, Event, Field, Value};
pub use vocabulary::{
    Boot, FIRST_DEFINED_ID, Header, Kind, Level, MAX_DEFINITION_LEN, MAX_PACKET_LEN, ValueType,
};
