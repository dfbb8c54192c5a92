//! EventHeader and `.dat` files: literal bytes, properties, and agreement with `tracepoint_decode`.

mod encoder;
mod generate;
mod peer;
mod properties;
mod rules;
mod values;

use tracewire::eventheader::{Event, Item};
use tracewire::{Error, ErrorKind, Limits};

/// A little-endian event of level 5, with one metadata block.
fn event(metadata: &[u8], payload: &[u8]) -> Vec<u8> {
    let len = u16::try_from(metadata.len()).unwrap().to_le_bytes();
    [&[7, 0, 0, 0, 0, 0, 0, 5], &len[..], &[1, 0], metadata, payload].concat()
}

fn parse(bytes: &[u8]) -> Result<Event<'_>, ErrorKind> {
    Event::parse(b"P_L5K0", bytes, Limits::new()).map_err(|error| error.kind())
}

fn items<'a>(event: &Event<'a>) -> Result<Vec<Item<'a>>, Error> {
    let mut items = event.items();
    std::iter::from_fn(|| items.next_item().transpose()).collect()
}
